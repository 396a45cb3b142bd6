"""A linear and an RBF SVM on every feature, on the rows and folds of the QSVMs."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from fmscreen._base import threads
from fmscreen._base.arrays import Floats, Indices
from fmscreen.results.records import Baseline
from fmscreen.validation import qsvm, tuning
from fmscreen.validation.baselines import columns_of
from fmscreen.validation.sample import Sample

GAMMAS = (0.25, 1.0, 4.0)  # of the RBF baseline, over the number of features
LINEAR_STEPS = 100  # of Newton's method

Kernel = Callable[[Floats, Floats], Floats]


class ClassicalModels:
    def __init__(self, sample: Sample, patience: int) -> None:
        self._sample, self._patience = sample, patience
        _, train, held = columns_of(sample.data, sample.rows)
        unit = np.abs(train).max(axis=0).clip(1e-300)  # keeps the squares in range
        X = train / unit
        mean, spread = X.mean(axis=0), np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), np.inf)
        self.X = (X - mean) / spread
        self.held = None if held is None else (held / unit - mean) / spread

    def rbf(self, gamma: float) -> Baseline:
        from sklearn.metrics.pairwise import rbf_kernel

        gamma /= self.X.shape[1]
        between = functools.partial(rbf_kernel, gamma=gamma)
        return self.on_kernel("RBF SVM", between, f", gamma={gamma:.3g}")

    def on_kernel(self, name: str, between: Kernel, detail: str = "") -> Baseline:
        sample, kernel = self._sample, between(self.X, self.X)
        tuned = qsvm.tune(kernel, sample.problem, self._patience)

        def predictor() -> Callable[[Floats], Indices]:
            codes, weights = sample.problem.codes, sample.weights_for(tuned)
            model = qsvm.fit(kernel, codes, tuned.C, weights, self._patience)
            return lambda rows: qsvm.predict(model, between(rows, self.X))

        return self._baseline(name, tuned, predictor, detail)

    def linear(self) -> Baseline:
        """By a primal solver, which no outlier or one-hot column holds up."""
        from sklearn.svm import LinearSVC

        sample, X, basis = self._sample, self.X, None
        codes = sample.problem.codes
        if X.shape[1] > len(X):  # the same model, in the span of the rows
            basis = np.linalg.qr(X.T)[0]
            X = X @ basis

        def fit(rows: Indices | slice, C: float, weights: Floats) -> Any:
            threads.checkpoint()
            model = LinearSVC(C=C, dual=False, max_iter=LINEAR_STEPS, random_state=0)
            return model.fit(X[rows], codes[rows], weights[rows] / weights[rows].mean())

        values = [C / self.X.shape[1] for C in tuning.C_VALUES]

        def predictions(train: Indices, test: Indices, weights: Floats) -> Indices:
            return np.array([fit(train, C, weights).predict(X[test]) for C in values])

        tuned = tuning.tune(predictions, values, sample.problem)

        def predictor() -> Callable[[Floats], Indices]:
            model = fit(slice(None), tuned.C, sample.weights_for(tuned))
            return lambda rows: model.predict(rows if basis is None else rows @ basis)

        return self._baseline("linear SVM", tuned, predictor, "")

    def majority(self) -> Baseline:
        problem, held = self._sample.problem, self._sample.held
        score = problem.objective(problem.codes == problem.majority)
        held_score = held.objective(held.codes == problem.majority) if held else None
        return Baseline("majority class", score, True, held_score)

    def _baseline(
        self,
        name: str,
        tuned: tuning.Tuning,
        predictor: Callable[[], Callable[[Floats], Indices]],
        detail: str,
    ) -> Baseline:
        sample, score = self._sample, None
        if sample.held and self.held is not None:
            score = sample.held.objective(sample.held_right(predictor(), self.held))
        return Baseline(name, tuned.objective, True, score, f"C={tuned.C:.3g}{detail}")
