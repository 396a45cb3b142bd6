"""Every axis of weight 1 and 2 on a wide ZZ map, scored: against Aer's matrix-product states.

The peer is also told that far pairs are products of single values, which spares it most of the
contraction. The two sides' values are compared.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
import peers
from qiskit import QuantumCircuit
from qiskit.circuit import ParameterVector
from qiskit_aer import AerSimulator
from timing import best_seconds, make_data, report

import fmscreen

SPEC, SAMPLER = "zz:reps=2,entanglement=linear", "exhaustive:max_weight=2"
BOND, CORRELATED = 4, 4  # for that map: the bond dimension, and the farthest correlated pair
PAULIS = np.array([[[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]])


def aer_tensors(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Right-canonical tensors (site, row, bit, left, right), and each site's left weights."""
    n_rows, n = X.shape
    angles = np.hstack([2 * X, 2 * (np.pi - X[:, :-1]) * (np.pi - X[:, 1:])])
    circuit, parameters = QuantumCircuit(n), ParameterVector("a", 2 * n - 1)
    for _ in range(2):
        for qubit in range(n):
            circuit.u(np.pi / 2, parameters[qubit], np.pi, qubit)  # H, then the phase
        for qubit in (*range(0, n - 1, 2), *range(1, n - 1, 2)):
            circuit.rzz(parameters[n + qubit], qubit, qubit + 1)
    circuit.save_matrix_product_state()
    binds = [dict(zip(parameters, angles.T.tolist(), strict=True))]
    simulator = AerSimulator(
        method="matrix_product_state",
        max_parallel_threads=1,
        matrix_product_state_truncation_threshold=1e-24,
    )
    result = simulator.run(circuit, parameter_binds=binds, shots=1).result()
    tensors, bonds = np.zeros((n, n_rows, 2, BOND, BOND), complex), np.ones((n + 1, n_rows, BOND))
    for row in range(n_rows):
        gammas, lambdas = result.data(row)["matrix_product_state"]
        for site, gamma in enumerate(gammas):
            left, right = gamma[0].shape
            tensors[site, row, :, :left, :right] = gamma
        for site, weights in enumerate(lambdas, 1):
            bonds[site, row, : len(weights)] = weights
    return tensors * bonds[1:, :, None, None, :], bonds[:-1] ** 2


def aer_values(X: np.ndarray, correlated: int = CORRELATED) -> Iterator[np.ndarray]:
    """For each site, an (axes, rows) block: each Pauli there, alone and times each lower one."""
    tensors, weights = aer_tensors(X)
    n_rows, diagonal = len(X), np.arange(BOND) * (BOND + 1)
    singles = np.ones((3 * X.shape[1] + 1, n_rows))
    carried = np.empty((n_rows, 0, BOND**2), complex)  # environments with one Pauli in them
    for site, (tensor, weight) in enumerate(zip(tensors, weights, strict=True)):
        outer = tensor.conj()[:, :, None, :, None, :, None] * tensor[:, None, :, None, :, None, :]
        outer = outer.reshape(n_rows, 4, BOND**2, BOND**2)  # bits, left bonds, right bonds
        closing = PAULIS.reshape(3, 4) @ outer[..., diagonal].sum(axis=3)
        opening = PAULIS.reshape(3, 4) @ (weight[:, None, None] @ outer[:, :, diagonal])[:, :, 0]
        count = 3 * site + 1
        singles[count : count + 3] = opening[..., diagonal].sum(axis=2).real.T
        block = singles[count : count + 3, None] * singles[:count]
        near = (closing @ carried.transpose(0, 2, 1)).real
        block[:, count - carried.shape[1] :] = near.transpose(1, 2, 0)
        yield block.reshape(-1, n_rows)
        carried = np.hstack([carried @ (outer[:, 0] + outer[:, 3]), opening])[:, -3 * correlated :]


def axes_of(site: int) -> list[str]:
    """The axes of that site's block in `aer_values`."""
    lower = ["", *(f"{pauli}{qubit}" for qubit in range(site) for pauli in "XYZ")]
    return [f"{other} {pauli}{site}" for pauli in "XYZ" for other in lower]


def aer_r_min(X: np.ndarray, y: np.ndarray) -> float:
    return max(peers.best_of_block(block, y) for block in aer_values(X)) / len(y)


def run(quick: bool) -> None:
    for n_qubits, n_rows in ((30, 12),) if quick else ((40, 200), (100, 200)):
        X, y = make_data(n_rows, n_qubits)
        axes = [axis for site in range(n_qubits) for axis in axes_of(site)]
        ours = fmscreen.feature_map(SPEC).expectations(X, axes).T
        apart = np.abs(ours - np.vstack(list(aer_values(X)))).max()
        if not apart < 1e-6:
            raise AssertionError(f"The values differ from Aer's by {apart:.1e}.")
        jobs = (
            partial(fmscreen.min_accuracy, SPEC, X, y, SAMPLER, n_jobs=1),
            partial(aer_r_min, X, y),
        )
        job = f"weight <= 2, linear ZZ, n={n_qubits}, N={n_rows}"
        report(job, *best_seconds(*jobs), f"values within {apart:.0e}")
    X, y = make_data(*((12, 30) if quick else (200, 150)))
    hexagons = partial(fmscreen.min_accuracy, "zz:reps=2,entanglement=heavy_hex", X, y, SAMPLER)
    report(f"weight <= 2, heavy-hex ZZ, n={X.shape[1]}, N={len(X)}", *best_seconds(hexagons))
