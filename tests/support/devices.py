"""Measures a map on a device, and holds the values to the exact ones."""

import numpy as np
import pytest

import fmscreen
from fmscreen import Angle, Circuit, Device
from fmscreen.run.evaluation import source_of
from fmscreen.shots import Experiment

from tests.support.searches import setup_of

X = np.random.default_rng(1).uniform(0.2, 3, (3, 3))
TO_Z = {
    "X": np.array([[1, 1], [1, -1]]) / np.sqrt(2),
    "Y": np.array([[1, -1j], [1, 1j]]) / np.sqrt(2),
    "Z": np.eye(2),
}
AXES = ["X0", "Y1", "Z2", "X0 Y1", "Y0", "Z1", "X2", "Y0 Z1 X2", "Z0", "X1", "Y2", "Z0 X1 Y2"]


class Dense(Device):
    """Samples state vectors, and logs its jobs. `fault(job number, outcomes)` may spoil one."""

    retry_waits = (0, 0, 0)
    default_shots = 300

    def __init__(self, fault=None, **limits):
        self.fault, self.jobs = fault, []
        vars(self).update(limits)

    def load(self, fmap, X):
        states = fmap.states(X)
        n_qubits = states.shape[1].bit_length() - 1

        def sample(runs, shots, seed):
            self.jobs.append((list(runs), shots, seed))
            rng, outcomes = np.random.default_rng(seed), []
            for row, bases in runs:
                state = states[row]
                for qubit, basis in enumerate(bases):
                    state = (TO_Z[basis] @ state.reshape(-1, 2, 1 << qubit)).ravel()
                drawn = rng.choice(len(state), shots, p=np.abs(state) ** 2)
                outcomes.append(drawn[:, None] >> np.arange(n_qubits) & 1)
            return self.fault(len(self.jobs), outcomes) if self.fault else outcomes

        return Experiment(n_qubits, sample)


class Tangled(fmscreen.CircuitMap):
    """Every kind of gate, a formula that Qiskit cannot hold, and a triangle that needs routing."""

    def circuit(self, n_features):
        x, circuit = Angle.inputs(3), Circuit(3)
        for qubit in range(3):
            circuit.rotate("XYX"[qubit], [qubit], np.maximum(x[qubit], 0.5))
        circuit.rotate("ZY", [0, 1], x[0] * x[1] / 4)
        circuit.rotate("Y", [2], x[2], controls=[1])
        circuit.phase([0, 2], x[1])
        circuit.phase([], x[0])
        circuit.unitary(np.array([[1, 1j], [1j, 1]]) / np.sqrt(2), [1])
        circuit.swap(0, 2)
        return circuit


def measure(fmap, device, rows=X, axes=AXES, shots=1500, **options):
    """(rows, axes) values, and their source."""
    settings = setup_of(device=device, shots=shots, delta=1e-3, **options)
    source = source_of(fmscreen.feature_map(fmap), rows, settings)
    source.reserve(len(axes))
    return source.values([source.space.parse(axis) for axis in axes]).T, source


def assert_measures(fmap, device, expected=None, rows=X, axes=AXES, **options):
    if expected is None:
        expected = fmscreen.feature_map(fmap).expectations(rows, axes)
    values, source = measure(fmap, device, rows, axes, **options)
    assert np.abs(values - expected).max() <= source.epsilon < np.abs(expected).max() / 2
    return source


def lightning(wires):
    pytest.importorskip("pennylane_lightning.lightning_qubit_ops")  # not built for every Python
    return pytest.importorskip("pennylane").device("lightning.qubit", wires=wires, seed=1)
