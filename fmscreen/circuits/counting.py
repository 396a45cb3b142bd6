"""A gate list's cost, as the usual decomposition into CNOTs and one-qubit gates has it."""

from collections.abc import Iterable

from fmscreen.circuits.gates import Gate, Phase, Rotation, qubits_under
from fmscreen.maps.cost import Cost


def cost_of(n_qubits: int, gates: Iterable[Gate]) -> Cost:
    depths, total = [0] * n_qubits, 0
    for gate in gates:
        if len(qubits := acting_qubits(gate)) == 1:
            depths[qubits[0]] += 1
        elif qubits:
            cnots, layers = _decomposed(gate, len(qubits))
            total, end = total + cnots, max([depths[qubit] for qubit in qubits]) + layers
            for qubit in qubits:
                depths[qubit] = end
    return Cost(n_qubits, max(depths, default=0), total)


def acting_qubits(gate: Gate) -> tuple[int, ...]:
    if isinstance(gate, Rotation) and "I" in gate.paulis:
        acting = (qubit for qubit, p in zip(gate.qubits, gate.paulis, strict=True) if p != "I")
        return (*acting, *gate.controls)
    return qubits_under(gate)


def _decomposed(gate: Gate, width: int) -> tuple[int, int]:
    """The CNOTs and the layers of a gate on `width` qubits, two or more, controls included."""
    if isinstance(gate, Rotation):
        ladders = 2 * max(0, width - len(gate.controls) - 1)
        middle = 2 ** len(gate.controls) if gate.controls else 0
        turns = 2 * bool(gate.paulis.strip("IZ"))  # into the Z basis, and back
        return ladders + middle, ladders + (2 * middle or 1) + turns
    if isinstance(gate, Phase):
        cnots = 2**width - 2
    elif width == 2 and gate.name:
        return (3, 3) if gate.name == "swap" else (1, 1)
    elif gate.name == "swap":  # a controlled X between two CNOTs
        cnots = 2**width
    elif len(gate.qubits) == 1 and abs(gate.matrix.trace()) < 1e-12:  # Z in another basis
        cnots = max(1, (width > 2) * (2**width - 2))
    elif len(gate.qubits) == 1:
        cnots = 3 * 2 ** (width - 1) - 4  # Barenco and others, 1995
    else:
        cnots = (23 * 4**width - 72 * 2**width + 64) // 48  # Shende, Bullock and Markov, 2006
    return cnots, 2 * cnots + 1
