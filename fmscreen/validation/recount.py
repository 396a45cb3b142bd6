"""Counts one saved result again, and lists every figure that comes out otherwise."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fmscreen._base.arrays import Floats
from fmscreen._base.errors import InputError
from fmscreen._base.plain import Json
from fmscreen.data.labels import Task, plain_label
from fmscreen.data.preprocess import PREPARATIONS
from fmscreen.maps.axes import AxisSpace, PauliSpace
from fmscreen.maps.base import FeatureMap, checked_source
from fmscreen.options import SavedOptions
from fmscreen.results.luck import SEEN, having_seen, kept_among
from fmscreen.results.records import Coverage, Holdout, Pair, Result
from fmscreen.results.verdicts import headline, is_vacuous
from fmscreen.run.split_data import SplitData
from fmscreen.search.capacity import ChanceLevels, bits_to_name
from fmscreen.search.certificates import Claim, Observable, axes_of, labels_of, sums_of
from fmscreen.search.scoring import CHANCE_LEVEL, CheckedScorer, reaches
from fmscreen.shots.measured import confidence_radius
from fmscreen.validation import holdout
from fmscreen.validation.differences import differences, same_labels
from fmscreen.validation.unseen import on_unseen_rows

SLACK = 1 - 1e-6  # another processor may round a source's epsilon otherwise
MAX_QUBITS = 10_000


def failure_problems(result: Result) -> list[str]:
    """A result that is an error may claim nothing."""
    bare = Result(result.name, "error", error=result.error or "a cause", spec=result.spec)
    return [*differences(result, bare, skip=("details", "notes"))]


@dataclass(frozen=True)
class Audit:
    """The data, the options and the scorer of one ranking."""

    data: SplitData
    options: SavedOptions
    scorer: CheckedScorer
    revision: int
    designed: bool = False

    def problems(self, result: Result, fmap: FeatureMap) -> list[str]:
        options, measured = self.options, result.measured
        if not options.certify:
            stray = ["It has a measured result, though the run asked for none."] * bool(measured)
            return self._problems(result, fmap) + stray
        simulated = replace(self, options=replace(options, shots=None, device=None))
        problems = simulated._problems(result, fmap)
        if measured is None:
            return problems
        if measured.name != result.name or measured.prepare not in (result.prepare, None):
            return [*problems, "Its measured result is that of another map or preparation."]
        failed = measured.verdict == "error"
        found = failure_problems(measured) if failed else self._problems(measured, fmap)
        return problems + [f"As measured: {problem}" for problem in found]

    def _problems(self, result: Result, fmap: FeatureMap) -> list[str]:
        data, tasks = self.data, self.data.train.tasks
        if len(result.pairs) != len(tasks):
            return [f"It has {len(result.pairs)} certificates for {len(tasks)} pairs of classes."]
        features, options = data.features, self.options
        ways = features.ways_for(fmap)
        ways += PREPARATIONS[1:] * (self.designed and options.prepare == "auto")
        if (result.prepare or features.usual) not in (*ways, *features.rescues_for(fmap)):
            return [f"Its preparation, {result.prepare!r:.30}, is none that this run would try."]
        X = fmap.check_width(features.for_map(fmap, prepare=result.prepare))
        choices = features.choices(fmap, result.prepare or features.usual)
        vacuous = self.revision > 1 and is_vacuous(options.threshold, self.scorer, tasks)
        observables = [pair.observable for pair in result.pairs if pair.observable]
        if len(observables) != len(tasks) * (options.terms > 1):
            return [
                f"It has {len(observables)} observables, which terms={options.terms} rules out."
            ]
        claims = [*(pair.certificate for pair in result.pairs), *observables]
        problems: list[str] = []
        space, sums, delta = self._sums(result, fmap, X, claims, claims, problems, held=False)
        pairs = []
        for place, (pair, task) in enumerate(zip(result.pairs, tasks, strict=True)):
            level = CHANCE_LEVEL / len(tasks)
            levels = ChanceLevels(self.scorer, task, level, choices, bool(observables))
            pairs.append(self._recount(pair, sums[place], levels, result.reach, delta))
            if pair.observable:
                own, limit = sums[len(tasks) + place], result.max_weight
                counted = self._recounted(pair.observable, own, task, delta)
                pairs[-1] = self._with_sum(pairs[-1], *counted, levels, space, limit, problems)
        if data.held and result.holdout:
            pairs = self._recount_held(result, fmap, pairs, problems)
        elif (
            data.held
            and holdout.is_testable(result, data)
            and not self._held_rows_fail(result, fmap)
        ):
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
        found = replace(found, pairs=pairs)
        if self.designed and data.held:
            found = on_unseen_rows(found, data.held.tasks, self.scorer)
        elif SEEN in result.notes or data.were_seen_by(fmap):
            found = having_seen(found, options.threshold, vacuous)
        found, pairs = replace(found, pairs=result.pairs), found.pairs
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
        held, claims = self.data.held, [pair.claim for pair in result.pairs]
        assert held is not None
        try:
            X = fmap.check_width(self.data.features.for_map(fmap, held.X, result.prepare))
            source = checked_source(fmap, X)
            each = zip(claims, sums_of(source, claims, held.tasks), held.tasks, strict=True)
            for claim, sums, task in each:
                claim.count(sums.values, task, self.scorer, sums.epsilon)
        except Exception:
            return True
        return False

    def _sums(
        self,
        result: Result,
        fmap: FeatureMap,
        X: Floats,
        claims: Sequence[Claim],
        stated: Sequence[Claim | Holdout],
        problems: list[str],
        held: bool,
    ) -> tuple[AxisSpace, list[Floats], float | None]:
        """The sums that certificates or hold-outs rest on: computed afresh, or as measured."""
        tasks, details, n_axes = self.data.train.tasks, result.details, result.axes_evaluated
        if held and self.data.held:
            tasks, details, n_axes = self.data.held.tasks, details.get("holdout", {}), 0
        tasks, n_axes = tasks * (len(claims) // len(tasks)), max(n_axes, len(labels_of(claims)))
        source = None if self.options.device else checked_source(fmap, X)
        space = source.space if source else PauliSpace(min(result.n_qubits or 0, MAX_QUBITS))
        if not all(0 < claim.resolution(1) < math.inf for claim in claims):
            raise InputError("an observable has no terms.")
        problems += (
            f"Its axis {label!r} is not written as fmscreen writes it."
            for label, index in sorted(axes_of(space, claims).items())
            if space.label(index) != label
        )
        computed, least, delta = None, np.zeros(len(claims)), source.delta if source else None
        if source and delta is None:
            found = sums_of(source, claims, tasks)
            computed, least[:] = [one.values for one in found], [one.epsilon for one in found]
        elif source:  # the map takes its own shots
            source.reserve(max(1, n_axes))
            least += source.epsilon
        if self.options.device or self.options.shots:
            delta = self.options.delta
            least += self._radius(details, len(X), n_axes)
        problems += (
            f"Its epsilon is smaller than the {needed:.3g} that its values need."
            for one, needed in zip(stated, least, strict=True)
            if one.epsilon < needed * SLACK
        )
        if delta is None and computed is not None:
            return space, computed, None
        measured = [np.array(one.values or (), float) for one in stated]
        if any(len(v) != len(t.positive) for v, t in zip(measured, tasks, strict=True)):
            raise InputError("it lacks a measured value for each row.")
        largest = (
            np.abs(own).max() / claim.resolution(1)
            for own, claim in zip(measured, claims, strict=True)
        )
        if isinstance(space, PauliSpace) and max(largest) > 1 + 1e-12:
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

    def _recounted[C: Claim](
        self, claim: C, sums: Floats, task: Task, delta: float | None
    ) -> tuple[C, float]:
        found, score = claim.recounted(sums, task, self.scorer, delta)
        # Computed values may be off by epsilon, here and in the run. Measured ones are the same.
        tolerance = claim.resolution(min(2 * claim.epsilon, 1e-6))
        if delta is None and abs(found.margin - claim.margin) <= tolerance:
            found = type(found)(**vars(found) | {"margin": claim.margin})
        return found, score

    def _recount(
        self, pair: Pair, sums: Floats, levels: ChanceLevels, reach: int, delta: float | None
    ) -> Pair:
        """The pair as its single axis makes it."""
        found, score = self._recounted(pair.certificate, sums, levels.task, delta)
        classes, rows = list(map(plain_label, levels.task.classes)), len(sums)
        classes = pair.classes if same_labels(classes, pair.classes) else classes
        chance = levels.of_axis(reach)
        return Pair(classes, rows, found.correct / rows, score, chance, found, pair.top_axes)

    def _with_sum(
        self,
        pair: Pair,
        found: Observable,
        score: float,
        levels: ChanceLevels,
        space: AxisSpace,
        max_weight: int | None,
        problems: list[str],
    ) -> Pair:
        pair = replace(pair, observable=Observable.of(pair.certificate), axis_score=pair.score)
        if (n_terms := len(found.terms)) == 1:
            return pair
        axes = [*axes_of(space, [found]).values()]
        if not len(axes) == n_terms <= self.options.terms or (
            max(map(space.weight, axes)) > (max_weight or math.inf)
        ):
            raise InputError("its observable has terms that the run could not have used.")
        bits = bits_to_name(axes, space, max_weight)
        chance = levels.of_sum(n_terms, bits)
        if not (reaches(score, chance) and score > pair.score):
            problems.append("Its observable does not beat both its chance level and the best axis.")
        return replace(pair, observable=found, score=score, chance=chance, bits=bits)

    def _recount_held(
        self, result: Result, fmap: FeatureMap, pairs: list[Pair], problems: list[str]
    ) -> list[Pair]:
        held, stated = self.data.held, [pair.holdout for pair in result.pairs if pair.holdout]
        assert held is not None
        if len(stated) != len(pairs):
            raise InputError("a pair lacks its hold-out figures.")
        X = self.data.features.for_map(fmap, held.X, result.prepare)
        claims = [pair.claim for pair in result.pairs]
        sums = self._sums(result, fmap, X, claims, stated, problems, held=True)[1]
        level = holdout.level_for(len(self.options.maps) + (self.options.certify or 0), len(pairs))
        counted = []
        for pair, one, own, task in zip(pairs, stated, sums, held.tasks, strict=True):
            found = holdout.count(pair.claim, own, one.epsilon, task, self.scorer, level)
            counted.append(replace(pair, holdout=found))
        return counted
