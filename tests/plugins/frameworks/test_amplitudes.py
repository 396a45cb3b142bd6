"""Amplitudes that are the row's own columns: traced, and the same as in the framework."""

import numpy as np
import pennylane as qml
import pytest
from qiskit import QuantumCircuit
from qiskit.quantum_info import DensityMatrix, Pauli, Statevector
from qiskit_machine_learning.circuit.library import raw_feature_vector

from fmscreen import InputError, feature_map

X = np.random.default_rng(0).normal(size=(9, 4))
UNIT = X / np.linalg.norm(X, axis=1, keepdims=True)


def assert_same(fmap, rows, expected, lowering):
    overlaps = np.einsum("ij,ij->i", fmap.states(rows).conj(), np.array(expected))
    gaps = fmap.states(rows) * (overlaps / np.abs(overlaps))[:, None] - expected
    assert np.abs(gaps).max() < 1e-12
    assert fmap.source(fmap.check(rows)).details["lowering"] == lowering


def two_embeddings(x):
    qml.AmplitudeEmbedding(x[2::-1], [3, 0], pad_with=0.3j)
    qml.AmplitudeEmbedding(x[[3, 0]], 1, normalize=True)
    qml.CRX(x[0] * x[1], [0, 2])


def constant_start(x):
    qml.StatePrep(np.array([0.6, 0, 0, 0.8j]), [1, 0])
    qml.RY(x[0], 1)


def wide(x):
    qml.AmplitudeEmbedding(x, [12, 4], normalize=True)
    qml.AngleEmbedding(np.repeat(x, 4)[:13], range(13))


@pytest.mark.parametrize(
    ("function", "n", "rows", "lowering"),
    [
        (lambda x: qml.AmplitudeEmbedding(x, [0, 1], normalize=True), 2, X, "traced"),
        (lambda x: qml.AmplitudeEmbedding(x, [1, 0]), 2, UNIT, "traced"),
        (lambda x: qml.StatePrep(x, [0, 1]), 2, UNIT, "traced"),
        (lambda x: qml.StatePrep(x, [2, 0, 1], pad_with=1), 3, X, "traced"),
        (two_embeddings, 4, X, "traced"),
        (constant_start, 2, X, "traced"),
        (wide, 13, X, "traced"),
        (lambda x: qml.AmplitudeEmbedding(x - 1, [0, 1], normalize=True), 2, X, "row by row"),
    ],
)
def test_pennylane(function, n, rows, lowering):
    @qml.qnode(qml.device("default.qubit", wires=range(n)[::-1]))
    def state(x):
        function(x)
        return qml.state()

    own = qml.StatePrep._preprocess
    assert_same(feature_map(function), rows, [state(row) for row in rows], lowering)
    assert qml.StatePrep._preprocess is own


@pytest.mark.parametrize("normalize", [False, True])
def test_a_bad_norm_on_any_row_is_refused(normalize):
    fmap = feature_map(lambda x: qml.AmplitudeEmbedding(x, [0, 1], normalize=normalize))
    rows = UNIT.copy()
    rows[-1] = 0 if normalize else 0.49
    with np.errstate(all="ignore"), pytest.raises(InputError, match="norm"):
        fmap.states(rows)


def test_raw_feature_vector_among_other_qubits():
    circuit = QuantumCircuit(4)
    circuit.h(1)
    circuit.compose(raw_feature_vector(4), [3, 0], inplace=True)
    circuit.cry(circuit.parameters[2], 0, 2)
    fmap, expected = feature_map(circuit), [Statevector(circuit.assign_parameters(r)) for r in X]
    expected = [state.data for state in expected]
    assert_same(fmap, X, expected, "traced")
    assert fmap.circuit(4) is None


@pytest.mark.parametrize("scale", [1e-160, 1e200])
def test_rows_whose_squares_cannot_be_summed(scale):
    assert_same(feature_map(raw_feature_vector(4)), X * scale, UNIT, "row by row")


def test_raw_feature_vector_on_used_qubits_resets_them():
    circuit = QuantumCircuit(3)
    circuit.h(0)
    circuit.cx(0, 2)
    circuit.compose(raw_feature_vector(4), [0, 1], inplace=True)
    densities = [DensityMatrix(circuit.assign_parameters(row)) for row in X]
    expected = [[d.expectation_value(Pauli(p)).real for p in ("IZX", "XIX")] for d in densities]
    values = feature_map(circuit).expectations(X, ["X0 Z1", "X0 X2"])
    np.testing.assert_allclose(values, expected, atol=1e-10)


def test_amplitudes_under_noise():
    def function(x):
        qml.AmplitudeEmbedding(x, [0, 1], normalize=True)
        qml.BitFlip(0.1, 0)

    expected = 0.8 * UNIT**2 @ [1, 1, -1, -1]
    np.testing.assert_allclose(feature_map(function).expectations(X, "Z0")[:, 0], expected)
