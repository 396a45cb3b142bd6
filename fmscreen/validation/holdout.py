"""Certificates on held-out rows, with a bound that holds for whichever candidate is picked."""

import copy
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fmscreen.arrays import Floats
from fmscreen.maps.axes import CONSTANT
from fmscreen.maps.base import FeatureMap
from fmscreen.maps.sources import Source
from fmscreen.results import Certificate, Holdout, Pair, Result
from fmscreen.search.evaluation import source_of
from fmscreen.search.judging import clearances
from fmscreen.search.scoring import Scorer, Task
from fmscreen.settings import Settings

RISK = 0.05  # that any bound of a ranking fails


def lower_bound(correct: int, rows: int, level: float) -> float:
    """The one-sided Clopper-Pearson bound: the truth is lower with probability at most `level`."""
    from scipy.special import betaincinv

    return float(betaincinv(correct, rows - correct + 1, level)) if correct else 0.0


def axis_values(source: Source, pairs: Sequence[Pair], tasks: Sequence[Task]) -> list[Floats]:
    """For each pair, the values of its certified axis on its own rows."""
    axes = (pair.certificate.axis for pair in pairs)
    indices = [None if axis == CONSTANT else source.space.parse(axis) for axis in axes]
    distinct = sorted({index for index in indices if index is not None})
    source.reserve(len(distinct))
    found = dict(zip(distinct, source.checked_values(distinct), strict=True)) if distinct else {}
    whole = (np.ones(source.n_rows) if index is None else found[index] for index in indices)
    return [v if t.rows is None else v[t.rows] for v, t in zip(whole, tasks, strict=True)]


def count(
    certificate: Certificate,
    values: Floats,
    epsilon: float,
    task: Task,
    scorer: Scorer,
    level: float,
) -> Holdout:
    """One certificate on its task's held-out rows, which have these values."""
    distances = clearances(values, task.positive, certificate.threshold, certificate.sign)
    rows, correct = len(values), int(np.count_nonzero(distances > epsilon))
    score = float(scorer.score(distances > epsilon + scorer.gap, task))
    bound = lower_bound(correct, rows, level)
    measured = None if certificate.delta is None else values.tolist()
    return Holdout(rows, correct, correct / rows, bound, level, score, epsilon, measured)


def level_for(n_candidates: int, n_pairs: int) -> float:
    return RISK / (n_candidates * n_pairs)


def summary(pairs: Sequence[Pair]) -> Holdout | None:
    """The hold-out of the pair that did worst in training, with the mean score of all pairs."""
    worst = min(pairs, key=lambda pair: pair.score).holdout
    score = math.fsum(pair.holdout.score for pair in pairs if pair.holdout) / len(pairs)
    return worst and replace(worst, score=score)


def with_holdout(
    result: Result,
    fmap: FeatureMap,
    X: Floats,
    tasks: list[Task],
    settings: Settings,
    n_candidates: int,
) -> Result:
    """`result`, with each certificate counted on the held-out X."""
    fresh = copy.copy(settings)
    fresh.random_state += 1 << 64  # shots must be independent of those that chose the axis
    source, level = source_of(fmap, X, fresh), level_for(n_candidates, len(tasks))
    pairs = []
    for pair, values, task in zip(
        result.pairs, axis_values(source, result.pairs, tasks), tasks, strict=True
    ):
        epsilon = max(pair.certificate.epsilon, float(source.epsilon))
        held = count(pair.certificate, values, epsilon, task, settings.made_scorer, level)
        pairs.append(replace(pair, holdout=held))
    details = result.details | ({} if source.delta is None else {"holdout": dict(source.details)})
    return replace(result, pairs=pairs, holdout=summary(pairs), details=details)
