"""The best axes of one task so far, and the certificate of the very best."""

import threading
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from fmscreen._base import threads
from fmscreen._base.arrays import Floats
from fmscreen._base.errors import PluginError
from fmscreen.cuts import best_cuts
from fmscreen.data.labels import Task
from fmscreen.kernels.objective import Objective
from fmscreen.maps.axes import CONSTANT
from fmscreen.maps.sources import Found, Part, PartScanner, Source
from fmscreen.search.certificates import Certificate
from fmscreen.search.scoring import SCORE_TOLERANCE, CheckedScorer

DISAGREEMENT = 1e-6  # between a scorer's `cuts` and its `score`, past which they are two objectives


class Leaderboard:
    """Scores axes of one source on one task, and keeps the `top` that beat the constant axis."""

    def __init__(
        self, source: Source, task: Task, scorer: CheckedScorer, top: int = 1, blur: float = 0.0
    ) -> None:
        """With `blur`, it scores as if each value could be off by so much more."""
        self.source, self.task, self.scorer, self.top = source, task, scorer, top
        self.epsilon = float(source.epsilon) + blur
        self.leaders: list[Found] = []
        self._lock = threading.Lock()
        if not self.epsilon >= 0:
            raise PluginError("The map's epsilon must be zero or more.")
        # Every row is 1 on the constant axis, and must clear this threshold.
        below = min(0.0, 0.5 - 2 * (self.epsilon + scorer.gap))
        negative, positive = (scorer.score(side, task) for side in (~task.positive, task.positive))
        self.constant = Found(
            max(negative, positive), 0, 0, below, 1 if positive >= negative else -1
        )

    @cached_property
    def objective(self) -> Objective:
        task, scorer = self.task, self.scorer
        clearance, weights = self.epsilon + scorer.gap, scorer.weights(task)
        return scorer.call(
            Objective, task.positive, weights, clearance, task.rows, self.source.n_rows
        )

    @property
    def best(self) -> Found:
        return self.leaders[0] if self.leaders else self.constant

    @property
    def bar(self) -> Found:
        """What an axis must beat to become a leader."""
        return self.leaders[-1] if len(self.leaders) == self.top else self.constant

    def admit(self, found: list[Found]) -> None:
        # The scan's integer weights and the scorer's own sum may differ in the last bits.
        better = [one for one in found if one.score > self.constant.score + 1e-15]
        with self._lock:
            distinct = {one.axis: one for one in (*self.leaders, *better)}
            self.leaders = sorted(distinct.values(), key=lambda one: one.order)[: self.top]

    def score_axes(self, axes: Sequence[int]) -> Floats:
        """Each axis's score, never less than the constant's."""
        scores = np.empty(len(axes))
        for first in range(0, len(axes), self.source.block_length):
            threads.checkpoint()
            some = axes[first : first + self.source.block_length]
            scores[first : first + len(some)], found = self._cut(some, self.bar)
            self.admit(found)
        return scores

    def parts(self, masks: Sequence[int] | None, max_weight: int | None) -> Iterator[Part]:
        """A scan in pieces, for `scanner`."""
        if self.scorer.additive:
            return self.source.parts(masks, max_weight)
        return (Part(len(axes), axes) for axes in self.source.blocks(masks, max_weight))

    def scanner(self) -> PartScanner:
        if self.scorer.additive:
            return self.source.scanner(self.objective, self.top)
        return lambda part, bar: self._cut(part.content, bar)[1]

    def _cut(self, axes: Sequence[int], bar: Found) -> tuple[Floats, list[Found]]:
        values = self.source.checked_values(axes)
        if self.scorer.additive:
            scores, thresholds, signs = best_cuts(values, self.objective)
        else:
            own = self.task.own(values)
            scores, thresholds, signs = self.scorer.cuts(own, self.task, self.epsilon)
            scores = np.where(signs, np.maximum(scores, self.constant.score), self.constant.score)
        least = max(bar.score, np.sort(scores)[-min(self.top, len(scores))])
        weight = self.source.space.weight
        return scores, [
            Found(float(scores[i]), weight(axes[i]), axes[i], float(thresholds[i]), int(signs[i]))
            for i in np.flatnonzero((scores >= least) & (signs != 0)).tolist()
        ]

    def rule(self, found: Found) -> Certificate:
        """A cut as a certificate that is still to be counted."""
        axis = CONSTANT if found is self.constant else self.source.space.label(found.axis)
        return Certificate(axis, found.threshold, found.sign, self.epsilon, 0, 0.0)

    def certify(self) -> tuple[Certificate, float]:
        """The best axis's certificate and score, counted afresh from that axis's values."""
        best, task, source = self.best, self.task, self.source
        if self.leaders:
            values = task.own(source.checked_values([best.axis])[0])
        else:
            values = np.ones(len(task.positive))
        certificate, score = self.rule(best).recounted(values, task, self.scorer, source.delta)
        understated = not self.scorer.additive and score > best.score + DISAGREEMENT
        if understated or score < best.score - SCORE_TOLERANCE:
            raise self.scorer.fault(
                f"claimed {best.score:.6g} on {certificate.axis}, but the rows that clear its "
                f"threshold by more than epsilon score {score:.6g}."
            )
        return certificate, score
