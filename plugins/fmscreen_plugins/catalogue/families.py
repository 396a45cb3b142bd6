"""Each family once, as arithmetic on x[i]: the same gates are simulated and exported."""

import functools
import math
import random
from abc import abstractmethod
from dataclasses import dataclass
from typing import Literal

from fmscreen import Angle, Circuit, CircuitMap, Floats, InputError, TooLargeError, require
from fmscreen_plugins.catalogue.layouts import Entanglement, blocks

MAX_QUBITS = 150
MAX_REPS = 100
MAX_GATES = 200_000


@dataclass(kw_only=True, unsafe_hash=True, repr=False)
class Family(CircuitMap):
    """One qubit for each feature, unless `qubits` asks for more: the features then repeat."""

    reps: int = 1
    scale: float = 1.0
    qubits: int | None = None

    def __post_init__(self) -> None:
        require(1 <= self.reps <= MAX_REPS, "reps", self.reps, f"from 1 to {MAX_REPS}")
        require(self.qubits is None or self.qubits >= 1, "qubits", self.qubits, "1 or more")

    @abstractmethod
    def layer(self, circuit: Circuit, x: list[Angle], rep: int) -> None:
        """Add one repetition, where x[q] is qubit q's scaled feature."""

    def features_for(self, qubits: int) -> int:
        return self.qubits or qubits

    def circuit(self, n_features: int) -> Circuit:
        return _build(self, n_features).copy()  # an edit must not reach the other maps of its spec

    def n_qubits(self, X: Floats) -> int:
        return _build(self, X.shape[1]).n_qubits


@functools.lru_cache(maxsize=512)
def _build(fmap: Family, n_features: int) -> Circuit:
    n_qubits = fmap.qubits or n_features
    if n_features > n_qubits:
        raise InputError(f"{n_features} features do not fit on qubits={n_qubits}; reduce them.")
    if n_qubits > MAX_QUBITS:
        raise TooLargeError(
            f"One qubit a feature makes {n_qubits} qubits, and the limit is {MAX_QUBITS}. Reduce "
            "the features first, with PCA for example."
        )
    features = [x if fmap.scale == 1 else x * fmap.scale for x in Angle.inputs(n_features)]
    circuit = Circuit(n_qubits)
    for rep in range(fmap.reps):
        fmap.layer(circuit, [features[qubit % n_features] for qubit in range(n_qubits)], rep)
        _require_few(len(circuit.gates))
    return circuit


def _require_few(n_gates: int) -> None:
    if n_gates > MAX_GATES:
        raise TooLargeError(
            f"The circuit has over {MAX_GATES:,} gates. Use fewer qubits or reps, or "
            "entanglement=linear."
        )


def _pauli_layer(
    circuit: Circuit,
    x: list[Angle],
    rep: int,
    words: tuple[str, ...],
    layout: Entanglement,
    alpha: float,
) -> None:
    shifted = [math.pi - feature for feature in x]
    for qubit in range(len(x)):
        circuit.h(qubit)
    for word in words:
        _require_few(math.comb(len(x), len(word)) if layout == "full" else 0)
        for group in blocks(layout, len(x), len(word), rep):
            # As in Qiskit, a word's last letter acts on the group's first qubit.
            acting = [(p, q) for p, q in zip(reversed(word), group, strict=True) if p != "I"]
            paulis, qubits = "".join(p for p, _ in acting), [q for _, q in acting]
            factors = [shifted[q] for q in group] if len(group) > 1 else [x[group[0]]]
            angle = functools.reduce(Angle.__mul__, factors) * alpha
            if paulis == "Z":
                circuit.phase(qubits, angle)
            else:
                circuit.rotate(paulis, qubits, angle)
                circuit.phase((), angle * 0.5)


@dataclass(kw_only=True, unsafe_hash=True, repr=False)
class Z(Family):
    """Qiskit's z_feature_map: Hadamards, then a phase of alpha * x on each qubit."""

    reps: int = 2
    alpha: float = 2.0

    def layer(self, circuit: Circuit, x: list[Angle], rep: int) -> None:
        _pauli_layer(circuit, x, rep, ("Z",), "full", self.alpha)


@dataclass(kw_only=True, unsafe_hash=True, repr=False)
class ZZ(Z):
    """Qiskit's zz_feature_map: `z`, and a ZZ phase of alpha * (pi - x)(pi - y) on each pair."""

    entanglement: Entanglement = "full"

    def layer(self, circuit: Circuit, x: list[Angle], rep: int) -> None:
        _pauli_layer(circuit, x, rep, ("Z", "ZZ"), self.entanglement, self.alpha)


@dataclass(kw_only=True, unsafe_hash=True, repr=False)
class Pauli(ZZ):
    """Qiskit's pauli_feature_map, with its words joined by +, as in paulis=Z+YY."""

    paulis: tuple[str, ...] = ("Z", "ZZ")

    def __post_init__(self) -> None:
        super().__post_init__()
        self.paulis = tuple(word.upper() for word in self.paulis)
        for word in self.paulis:
            valid = not word.strip("IXYZ") and bool(word.strip("I"))
            require(valid, "Each of paulis", word, "a word of I, X, Y and Z that is not all I")

    def layer(self, circuit: Circuit, x: list[Angle], rep: int) -> None:
        _pauli_layer(circuit, x, rep, self.paulis, self.entanglement, self.alpha)


@dataclass(kw_only=True, unsafe_hash=True, repr=False)
class AngleEmbedding(Family):
    """PennyLane's AngleEmbedding: one rotation on each qubit."""

    rotation: Literal["X", "Y", "Z"] = "X"

    def layer(self, circuit: Circuit, x: list[Angle], rep: int) -> None:
        for qubit, feature in enumerate(x):
            circuit.rotate(self.rotation, (qubit,), feature)


@dataclass(kw_only=True, unsafe_hash=True, repr=False)
class IQP(Family):
    """PennyLane's IQPEmbedding: Hadamards, RZ(x), and a ZZ rotation by x * y on each pair."""

    entanglement: Entanglement = "full"

    def layer(self, circuit: Circuit, x: list[Angle], rep: int) -> None:
        for qubit, feature in enumerate(x):
            circuit.h(qubit)
            circuit.rotate("Z", (qubit,), feature)
        for pair in blocks(self.entanglement, len(x), 2, rep):
            circuit.rotate("ZZ", pair, x[pair[0]] * x[pair[1]])


@dataclass(kw_only=True, unsafe_hash=True, repr=False)
class HardwareEfficient(Family):
    """RY(x) on each qubit, a layer of CZ or CX gates, then RZ(x)."""

    reps: int = 2
    entanglement: Entanglement = "linear"
    gate: Literal["cz", "cx"] = "cz"

    def layer(self, circuit: Circuit, x: list[Angle], rep: int) -> None:
        for qubit, feature in enumerate(x):
            circuit.rotate("Y", (qubit,), feature)
        for pair in blocks(self.entanglement, len(x), 2, rep):
            getattr(circuit, self.gate)(*pair)
        for qubit, feature in enumerate(x):
            circuit.rotate("Z", (qubit,), feature)


@dataclass(kw_only=True, unsafe_hash=True, repr=False)
class Reuploading(Family):
    """Each layer uploads the row again, one qubit along, between fixed random RZ and CZ gates."""

    reps: int = 2
    entanglement: Entanglement = "linear"
    seed: int = 0

    def layer(self, circuit: Circuit, x: list[Angle], rep: int) -> None:
        rng = random.Random(self.seed * MAX_REPS + rep)
        for pair in blocks(self.entanglement, len(x), 2, rep) if rep else ():
            circuit.cz(*pair)
        for qubit in range(len(x)):
            circuit.rotate("Y", (qubit,), x[(qubit + rep) % len(x)])
            circuit.rotate("Z", (qubit,), (rng.random() - 0.5) * math.pi)
