"""Counts one saved result again, and lists every figure that comes out otherwise."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fmscreen._base.arrays import Floats
from fmscreen._base.errors import InputError
from fmscreen._base.plain import Json
from fmscreen.data.labels import Task, plain_label
from fmscreen.maps.axes import AxisSpace, PauliSpace
from fmscreen.maps.base import FeatureMap, checked_source
from fmscreen.options import SavedOptions
from fmscreen.results.luck import kept_among
from fmscreen.results.records import Coverage, Holdout, Pair, Result
from fmscreen.results.verdicts import headline, is_vacuous
from fmscreen.run.split_data import SplitData
from fmscreen.search.certificates import Claim, axes_of, sums_of
from fmscreen.search.scoring import CHANCE_LEVEL, CheckedScorer
from fmscreen.shots.measured import confidence_radius
from fmscreen.validation import holdout
from fmscreen.validation.differences import differences, same_labels

SLACK = 1 - 1e-6  # another processor may round a source's epsilon otherwise
MAX_QUBITS = 10_000


@dataclass(frozen=True)
class Audit:
    """The data, the options and the scorer of one ranking."""

    data: SplitData
    options: SavedOptions
    scorer: CheckedScorer
    revision: int

    def problems(self, result: Result, fmap: FeatureMap) -> list[str]:
        data, tasks = self.data, self.data.train.tasks
        if len(result.pairs) != len(tasks):
            return [f"It has {len(result.pairs)} certificates for {len(tasks)} pairs of classes."]
        features, options = data.features, self.options
        ways = features.ways_for(fmap)
        if (result.prepare or features.usual) not in (*ways, *features.rescues_for(fmap)):
            return [f"Its preparation, {result.prepare!r:.30}, is none that this run would try."]
        X = fmap.check_width(features.for_map(fmap, prepare=result.prepare))
        choices = features.choices(fmap, result.prepare or features.usual)
        vacuous = self.revision > 1 and is_vacuous(options.threshold, self.scorer, tasks)
        claims = [pair.certificate for pair in result.pairs]
        problems: list[str] = []
        space, sums, delta = self._sums(result, fmap, X, claims, problems, held=False)
        pairs = [
            self._recount(pair, own, task, result.reach * choices, delta)
            for pair, own, task in zip(result.pairs, sums, tasks, strict=True)
        ]
        if data.held and result.holdout:
            pairs = self._recount_held(result, fmap, pairs, problems)
        elif data.held and not self._held_rows_fail(result, fmap):
            problems.append("Its hold-out figures are missing.")
        complete = result.axes_evaluated == space.count(result.max_weight) and delta is None
        coverage = result.coverage
        found = replace(
            result,
            **headline(pairs, complete, result.max_weight, options.threshold, vacuous),
            choices=choices,
            error=None,
            holdout=holdout.summary(pairs),
            n_features=X.shape[1],
            n_qubits=getattr(space, "n_qubits", None),
            cost=result.cost if options.device or self.revision < 3 else fmap.circuit_cost(X),
            coverage=coverage
            and Coverage.of(
                min(coverage.t, result.axes_evaluated), coverage.delta, result.max_weight
            ),
        )
        if vacuous:
            found = kept_among(found, len(options.maps), tasks, self.scorer)
        problems += differences(result, found)
        if not 0 <= result.axes_evaluated <= result.reach <= space.size:
            problems.append("Its chance level allows for a number of axes that cannot be right.")
        for claimed, pair in zip(result.pairs, pairs, strict=True):
            subject = "Its " if len(pairs) == 1 else "For {!r} and {!r}, ".format(*pair.classes)
            problems += differences(claimed, pair, subject)
        return list(dict.fromkeys(problems))

    def _held_rows_fail(self, result: Result, fmap: FeatureMap) -> bool:
        """Whether a result may lack hold-out figures: those rows fail here too."""
        if self.options.device:  # which cannot be asked again; a run that got them counts shots
            return "holdout" not in result.details
        held, claims = self.data.held, [pair.certificate for pair in result.pairs]
        assert held is not None
        try:
            X = fmap.check_width(self.data.features.for_map(fmap, held.X, result.prepare))
            source = checked_source(fmap, X)
            each = zip(claims, sums_of(source, claims, held.tasks), held.tasks, strict=True)
            for claim, sums, task in each:
                claim.count(sums, task, self.scorer, source.epsilon)
        except Exception:
            return True
        return False

    def _sums(
        self,
        result: Result,
        fmap: FeatureMap,
        X: Floats,
        stated: Sequence[Claim | Holdout],
        problems: list[str],
        held: bool,
    ) -> tuple[AxisSpace, list[Floats], float | None]:
        """The sums that certificates or hold-outs rest on: computed afresh, or as measured."""
        tasks, details, n_axes = self.data.train.tasks, result.details, result.axes_evaluated
        if held and self.data.held:
            tasks, details, n_axes = self.data.held.tasks, details.get("holdout", {}), 0
        source = None if self.options.device else checked_source(fmap, X)
        space = source.space if source else PauliSpace(min(result.n_qubits or 0, MAX_QUBITS))
        claims = [pair.certificate for pair in result.pairs]
        problems += (
            f"Its axis {label!r} is not written as fmscreen writes it."
            for label, index in sorted(axes_of(space, claims).items())
            if space.label(index) != label
        )
        computed, least, delta = None, 0.0, source.delta if source else None
        if source and delta is None:
            computed, least = sums_of(source, claims, tasks), source.epsilon
        elif source:  # the map takes its own shots
            source.reserve(max(1, n_axes))
            least = source.epsilon
        if self.options.device or self.options.shots:
            delta = self.options.delta
            least += self._radius(details, len(X), n_axes)
        if any(one.epsilon < least * SLACK for one in stated):
            problems.append(f"Its epsilon is smaller than the {least:.3g} that its values need.")
        if delta is None and computed is not None:
            return space, computed, None
        measured = [np.array(one.values or (), float) for one in stated]
        if any(len(v) != len(t.positive) for v, t in zip(measured, tasks, strict=True)):
            raise InputError("it lacks a measured value for each row.")
        largest = (
            np.abs(own).max() / claim.resolution(1)
            for own, claim in zip(measured, claims, strict=True)
        )
        if isinstance(space, PauliSpace) and max(largest) > 1:
            problems.append("A measured value lies outside -1 to 1.")
        for place, true in enumerate(computed or ()):  # simulated shots: the truth is at hand
            claim, sides = claims[place], tasks[place].positive
            seen, real = (claim.clearances(sums, sides) for sums in (measured[place], true))
            if ((seen > claim.resolution(stated[place].epsilon)) & (real <= 0)).any():
                problems.append("It counts a row whose exact value lies on the wrong side.")
        return space, measured, delta

    def _radius(self, details: Json, n_rows: int, n_axes: int) -> float:
        shots, budget = details.get("shots"), details.get("axis_budget")
        if not isinstance(shots, int) or shots < 1 or self.options.shots not in (None, shots):
            raise InputError(f"its shots, {shots!r:.30}, are not those of the run.")
        if not isinstance(budget, int) or budget < n_axes:
            raise InputError(f"its axis budget, {budget!r:.30}, does not cover the axes measured.")
        return confidence_radius(n_rows * max(1, budget), shots, self.options.delta)

    def _recount(
        self, pair: Pair, sums: Floats, task: Task, reach: int, delta: float | None
    ) -> Pair:
        claim, rows = pair.certificate, len(sums)
        found, score = claim.recounted(sums, task, self.scorer, delta)
        # Computed values may be off by epsilon, here and in the run. Measured ones are the same.
        tolerance = claim.resolution(min(2 * claim.epsilon, 1e-6))
        if delta is None and abs(found.margin - claim.margin) <= tolerance:
            found = replace(found, margin=claim.margin)
        level = CHANCE_LEVEL / len(self.data.train.tasks)
        chance = self.scorer.chance(task, max(1, reach), level)
        classes = list(map(plain_label, task.classes))
        classes = pair.classes if same_labels(classes, pair.classes) else classes
        return Pair(classes, rows, found.correct / rows, score, chance, found, pair.top_axes)

    def _recount_held(
        self, result: Result, fmap: FeatureMap, pairs: list[Pair], problems: list[str]
    ) -> list[Pair]:
        held, stated = self.data.held, [pair.holdout for pair in result.pairs if pair.holdout]
        assert held is not None
        if len(stated) != len(pairs):
            raise InputError("a pair lacks its hold-out figures.")
        X = self.data.features.for_map(fmap, held.X, result.prepare)
        sums = self._sums(result, fmap, X, stated, problems, held=True)[1]
        level = holdout.level_for(len(self.options.maps), len(pairs))
        counted = []
        for pair, one, own, task in zip(pairs, stated, sums, held.tasks, strict=True):
            found = holdout.count(pair.certificate, own, one.epsilon, task, self.scorer, level)
            counted.append(replace(pair, holdout=found))
        return counted
