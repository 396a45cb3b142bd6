"""The classical models, tuned on the rows and folds of the QSVMs."""

import functools
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fmscreen._base.arrays import Flags, Floats, Indices
from fmscreen._base.errors import InputError
from fmscreen.results.records import Baseline, Result
from fmscreen.validation import forest, race, tuning
from fmscreen.validation.baselines import columns_of
from fmscreen.validation.contest import Contest
from fmscreen.validation.entrants import NO_COST, Entrant, GaussianEntrant, Inputs, LinearEntrant
from fmscreen.validation.tuning import Trial

SHARPNESS = (1 / 64, 1 / 16, 1 / 4, 1.0, 4.0, 16.0)  # of the RBF kernels


class Rival(NamedTuple):
    name: str
    trial: Trial
    detail: str  # its tuned parameters
    entrant: Entrant | None = None


class ClassicalModels:
    def __init__(self, contest: Contest) -> None:
        self._contest, self._sample = contest, contest.sample
        _, train, held = columns_of(self._sample.data, self._sample.rows)
        unit = np.abs(train).max(axis=0).clip(1e-300)  # keeps the squares in range
        X = train / unit
        mean, spread = X.mean(axis=0), np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), np.inf)
        sides = [(one / unit - mean) / spread for one in (train, held) if one is not None]
        self.columns = Inputs(sides.__getitem__, held is not None)

    def rivals(self, rbf: Rival, pick: Result | None) -> list[Rival]:
        """All of them, with the RBF SVM on every column, which is already trained."""
        name = "RBF SVM on the map's inputs"
        own = [self.rbf(name, Inputs.of(pick, self._sample))] if pick else []
        linear, trees = self._contest.together(self.linear, self.trees)
        return [linear, rbf, *own, trees]

    def baselines(self, rivals: list[Rival]) -> list[Baseline]:
        return [*self.majority(), *map(self.baseline, rivals)]

    def baseline(self, rival: Rival) -> Baseline:
        held, right = self._sample.held, rival.trial.held
        score = held.objective(right > 0) if held and right is not None else None
        return Baseline(rival.name, rival.trial.tuning.objective, True, score, rival.detail)

    def majority(self) -> list[Baseline]:
        """None with two classes, where the certified scores' own majority is the same figure."""
        problem, held = self._sample.problem, self._sample.held
        score = problem.objective(problem.codes == problem.majority)
        held_score = held.objective(held.codes == problem.majority) if held else None
        return [Baseline("majority class", score, True, held_score)] * int(problem.codes.max() > 1)

    def rbf(self, name: str, inputs: Inputs) -> Rival:
        """The widths race as the maps do, and the best few are cross-validated."""
        contest, outer = self._contest, self._sample.outer
        entrants = [GaussianEntrant(name, inputs, NO_COST, one) for one in SHARPNESS]
        places = 3 if len(self._sample.rows) <= race.MOST_ROWS else 2
        lanes = [race.Lane(entrants, fold) for fold in (None, *outer)]
        overall, *by_fold = (
            [one for one in entrants if one in order[:places]] for order in contest.race(lanes)
        )
        trials = contest.each(
            lambda one: contest.trial(one, [fold for fold in outer if one in by_fold[fold]]),
            [one for one in entrants if any(one in own for own in (overall, *by_fold))],
        )
        if faults := [contest.failures[one] for one in entrants if one in contest.failures]:
            raise InputError(f"The {name} could not be trained: {faults[0]}")
        best = max(overall, key=lambda one: trials[one].tuning.objective)
        nested = np.zeros(len(self._sample.rows))
        for fold, own in enumerate(by_fold):
            winner = max((trials[one] for one in own), key=lambda trial: trial.inner[fold])
            nested += winner.nested * (self._sample.problem.folds == fold)
        detail = f"C={trials[best].tuning.C:.3g}, gamma={best.gamma:.3g}"
        return Rival(name, replace(trials[best], nested=nested), detail, best)

    def linear(self) -> Rival:
        entrant = LinearEntrant("linear SVM", self.columns, NO_COST)
        values = [C / self.columns.X.shape[1] for C in tuning.C_VALUES]
        trial = self._contest.trial(entrant, self._sample.outer, values)
        return Rival(entrant.name, trial, f"C={trial.tuning.C:.3g}")

    def trees(self) -> Rival:
        columns = self.columns
        trial = self._contest.steps.take(
            Trial, self._trees, lambda: ("trees", columns.X, columns.tested and columns.held)
        )
        cuts, rows = forest.shape_of(int(trial.tuning.C), columns.X.shape[1])
        return Rival("tree ensemble", trial, f"{cuts} cuts a node, leaves of {rows} or more")

    def _trees(self) -> Trial:
        sample, problem = self._sample, self._sample.problem
        X = np.r_[self.columns.X, self.columns.held] if sample.held else self.columns.X

        @functools.cache
        def grown(rebalanced: bool) -> forest.Forest:
            return forest.Forest(X, problem, problem.balanced if rebalanced else problem.weights)

        def predictions(trainings: Flags, weights: Floats) -> Indices:
            return grown(weights is not problem.weights).left_out(trainings)

        trial = tuning.tune(predictions, range(len(forest.SETTINGS)), problem, sample.outer)
        if not sample.held:
            return trial
        guesses = grown(trial.tuning.rebalanced).held(int(trial.tuning.C))
        return replace(trial, held=(guesses == sample.held.codes) * 1.0)
