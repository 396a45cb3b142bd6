"""Races the maps, and trains a QSVM for the finalists and for each fold's own winner."""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fmscreen._base.arrays import Flags
from fmscreen.options import SavedOptions
from fmscreen.results.answer import NO_QSVM
from fmscreen.results.luck import SEEN
from fmscreen.results.records import Confirmation, Result
from fmscreen.validation.contest import Contest
from fmscreen.validation.entrants import Entrant, GaussianEntrant, entrants_of
from fmscreen.validation.measuring import Measured, Measurer
from fmscreen.validation.race import Lane
from fmscreen.validation.sample import Sample
from fmscreen.validation.tuning import Trial


@dataclass(frozen=True)
class Finals:
    """What the maps' contest found."""

    results: list[Result]  # with confirmations, measures, and notes of failures
    finalists: dict[str, Trial]  # by name, in the race's order
    nested: Flags | None  # the rows that each fold's own winner gets right
    outsider: tuple[str, Trial] | None  # the best map that the threshold did not keep


class Confirmer:
    def __init__(self, contest: Contest, measurer: Measurer, options: SavedOptions) -> None:
        self._contest, self._measurer, self._options = contest, measurer, options
        self._trials: dict[Entrant, Trial] = {}
        self._measured: dict[Entrant, Measured] = {}

    def confirm(self, results: list[Result]) -> Finals:
        sample, options = self._contest.sample, self._options
        scored = [one for one in results if one.verdict != "error" and SEEN not in one.notes]
        entrants = [one for r in scored for one in entrants_of(r, sample, options.kernel)]
        names = {r.name for r in scored if options.threshold is None or r.verdict == "keep"}
        kept = [one for one in entrants if one.name in names]
        others = [one for one in entrants if one.name not in names]
        # The threshold has seen every label, so the folds also choose from the whole field.
        fields = ([kept, entrants] if others else [kept]) if kept else []
        lanes = [Lane(field, fold) for field in fields for fold in sample.outer]
        orders = self._contest.race([Lane(kept), Lane(others), *lanes])
        failures = self._contest.failures
        while True:  # a second time only where an entrant has failed
            count = len(failures)
            order, rest, *by_lane = ([e for e in own if e not in failures] for own in orders)
            finalists = _finalists(order, kept, options.confirm or 0)
            winners = [
                (own[0], lane.without) for own, lane in zip(by_lane, lanes, strict=True) if own
            ]
            self._train(finalists, [*winners, *((one, None) for one in rest[:1])])
            if len(failures) == count:
                break
        nested = None
        if lanes and len(winners) == len(lanes):
            each = [self._trials[one].nested * (sample.problem.folds == f) for one, f in winners]
            by_field = np.reshape(each, (len(fields), len(sample.outer), -1)).sum(axis=1) > 0
            nested = min(by_field, key=sample.problem.objective)
        by_name = {one.name: one for one in finalists}
        faults = {one.name: failures[one] for one in entrants if one in failures}
        return Finals(
            [self._with(r, by_name.get(r.name), faults.get(r.name)) for r in results],
            {one.name: self._trials[one] for one in finalists},
            nested,
            (rest[0].name, self._trials[rest[0]]) if rest else None,
        )

    def _train(
        self, finalists: list[Entrant], winners: Iterable[tuple[Entrant, int | None]]
    ) -> None:
        outer: dict[Entrant, set[int]] = {one: set() for one in finalists}
        for entrant, fold in winners:
            outer.setdefault(entrant, set()).update(() if fold is None else [fold])

        def train(entrant: Entrant) -> None:
            contest, kernel = self._contest, functools.cache(entrant.kernel)
            known = self._trials.get(entrant)
            if known is None or not outer[entrant] <= known.inner.keys():
                folds = sorted(outer[entrant])
                self._trials[entrant] = contest.trial(entrant, folds, self._options.C, kernel)
            if entrant in finalists and entrant not in self._measured:
                self._measured[entrant] = contest.steps.take(
                    Measured,
                    functools.partial(self._measurer.measure, entrant, kernel),
                    functools.partial(self._measurer.identity, entrant),
                )

        self._contest.each(train, [*outer])

    def _with(self, result: Result, entrant: Entrant | None, fault: str | None) -> Result:
        if entrant is None:
            notes = [f"{NO_QSVM}{fault}"] * bool(fault)
            return replace(result, notes=result.notes + notes) if notes else result
        measured, sample = self._measured[entrant], self._contest.sample
        found = confirmation_of(entrant, self._trials[entrant], sample, measured)
        notes = result.notes + measured.faults
        return replace(result, confirmation=found, measures=measured.measures, notes=notes)


def confirmed_alone(result: Result, contest: Contest, options: SavedOptions) -> Confirmation:
    """A result's confirmation again, on the kernel that it names."""
    sample, claimed = contest.sample, result.confirmation
    assert claimed is not None
    entrant = min(
        entrants_of(result, sample, claimed.kernel),
        key=lambda one: abs((_gamma_of(one) or 0) - (claimed.gamma or 0)),
    )
    kernel = functools.cache(entrant.kernel)
    measured = Measurer(sample, [], entrant).measure(entrant, kernel)
    return confirmation_of(entrant, contest.trial(entrant, (), options.C, kernel), sample, measured)


def _gamma_of(entrant: Entrant) -> float | None:
    return entrant.gamma if isinstance(entrant, GaussianEntrant) else None


def confirmation_of(
    entrant: Entrant, trial: Trial, sample: Sample, measured: Measured
) -> Confirmation:
    tuned, scored, held = trial.tuning, sample.problem.score is not None, sample.held
    found = Confirmation(
        accuracy=tuned.accuracy,
        std=tuned.std,
        C=tuned.C,
        alignment=measured.alignment,
        ridge=measured.ridge,
        rows=len(sample.rows),
        folds=tuned.folds,
        score=tuned.objective if scored else None,
        rebalanced=tuned.rebalanced,
        evidence=tuned.evidence,
        association=tuned.association,
        kernel=entrant.kind,
        gamma=_gamma_of(entrant),
    )
    if held is None or trial.held is None:
        return found
    score = held.objective(trial.held > 0) if scored else None
    return replace(found, holdout_accuracy=held.accuracy(trial.held > 0), holdout_score=score)


def _finalists(order: list[Entrant], ranked: Sequence[Entrant], count: int) -> list[Entrant]:
    """The best kernel of so many maps. Of two or more, one is the top of the ranking."""
    best: dict[str, Entrant] = {}
    for entrant in order:
        best.setdefault(entrant.name, entrant)
    names, top = [*best][:count], [one.name for one in ranked if one.name in best][:1]
    if count > 1 and top and top[0] not in names:
        names[-1] = top[0]
    return [best[name] for name in names]
