"""Qiskit Machine Learning's objects as maps, against their own kernel matrices."""

import pickle

import numpy as np
import pytest
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter, ParameterVector
from qiskit_machine_learning import algorithms, kernels

from fmscreen import InputError, feature_map

X = np.random.default_rng(0).uniform(0, 3, (4, 3))
W, A = ParameterVector("w", 2), Parameter("a")
TRAINING = [W[1], A, W[0]]  # not in the order of their names
VALUES = [0.3, 1.1, 2.0]


def circuit():
    made = QuantumCircuit(2)
    made.ry(W[0], 0)
    made.ry(W[1], 1)
    made.rz(Parameter("x2") * A, 0)
    made.rzz(Parameter("x10"), 0, 1)
    made.rx(Parameter("b"), 1)
    return made


def trainable(values=VALUES):
    kernel = kernels.TrainableFidelityStatevectorKernel(
        feature_map=circuit(), training_parameters=TRAINING
    )
    if values:
        kernel.assign_training_parameters(values)
    return kernel


def fixed(kind=kernels.FidelityStatevectorKernel):
    return kind(feature_map=circuit().assign_parameters(dict(zip(TRAINING, VALUES, strict=True))))


@pytest.mark.parametrize(
    "make",
    [
        fixed,
        lambda: fixed(kernels.FidelityQuantumKernel),
        trainable,
        lambda: algorithms.QSVC(quantum_kernel=trainable()),
        lambda: algorithms.QSVR(quantum_kernel=fixed()),
        lambda: algorithms.PegasosQSVC(quantum_kernel=fixed()),
    ],
)
def test_the_map_has_the_objects_kernel(make):
    fmap = pickle.loads(pickle.dumps(feature_map(make())))
    np.testing.assert_allclose(fmap.kernel(X), trainable().evaluate(X), atol=1e-9)


def test_an_untrained_kernel_needs_its_weights():
    with pytest.raises(InputError, match="training parameters with no values"):
        feature_map(trainable(None))
    kernel = feature_map(trainable(None), weights=VALUES).kernel(X)
    np.testing.assert_allclose(kernel, trainable().evaluate(X), atol=1e-9)


def test_a_model_without_a_quantum_kernel_is_refused():
    with pytest.raises(InputError, match="no quantum kernel"):
        feature_map(algorithms.PegasosQSVC(precomputed=True))
