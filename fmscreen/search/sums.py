"""The best sum of a few axes on one task, among those that beat their own chance level."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fmscreen._base import blas
from fmscreen._base.arrays import Floats, Indices
from fmscreen.cuts import best_cuts
from fmscreen.data.table import spread_rows
from fmscreen.kernels.objective import Objective
from fmscreen.search.capacity import ChanceLevels, bits_to_name
from fmscreen.search.certificates import Observable, rounding, sum_of
from fmscreen.search.dependence import splits
from fmscreen.search.leaderboard import Leaderboard
from fmscreen.search.ledger import Ledger
from fmscreen.search.pool import Pool
from fmscreen.search.pursuit import Pursuit, Target
from fmscreen.search.scoring import SCORE_TOLERANCE, reaches

FITTED_ROWS = 5000  # of each class; the threshold and the count use every row
MOST_KNOWN = 2000  # of the axes that a search listed, where their values must be computed again
WEIGHT_PRICE = 0.5  # nats for each qubit of a term, since heavy terms have a higher chance level
SHARPENINGS, GROWTH = 8, 1.25
NOISE = 0.3  # times the squared clearance


class CertifiedSum(NamedTuple):
    observable: Observable
    score: float
    chance: float
    bits: int


class _Draft(NamedTuple):
    axes: list[int]
    coefficients: Floats  # a row for each try
    bits: int


def best_sum(
    board: Leaderboard, ledger: Ledger, most_terms: int, chances: ChanceLevels, to_beat: float
) -> CertifiedSum | None:
    """After the search for one axis. Nothing that is found for k terms depends on `most_terms`."""
    task, space = board.task, board.source.space
    with blas.one_thread():
        drafts = list(_drafts(board, ledger, most_terms))
        if not (axes := sorted({axis for draft in drafts for axis in draft.axes})):
            return None
        values = dict(zip(axes, task.own(board.source.checked_values(axes)), strict=True))
        clearance = board.epsilon + board.scorer.gap
        objective = Objective(task.positive, board.scorer.weights(task), clearance)
        cuts = [
            _cut(draft, np.array([values[a] for a in draft.axes]), objective) for draft in drafts
        ]
    for hoped, coefficients, threshold, draft in sorted(cuts, key=lambda cut: -cut[0]):
        if hoped <= to_beat + SCORE_TOLERANCE:
            break
        chance = chances.of_sum(len(draft.axes), draft.bits)
        if chance is None or hoped < chance - SCORE_TOLERANCE:
            continue
        own = {space.label(axis): values[axis] for axis in draft.axes}
        terms = sorted(zip(own, coefficients.tolist(), strict=True), key=lambda term: -abs(term[1]))
        rule = Observable(dict(terms), threshold, board.epsilon + rounding([*own.values()]), 0, 0.0)
        sums = sum_of(rule, own, len(task.positive))
        counted, score = rule.recounted(sums, task, board.scorer, board.source.delta)
        if score > to_beat and reaches(score, chance):
            return CertifiedSum(counted, score, chance, draft.bits)
    return None


def _drafts(board: Leaderboard, ledger: Ledger, most_terms: int) -> Iterator[_Draft]:
    """One for each number of terms from two, while more could still help and count."""
    rows, target = _sample(board)
    pool = Pool(board.source, rows, ledger.max_weight, _known(ledger))
    pool.take([leader.axis for leader in board.leaders[:1]])
    clearance = board.epsilon + board.scorer.gap
    pursuit = Pursuit(pool, [target], NOISE * clearance**2)

    def worth(gains: Floats) -> Floats:
        replaced = np.concatenate([[0], pool.weights[pursuit.places]])
        return gains - WEIGHT_PRICE * (pool.weights[:, None] - replaced)

    for n_terms in range(1, most_terms + 1):
        if not pursuit.advance(worth):
            return
        if n_terms == 1:
            continue
        bits = bits_to_name(pursuit.axes, pool.source.space, ledger.max_weight)
        if bits + splits(len(rows), n_terms).bit_length() > len(rows):
            return  # so many rules can fit any labels
        yield _Draft(pursuit.axes, pursuit.sharpened(clearance, SHARPENINGS, GROWTH), bits)
        if pursuit.separates(clearance):
            return


def _sample(board: Leaderboard) -> tuple[Indices, Target]:
    """Rows of the source, and their labels. Each class keeps its share of the weight."""
    task, weights = board.task, board.scorer.weights(board.task)
    weights, sides = weights / weights.max(), []
    for side in ~task.positive, task.positive:
        members = np.flatnonzero(side & (weights > 0))
        sides.append(members[spread_rows(len(members), FITTED_ROWS)])
        weights[sides[-1]] *= weights[members].sum() / weights[sides[-1]].sum()
    rows = np.concatenate(sides)
    target = Target(task.positive[rows].astype(float), weights[rows] / weights[rows].mean())
    return rows if task.rows is None else task.rows[rows], target


def _known(ledger: Ledger) -> list[int]:
    """The axes that the search has paid for or, where none costs anything, its best."""
    source, scores = ledger.source, ledger.scores
    if source.delta is None:
        most = min(MOST_KNOWN, int(MOST_KNOWN / max(1.0, source.list_seconds(MOST_KNOWN))))
        return sorted(scores, key=scores.__getitem__, reverse=True)[:most]
    swept = ledger.swept_weight
    blocks = [*source.blocks(None, min(swept, ledger.max_weight or swept))] if swept > 0 else []
    if ledger.swept_masks:
        blocks += source.blocks(sorted(ledger.swept_masks), ledger.max_weight)
    return sorted({*scores, *(axis for block in blocks for axis in block)})


def _cut(
    draft: _Draft, values: Floats, objective: Objective
) -> tuple[float, Floats, float, _Draft]:
    """The score, coefficients and exact threshold of a draft's best try."""
    tries = draft.coefficients[np.isfinite(draft.coefficients).all(axis=1)]
    tries = tries / np.abs(tries).sum(axis=1, keepdims=True).clip(1e-300)
    scores, thresholds, signs = best_cuts(tries @ values, objective)
    best = int(scores.argmax())
    return scores[best], signs[best] * tries[best], float(signs[best] * thresholds[best]), draft
