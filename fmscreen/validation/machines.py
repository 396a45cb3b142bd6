"""Many SVMs on one kernel, as cross-validation needs them. They predict as libsvm's do."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from fmscreen import kernels
from fmscreen._base import threads
from fmscreen._base.arrays import Floats, Indices

STEPS_PER_ROW = 200  # of a solver, which usually needs a few, and on some kernels never ends


def designed_patience(n_rows: int) -> int:
    """A designed map's C may be in the thousands, where the solver needs more steps a row."""
    return max(STEPS_PER_ROW, min(10_000, 10**9 // n_rows**2))


class Machines:
    """An SVM for each row of `weights` and each of the rising `values` of C.

    A weight of zero leaves its row out, and of the others only the ratios matter.
    """

    def __init__(
        self,
        kernel: Floats,
        codes: Indices,
        weights: Floats,
        values: Sequence[float],
        patience: int = STEPS_PER_ROW,
    ) -> None:
        self._shape, self._n_classes = (len(weights), len(values)), int(codes.max()) + 1
        weights = weights * (np.count_nonzero(weights, axis=1) / weights.sum(axis=1))[:, None]
        kernel, fit = np.ascontiguousarray(kernel), kernels.active().fit_machines
        self._pairs = {}
        for first, second in itertools.combinations(np.unique(codes).tolist(), 2):
            threads.checkpoint()
            rows = np.flatnonzero((codes == first) | (codes == second))
            signs, own = np.where(codes[rows] == second, 1.0, -1.0), weights.take(rows, axis=1)
            steps = patience * max(100, len(rows))
            fitted = fit(kernel, rows, signs, own, np.array(values, float), steps)
            self._pairs[first, second] = rows, *fitted

    def decisions(self, kernel: Floats) -> Iterator[tuple[int, int, Floats]]:
        """Each pair of classes, with (weights, values, columns) that are positive for the second.

        The kernel has a row for each training row.
        """
        for (first, second), (rows, coefficients, intercepts) in self._pairs.items():
            own = kernel if len(rows) == len(kernel) else kernel[rows]
            sums = (coefficients.reshape(-1, len(rows)) @ own).reshape(*self._shape, -1)
            yield first, second, sums + intercepts[..., None]

    def predict(self, kernel: Floats) -> Indices:
        """(weights, values, columns): the class that wins most pairs, and the first of a tie."""
        votes = np.zeros((self._n_classes, *self._shape, kernel.shape[1]), np.int16)
        for first, second, decisions in self.decisions(kernel):
            votes[second] += decisions >= 0
            votes[first] += decisions < 0
        return votes.argmax(axis=0)
