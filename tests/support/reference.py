"""Slow, obvious versions of what the kernels do: dense matrices, and every threshold."""

import functools

import numpy as np
from scipy.linalg import expm

import fmscreen
from fmscreen.circuits import Angle, Phase, Rotation

MATRICES = {
    "I": np.eye(2),
    "X": np.array([[0, 1], [1, 0]]),
    "Y": np.array([[0, -1j], [1j, 0]]),
    "Z": np.diag([1, -1]),
}


def letters_of(index, n_qubits):
    """The Pauli on each qubit, qubit 0 first."""
    return ["IXYZ"[index // 4**qubit % 4] for qubit in range(n_qubits)]


def label_of(index, n_qubits):
    letters = letters_of(index, n_qubits)
    return " ".join(f"{p}{qubit}" for qubit, p in enumerate(letters) if p != "I") or "I"


def weight_of(index, n_qubits):
    return n_qubits - letters_of(index, n_qubits).count("I")


def pauli_matrix(letters):
    return functools.reduce(np.kron, [MATRICES[p] for p in reversed(letters)], np.eye(1))


@functools.cache
def all_paulis(n_qubits):
    return np.array([pauli_matrix(letters_of(i, n_qubits)) for i in range(4**n_qubits)])


def all_expectations(states):
    """(axes, rows), from dense Pauli matrices on each half of the qubits."""
    n_qubits = states.shape[1].bit_length() - 1
    low, high = all_paulis(n_qubits // 2), all_paulis(n_qubits - n_qubits // 2)
    halves = states.reshape(len(states), high.shape[1], low.shape[1])
    values = np.einsum("nab,hac,lbd,ncd->hln", halves.conj(), high, low, halves, optimize=True)
    return values.real.reshape(4**n_qubits, len(states))


def axis_scores(values, positive, weights=None, clearance=1e-9):
    """Each axis's best weighted accuracy, trying a threshold just past every row, both ways up."""
    weights = np.ones(len(positive)) if weights is None else np.asarray(weights, float)
    best = np.full(len(values), max(weights[positive].sum(), weights[~positive].sum()))
    for above in (positive, ~positive):
        for edge in values[:, ~above].T[:, :, None]:
            right = np.where(above, values - edge > 2 * clearance, values <= edge)
            best = np.maximum(best, right @ weights)
    return best / weights.sum()


def walked_score(values, positive, weights, clearance):
    """`axis_scores` for one axis, by sorting, for more rows than every pair would allow."""
    order = np.argsort(values)
    values, positive, weights = values[order], positive[order], weights[order]
    clear = np.searchsorted(values, values + 2 * clearance, side="right")
    best = 0
    for above in (positive, ~positive):
        low, high = np.cumsum(weights * ~above), np.append(0, np.cumsum(weights * above))
        best = max(best, high[-1], (low + high[-1] - high[clear]).max())
    return best / weights.sum()


def ranked_axes(states, positive, weights=None, clearance=1e-9):
    """(score, label) of every axis, best first; then the lowest weight, then the lowest index."""
    n_qubits = states.shape[1].bit_length() - 1
    scores = axis_scores(all_expectations(states), positive, weights, clearance)
    indices = np.arange(len(scores))
    heft = sum(indices // 4**qubit % 4 != 0 for qubit in range(n_qubits))
    order = np.lexsort((indices, heft, -scores.round(12)))
    return [(scores[i], label_of(i, n_qubits)) for i in order[:50]]


def run_circuit(circuit, row, initial=None):
    """One row's state, from each gate's full matrix."""
    size = 2**circuit.n_qubits
    state = np.eye(size, dtype=complex)[0] if initial is None else initial
    for gate in circuit.gates:
        angle = getattr(gate, "angle", None)
        angle = angle.substitute(row, {}) if isinstance(angle, Angle) else angle
        if isinstance(gate, Phase):
            matrix, qubits, controls = np.array([[np.exp(1j * angle)]]), (), gate.qubits
        elif isinstance(gate, Rotation):
            matrix = expm(-0.5j * angle * pauli_matrix(gate.paulis))
            qubits, controls = gate.qubits, gate.controls
        else:
            matrix, qubits, controls = gate.matrix, gate.qubits, gate.controls
        index = np.arange(size)
        local = sum(((index >> q & 1) << j for j, q in enumerate(qubits)), 0 * index)
        rest = index & ~sum(1 << q for q in qubits)
        full = matrix[np.ix_(local, local)] * (rest[:, None] == rest)
        needed = sum(1 << c for c in controls)
        state = np.where(index & needed == needed, full @ state, state)
    return state


class GivenStates(fmscreen.StateMap):
    """Row i of X holds the number of a ready state."""

    name = "given"

    def __init__(self, states):
        self.given = np.asarray(states, complex)
        self.rows = np.arange(len(states), dtype=float)[:, None]

    def n_qubits(self, X):
        return self.given.shape[1].bit_length() - 1

    def prepare(self, X):
        return self.given[X[:, 0].astype(int)]
