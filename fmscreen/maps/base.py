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
from fmscreen.host.host import Host, Plugins
from fmscreen.maps.resolution import LEAST_EPSILON, SINGLE_EPSILON
from fmscreen.maps.sources import Source
from fmscreen.maps.states import DEFAULT_MEMORY, StateSource, require_room

NORM_TOLERANCE = 1e-5


@public()
class FeatureMap(Contract):
    """Sends each row to a value on every axis. Subclasses give `source`."""

    name = ""
    spec: str | None = None  # what `feature_map` rebuilds it from, if text can
    n_features: int | None = None  # the number of features, if the map fixes it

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

    def kernel(self, X: ArrayLike, Y: ArrayLike | None = None) -> Floats:
        """The fidelity kernel between the rows of X and of Y, for SVC(kernel="precomputed")."""
        left = self.states(X)
        right = left if Y is None else self.states(self.check(Y, "Y"))
        if left.shape[1] != right.shape[1]:
            raise InputError("X and Y must have the same number of features.")
        return fidelities(left, right)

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


@public()
def fidelities(left: Complexes, right: Complexes) -> Floats:
    """The squared overlap of each state of `left` with each of `right`."""
    overlaps = (left.conj() @ right.T).view(float)
    overlaps *= overlaps
    return overlaps[:, ::2] + overlaps[:, 1::2]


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
