"""The SVMs of results that follow revision 1 or 2, made again for `verify`.

Those came from scikit-learn's solver, on every row of the sample, with three RBF kernels.
"""

import functools
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from fmscreen._base import threads
from fmscreen._base.arrays import Flags, Floats, Indices
from fmscreen.maps.similarity import gaussian
from fmscreen.results.records import Baseline, Confirmation, Result
from fmscreen.validation import qsvm, tuning
from fmscreen.validation.classical import ClassicalModels, Rival
from fmscreen.validation.confirmation import confirmation_of
from fmscreen.validation.contest import Contest
from fmscreen.validation.entrants import Inputs, entrants_of
from fmscreen.validation.machines import STEPS_PER_ROW
from fmscreen.validation.measures import alignment
from fmscreen.validation.measuring import Measured
from fmscreen.validation.ridge import leave_one_out
from fmscreen.validation.sample import Sample
from fmscreen.validation.steps import Steps

GAMMAS = (0.25, 1.0, 4.0)  # over the number of features
LINEAR_STEPS = 100  # of Newton's method
UNBOUNDED = 50  # times the usual steps, for the first revision, whose fits had no bound


def earlier_confirmation(result: Result, sample: Sample, revision: int) -> Confirmation:
    (entrant,), problem = entrants_of(result, sample, "fidelity"), sample.problem
    kernel = entrant.kernel()
    ridge = leave_one_out(kernel, problem.codes, sample.ridge_weights, problem.units)[0]
    measured = Measured(ridge, round(alignment(kernel, problem.codes), 9), {}, [])
    trial = _trial(kernel, entrant.between, entrant.inputs, sample, revision)
    found = confirmation_of(entrant, trial, sample, measured)
    return found if revision > 1 else replace(found, evidence=None, association=None)


def earlier_baselines(sample: Sample, revision: int) -> list[Baseline]:
    models = ClassicalModels(Contest(sample, Steps()))
    X = models.columns.X

    def on_kernel(name: str, between: Callable[[Floats, Floats], Floats]) -> Baseline:
        trial = _trial(between(X, X), between, models.columns, sample, revision)
        return models.baseline(Rival(name, trial, ""))

    kernels = (functools.partial(gaussian, gamma=gamma / X.shape[1]) for gamma in GAMMAS)
    rbf = max((on_kernel("RBF SVM", one) for one in kernels), key=lambda one: one.score)
    if revision == 1:
        return [on_kernel("linear SVM", lambda a, b: a @ b.T), rbf]
    return [
        *models.majority(),
        models.baseline(Rival("linear SVM", _linear(models, sample), "")),
        rbf,
    ]


def _linear(models: ClassicalModels, sample: Sample) -> tuning.Trial:
    """The second revision's, by a primal solver."""
    from sklearn.svm import LinearSVC

    X, basis, codes = models.columns.X, None, sample.problem.codes
    values = [C / X.shape[1] for C in tuning.C_VALUES]
    if X.shape[1] > len(X):  # the same model, in the span of the rows
        basis = np.linalg.qr(X.T)[0]
        X = X @ basis

    def fit(rows: Indices | slice, C: float, weights: Floats) -> Callable[[Floats], Indices]:
        threads.checkpoint()
        model = LinearSVC(C=C, dual=False, max_iter=LINEAR_STEPS, random_state=0)
        return model.fit(X[rows], codes[rows], weights[rows] / weights[rows].mean()).predict

    def predictions(train: Indices, test: Indices, weights: Floats) -> Indices:
        return np.array([fit(train, C, weights)(X[test]) for C in values])

    with qsvm.bounded_fits():
        trial = tuning.tune(_one_by_one(predictions, codes), values, sample.problem)
        if not sample.held:
            return trial
        model = fit(slice(None), trial.tuning.C, sample.weights_for(trial.tuning))
    held = models.columns.held
    return replace(
        trial, held=sample.held_right(model, held if basis is None else held @ basis) * 1.0
    )


def _trial(
    kernel: Floats,
    between: Callable[[Floats, Floats], Floats],
    inputs: Inputs,
    sample: Sample,
    revision: int,
) -> tuning.Trial:
    codes, values = sample.problem.codes, qsvm.usual_values(kernel)
    fit = functools.partial(qsvm.fit, patience=STEPS_PER_ROW * (UNBOUNDED if revision == 1 else 1))

    def predictions(train: Indices, test: Indices, weights: Floats) -> Indices:
        threads.checkpoint()
        inner, outer = (kernel[np.ix_(rows, train)] for rows in (train, test))
        models = (fit(inner, codes[train], C, weights[train]) for C in values)
        return np.array([qsvm.predict(model, outer) for model in models])

    with qsvm.bounded_fits():
        trial = tuning.tune(_one_by_one(predictions, codes), values, sample.problem)
        if not inputs.tested:
            return trial
        model = fit(kernel, codes, trial.tuning.C, sample.weights_for(trial.tuning))
    right = sample.held_right(
        lambda rows: qsvm.predict(model, between(rows, inputs.X)), inputs.held
    )
    return replace(trial, held=right * 1.0)


def _one_by_one(
    predict: Callable[[Indices, Indices, Floats], Indices], codes: Indices
) -> tuning.Predictor:
    """From a function of training rows, test rows and weights that gives (Cs, test rows)."""

    def each(trainings: Flags, weights: Floats) -> Indices:
        guesses = np.empty((len(trainings), len(tuning.C_VALUES), len(codes)), np.intp)
        for own, training in zip(guesses, trainings, strict=True):
            train, test = np.flatnonzero(training), np.flatnonzero(~training)
            own[:] = codes[train[0]]
            if np.ptp(codes[train]):
                own[:, test] = predict(train, test, weights)
        return guesses

    return each
