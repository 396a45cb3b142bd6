"""Each family once, as arithmetic on x[i]: the same gates are simulated and exported."""

import functools
import itertools
import math
import random
from dataclasses import dataclass, replace
from typing import Literal, Self, get_args

from fmscreen import Angle, Circuit, require
from fmscreen_plugins.catalogue.family import MAX_REPS, Entangling, Family, require_few
from fmscreen_plugins.catalogue.layouts import Entanglement, blocks

Axis = Literal["X", "Y", "Z"]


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
        require_few(math.comb(len(x), len(word)) if layout == "full" else 0)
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
class ZZ(Entangling, Z):
    """Qiskit's zz_feature_map: `z`, and a ZZ phase of alpha * (pi - x)(pi - y) on each pair."""

    reps: int = 2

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

    rotation: Axis = "X"

    def fitted(self, n_qubits: int, part: int) -> Self:
        """About the next axis each time, since turns about one would only add up."""
        axes = get_args(Axis)
        return replace(self, rotation=axes[(axes.index(self.rotation) + part) % 3])

    def layer(self, circuit: Circuit, x: list[Angle], rep: int) -> None:
        for qubit, feature in enumerate(x):
            circuit.rotate(self.rotation, (qubit,), feature)


@dataclass(kw_only=True, unsafe_hash=True, repr=False)
class IQP(Entangling):
    """PennyLane's IQPEmbedding: Hadamards, RZ(x), and a ZZ rotation by x * y on each pair."""

    def layer(self, circuit: Circuit, x: list[Angle], rep: int) -> None:
        for qubit, feature in enumerate(x):
            circuit.h(qubit)
            circuit.rotate("Z", (qubit,), feature)
        for pair in blocks(self.entanglement, len(x), 2, rep):
            circuit.rotate("ZZ", pair, x[pair[0]] * x[pair[1]])


@dataclass(kw_only=True, unsafe_hash=True, repr=False)
class HardwareEfficient(Entangling):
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
class Reuploading(Entangling):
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


@dataclass(kw_only=True, unsafe_hash=True, repr=False)
class Parity(Family):
    """Hadamards, then a rotation by each feature about a Z string of its own, the lightest first.

    The strings commute and are orthogonal. Their weights are odd, so no three multiply to the
    identity, and at small scales the kernel is nearly a Gaussian on every feature. It takes the
    fewest qubits that have enough strings up to `weight`.
    """

    weight: int = 3

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.weight in (1, 3, 5, 7), "weight", self.weight, "1, 3, 5 or 7")

    def _count_strings(self, n_qubits: int) -> int:
        return sum(math.comb(n_qubits, size) for size in range(1, self.weight + 1, 2))

    def width(self, n_features: int) -> int:
        enough = (n for n in itertools.count(1) if self._count_strings(n) >= n_features)
        return self.qubits or next(enough)

    def features_for(self, qubits: int) -> int:
        return self.n_features or self.features or self._count_strings(self.qubits or qubits)

    def repetition(self, circuit: Circuit, x: list[Angle], rep: int) -> None:
        step = self._count_strings(circuit.n_qubits)
        for first in range(0, len(x), step):
            self.layer(circuit, x[first : first + step], rep)
            require_few(len(circuit.gates))

    def layer(self, circuit: Circuit, x: list[Angle], rep: int) -> None:
        qubits = range(circuit.n_qubits)
        for qubit in qubits:
            circuit.h(qubit)
        strings = (
            (first, *middle, first + span)[:size]
            for size in range(1, self.weight + 1, 2)
            for span in (qubits[1:] if size > 1 else [0])  # neighbours first
            for first in qubits[: len(qubits) - span]
            for middle in itertools.combinations(range(first + 1, first + span), max(0, size - 2))
        )
        for feature, string in zip(x, strings, strict=False):
            circuit.rotate("Z" * len(string), string, feature)
