"""Scorers say how good a threshold is on a task. The host checks all that they return."""

import contextlib
import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from fmscreen._base.arrays import Flags, Floats, read_only
from fmscreen._base.contracts import misspelling, returned
from fmscreen._base.errors import FmscreenError, PluginError
from fmscreen._base.faults import Named
from fmscreen._base.public import public
from fmscreen.cuts import best_cuts
from fmscreen.data.labels import Task
from fmscreen.kernels.objective import Objective
from fmscreen.search.dependence import chance_of_sum_on_units, chance_of_units, splits

SCORE_TOLERANCE = 1e-9
CHANCE_LEVEL = 0.01
_LOPSIDED = Task(np.array([True, False, False, False]), np.ones(4))


def reaches(score: float, level: float | None) -> bool:
    """A mean of ratios may fall one bit short."""
    return level is not None and score >= level - 1e-12


@public()
class Scorer:
    """An objective on the rows that a threshold gets right. Higher is better, and 1 is perfect.

    Override `weights` for an objective that adds up over rows: it then runs on the fast scan. For
    any other, override `score` and `cuts`, and every axis is put to `cuts`.
    """

    gap = 0.0  # how far beyond epsilon a row must clear the threshold to count

    def weights(self, task: Task) -> Floats:
        """What each row is worth when it counts."""
        return task.weights

    def score(self, counted: Flags, task: Task) -> float:
        """The objective when exactly these rows count."""
        weights = self.weights(task)
        return float((weights * counted).sum() / weights.sum())

    def cuts(self, values: Floats, task: Task, epsilon: float) -> tuple[Floats, Floats, Floats]:
        """The best score, its threshold and its sign (+1 or -1) for each row of (axes, rows).

        Sign 0 says that the axis is no better than the constant one.
        """
        return best_cuts(values, Objective(task.positive, self.weights(task), epsilon + self.gap))

    def chance(self, task: Task, n_axes: int, level: float) -> float | None:
        """The lowest score that shuffled labels reach, on any of `n_axes`, with probability at
        most `level`. None if there is no such score, or no bound."""
        return None


_DEFAULTS = {name: vars(Scorer)[name] for name in ("weights", "score", "cuts")}


class CheckedScorer(Named[Scorer]):
    """A scorer whose answers are checked, and whose faults name it."""

    overridden: set[str]
    additive: bool  # whether its objective adds up over rows, and so runs on the pruned scan

    @classmethod
    def of(cls, named: Named[object]) -> CheckedScorer:
        if not isinstance(named.value, Scorer):
            raise TypeError(named.says("must subclass fmscreen.Scorer."))
        return cls(named.value, named.kind, named.name, named.origin, named.built_in)

    def __init__(self, value: Scorer, *named: Any, **more: Any) -> None:
        super().__init__(value, *named, **more)
        overridden = {
            name
            for name, default in _DEFAULTS.items()
            if getattr(getattr(value, name), "__func__", None) is not default
        }
        vars(self).update(overridden=overridden, additive=overridden <= {"weights"})

    @property
    def balanced(self) -> bool:
        """Whether classes count the same at any size, so that SVMs should weigh them likewise."""
        sides = (_LOPSIDED.positive, ~_LOPSIDED.positive)
        try:
            return all(math.isclose(self.score(side, _LOPSIDED), 0.5) for side in sides)
        except FmscreenError:  # it may be made for the rows of one data set
            return False

    @property
    def is_accuracy(self) -> bool:
        """Whether it counts the rows that are right, plainly or with the classes balanced."""
        return not self.overridden or (self.additive and self.balanced)

    def require_searchable(self) -> None:
        """Refuse a scorer whose best threshold the host would not find."""
        if self.built_in:
            return
        if "score" in self.overridden and "cuts" not in self.overridden:
            raise self.fault(
                "defines `score` but not `cuts`, so thresholds would be chosen for another "
                "objective. Define `cuts` too or, if the objective adds up over rows, only "
                f"`weights`. {misspelling(type(self.value), ['cuts'])}".rstrip()
            )
        if not self.overridden and (slip := misspelling(type(self.value), ["weights", "score"])):
            raise self.fault(f"defines none of `weights`, `score` and `cuts`. {slip}")

    @property
    def gap(self) -> float:
        if not self.value.gap >= 0:
            raise self.fault("must have a `gap` of zero or more.")
        return self.value.gap

    def weights(self, task: Task) -> Floats:
        if "weights" not in self.overridden:
            return task.weights
        weights = self.call(lambda: np.asarray(self._answer("weights", task), float))
        if weights.shape != task.positive.shape or not weights.min() >= 0:
            raise self.fault("must give each row a weight of 0 or more.")
        return weights

    def score(self, counted: Flags, task: Task) -> float:
        if not self.overridden and task.even:  # the usual case, which needs no sums of floats
            return int(np.count_nonzero(counted)) / len(counted)
        try:
            score = self.call(lambda: float(self._answer("score", counted.copy(), task)))
        except PluginError:
            if "score" not in self.overridden:
                self.weights(task)  # which says more about what is wrong with them
            raise
        if not 0 <= score <= 1 + SCORE_TOLERANCE:
            raise self.fault(f"gave {score}; a score lies from 0 to 1.")
        return score

    def cuts(self, values: Floats, task: Task, epsilon: float) -> tuple[Floats, Floats, Floats]:
        shared = read_only(values)  # it may be the user's X, or what the recount reads
        cuts = self.call(lambda: np.array(self._answer("cuts", shared, task, epsilon), float))
        if cuts.shape != (3, len(values)) or not np.isfinite(cuts).all():
            raise self.fault(
                "must return finite scores, thresholds and signs, one of each for each axis."
            )
        return cuts[0], cuts[1], np.sign(cuts[2])

    def chance(self, task: Task, n_axes: int, level: float) -> float | None:
        if task.units is None:
            chance = self.call(self.value.chance, task, n_axes, level)
            return None if chance is None else self.call(float, chance)
        return self._lowest(self._chances_of_units, task, n_axes, level)

    def chance_of_sum(self, task: Task, n_terms: int, n_sets: int, level: float) -> float | None:
        """The same for any weighted sum of any of `n_sets` sets of so many axes."""
        return self._lowest(self._chances_of_sum, task, n_terms, n_sets, level)

    def _lowest(
        self, bounds: Callable[..., Iterator[float | None]], task: Task, *arguments: object
    ) -> float | None:
        """Each of the `bounds` holds by itself."""
        known = vars(self).setdefault("_chances", {})  # with the task, so that its id stays its own
        if (found := known.get(key := (id(task), *arguments))) is None or found[0] is not task:
            levels = [one for one in bounds(task, *arguments) if one is not None]
            found = known[key] = task, min(levels, default=None)
        return found[1]

    def _chances_of_sum(
        self, task: Task, n_terms: int, n_sets: int, level: float
    ) -> Iterator[float | None]:
        """Each way to split the rows counts as one more axis."""
        weights = self.weights(task)
        if task.units is not None:
            n_units = int(task.units.max()) + 1
            yield from self._chance_of_copies(task, n_sets * splits(n_units, n_terms), level)
            yield chance_of_sum_on_units(task.positive, weights, task.units, n_terms, n_sets, level)
            return
        used = np.flatnonzero(weights)
        n_splits = n_sets * splits(len(used), n_terms)
        with contextlib.suppress(PluginError):  # so many axes may overflow a plugin's formula
            if self.chance(task, 1, level) is not None:
                yield self.chance(task, n_splits, level)
                return
        # A shuffle is independent draws, given a count that has a chance of 1 / (N + 1) or more.
        alone, n_tries = np.arange(len(used)), n_splits * (len(used) + 1)
        yield chance_of_units(task.positive[used], weights[used], alone, n_tries, level)

    def _chances_of_units(self, task: Task, n_axes: int, level: float) -> Iterator[float | None]:
        assert task.units is not None
        if self.additive:
            yield chance_of_units(task.positive, self.weights(task), task.units, n_axes, level)
        yield from self._chance_of_copies(task, n_axes, level)

    def _chance_of_copies(self, task: Task, n_axes: int, level: float) -> Iterator[float]:
        assert task.units is not None
        first = np.unique(task.units, return_index=True)[1]
        once = Task(task.positive[first], task.weights[first], task.classes)
        if task.grouped or not np.bincount(once.positive, once.weights, 2).all():
            return
        if task.rows is not None:
            once = replace(once, weights=once.balanced_weights())
        alike = task.positive == once.positive[task.units]
        try:
            chance = self.chance(once, n_axes, level)
            ours, theirs = np.bincount(task.units, self.weights(task) * alike), self.weights(once)
        except PluginError:  # it may be made for the rows of one data set
            return
        # A row that is wrong is wrong in all its copies, so errors weigh at least so much here.
        used = theirs > 0
        least = (ours[used] / theirs[used]).min() * theirs.sum() / self.weights(task).sum()
        if chance is not None and math.isclose(least, 1):
            yield chance
        elif chance is not None and self.additive and least > 0:
            yield float(1 - least * (1 - chance))

    def constant(self, tasks: list[Task]) -> float:
        """The mean score of always answering the better class."""
        best = (max(self.score(t.positive, t), self.score(~t.positive, t)) for t in tasks)
        return math.fsum(best) / len(tasks)

    def _answer(self, method: str, *arguments: object) -> Any:
        if (answer := getattr(self.value, method)(*arguments)) is None:
            raise self.fault(f"must give an answer from `{method}`, {returned(answer)}")
        return answer
