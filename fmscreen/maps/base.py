"""Feature maps: what providers make, and what users call."""

import hashlib
import numbers
from abc import abstractmethod
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fmscreen._base.arrays import Complexes, Floats, as_rows, read_only
from fmscreen._base.contracts import Contract, returned
from fmscreen._base.errors import InputError, PluginError
from fmscreen._base.plain import Json
from fmscreen._base.public import public
from fmscreen._base.specs import require
from fmscreen.host.host import Host, Plugins
from fmscreen.maps.axes import PauliSpace
from fmscreen.maps.cost import Cost
from fmscreen.maps.resolution import LEAST_EPSILON, SINGLE_EPSILON
from fmscreen.maps.similarity import KERNEL_KINDS, KernelKind, fidelities, gaussian
from fmscreen.maps.sources import Source
from fmscreen.maps.states import DEFAULT_MEMORY, StateSource, require_room

NORM_TOLERANCE = 1e-5
AMPLITUDE_BYTES = 40  # while a kernel is made, with the simulator's copies


@public()
class FeatureMap(Contract):
    """Sends each row to a value on every axis. Subclasses give `source`."""

    name = ""
    spec: str | None = None  # what `feature_map` rebuilds it from, if text can
    n_features: int | None = None  # the number of features, if the map fixes it
    seen_labels: tuple[str, ...] = ()  # digests of the labels that it was trained or designed on

    @abstractmethod
    def source(self, X: Floats, memory: int = DEFAULT_MEMORY) -> Source:
        """The values on checked rows, in about `memory` bytes at most."""

    def features_for(self, qubits: int) -> int | None:
        """The most features to give this map on a budget of `qubits`; None for no limit."""
        return self.n_features or qubits

    def fingerprint(self, X: Floats) -> bytes | None:
        """Bytes that differ whenever the values on `X` do. With None, no result is ever reused."""
        return None

    def check(self, X: ArrayLike, name: str = "X") -> Floats:
        """`X` as rows that this map can take."""
        return self.check_width(as_rows(X, name))

    def check_width(self, rows: Floats) -> Floats:
        if self.n_features not in (None, rows.shape[1]):
            raise InputError(
                f"The map {self.name!r} takes {self.n_features} features, but the data has "
                f"{rows.shape[1]}. Select or reduce the columns, or build the map for this width."
            )
        return rows

    def expectations(self, X: ArrayLike, axes: Iterable[str | int]) -> Floats:
        """A (rows, axes) array of values on axes such as "X0 Z3"."""
        source = checked_source(self, self.check(X))
        indices = [source.space.parse(axis) for axis in ([axes] if isinstance(axes, str) else axes)]
        columns = [column for column, index in enumerate(indices) if index is not None]
        values = np.ones((source.n_rows, len(indices)))
        if columns:
            source.reserve(len(columns))
            values[:, columns] = source.checked_values([i for i in indices if i is not None]).T
        return values

    def states(self, X: ArrayLike) -> Complexes:
        """A (rows, 2**n) array. Qubit 0 is the lowest bit of the index."""
        raise InputError(f"The map {self.name!r} has no state vectors; use `expectations`.")

    def kernel(
        self,
        X: ArrayLike,
        Y: ArrayLike | None = None,
        kind: KernelKind = "fidelity",
        gamma: float = 1.0,
    ) -> Floats:
        """The kernel between the rows of X and of Y, for SVC(kernel="precomputed").

        The projected one is exp(-gamma * sum over the qubits of ||rho - rho'||^2), in the
        Frobenius norm of each qubit's own density matrix.
        """
        require(kind in KERNEL_KINDS, "kind", kind, "'fidelity' or 'projected'")
        usable = isinstance(gamma, numbers.Real) and 0 < gamma < np.inf
        require(usable, "gamma", gamma, "a number above 0")
        left, right = self.check(X), None if Y is None else self.check(Y, "Y")
        if right is not None and left.shape[1] != right.shape[1]:
            raise InputError("X and Y must have the same number of features.")
        if kind == "fidelity":
            return self.fidelity_kernel(left, right)
        vectors = self.bloch_vectors(left if right is None else np.concatenate([left, right]))
        first = 0 if right is None else len(left)
        return gaussian(vectors[: len(left)], vectors[first:], gamma / 2)

    def fidelity_kernel(self, X: Floats, Y: Floats | None) -> Floats:
        """Between checked rows. With no Y, between those of X."""
        return fidelities(*self.paired_states(X, Y))

    def paired_states(self, X: Floats, Y: Floats | None) -> tuple[Complexes, Complexes]:
        left = self.states(X)
        return left, left if Y is None else self.states(Y)

    def kernel_bytes(self, X: Floats) -> int:
        """About what `fidelity_kernel` holds for each row, so that a caller can ask in blocks."""
        return 0

    def bloch_vectors(self, X: ArrayLike, memory: int = DEFAULT_MEMORY) -> Floats:
        """A (rows, 3n) array: X, Y and Z on qubit 0, then on qubit 1, and so on."""
        source = checked_source(self, self.check(X), memory)
        if not isinstance(source.space, PauliSpace):
            raise InputError(f"The map {self.name!r} has no qubits, and so no projected kernel.")
        axes = [pauli << 2 * qubit for qubit in range(source.space.n_qubits) for pauli in (1, 2, 3)]
        source.reserve(len(axes))
        return np.ascontiguousarray(source.checked_values(axes).T)

    def circuit_cost(self, X: Floats) -> Cost | None:
        """What the dearest of these checked rows takes. None without a gate list."""
        return None

    def export(
        self,
        framework: str,
        n_features: int | None = None,
        *,
        plugins: Plugins = (),
        host: Host | None = None,
    ) -> Any:
        """The same map as an object of "qiskit", "pennylane", "cirq" or a plugin's framework."""
        raise InputError(f"The map {self.name!r} is not a list of gates, so it cannot be exported.")

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name!r}>"


def checked_source(fmap: FeatureMap, X: Floats, memory: int = DEFAULT_MEMORY) -> Source:
    """The map's source on rows of the right width, which it cannot write to."""
    source = fmap.source(read_only(X) if X.flags.writeable else X, memory)
    if not isinstance(source, Source):
        raise PluginError(f"{type(fmap).__name__}.source must return a Source, {returned(source)}")
    return source


class PreparedMap(FeatureMap):
    """What maps that prepare pure states and mixed states have in common."""

    @abstractmethod
    def n_qubits(self, X: Floats) -> int:
        """The width of the states for these rows, found without preparing them all."""

    def epsilon(self, X: Floats) -> float:
        """The most that an expectation may be off; see `fmscreen.simulation_epsilon`."""
        return LEAST_EPSILON

    def details(self, X: Floats) -> Json:
        """JSON for the result, such as the route taken and library versions."""
        return {}

    def kernel_bytes(self, X: Floats) -> int:
        return AMPLITUDE_BYTES << self._checked_qubits(X)

    def _checked_qubits(self, X: Floats) -> int:
        n_qubits = self.n_qubits(X)
        if not isinstance(n_qubits, numbers.Integral):
            raise PluginError(f"{self._culprit} must give a whole `n_qubits`, {returned(n_qubits)}")
        return int(n_qubits)

    def _checked_array(self, prepared: object, shape: tuple[int, ...]) -> np.ndarray:
        given = np.asarray(prepared)
        if given.shape != shape:
            found = returned(None) if prepared is None else f"not {given.shape}."
            raise PluginError(f"{self._culprit} must prepare states of shape {shape}, {found}")
        return given

    @property
    def _culprit(self) -> str:
        return f"The map {self.name!r} ({type(self).__module__}.{type(self).__qualname__})"


@public()
class StateMap(PreparedMap):
    """Prepares a pure state for each row. Subclasses give `n_qubits` and `prepare`."""

    @abstractmethod
    def prepare(self, X: Floats) -> Complexes:
        """A normalised (rows, 2**n) array. Qubit 0 is the lowest bit of the index."""

    def simulate(self, X: Floats) -> tuple[Complexes, float]:
        """Checked states, and their epsilon."""
        given = self._checked_array(self.prepare(X), (len(X), 1 << self._checked_qubits(X)))
        states = np.ascontiguousarray(given, complex)
        errors = np.abs(np.einsum("ij,ij->i", states.view(float), states.view(float)) - 1)
        if not errors.max() <= NORM_TOLERANCE:
            row = int(np.argmax(~(errors <= NORM_TOLERANCE)))
            raise PluginError(
                f"{self._culprit} must prepare normalised, finite states, but row {row} has "
                f"norm {np.linalg.norm(states[row]):.7g}."
            )
        single = given.dtype in (np.complex64, np.float32)
        return states, max(self.epsilon(X), 2 * float(errors.max()), SINGLE_EPSILON * single)

    def source(self, X: Floats, memory: int = DEFAULT_MEMORY) -> Source:
        source = StateSource(self.simulate, X, self._checked_qubits(X), memory)
        source.details = self.details(X)
        return source

    def states(self, X: ArrayLike, memory: int = 2 * DEFAULT_MEMORY) -> Complexes:
        rows = self.check(X)
        require_room(self._checked_qubits(rows), len(rows), memory)
        return self.simulate(rows)[0]

    def fingerprint(self, X: Floats) -> bytes | None:
        digest, step = hashlib.sha256(), max(1, 1 << 22 >> self.n_qubits(X))
        for first in range(0, len(X), step):
            states, epsilon = self.simulate(X[first : first + step])
            digest.update(states.data)
            digest.update(repr(epsilon).encode())
        return digest.digest()
