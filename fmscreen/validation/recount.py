"""Counts one saved result again, and lists every figure that comes out otherwise."""

import dataclasses
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fmscreen.arrays import Floats
from fmscreen.errors import InputError
from fmscreen.maps.axes import CONSTANT, AxisSpace, PauliSpace
from fmscreen.maps.base import FeatureMap
from fmscreen.maps.sources import Found, MatrixSource
from fmscreen.results import Coverage, Pair, Result
from fmscreen.rows.study import Study
from fmscreen.search.evaluation import CHANCE_LEVEL, headline, plain_label
from fmscreen.search.judging import Judge, clearances
from fmscreen.search.scoring import Scorer, Task
from fmscreen.settings import Settings
from fmscreen.validation import holdout

SLACK = 1 - 1e-6  # another processor may round a source's epsilon otherwise
MAX_QUBITS = 10_000


@dataclass(frozen=True)
class SavedOptions:
    """The options of a run that a recount depends on."""

    maps: dict[str, str | None]
    scorer: str
    threshold: float | None
    random_state: int
    positive: list[Any] | None
    shots: int | None
    device: str | None
    delta: float
    preprocess: bool
    qubits: int | None
    raw: bool
    holdout: float | None


def same_labels(some: list[Any], others: list[Any]) -> bool:
    """Another reader may give 1, 1.0 or "1"."""
    return some == others or list(map(str, some)) == list(map(str, others))


def differences(
    claimed: Any, found: Any, subject: str = "Its ", skip: tuple[str, ...] = ()
) -> Iterator[str]:
    """A sentence for each field in which two records of one class differ."""
    for field in dataclasses.fields(found):
        ours, theirs = getattr(found, field.name), getattr(claimed, field.name)
        if field.name in skip or not field.compare or ours == theirs:
            continue
        if dataclasses.is_dataclass(ours) and dataclasses.is_dataclass(theirs):
            yield from differences(theirs, ours, f"{subject}{field.name}.")
        elif not (isinstance(ours, float) and isinstance(theirs, float)) or not math.isclose(
            ours, theirs, rel_tol=1e-10
        ):
            yield f"{subject}{field.name} is {theirs!r:.60}, but should be {ours!r:.60}."


@dataclass(frozen=True)
class Audit:
    """The data and the options of one ranking."""

    study: Study
    options: SavedOptions
    settings: Settings

    @property
    def scorer(self) -> Scorer:
        return self.settings.made_scorer

    def problems(self, result: Result, fmap: FeatureMap) -> list[str]:
        study, tasks = self.study, self.study.train.tasks
        if len(result.pairs) != len(tasks):
            return [f"It has {len(result.pairs)} certificates for {len(tasks)} pairs of classes."]
        X = fmap.check_width(study.features.for_map(fmap))
        claims = [pair.certificate for pair in result.pairs]
        problems: list[str] = []
        space, values, delta = self._values(result, fmap, X, claims, problems, held=False)
        pairs = [
            self._recount(pair, own, task, result.reach, delta)
            for pair, own, task in zip(result.pairs, values, tasks, strict=True)
        ]
        if study.held and result.holdout:
            pairs = self._recount_held(result, fmap, pairs, problems)
        elif study.held and not any("held-out" in note for note in result.notes):
            problems.append("Its hold-out figures are missing.")
        complete = result.axes_evaluated == space.count(result.max_weight) and delta is None
        coverage = result.coverage
        found = replace(
            result,
            **headline(pairs, complete, result.max_weight, self.options.threshold),
            error=None,
            holdout=holdout.summary(pairs),
            n_features=X.shape[1],
            n_qubits=getattr(space, "n_qubits", None),
            coverage=coverage
            and Coverage.of(
                min(coverage.t, result.axes_evaluated), coverage.delta, result.max_weight
            ),
        )
        problems += differences(result, found)
        if not 0 <= result.axes_evaluated <= result.reach <= space.size:
            problems.append("Its chance level allows for a number of axes that cannot be right.")
        for claimed, pair in zip(result.pairs, pairs, strict=True):
            subject = "Its " if len(pairs) == 1 else "For {!r} and {!r}, ".format(*pair.classes)
            problems += differences(claimed, pair, subject)
        return list(dict.fromkeys(problems))

    def _values(
        self,
        result: Result,
        fmap: FeatureMap,
        X: Floats,
        claims: list[Any],
        problems: list[str],
        held: bool,
    ) -> tuple[AxisSpace, list[Floats], float | None]:
        """The values that certificates or hold-outs rest on: computed afresh, or as measured."""
        tasks, details, n_axes = self.study.train.tasks, result.details, result.axes_evaluated
        if held and self.study.held:
            tasks, details, n_axes = self.study.held.tasks, details.get("holdout", {}), 0
        source = None if self.options.device else fmap.source(X, self.settings.memory)
        space = source.space if source else PauliSpace(min(result.n_qubits or 0, MAX_QUBITS))
        for pair in result.pairs:
            axis = pair.certificate.axis
            if axis != CONSTANT and space.label(space.parse(axis) or 0) != axis:
                problems.append(f"Its axis {axis!r} is not written as fmscreen writes it.")
        computed, least, delta = None, 0.0, source.delta if source else None
        if source and delta is None:
            computed, least = holdout.axis_values(source, result.pairs, tasks), source.epsilon
        elif source:  # the map takes its own shots
            source.reserve(max(1, n_axes))
            least = source.epsilon
        if self.options.device or self.options.shots:
            delta = self.options.delta
            least += self._radius(details, len(X), n_axes)
        if any(claim.epsilon < least * SLACK for claim in claims):
            problems.append(f"Its epsilon is smaller than the {least:.3g} that its values need.")
        if delta is None and computed is not None:
            return space, computed, None
        measured = [np.array(claim.values or (), float) for claim in claims]
        if any(len(v) != len(t.positive) for v, t in zip(measured, tasks, strict=True)):
            raise InputError("it lacks a measured value for each row.")
        if isinstance(space, PauliSpace) and any(np.abs(own).max() > 1 for own in measured):
            problems.append("A measured value lies outside -1 to 1.")
        for place, true in enumerate(computed or ()):  # simulated shots: the truth is at hand
            claim, sides = result.pairs[place].certificate, tasks[place].positive
            seen, real = (
                clearances(v, sides, claim.threshold, claim.sign) for v in (measured[place], true)
            )
            if ((seen > claims[place].epsilon) & (real <= 0)).any():
                problems.append("It counts a row whose exact value lies on the wrong side.")
        return space, measured, delta

    def _radius(self, details: Mapping[str, Any], n_rows: int, n_axes: int) -> float:
        from fmscreen.shots.measured import confidence_radius

        shots, budget = details.get("shots"), details.get("axis_budget")
        if not isinstance(shots, int) or shots < 1 or self.options.shots not in (None, shots):
            raise InputError(f"its shots, {shots!r:.30}, are not those of the run.")
        if not isinstance(budget, int) or budget < n_axes:
            raise InputError(f"its axis budget, {budget!r:.30}, does not cover the axes measured.")
        return confidence_radius(n_rows * max(1, budget), shots, self.options.delta)

    def _recount(
        self, pair: Pair, values: Floats, task: Task, reach: int, delta: float | None
    ) -> Pair:
        claim, rows = pair.certificate, len(values)
        source = MatrixSource(AxisSpace(1), values[:, None], claim.epsilon)
        source.delta = delta
        judge = Judge(source, replace(task, rows=None), self.scorer, self.options.scorer, 1)
        if claim.axis != CONSTANT:
            judge.leaders = [Found(0.0, 1, 0, claim.threshold, 1 if claim.sign > 0 else -1)]
        certificate, score = judge.certify()
        certificate = replace(certificate, axis=claim.axis)
        # Computed values may be off by epsilon, here and in the run. Measured ones are the same.
        if delta is None and abs(certificate.margin - claim.margin) <= min(2 * claim.epsilon, 1e-6):
            certificate = replace(certificate, margin=claim.margin)
        chance = judge.chance(max(1, reach), CHANCE_LEVEL / len(self.study.train.tasks))
        classes = list(map(plain_label, task.classes))
        classes = pair.classes if same_labels(classes, pair.classes) else classes
        accuracy = certificate.correct / rows
        return Pair(classes, rows, accuracy, score, chance, certificate, pair.top_axes)

    def _recount_held(
        self, result: Result, fmap: FeatureMap, pairs: list[Pair], problems: list[str]
    ) -> list[Pair]:
        held, claims = self.study.held, [pair.holdout for pair in result.pairs if pair.holdout]
        assert held is not None
        if len(claims) != len(pairs):
            raise InputError("a pair lacks its hold-out figures.")
        X = self.study.features.for_map(fmap, held.X)
        values = self._values(result, fmap, X, claims, problems, held=True)[1]
        level = holdout.level_for(len(self.options.maps), len(pairs))
        counted = []
        for pair, claim, own, task in zip(pairs, claims, values, held.tasks, strict=True):
            epsilon = max(claim.epsilon, pair.certificate.epsilon)
            found = holdout.count(pair.certificate, own, epsilon, task, self.scorer, level)
            counted.append(replace(pair, holdout=found))
        return counted
