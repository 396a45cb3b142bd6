"""From a framework's own object to states, lowering included, against its fastest usual route."""

import functools

import cirq
import numpy as np
import pennylane as qml
import sympy
from qiskit.circuit.library import zz_feature_map
from qiskit_aer import AerSimulator, noise
from timing import best_seconds, make_data, report

import fmscreen
from fmscreen.maps.mixed import pauli_values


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
    for n, n_rows in [(2, 5)] if quick else [(5, 100), (7, 100)]:
        X, _ = make_data(n_rows, n)
        for name, build in (
            ("Aer binds", _noisy_qiskit),
            ("default.mixed", _noisy_pennylane),
            ("Cirq sweep", _noisy_cirq),
        ):
            _compare_noisy(f"noisy values, n={n}, N={n_rows}, against {name}", X, *build(X), quick)


def _compare(job, ours, peer, quick) -> None:
    np.testing.assert_allclose(ours(), peer(), atol=1e-9)
    report(job, *best_seconds(ours, peer, budget=0.01 if quick else 0.6))


def _compare_noisy(job, X, native, model, densities, quick) -> None:
    """Every Pauli value. The peer's density matrices go through our own fast transform."""
    fresh = functools.partial(fmscreen.feature_map, native, noise_model=model)
    assert fresh().source(X).details["lowering"] == "traced"
    axes = range(4 ** X.shape[1])
    _compare(job, lambda: fresh().expectations(X, axes), lambda: pauli_values(densities()), quick)


def _aer_results(circuit, X, label, **options):
    # Aer's parameter_binds gives wrong states for controlled rotations.
    assert not any(step.is_controlled_gate() and step.params for step in circuit.data)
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


def _cirq_sweep(X):
    qubits, x = cirq.LineQubit.range(X.shape[1]), sympy.symbols(f"x0:{X.shape[1]}")
    layer = [cirq.ry(symbol)(qubit) for symbol, qubit in zip(x, qubits, strict=True)]
    layer += [cirq.ZZ(*qubits[i : i + 2]) ** (x[i] * x[i + 1]) for i in range(len(x) - 1)]
    circuit = cirq.Circuit(layer * 2)
    sweep = cirq.Zip(*(cirq.Points(str(s), c.tolist()) for s, c in zip(x, X.T, strict=True)))
    return circuit, sweep, qubits[::-1]


def _cirq(X):
    circuit, sweep, order = _cirq_sweep(X)

    def peer():
        results = cirq.Simulator(dtype=np.complex128).simulate_sweep(circuit, sweep, order)
        return np.array([result.final_state_vector for result in results])

    return circuit, peer


def _noisy_qiskit(X):
    circuit, model = zz_feature_map(X.shape[1]), noise.NoiseModel(["h", "p", "cx"])
    model.add_all_qubit_quantum_error(noise.depolarizing_error(0.01, 2), "cx")
    saving = circuit.copy()
    saving.save_density_matrix()
    options = {"method": "density_matrix", "noise_model": model}
    return circuit, model, lambda: _aer_results(saving, X, "density_matrix", **options)


def _noisy_pennylane(X):
    wires = range(X.shape[1])

    @qml.qnode(qml.device("default.mixed", wires=wires), diff_method=None)
    def density(x):
        for _ in range(2):
            qml.IQPEmbedding(x, wires)
            for wire in wires:
                qml.DepolarizingChannel(0.01, wire)
        return qml.density_matrix(wires[::-1])

    return density, None, lambda: density(X)


def _noisy_cirq(X):
    (circuit, sweep, order), model = _cirq_sweep(X), cirq.depolarize(0.01)

    def peer():
        simulator = cirq.DensityMatrixSimulator(dtype=np.complex128)
        results = simulator.simulate_sweep(circuit.with_noise(model), sweep, order)
        return np.array([result.final_density_matrix for result in results])

    return circuit, model, peer
