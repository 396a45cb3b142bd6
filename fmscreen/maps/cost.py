"""What one run of a map takes on hardware."""

from dataclasses import dataclass

from fmscreen._base.public import public
from fmscreen._base.wording import counted


@public()
@dataclass(frozen=True)
class Cost:
    """Of preparing one row's state. A fidelity kernel's circuit is twice as long."""

    qubits: int
    depth: int
    two_qubit_gates: int  # CNOTs or, after routing, the device's own gates

    @property
    def order(self) -> tuple[int, int, int]:
        """Sorts the cheapest first."""
        return self.two_qubit_gates, self.depth, self.qubits

    def __str__(self) -> str:
        gates = counted(self.two_qubit_gates, "two-qubit gate")
        return f"{counted(self.qubits, 'qubit')}, depth {self.depth:,}, {gates}"
