"""Trains a real QSVM for the most promising maps, and classical SVMs on the same rows and folds."""

import threading
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fmscreen._base import threads
from fmscreen._base.arrays import Floats, Indices, all_finite
from fmscreen._base.errors import PluginError
from fmscreen._base.faults import describe
from fmscreen.data import splitting
from fmscreen.options import SearchOptions
from fmscreen.results.records import Baseline, Confirmation, Result
from fmscreen.run.split_data import Rows, SplitData
from fmscreen.validation import qsvm
from fmscreen.validation.baselines import columns_of

MAX_ROWS = 2000  # past this, training is on a stratified sample
POOL = 6  # candidates whose kernel is tried, for each one that is confirmed
GAMMAS = (0.25, 1.0, 4.0)  # of the RBF baseline, over the number of features
BLOCK_ROWS = 2048  # held-out rows whose kernel is held at once

Kernel = Callable[[Floats, Floats], Floats]


class _Tried(NamedTuple):
    """A candidate's leave-one-out figures. The most promising sorts first."""

    optional: bool  # the top of the ranking is always confirmed
    loss: float
    place: int
    accuracy: float


class Confirmer:
    """Trains every SVM of one run, on the same rows, weights and folds."""

    def __init__(
        self, data: SplitData, options: SearchOptions, balanced: bool, n_jobs: int | None = None
    ) -> None:
        self.data, self.options, self.balanced = data, options, balanced
        self.jobs = threads.count_jobs(n_jobs)
        self.rows = np.flatnonzero(data.train.weights)
        if len(self.rows) > MAX_ROWS:
            codes = data.train.codes[self.rows]
            least = np.minimum(np.bincount(codes), qsvm.FOLDS)
            self.rows = self.rows[splitting.choose(codes, MAX_ROWS, options.random_state, least)]
        self.codes = data.train.codes[self.rows]
        self.weights = self._weights(data.train, self.rows)
        self.notes: list[str] = []

    def _weights(self, part: Rows, rows: Indices | slice) -> Floats:
        weights = part.weights[rows]
        return qsvm.balance(weights, part.codes[rows]) if self.balanced else weights

    def confirm(self, results: list[Result], count: int) -> list[Result]:
        """`results`, with a confirmation for at most `count`, and a note for any that failed."""
        results = list(results)
        wanted = ("keep",) if self.options.threshold is not None else ("keep", "unproven")
        waiting = [place for place, result in enumerate(results) if result.verdict in wanted]
        size = 8 * len(self.rows) ** 2
        roomy = count * size <= self.options.memory // 2
        kernels: dict[_Tried, Floats | None] = {}
        lock, n_pooled, n_tried = threading.Lock(), POOL * count if count > 1 else 1, 0

        def try_kernel(place: int) -> None:
            kernel = self._kernel(results[place])
            accuracy, loss = qsvm.leave_one_out(kernel, self.codes, self.weights)
            with lock:
                tried = _Tried(place > 0, round(loss, 9), place, accuracy)
                kernels[tried] = kernel if roomy else None
                if len(kernels) > count:
                    del kernels[max(kernels)]

        def train(place: int) -> None:
            tried = next(one for one in kernels if one.place == place)
            found = self._train(results[place], kernels[tried], tried.accuracy)
            results[place] = replace(results[place], confirmation=found)

        while waiting and len(kernels) < count:  # a second round only where kernels failed
            pool, waiting = waiting[:n_pooled], waiting[n_pooled:]
            self._for_each(try_kernel, pool, results)
            n_tried += len(pool)
        if len(kernels) == count < n_tried and count > 1:
            self.notes.append(
                f"QSVMs were trained for {count} of the top {n_tried} maps: the first, and the "
                "best of the others by leave-one-out kernel ridge."
            )
        self._for_each(train, [tried.place for tried in kernels], results)
        return results

    def repeat(self, result: Result) -> Confirmation:
        """One map's confirmation, without a shortlist."""
        kernel = self._kernel(result)
        ridge = qsvm.leave_one_out(kernel, self.codes, self.weights)[0]
        return self._train(result, kernel, ridge)

    def _for_each(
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
        footprint = len(self.rows) * (48 * len(self.rows) + (32 << qubits))
        jobs = min(self.jobs, len(places), self.options.memory // footprint)
        threads.for_each(lambda: guarded, places, jobs)

    def _kernel(self, result: Result) -> Floats:
        assert result.feature_map is not None
        X = self.data.features.for_map(result.feature_map)[self.rows]
        kernel = np.asarray(result.feature_map.kernel(X), float)
        if kernel.shape != (len(X), len(X)) or not all_finite(kernel):
            raise PluginError(f"The kernel of {result.name!r} must be finite, and rows by rows.")
        return kernel

    def _train(self, result: Result, kernel: Floats | None, ridge: float) -> Confirmation:
        fmap, data, held = result.feature_map, self.data, None
        assert fmap is not None
        kernel = self._kernel(result) if kernel is None else kernel
        tuning = qsvm.tune(kernel, self.codes, self.weights, self.options.random_state)
        if data.held and result.holdout:
            X, other = data.features.for_map(fmap), data.features.for_map(fmap, data.held.X)
            held = self._held_accuracy(kernel, tuning.C, fmap.kernel, X[self.rows], other)
        return Confirmation(
            accuracy=tuning.accuracy,
            std=tuning.std,
            C=tuning.C,
            alignment=round(qsvm.alignment(kernel, self.codes), 9),
            ridge=ridge,
            rows=len(self.rows),
            folds=tuning.folds,
            holdout_accuracy=held,
        )

    def _held_accuracy(
        self, kernel: Floats, C: float, between: Kernel, X: Floats, other: Floats
    ) -> float:
        held = self.data.held
        assert held is not None
        model = qsvm.fit(kernel, self.codes, C, self.weights)
        blocks = (other[first : first + BLOCK_ROWS] for first in range(0, len(other), BLOCK_ROWS))
        guesses = np.concatenate([qsvm.predict(model, between(block, X)) for block in blocks])
        return float(np.average(guesses == held.codes, weights=self._weights(held, slice(None))))

    def classical(self) -> list[Baseline]:
        """A linear and an RBF SVM on every feature, standardised."""
        from sklearn.metrics.pairwise import rbf_kernel

        _, train, held = columns_of(self.data)
        unit = np.abs(train[self.rows]).max(axis=0).clip(1e-300)  # keeps the squares in range
        X = train[self.rows] / unit
        mean, spread = X.mean(axis=0), np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), np.inf)
        X, other = (X - mean) / spread, None if held is None else (held / unit - mean) / spread

        def kernel_for(gamma: float | None) -> Kernel:
            if gamma is None:
                return lambda left, right: left @ right.T
            return lambda left, right: rbf_kernel(left, right, gamma=gamma)

        gammas, tunings = [None, *(gamma / X.shape[1] for gamma in GAMMAS)], {}

        def tune(gamma: float | None) -> None:
            kernel, seed = kernel_for(gamma)(X, X), self.options.random_state
            tunings[gamma] = qsvm.tune(kernel, self.codes, self.weights, seed)

        jobs = min(len(gammas), self.jobs)
        threads.for_each(lambda: tune, gammas, jobs)
        found = []
        for gamma in (None, max(gammas[1:], key=lambda gamma: tunings[gamma].accuracy)):
            tuning, between, score = tunings[gamma], kernel_for(gamma), None
            if other is not None:
                score = self._held_accuracy(between(X, X), tuning.C, between, X, other)
            detail = f"C={tuning.C:.3g}" + (f", gamma={gamma:.3g}" if gamma else "")
            name = "RBF SVM" if gamma else "linear SVM"
            found.append(Baseline(name, tuning.accuracy, True, score, detail))
        return found

    def caveats(self, measured: bool) -> list[str]:
        notes = []
        if len(self.rows) < np.count_nonzero(self.data.train.weights):
            notes.append(
                f"The SVMs were trained on a stratified sample of {len(self.rows):,} rows."
            )
        if self.balanced:
            notes.append("The SVMs' accuracies are balanced between the classes, as the score is.")
        if measured:
            notes.append("The QSVMs' kernels were simulated exactly, without shots or the device.")
        return notes
