"""Trains a real QSVM for the most promising maps, and classical SVMs on the same rows and folds."""

import functools
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np

from fmscreen._base import blas, threads
from fmscreen._base.arrays import Floats, all_finite
from fmscreen._base.errors import PluginError, TooLargeError
from fmscreen._base.faults import describe
from fmscreen.results.ranking import REVISION
from fmscreen.results.records import Baseline, Confirmation, Result
from fmscreen.validation import qsvm
from fmscreen.validation.classical import GAMMAS, ClassicalModels
from fmscreen.validation.sample import KERNEL_BYTES, Sample
from fmscreen.validation.steps import Steps

T = TypeVar("T")

POOL = 6  # candidates whose kernel is tried, for each one that is confirmed
STATE_BYTES = 40  # for each amplitude, with the simulator's copies
FEWEST_STATES = 8  # in a block of a kernel
UNBOUNDED = 50  # times the usual steps, for results of the first revision, whose fits had no bound


class _Tried(NamedTuple):
    """A candidate's leave-one-out figures. The most promising sorts first."""

    optional: bool  # the top of the ranking is always confirmed
    loss: float
    place: int
    accuracy: float


class Confirmer:
    """Trains every SVM of one run, on the same rows, weights and folds."""

    def __init__(
        self, sample: Sample, steps: Steps, n_jobs: int | None = None, revision: int = REVISION
    ) -> None:
        self.sample, self._steps, self._revision = sample, steps, revision
        self._jobs = threads.count_jobs(n_jobs)
        self._patience = qsvm.STEPS_PER_ROW * (UNBOUNDED if revision == 1 else 1)
        self.notes: list[str] = []

    def confirm(self, results: list[Result], count: int, only_kept: bool) -> list[Result]:
        """`results`, with a confirmation for at most `count`, and a note for any that failed."""
        results = list(results)
        wanted = ("keep",) if only_kept else ("keep", "unproven")
        waiting = [place for place, result in enumerate(results) if result.verdict in wanted]
        roomy = (count + self._jobs) * 8 * len(self.sample.rows) ** 2 <= self.sample.memory // 4
        kernels: dict[_Tried, list[Floats]] = {}  # with the kernel, if it is at hand
        lock, n_pooled, n_tried = threading.Lock(), POOL * count if count > 1 else 1, 0
        self._steps.expect(min(n_pooled, len(waiting)) + min(count, len(waiting)) + 1 + len(GAMMAS))

        def try_kernel(place: int) -> None:
            kernel: list[Floats] = []
            accuracy, loss = self._ridge(results[place], kernel)
            with lock:
                kernels[_Tried(place > 0, round(loss, 9), place, accuracy)] = kernel * roomy
                if len(kernels) > count:
                    del kernels[max(kernels)]

        def train(place: int) -> None:
            tried = next(one for one in kernels if one.place == place)
            found = self._trained(results[place], kernels[tried], tried.accuracy)
            results[place] = replace(results[place], confirmation=found)

        while waiting and len(kernels) < count:  # a second round only where kernels failed
            pool, waiting = waiting[:n_pooled], waiting[n_pooled:]
            self._for_each_map(try_kernel, pool, results)
            n_tried += len(pool)
        if len(kernels) == count < n_tried and count > 1:
            self.notes.append(
                f"QSVMs were trained for {count} of the top {n_tried} maps: the first, and the "
                "best of the others by leave-one-out kernel ridge."
            )
        self._for_each_map(train, [tried.place for tried in kernels], results)
        return results

    def repeat(self, result: Result) -> Confirmation:
        """One map's confirmation, without a shortlist."""
        kernel: list[Floats] = []
        found: list[Confirmation] = []
        self._for_each(
            lambda one: found.append(self._trained(one, kernel, self._ridge(one, kernel)[0])),
            [result],
            0,
        )
        return found[0]

    def classical(self) -> list[Baseline]:
        models, found = ClassicalModels(self.sample, self._patience), {}
        linear: Callable[[], Baseline] = models.linear
        if self._revision == 1:
            linear = functools.partial(models.on_kernel, "linear SVM", lambda a, b: a @ b.T)
        jobs = {0.0: linear} | {gamma: functools.partial(models.rbf, gamma) for gamma in GAMMAS}

        def train(gamma: float) -> None:
            found[gamma] = self._steps.take(
                Baseline, jobs[gamma], lambda: (gamma, models.X, models.held)
            )

        self._for_each(train, [*jobs], 0)
        # With two classes, the certified scores' own majority is the same figure.
        apart = self._revision > 1 and self.sample.problem.codes.max() > 1
        rbf = max((found[gamma] for gamma in GAMMAS), key=lambda one: one.score)
        return [*[models.majority()] * bool(apart), found[0.0], rbf]

    def caveats(self, results: list[Result], measured: bool) -> list[str]:
        sample, notes = self.sample, []
        if len(sample.rows) < np.count_nonzero(sample.data.train.weights):
            notes.append(
                f"The SVMs were trained on a stratified sample of {len(sample.rows):,} rows."
            )
        if sample.balanced:
            notes.append("The SVMs' accuracies are balanced between the classes, as the score is.")
        if sample.problem.score:
            notes.append("The SVMs were tuned and chosen by the run's scorer, and not by accuracy.")
        if any(result.confirmation and result.prepare == "select" for result in results):
            notes.append(
                "Columns that were chosen by the labels flatter cross-validation, but no hold-out."
            )
        if measured:
            notes.append("The QSVMs' kernels were simulated exactly, without shots or the device.")
        return notes + self.notes

    def _for_each_map(
        self, work: Callable[[int], None], places: list[int], results: list[Result]
    ) -> None:
        def guarded(place: int) -> None:
            try:
                work(place)
            except Exception as error:
                notes = results[place].notes
                note = f"No QSVM was trained: {describe(error)}"
                results[place] = replace(results[place], notes=[*notes, note])

        qubits = max((min(results[place].n_qubits or 0, 40) for place in places), default=0)
        self._for_each(guarded, places, STATE_BYTES << qubits)

    def _for_each(self, work: Callable[[T], None], items: Sequence[T], state_bytes: int) -> None:
        n_rows = len(self.sample.rows)
        room = self.sample.memory * 3 // 4 // (n_rows * (KERNEL_BYTES * n_rows + state_bytes))
        with qsvm.bounded_fits(), blas.one_thread():
            threads.for_each(lambda: work, items, min(self._jobs, len(items), room), deaf=True)

    def _rows(self, result: Result, held: bool = False) -> Floats:
        data, fmap = self.sample.data, result.feature_map
        assert fmap is not None
        if held and data.held:
            return data.features.for_map(fmap, data.held.X, result.prepare)
        return data.features.for_map(fmap, prepare=result.prepare)[self.sample.rows]

    def _identity(self, result: Result, step: str) -> tuple[object, ...] | None:
        X, tested = self._rows(result), result.holdout is not None
        fingerprint = result.feature_map and result.feature_map.fingerprint(X)
        return (step, fingerprint, X, tested and self._rows(result, True)) if fingerprint else None

    def _ridge(self, result: Result, kernel: list[Floats]) -> tuple[float, float]:
        """It leaves the kernel in the list, unless the figures were resumed."""
        problem = self.sample.problem

        def compute() -> tuple[float, float]:
            kernel.append(self._kernel(result, self._rows(result)))
            weights = problem.balanced if problem.score else problem.weights
            return qsvm.leave_one_out(kernel[0], problem.codes, weights, problem.units)

        return self._steps.take(
            tuple[float, float], compute, lambda: self._identity(result, "ridge")
        )

    def _trained(self, result: Result, kernel: list[Floats], ridge: float) -> Confirmation:
        def compute() -> Confirmation:
            return self._train(result, kernel[0] if kernel else None, ridge)

        return self._steps.take(Confirmation, compute, lambda: self._identity(result, "QSVM"))

    def _kernel(self, result: Result, X: Floats, Y: Floats | None = None) -> Floats:
        """In blocks, where the states of all the rows do not fit beside it."""
        fmap, other = result.feature_map, X if Y is None else Y
        assert fmap is not None
        most = self.sample.memory // 4 // (STATE_BYTES << min(result.n_qubits or 0, 40))
        if len(X) + (Y is not None) * len(other) <= most:
            kernel = np.asarray(fmap.kernel(X) if Y is None else fmap.kernel(X, Y), float)
        elif (step := most // 2) < FEWEST_STATES:
            raise TooLargeError(f"Its states, of {result.n_qubits} qubits, do not fit in `memory`.")
        else:
            kernel = np.empty((len(X), len(other)))
            for top in range(0, len(X), step):
                for left in range(top if Y is None else 0, len(other), step):
                    threads.checkpoint()
                    rows, columns = slice(top, top + step), slice(left, left + step)
                    kernel[rows, columns] = fmap.kernel(X[rows], other[columns])
                    if Y is None:
                        kernel[columns, rows] = kernel[rows, columns].T
        if kernel.shape != (len(X), len(other)) or not all_finite(kernel):
            raise PluginError(f"The kernel of {result.name!r} must be finite, and rows by rows.")
        return kernel

    def _train(self, result: Result, kernel: Floats | None, ridge: float) -> Confirmation:
        sample, X = self.sample, self._rows(result)
        problem, held = sample.problem, sample.held
        kernel = self._kernel(result, X) if kernel is None else kernel
        tuned = qsvm.tune(kernel, problem, self._patience)
        found = Confirmation(
            accuracy=tuned.accuracy,
            std=tuned.std,
            C=tuned.C,
            alignment=round(qsvm.alignment(kernel, problem.codes), 9),
            ridge=ridge,
            rows=len(X),
            folds=tuned.folds,
            score=tuned.objective if problem.score else None,
            rebalanced=tuned.rebalanced,
            evidence=tuned.evidence if self._revision > 1 else None,
            association=tuned.association if self._revision > 1 else None,
        )
        if not (held and result.holdout):
            return found
        model = qsvm.fit(kernel, problem.codes, tuned.C, sample.weights_for(tuned), self._patience)
        right = sample.held_right(
            lambda rows: qsvm.predict(model, self._kernel(result, rows, X)),
            self._rows(result, True),
        )
        score = held.objective(right) if problem.score else None
        return replace(found, holdout_accuracy=held.accuracy(right), holdout_score=score)
