"""The rows on which every SVM of a run is trained and tested, and the memory that they may take."""

import copy
import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from fmscreen._base.arrays import Flags, Floats, Indices, read_only
from fmscreen._base.errors import FmscreenError
from fmscreen.data import splitting
from fmscreen.data.labels import tasks_of
from fmscreen.data.units import compact
from fmscreen.options import FOLDS, SavedOptions
from fmscreen.run.split_data import Rows, SplitData
from fmscreen.search.scoring import CheckedScorer
from fmscreen.validation.tuning import Problem, Tuning, balance

MAX_ROWS = 2000  # past this, training is on a stratified sample
KERNEL_BYTES = 40  # for each entry of a kernel, with the copies that making and using it take


class Sample:
    """With `balanced`, classes weigh the same. A `scorer` of its own judges predictions."""

    def __init__(
        self, data: SplitData, options: SavedOptions, scorer: CheckedScorer | None, balanced: bool
    ) -> None:
        self.data, self.memory, self.balanced = data, options.memory, balanced
        seed, scorer = options.random_state, None if not scorer or scorer.is_accuracy else scorer
        most = min(MAX_ROWS, math.isqrt(self.memory // 2 // KERNEL_BYTES))
        self.rows = sampled_rows(data.train, most, seed)
        cv: int | Indices = options.cv if isinstance(options.cv, int) else np.array(options.cv)
        if not isinstance(cv, int):
            cv = np.delete(cv, data.split.held_out if data.split else [])[self.rows]
        self.problem = replace(self._problem(data.train, self.rows, seed, scorer), cv=cv)
        self._parts: dict[int, tuple[Floats, Floats]] = {}
        self.held = None
        if data.held:
            judged = scorer if self.problem.score else None
            self.held = self._problem(data.held, np.arange(len(data.held.codes)), seed, judged)

    @property
    def outer(self) -> range:
        """The folds in which a choice is judged by nesting. Held-out rows need none."""
        return range(0 if self.held else self.problem.n_folds)

    @property
    def ridge_weights(self) -> Floats:
        return self.problem.balanced if self.problem.score else self.problem.weights

    def part_of(self, X: Floats) -> Floats:
        """Its rows of a map's training input. Most maps share one, and so share this."""
        if id(X) not in self._parts:
            self._parts[id(X)] = X, read_only(X[self.rows])
        return self._parts[id(X)][1]

    def subset(self, size: int) -> Indices:
        """Places among `rows`. They do not follow the seed, so neither does a choice by them."""
        if size >= len(self.rows):
            return np.arange(len(self.rows))
        return np.flatnonzero(_stratified(self.problem.codes, size, 0))

    def of_held_rows(self, most: int) -> Sample:
        """Some of the held-out rows in the place of the training rows, for measures."""
        held, other = self.data.held, copy.copy(self)
        assert held is not None
        other.rows, other.held = sampled_rows(held, most, 0), None
        other.problem = self._problem(held, other.rows, self.problem.seed, None)
        return other

    def _problem(
        self, part: Rows, rows: Indices, seed: int, scorer: CheckedScorer | None
    ) -> Problem:
        codes, weights = part.codes[rows], part.weights[rows]
        units = compact(None if part.units is None else part.units[rows])
        score = _score_of(scorer, codes, weights) if scorer else None
        return Problem(
            codes, balance(weights, codes) if self.balanced else weights, units, seed, score
        )

    def weights_for(self, tuned: Tuning) -> Floats:
        return self.problem.balanced if tuned.rebalanced else self.problem.weights

    def held_right(self, predict: Callable[[Floats], Indices], rows: Floats) -> Flags:
        """Which held-out rows a model gets right. Their kernel is made a block at a time."""
        assert self.held is not None
        step = max(1, min(2048, self.memory // 4 // KERNEL_BYTES // len(self.rows)))
        blocks = (rows[first : first + step] for first in range(0, len(rows), step))
        return np.concatenate([*map(predict, blocks)]) == self.held.codes


def sampled_rows(part: Rows, most: int, seed: int) -> Indices:
    """Those of some weight or, of too many, a stratified sample."""
    rows = np.flatnonzero(part.weights)
    return rows[_stratified(part.codes[rows], most, seed)] if len(rows) > most else rows


def _stratified(codes: Indices, size: int, seed: int) -> Flags:
    return splitting.choose(codes, size, seed, np.minimum(np.bincount(codes), FOLDS))


def _score_of(
    scorer: CheckedScorer, codes: Indices, weights: Floats
) -> Callable[[Flags], float] | None:
    """As it scores a map: pair by pair. None for a scorer that is made for other rows."""
    tasks = tasks_of(codes, weights)

    def score(right: Flags) -> float:
        each = (scorer.score(right if t.rows is None else right[t.rows], t) for t in tasks)
        return math.fsum(each) / len(tasks)

    try:
        score(codes == 0)
    except FmscreenError:
        return None
    return score
