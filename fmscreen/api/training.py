"""`train`: the weights of a user's own circuit, fitted to the labels."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fmscreen._base import blas, threads
from fmscreen._base.arrays import Floats
from fmscreen._base.errors import InputError
from fmscreen._base.public import public
from fmscreen._base.specs import require
from fmscreen.designing.material import Material
from fmscreen.designing.search import C_of
from fmscreen.designing.sketches import DIGITS, Freedom, Sketch
from fmscreen.designing.starts import DRAWS, WEIGHT_SPREAD, from_draws, trainable_of
from fmscreen.designing.workshop import Workshop
from fmscreen.host.host import Host, Plugins, host_for
from fmscreen.maps.base import FeatureMap
from fmscreen.options import Limits, Settings
from fmscreen.run.candidates import candidate_of
from fmscreen.run.split_data import SplitData


@public()
@dataclass(frozen=True, eq=False)
class TrainedMap:
    """It has seen the labels, and claims nothing. Judge it on other rows."""

    circuit: Any  # the framework's own, in which only the data's parameters are free
    feature_map: FeatureMap  # the same, as a list of gates
    weights: Floats  # flat, in the order that the option `weights` takes
    loss: float  # as a design's: in nats, and below zero where the labels are predicted
    untrained_loss: float
    C: float  # for an SVM on its kernel


@public()
def train(
    fmap: object,
    X: ArrayLike,
    y: ArrayLike,
    *,
    steps: int = 50,
    draws: int = DRAWS,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    random_state: object = Settings.random_state,
    n_jobs: int | None = None,
    plugins: Plugins = (),
    host: Host | None = None,
    **options: Any,
) -> TrainedMap:
    """Train a circuit's weights on X as given: from their values, and from so many seeded `draws`.

    `options` are those of `feature_map`, such as `inputs` and `weights="random"`.
    """
    for name, count, least in ("steps", steps, 1), ("draws", draws, 0):
        whole = isinstance(count, int | np.integer) and count >= least
        require(whole, name, count, f"a whole number, {least} or more")
    given = {"sample_weight": sample_weight, "groups": groups, "random_state": random_state}
    settings = Settings.of(given | {"n_jobs": n_jobs})
    data = SplitData(X, y, settings)
    material = Material(data, None, False, settings.random_state)
    candidate = candidate_of(fmap, host_for(plugins, host), options)
    name, rows = candidate.name, candidate.require_map().check_width(material.rows(None))
    circuit, weights, bind = trainable_of(candidate.require_map(), rows, checked=True)
    if bind is None:
        raise InputError(
            f"The map {name!r} has no weights to train. Say which parameters take the data with "
            "`inputs`, and give the others as `weights`."
        )
    untrained = Sketch(name, circuit, None, weights=weights, steps=8)
    freed = replace(untrained, freedom=Freedom(weights=WEIGHT_SPREAD), steps=steps)
    sketches = [untrained, *from_draws(freed, draws, np.random.default_rng(settings.random_state))]
    limits = Limits(qubits=circuit.n_qubits)
    with blas.one_thread():
        before, *after = Workshop(material, limits, 1 << 62, threads.count_jobs(n_jobs)).score(
            sketches
        )
    if before is None:
        raise InputError(f"The map {name!r} has no kernel on these rows, at its given weights.")
    best = min(filter(None, [before, *after]), key=lambda one: one.loss)
    weights, trained = (
        np.round(best.sketch.weights, DIGITS),
        best.sketch.as_map(name, rows.shape[1]),
    )
    trained.seen_labels = data.labels_digests
    return TrainedMap(bind(weights), trained, weights, best.loss, before.loss, C_of(best))
