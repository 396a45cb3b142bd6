"""Feature maps that run on the built-in simulator."""

import hashlib
import pickle
from abc import abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from fmscreen._base.arrays import Complexes, Floats
from fmscreen._base.contracts import returned
from fmscreen._base.errors import InputError, PluginError
from fmscreen._base.public import public
from fmscreen.circuits.angles import row_width
from fmscreen.circuits.batch import Batch
from fmscreen.circuits.chains import Chain
from fmscreen.circuits.circuit import Circuit
from fmscreen.circuits.gates import angles_of
from fmscreen.circuits.routes import STATES, wide_source
from fmscreen.host.host import Host, Plugins, host_for
from fmscreen.maps.base import StateMap
from fmscreen.maps.cost import Cost
from fmscreen.maps.sources import Source
from fmscreen.maps.states import DEFAULT_MEMORY, StateSource

WIDE_QUBITS = 14  # narrower circuits always run on state vectors


@public("fmscreen.circuits")
class Trainable(NamedTuple):
    """A map with its weights set free."""

    circuit: Circuit  # its inputs are the features, and then the weights
    weights: Floats  # as they are now
    # From other weights to the same map with those, as its framework's object.
    bind: Callable[[Floats], object] | None = None


@public()
class CircuitMap(StateMap):
    """A map given as gates. Subclasses give `circuit`, or `lower` if gates vary with the row."""

    @abstractmethod
    def circuit(self, n_features: int) -> Circuit | None:
        """The gates for any row, on `Angle.inputs(n_features)`; None if no one list serves.

        Return the same object each time, and it is compiled only once.
        """

    def lower(self, X: Floats) -> list[Batch]:
        """Circuits of one width that between them cover every row."""
        circuit = self._checked_circuit(X.shape[1])
        if circuit is None:
            raise PluginError(
                f"{type(self).__name__}.circuit returned None. End it with `return circuit` or, "
                "if the gates vary with the row, define `lower`."
            )
        return [Batch(circuit, X)]

    def trainable(self, n_features: int) -> Trainable | None:
        """None if no one list of gates serves. A map that has weights overrides this."""
        circuit = self._checked_circuit(n_features)
        return Trainable(circuit, np.empty(0)) if circuit else None

    def amplitudes_script(self) -> str | None:
        """For a map that only loads a state: Python source that defines `amplitudes(x)`."""
        return None

    def n_qubits(self, X: Floats) -> int:
        return (self._checked_circuit(X.shape[1]) or self._batches(X[:1])[0].circuit).n_qubits

    def _checked_circuit(self, n_features: int) -> Circuit | None:
        if not isinstance(circuit := self.circuit(n_features), Circuit | None):
            raise PluginError(
                f"{type(self).__name__}.circuit must return an fmscreen.Circuit, "
                f"{returned(circuit)} A framework's circuit is a map as it is."
            )
        return circuit

    def _batches(self, X: Floats) -> list[Batch]:
        batches: object = self.lower(X)
        if isinstance(batches, Batch) or not isinstance(batches, list | tuple):
            raise PluginError(
                f"{type(self).__name__}.lower must return a list of Batch, {returned(batches)}"
            )
        return list(batches)

    def _wide_batches(self, X: Floats) -> list[Batch]:
        """Those that cones and chains can take: from |0...0>, with no ancillas to drop."""
        n_qubits = self.n_qubits(X)
        batches = self._batches(X) if n_qubits >= WIDE_QUBITS else []
        plain = (one.initial is None and one.circuit.n_qubits == n_qubits for one in batches)
        return batches if all(plain) else []

    def _chain(self, X: Floats) -> tuple[Chain, Floats] | None:
        """With its inputs, where it is quicker than state vectors."""
        if len(batches := self._wide_batches(X)) != 1:
            return None
        chain = Chain(batches[0].circuit)
        quicker = chain.fits and chain.steps < 1 << chain.n_qubits
        return (chain, batches[0].inputs) if quicker else None

    def fidelity_kernel(self, X: Floats, Y: Floats | None) -> Floats:
        if not (found := self._chain(X if Y is None else np.concatenate([X, Y]))):
            return super().fidelity_kernel(X, Y)
        chain, inputs = found
        left = chain.sites(inputs[: len(X)])
        return chain.fidelities(left, left if Y is None else chain.sites(inputs[len(X) :]))

    def kernel_bytes(self, X: Floats) -> int:
        return found[0].row_bytes if (found := self._chain(X)) else super().kernel_bytes(X)

    def circuit_cost(self, X: Floats) -> Cost | None:
        batches = self._batches(X)
        if any(batch.initial is not None for batch in batches):
            return None
        return max((batch.circuit.cost for batch in batches), key=lambda cost: cost.order)

    def source(self, X: Floats, memory: int = DEFAULT_MEMORY) -> Source:
        n_qubits, batches = self.n_qubits(X), self._wide_batches(X)

        def states() -> StateSource:
            return StateSource(self.simulate, X, n_qubits, memory)

        source = wide_source(batches, len(X), memory, states) if batches else states()
        source.details = {"route": STATES, **self.details(X), **source.details}
        return source

    def prepare(self, X: Floats) -> Complexes:
        return self.simulate(X)[0]

    def simulate(self, X: Floats) -> tuple[Complexes, float]:
        batches = self._batches(X)
        runs = (batch.circuit.run(batch.inputs, batch.initial) for batch in batches)
        if batches[0].rows is None:
            return next(runs)
        states, epsilon = np.empty((len(X), 1 << batches[0].circuit.n_qubits), complex), 0.0
        for batch, (some, resolution) in zip(batches, runs, strict=True):
            states[batch.rows] = some
            epsilon = max(epsilon, resolution)
        return states, epsilon

    def fingerprint(self, X: Floats) -> bytes | None:
        lowered = [(b.circuit.n_qubits, b.circuit.gates, *b[1:]) for b in self._batches(X)]
        return hashlib.sha256(pickle.dumps(lowered)).digest()

    def export(
        self,
        framework: str,
        n_features: int | None = None,
        *,
        plugins: Plugins = (),
        host: Host | None = None,
    ) -> Any:
        width = n_features or self.n_features
        if not width or width < 1:
            raise InputError("Say how wide the rows are: export(framework, n_features=...).")
        self.check_width(np.empty((1, width)))
        return host_of(self, plugins, host).create("exporter", framework).export(self, width)


@public("fmscreen.circuits")
class GateListMap(CircuitMap):
    """A bare circuit as a map, as it is at this moment. Its rows are those of `Angle.inputs`."""

    name = "circuit"

    def __init__(self, circuit: Circuit, n_features: int | None = None) -> None:
        self.native = circuit.copy()
        self.n_features = n_features or row_width(angles_of(circuit.gates))
        if not self.n_features:
            raise InputError(
                "The circuit's angles are all numbers, so it does not depend on the data. Write "
                "them with the features from fmscreen.Angle.inputs(n_features)."
            )

    def circuit(self, n_features: int) -> Circuit:
        return self.native.copy()


class _MadeWith(NamedTuple):
    """The host that a map was made with. It stays behind when the map is pickled."""

    host: Host

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return tuple, ()

    def __repr__(self) -> str:
        return "()"


def remember_host(fmap: object, host: Host) -> None:
    """Let the map find the exporters of the plugins that it was made with."""
    if isinstance(fmap, CircuitMap) and host.given:
        vars(fmap)["_made_with"] = _MadeWith(host)


def host_of(fmap: object, plugins: Plugins, host: Host | None) -> Host:
    """The host that the options ask for or, if they ask for none, the map's own."""
    made_with = getattr(fmap, "_made_with", ())
    return made_with[0] if made_with and not (plugins or host) else host_for(plugins, host)
