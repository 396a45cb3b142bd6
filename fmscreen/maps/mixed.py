"""Maps that prepare mixed states, scored exactly from their density matrices."""

import hashlib
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

import numpy as np

from fmscreen import kernels
from fmscreen._base import threads
from fmscreen._base.arrays import Complexes, Floats
from fmscreen._base.errors import PluginError, TooLargeError
from fmscreen._base.public import public
from fmscreen.maps.axes import PauliSpace
from fmscreen.maps.base import NORM_TOLERANCE, PreparedMap
from fmscreen.maps.resolution import SINGLE_EPSILON
from fmscreen.maps.sources import MatrixSource, Source
from fmscreen.maps.states import DEFAULT_MEMORY

CHUNK_VALUES = 1 << 20  # entries of density matrices that are asked for at once
WORKING_BYTES = 64  # for each such entry: the simulator's copies, and the transform's


def pauli_values(densities: Complexes) -> Floats:
    """Tr[rho P] as a (rows, 4**n) array."""
    size = densities.shape[1]
    real = np.ascontiguousarray(densities.real + densities.imag)
    if size < 4:  # the kernel takes two qubits or more; an idle one changes nothing
        real = np.pad(real, ((0, 0), (0, 4 - size), (0, 4 - size)))
    kernels.active().pauli_decompose(real)
    return real.reshape(len(real), -1)[:, : size * size]


@public()
class MixedMap(PreparedMap):
    """Prepares a density matrix for each row. Subclasses give `n_qubits` and `prepare`."""

    @abstractmethod
    def prepare(self, X: Floats) -> Complexes:
        """A (rows, 2**n, 2**n) array. Qubit 0 is the lowest bit of each index."""

    def source(self, X: Floats, memory: int = DEFAULT_MEMORY) -> Source:
        n_qubits = self._require_room(X, memory)
        source = _LazyMatrix(PauliSpace(n_qubits), len(X), lambda: self._values(X, n_qubits))
        source.details = {"route": "density matrices", **self.details(X)}
        return source

    def fidelity_kernel(self, X: Floats, Y: Floats | None) -> Floats:
        """Tr[rho sigma]."""
        sides = [X] if Y is None else [X, Y]
        n_qubits = self._require_room(max(sides, key=len), DEFAULT_MEMORY)
        values = [self._values(rows, n_qubits)[0] for rows in sides]
        return values[0] @ values[-1].T / 2**n_qubits

    def fingerprint(self, X: Floats) -> bytes | None:
        digest = hashlib.sha256()
        for _, values, epsilon in self._chunks(X, self._require_room(X, DEFAULT_MEMORY)):
            digest.update(values.tobytes() + repr(epsilon).encode())
        return digest.digest()

    def _require_room(self, X: Floats, memory: int) -> int:
        n_qubits = self._checked_qubits(X)
        needed = 4**n_qubits * (8 * len(X) + WORKING_BYTES)
        if needed > memory:
            raise TooLargeError(
                f"The map {self.name!r} prepares mixed states of {n_qubits} qubits: {len(X)} of "
                f"them take {needed / 2**30:.3g} GiB, and the cap is {memory / 2**30:.3g} GiB. Use "
                "fewer qubits or rows, a larger `memory`, or a `device` with shots."
            )
        return n_qubits

    def _values(self, X: Floats, n_qubits: int) -> tuple[Floats, float]:
        matrix, epsilon = np.empty((len(X), 4**n_qubits)), 0.0
        for rows, values, resolution in self._chunks(X, n_qubits):
            matrix[rows], epsilon = values, max(epsilon, resolution)
        return matrix, epsilon

    def _chunks(self, X: Floats, n_qubits: int) -> Iterator[tuple[slice, Floats, float]]:
        culprit = self._culprit
        step = max(1, min(CHUNK_VALUES >> 2 * n_qubits, 256))
        for rows in (slice(first, first + step) for first in range(0, len(X), step)):
            threads.checkpoint()
            shape = (len(X[rows]), 1 << n_qubits, 1 << n_qubits)
            given = self._checked_array(self.prepare(X[rows]), shape)
            densities = given.astype(complex, copy=False)
            values = pauli_values(densities)
            skew = np.abs(densities - densities.conj().transpose(0, 2, 1)).sum(axis=(1, 2)).max()
            error = float(np.max([np.abs(values[:, 0] - 1).max(), np.abs(values).max() - 1, skew]))
            single = given.dtype in (np.complex64, np.float32)
            if not error <= NORM_TOLERANCE * (10 if single else 1):
                raise PluginError(f"{culprit} must prepare finite Hermitian matrices of trace 1.")
            yield rows, values, max(self.epsilon(X[rows]), 2 * error, SINGLE_EPSILON * single)


class _LazyMatrix(MatrixSource):
    """A matrix that is computed when a value, or its epsilon, is first asked for."""

    def __init__(
        self, space: PauliSpace, n_rows: int, compute: Callable[[], tuple[Floats, float]]
    ) -> None:
        Source.__init__(self, space, n_rows)
        self._compute = compute

    @cached_property
    def _ready(self) -> MatrixSource:
        return MatrixSource(self.space, *self._compute())

    @property
    def epsilon(self) -> float:
        return self._ready.epsilon

    def held_bytes(self, max_weight: int | None) -> int:
        return self.space.size * (8 * self.n_rows + WORKING_BYTES) + CHUNK_VALUES * WORKING_BYTES

    def values(self, axes: Sequence[int]) -> Floats:
        return self._ready.values(axes)
