"""Fits a few Pauli terms to what a trained model decides, on its rows and on rows near them."""

import itertools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fmscreen._base import blas
from fmscreen._base.arrays import Floats, read_only
from fmscreen._base.errors import InputError
from fmscreen.data.table import spread_rows
from fmscreen.maps.axes import PauliSpace
from fmscreen.maps.base import FeatureMap, checked_source
from fmscreen.models.margins import class_margins
from fmscreen.models.observables import PauliModel
from fmscreen.models.settings import SettingPlan
from fmscreen.options import SearchOptions
from fmscreen.search.pool import Pool
from fmscreen.search.pursuit import Pursuit, Target
from fmscreen.shots.device import DEFAULT_SHOTS

ROWS = 1500  # real and made up
STEEPNESS = 5.0  # from a teacher's decision to the log-odds that are fitted
NEIGHBOURS, FURTHEST_MIX = 30, 0.8  # a made-up row lies up to so far towards one of so many
JITTER = 0.25  # of each feature's spread
NEW_SETTING = 0.5  # the share of its gain that a term loses by needing one
NOISE = 0.1  # times a value's variance: about a row's curvature, by which noise raises the loss


class Distilled(NamedTuple):
    model: PauliModel
    agreement: float  # with the teacher, on the rows that it was fitted to, under any budget


def distil(
    fmap: FeatureMap,
    X: Floats,
    teacher: Callable[[Floats], Floats],
    n_classes: int,
    most_settings: int,
    options: SearchOptions,
) -> Distilled:
    """`teacher` gives (pairs, rows) decisions. `options.shots` is the budget of one prediction."""
    rng = np.random.default_rng(options.random_state)
    rows = read_only(_with_neighbours(X, rng))
    source = checked_source(fmap, rows, options.memory)
    if not isinstance(space := source.space, PauliSpace) or source.delta is not None:
        raise InputError(f"The map {fmap.name!r} has no exact Pauli values to fit a model on.")
    source.reserve(space.count(options.max_weight))
    taught = teacher(rows)
    codes = class_margins(taught, n_classes).argmax(axis=1)
    most_settings = min(most_settings, options.shots or most_settings)
    shots = options.shots / most_settings if options.shots else DEFAULT_SHOTS
    plan = SettingPlan(space, most_settings)
    pool = Pool(source, np.arange(len(rows)), options.max_weight)

    def allowed(axes: np.ndarray) -> np.ndarray:
        return plan.shares(axes) if plan.is_full else np.ones(len(axes), bool)

    def worth(gains: Floats) -> Floats:
        plan.follow(pursuit.axes)
        apart = ~plan.shares(np.array(pool.axes, object))
        worths = gains.copy()
        worths[apart] -= np.inf if plan.is_full else NEW_SETTING * gains[apart, :1]
        return worths

    with blas.one_thread():
        pursuit = Pursuit(pool, _targets(taught, codes, n_classes), NOISE / shots)
        while len(pursuit.places) < options.terms and pursuit.advance(worth, allowed):
            plan.follow(pursuit.axes)
    labels = [*map(space.label, pursuit.axes)]
    model = PauliModel(labels, *pursuit.coefficients(), plan.bases)
    values = source.checked_values(pursuit.axes).T if labels else np.empty((len(rows), 0))
    if options.shots and labels:
        each = options.shots // len(model.settings)
        values = rng.normal(values, np.sqrt((1 - values**2).clip(0) / each))
    answers = class_margins(model.decisions(values), n_classes).argmax(axis=1)
    return Distilled(model, float(np.mean(answers == codes)))


def _with_neighbours(X: Floats, rng: np.random.Generator) -> Floats:
    """The rows, and made-up ones between close pairs of them and a little aside."""
    real = X[spread_rows(len(X), ROWS)]
    if not (count := ROWS - len(real)):
        return real
    spreads = real.std(axis=0)
    scaled = real - real.mean(0)
    distances = np.square(scaled).sum(axis=1) - 2 * scaled @ scaled.T
    near = np.argsort(distances, axis=1, kind="stable")[:, 1 : 1 + NEIGHBOURS]
    first = np.arange(count) % len(real)
    second = near[first, rng.integers(near.shape[1], size=count)]
    made = real[first] + rng.uniform(0, FURTHEST_MIX, (count, 1)) * (real[second] - real[first])
    made += JITTER * spreads * rng.standard_normal(made.shape)
    return np.concatenate([real, made.clip(real.min(axis=0), real.max(axis=0))])


def _targets(taught: Floats, codes: np.ndarray, n_classes: int) -> list[Target]:
    """Each pair learns on the rows that the teacher gives to either class."""
    targets = []
    for pair, decisions in zip(itertools.combinations(range(n_classes), 2), taught, strict=True):
        rows = np.flatnonzero(np.isin(codes, pair))
        whole = len(rows) in (0, len(codes))
        chances = (1 + np.tanh(STEEPNESS / 2 * (decisions if whole else decisions[rows]))) / 2
        targets.append(Target(chances, np.ones(len(chances)), None if whole else rows))
    return targets
