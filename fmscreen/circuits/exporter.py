"""What a plugin gives to write gate lists in its framework."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fmscreen._base.arrays import Complexes
from fmscreen._base.contracts import Contract, returned
from fmscreen._base.errors import InputError, PluginError
from fmscreen._base.public import public
from fmscreen.circuits.circuit import Circuit
from fmscreen.circuits.maps import CircuitMap


@public()
class Exporter(Contract):
    """Writes gate lists in one framework. Subclasses give `convert` and `bound`."""

    suffixes: tuple[str, ...] = ()  # the circuit files that `dump` writes

    @abstractmethod
    def convert(self, circuit: Circuit, n_features: int) -> Any:
        """`circuit` as the framework's object, with one free parameter for each input."""

    @abstractmethod
    def bound(
        self, circuit: Circuit, inputs: Sequence[float], initial: Complexes | None = None
    ) -> Any:
        """The same for one row of a `Batch`, with numbers for angles."""

    def export(self, fmap: CircuitMap, n_features: int) -> Any:
        """The map as the framework's object."""
        circuit = fmap.circuit(n_features)
        if circuit is None:
            return self.by_row(fmap, n_features)
        circuit.checked_gates()
        if (converted := self.convert(circuit, n_features)) is None:
            raise PluginError(
                f"{type(self).__name__}.convert must give an object, {returned(None)}"
            )
        return converted

    def by_row(self, fmap: CircuitMap, n_features: int) -> Any:
        """A map whose gates vary with the row, as a function from one row to its circuit."""

        def feature_map(x: ArrayLike) -> object:
            (batch,) = fmap.lower(fmap.check(np.reshape(x, (1, n_features))))
            initial = None if batch.initial is None else batch.initial[0]
            return self.bound(batch.circuit, batch.inputs[0], initial)

        return feature_map

    def dump(self, circuit: Circuit, n_features: int, suffix: str) -> bytes:
        """The content of a file with one of `suffixes`."""
        raise InputError(f"{type(self).__name__} writes no {suffix} files.")

    def script(self, circuit: Circuit, n_features: int) -> str | None:
        """Python source that defines `feature_map` without fmscreen, if the framework has any."""
        return None

    def amplitudes_script(self, n_qubits: int, n_features: int) -> str | None:
        """The same for a map that only loads the state `amplitudes(x)`, which the host defines."""
        return None

    def running_script(self) -> str | None:
        """Python source that defines `state_of(feature_map, row)`, and `sample(feature_map, rows,
        bases, shots, device)` with (shots, qubits) bits for each row. Models predict with them."""
        return None
