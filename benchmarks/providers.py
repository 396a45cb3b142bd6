"""From a framework's own object to states, lowering included, against its fastest usual route."""

import cirq
import numpy as np
import pennylane as qml
import sympy
from qiskit.circuit.library import zz_feature_map
from qiskit.quantum_info import pauli_basis
from qiskit_aer import AerSimulator, noise
from timing import best_seconds, make_data, report

import fmscreen


def run(quick: bool) -> None:
    n, n_rows = (3, 10) if quick else (8, 500)
    X, _ = make_data(n_rows, n)
    for name, build in ("Aer binds", _qiskit), ("default.qubit", _pennylane), ("Cirq sweep", _cirq):
        native, peer = build(X)
        _compare(
            f"states, n={n}, N={n_rows}, against {name}",
            lambda native=native: fmscreen.feature_map(native).states(X),
            peer,
            quick,
        )
    _densities(*((2, 5) if quick else (5, 100)), quick)


def _compare(job, ours, peer, quick) -> None:
    np.testing.assert_allclose(ours(), peer(), atol=1e-9)
    report(job, *best_seconds(ours, peer, budget=0.01 if quick else 0.6))


def _aer_results(circuit, X, label, **options):
    binds = dict(zip(circuit.parameters, X.T.tolist(), strict=True))
    simulator = AerSimulator(max_parallel_threads=1, **options)
    result = simulator.run(circuit, parameter_binds=[binds], shots=1).result()
    return np.array([np.asarray(result.data(row)[label]) for row in range(len(X))])


def _qiskit(X):
    circuit = zz_feature_map(X.shape[1])
    saving = circuit.copy()
    saving.save_statevector()
    return circuit, lambda: _aer_results(saving, X, "statevector", method="statevector")


def _pennylane(X):
    wires = range(X.shape[1])

    @qml.qnode(qml.device("default.qubit", wires=wires), diff_method=None)
    def state(x):
        qml.IQPEmbedding(x, wires, n_repeats=2)
        return qml.state()

    return state, lambda: state(X).reshape(-1, *[2] * len(wires)).T.reshape(-1, len(X)).T


def _cirq(X):
    qubits, x = cirq.LineQubit.range(X.shape[1]), sympy.symbols(f"x0:{X.shape[1]}")
    layer = [cirq.ry(symbol)(qubit) for symbol, qubit in zip(x, qubits, strict=True)]
    layer += [cirq.ZZ(*qubits[i : i + 2]) ** (x[i] * x[i + 1]) for i in range(len(x) - 1)]
    circuit = cirq.Circuit(layer * 2)
    sweep = cirq.Zip(*(cirq.Points(str(s), c.tolist()) for s, c in zip(x, X.T, strict=True)))

    def peer():
        results = cirq.Simulator(dtype=np.complex128).simulate_sweep(circuit, sweep, qubits[::-1])
        return np.array([result.final_state_vector for result in results])

    return circuit, peer


def _densities(n, n_rows, quick) -> None:
    """Every Pauli value under noise. Both sides take their density matrices from Aer."""
    X, _ = make_data(n_rows, n)
    circuit, model = zz_feature_map(n), noise.NoiseModel(["h", "p", "cx"])
    model.add_all_qubit_quantum_error(noise.depolarizing_error(0.01, 2), "cx")
    saving = circuit.copy()
    saving.save_density_matrix()
    paulis = pauli_basis(n).to_matrix(array=True).reshape(4**n, -1).conj().T

    def peer():
        options = {"method": "density_matrix", "noise_model": model}
        return (
            _aer_results(saving, X, "density_matrix", **options).reshape(n_rows, -1) @ paulis
        ).real

    def ours():
        return fmscreen.feature_map(circuit, noise_model=model).expectations(X, range(4**n))

    _compare(f"noisy values, n={n}, N={n_rows}, against Aer binds + NumPy", ours, peer, quick)
