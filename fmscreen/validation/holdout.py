"""Certificates on held-out rows, with a bound that holds for whichever candidate is picked."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fmscreen._base import threads
from fmscreen._base.arrays import Floats
from fmscreen._base.faults import describe
from fmscreen.data.labels import Task
from fmscreen.results.luck import SEEN
from fmscreen.results.records import Holdout, Pair, Result
from fmscreen.run.evaluation import source_of
from fmscreen.run.search_setup import SearchSetup
from fmscreen.run.split_data import SplitData
from fmscreen.search.certificates import Claim, sums_of
from fmscreen.search.scoring import CheckedScorer

RISK = 0.05  # that any bound of a ranking fails


def lower_bound(correct: int, rows: int, level: float) -> float:
    """The one-sided Clopper-Pearson bound: the truth is lower with probability at most `level`."""
    from scipy.special import betaincinv

    return float(betaincinv(correct, rows - correct + 1, level)) if correct else 0.0


def count(
    claim: Claim, sums: Floats, epsilon: float, task: Task, scorer: CheckedScorer, level: float
) -> Holdout:
    """One certificate on its task's held-out rows, which have these sums."""
    epsilon, rows = max(epsilon, claim.epsilon), len(sums)
    correct, score, _ = claim.count(sums, task, scorer, epsilon)
    bound, measured = lower_bound(correct, rows, level), claim.delta is not None
    values, units = sums.tolist() if measured else None, None
    if task.units is not None:
        right = claim.clearances(sums, task.positive) > claim.resolution(epsilon)
        shares = np.bincount(task.units, right) / np.bincount(task.units)
        units, whole = len(shares), int(np.count_nonzero(shares == 1))
        once = _mean_bound(shares, level) if task.grouped else lower_bound(whole, units, level)
        bound = min(bound, once)
    return Holdout(rows, correct, correct / rows, bound, level, score, epsilon, values, units)


def _mean_bound(shares: Floats, level: float) -> float:
    """Hoeffding's bound on the mean of independent numbers from 0 to 1, in its tightest form."""
    from scipy.optimize import brentq
    from scipy.special import rel_entr

    mean, allowed = float(shares.mean()), -math.log(level) / len(shares)

    def excess(truth: float) -> float:
        return rel_entr(mean, truth) + rel_entr(1 - mean, 1 - truth) - allowed

    return round(brentq(excess, 1e-9, mean, xtol=1e-14), 10) if mean and excess(1e-9) > 0 else 0.0


def level_for(n_candidates: int, n_pairs: int) -> float:
    return RISK / (n_candidates * n_pairs)


def summary(pairs: Sequence[Pair]) -> Holdout | None:
    """The hold-out of the pair that did worst in training, with the mean score of all pairs."""
    worst = min(pairs, key=lambda pair: pair.score).holdout
    score = math.fsum(pair.holdout.score for pair in pairs if pair.holdout) / len(pairs)
    return worst and replace(worst, score=score)


def is_testable(result: Result, data: SplitData) -> bool:
    """Rows that are held out now may be among those that the map was trained on."""
    return SEEN not in result.notes or bool(data.split and data.split.test_digest)


def with_holdouts(
    results: list[Result], data: SplitData, setup: SearchSetup, n_jobs: int | None, among: int
) -> list[Result]:
    """`results`, each counted on the held-out rows or with a note on why it could not be.

    `among` is the number of results whose bounds must hold at once.
    """
    results = list(results)
    assert data.held is not None

    def test(place: int) -> None:
        result = results[place]
        try:
            if result.verdict != "error" and is_testable(result, data):
                results[place] = with_holdout(result, data, setup, among)
        except Exception as error:
            note = f"The held-out rows failed: {describe(error)}"
            results[place] = replace(result, notes=[*result.notes, note])

    qubits = max((min(result.n_qubits or 0, 40) for result in results), default=0)
    room = setup.options.memory // (len(data.held.codes) * 32 << qubits)
    jobs = 1 if setup.paid else min(threads.count_jobs(n_jobs), len(results), room)
    threads.for_each(lambda: test, range(len(results)), jobs)
    return results


def with_holdout(result: Result, data: SplitData, setup: SearchSetup, n_candidates: int) -> Result:
    fmap, held = result.feature_map, data.held
    assert fmap is not None and held is not None
    # Its shots must be independent of those that chose the axis.
    source = source_of(fmap, data.features.for_map(fmap, held.X, result.prepare), setup, stream=1)
    claims = [pair.claim for pair in result.pairs]
    each = zip(result.pairs, sums_of(source, claims, held.tasks), held.tasks, strict=True)
    level = level_for(n_candidates, len(claims))
    pairs = [
        replace(pair, holdout=count(pair.claim, *sums, task, setup.scorer, level))
        for pair, sums, task in each
    ]
    details = result.details | ({} if source.delta is None else {"holdout": dict(source.details)})
    return replace(result, pairs=pairs, holdout=summary(pairs), details=details)
