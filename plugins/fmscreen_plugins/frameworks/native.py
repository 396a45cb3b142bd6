"""One circuit of any framework, behind one interface."""

import threading
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from fmscreen import Complexes, simulation_epsilon
from fmscreen_plugins.frameworks.writer import Writer

# PennyLane records into a global queue, so only one thread at a time may use a framework.
LOCK = threading.RLock()

type Labels = tuple[Hashable, ...]  # the framework's name for each of our qubits


class Native(ABC):
    """A circuit without its final measurements, for one row or (traced) for any."""

    framework: str
    libraries: tuple[str, ...]  # the distributions whose versions are recorded
    labels: Labels
    mixed: bool  # whether it has noise, a reset or a mid-circuit measurement
    traceable = False  # whether a function that made it from formulas makes it for every row
    starts_from_amplitudes = False
    ancillas = 0  # the last qubits, which routing borrowed and left in |0>

    @abstractmethod
    def write(self, writer: Writer, labels: Labels) -> None:
        """Add the gates of a circuit that is not `mixed`, or raise."""

    @abstractmethod
    def noisy_steps(self, labels: Labels) -> Writer:
        """The gates and channels of what `densities` simulates, with ancillas last, or raise."""

    @abstractmethod
    def state(self, labels: Labels) -> Complexes:
        """The framework's own state, in double precision, with labels[0] as the lowest bit."""

    @staticmethod
    @abstractmethod
    def densities(circuits: Sequence[Any], labels: Labels) -> Complexes:
        """The framework's own density matrices, likewise. Nothing is sampled."""

    @abstractmethod
    def parameters(self) -> list[Any]:
        """The parameters of its gates, whose size decides the round-off."""

    def single_parameters(self) -> bytes:
        """Those of its parameters that came in single precision."""
        return b""

    def first_half(self) -> Native | None:
        """U(a), if the circuit is U(a) and then U(b) inverted. None if it has no gates to halve."""
        return None

    @staticmethod
    def ordered(labels: set[Hashable]) -> Labels | None:
        """The framework's own order for any set of qubits, if it has one."""
        return tuple(range(len(labels))) if labels == set(range(len(labels))) else None

    def epsilon(self) -> float:
        """The most that an expectation in `state` may be off."""
        return simulation_epsilon(*self.size())

    def size(self) -> tuple[float, int]:
        """The arguments of `simulation_epsilon`."""
        values = [np.abs(np.asarray(value, complex)).sum() for value in self.parameters()]
        return float(sum(values)), len(values)


def first_half[T](gates: Sequence[T], qubits_of: Callable[[T], Iterable[Hashable]]) -> list[T]:
    """The gates in the first half of each qubit's own. Frameworks interleave the two halves."""
    total = Counter(qubit for gate in gates for qubit in qubits_of(gate))
    seen: Counter[Hashable] = Counter()
    half = []
    for gate in gates:
        qubits = list(qubits_of(gate))
        seen.update(qubits)
        if qubits and all(2 * seen[qubit] <= total[qubit] for qubit in qubits):
            half.append(gate)
    return half
