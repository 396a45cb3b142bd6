"""Applies a scorer to a source, and recounts whatever it claims."""

import threading
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from fmscreen import parallel
from fmscreen.arrays import Flags, Floats
from fmscreen.cuts import best_cuts
from fmscreen.errors import PluginError
from fmscreen.maps.axes import CONSTANT
from fmscreen.maps.sources import Found, Part, PartScanner, Source
from fmscreen.objective import Objective
from fmscreen.results import Certificate
from fmscreen.search.scoring import Scorer, Task

T = TypeVar("T")
SCORE_TOLERANCE = 1e-9


def clearances(values: Floats, positive: Flags, threshold: float, sign: int) -> Floats:
    """y * sign * (a - threshold): how far each row lies on its own side of the threshold."""
    return (values - threshold) * (positive * (2.0 * sign) - sign)


class Judge:
    """One scorer on one task of one source. It keeps the `top` axes that beat the constant."""

    def __init__(self, source: Source, task: Task, scorer: Scorer, name: str, top: int) -> None:
        self.source, self.task, self.scorer, self.name, self.top = source, task, scorer, name, top
        self.additive = type(scorer).cuts is Scorer.cuts and type(scorer).score is Scorer.score
        self.epsilon = float(source.epsilon)
        self.leaders: list[Found] = []
        self._lock = threading.Lock()
        if not (self.epsilon >= 0 and scorer.gap >= 0):
            raise PluginError(f"The map's epsilon and the gap of {name!r} must be zero or more.")
        # Every row is 1 on the constant axis, and must clear this threshold.
        below = min(0.0, 0.5 - 2 * (self.epsilon + scorer.gap))
        negative, positive = (self.score(task.positive == side) for side in (False, True))
        self.constant = Found(
            max(negative, positive), 0, 0, below, 1 if positive >= negative else -1
        )

    @cached_property
    def objective(self) -> Objective:
        task, clearance = self.task, self.epsilon + self.scorer.gap
        weights = np.asarray(self._ask(self.scorer.weights, task), float)
        if weights.shape != task.positive.shape or not weights.min() >= 0:
            raise PluginError(f"The scorer {self.name!r} must give each row a weight of 0 or more.")
        return self._ask(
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

    def score(self, counted: Flags) -> float:
        score = float(self._ask(self.scorer.score, counted, self.task))
        if not 0 <= score <= 1 + SCORE_TOLERANCE:
            raise PluginError(f"The scorer {self.name!r} gave {score}; a score lies from 0 to 1.")
        return score

    def score_axes(self, axes: Sequence[int]) -> Floats:
        """Each axis's score, never less than the constant's."""
        scores = np.empty(len(axes))
        for first in range(0, len(axes), self.source.block_length):
            parallel.checkpoint()
            some = axes[first : first + self.source.block_length]
            scores[first : first + len(some)], found = self._cut(some, self.bar)
            self.admit(found)
        return scores

    def parts(self, masks: Sequence[int] | None, max_weight: int | None) -> Iterator[Part]:
        """A scan in pieces, for `scanner`."""
        if self.additive:
            return self.source.parts(masks, max_weight)
        return (Part(len(axes), axes) for axes in self.source.blocks(masks, max_weight))

    def scanner(self) -> PartScanner:
        if self.additive:
            return self.source.scanner(self.objective, self.top)
        return lambda part, bar: self._cut(part.content, bar)[1]

    def _cut(self, axes: Sequence[int], bar: Found) -> tuple[Floats, list[Found]]:
        values = self.source.checked_values(axes)
        if self.additive:
            scores, thresholds, signs = best_cuts(values, self.objective)
        else:
            own = self._own_rows(values).view()
            own.flags.writeable = False  # it may be the user's X, or what the recount reads
            cuts = self._ask(
                lambda: np.array(self.scorer.cuts(own, self.task, self.epsilon), float)
            )
            if cuts.shape != (3, len(axes)) or not np.isfinite(cuts).all():
                raise PluginError(
                    f"The scorer {self.name!r} must return finite scores, thresholds and signs, "
                    "one of each for each axis."
                )
            scores, thresholds, signs = cuts[0], cuts[1], np.sign(cuts[2])
            scores = np.where(signs, np.maximum(scores, self.constant.score), self.constant.score)
        least = max(bar.score, np.sort(scores)[-min(self.top, len(scores))])
        weight = self.source.space.weight
        return scores, [
            Found(float(scores[i]), weight(axes[i]), axes[i], float(thresholds[i]), int(signs[i]))
            for i in np.flatnonzero((scores >= least) & (signs != 0)).tolist()
        ]

    def certify(self) -> tuple[Certificate, float]:
        """The best axis's certificate and score, counted afresh from that axis's values."""
        best, task, source = self.best, self.task, self.source
        if self.leaders:
            axis = source.space.label(best.axis)
            values = self._own_rows(source.checked_values([best.axis]))[0]
        else:
            axis, values = CONSTANT, np.ones(len(task.positive))
        distances = clearances(values, task.positive, best.threshold, best.sign)
        counted = distances > self.epsilon + self.scorer.gap
        score = self.score(counted)
        if score < best.score - SCORE_TOLERANCE:
            raise PluginError(
                f"The scorer {self.name!r} claimed {best.score:.6g} on {axis}, but the rows that "
                f"clear its threshold by more than epsilon score {score:.6g}."
            )
        weighed = counted & (task.weights > 0)
        margin = distances.compress(weighed).min() if self.leaders and weighed.any() else 0.0
        certificate = Certificate(
            axis=axis,
            threshold=best.threshold,
            sign=best.sign,
            epsilon=self.epsilon,
            correct=int(np.count_nonzero(distances > self.epsilon)),
            margin=float(margin),
            delta=source.delta,
            values=None if source.delta is None else values.tolist(),
        )
        return certificate, score

    def chance(self, n_axes: int, level: float) -> float | None:
        chance = self._ask(self.scorer.chance, self.task, n_axes, level)
        return None if chance is None else float(chance)

    def _own_rows(self, values: Floats) -> Floats:
        return values if self.task.rows is None else values[:, self.task.rows]

    def _ask(self, method: Callable[..., T], *arguments: Any) -> T:
        try:
            return method(*arguments)
        except Exception as error:
            raise PluginError(
                f"The scorer {self.name!r} failed: {type(error).__name__}: {error}"
            ) from error
