import itertools

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import unitary_group

import fmscreen
from fmscreen import Angle, Circuit, kernels
from fmscreen.circuits import TracingError
from fmscreen.circuits.angles import ARITHMETIC, FUNCTIONS

from tests.support import reference


def random_circuit(rng, n_qubits, n_gates):
    circuit, x = Circuit(n_qubits), Angle.inputs(3)
    angles = [x[0], x[1] * 2 - 1, np.sin(x[2]) * x[0], 0.7, (3 - x[1]) * (3 - x[2]), -x[2] / 3]
    for _ in range(n_gates):
        order = rng.permutation(n_qubits).tolist()
        size = int(rng.integers(1, min(n_qubits, 3) + 1))
        qubits = order[:size]
        controls = order[size : size + rng.choice([0, 0, 0, 1, 2])]
        angle, kind = angles[rng.integers(len(angles))], rng.integers(10 if n_qubits > 1 else 6)
        if kind <= 1:
            circuit.rotate("".join(rng.choice([*"IXYZZZ"], size)), qubits, angle, controls)
        elif kind == 2:
            circuit.phase(qubits[1:] + controls, angle)
        elif kind == 3:
            circuit.unitary(unitary_group.rvs(2**size, random_state=rng), qubits, controls)
        elif kind == 4:
            circuit.unitary(np.diag(np.exp(1j * rng.uniform(-3, 3, 2**size))), qubits, controls)
        elif kind == 5:
            circuit.h(order[0])
        elif kind == 6:
            ladder = list(itertools.pairwise(order[: size + 1]))
            for pair in ladder:
                circuit.cx(*pair)
            circuit.rotate(str(rng.choice([*"ZZX"])), [int(rng.choice(order))], angle)
            circuit.phase([ladder[-1][1]], angle)
            for pair in reversed(ladder):
                circuit.cx(*pair)
        else:
            (circuit.cx, circuit.cz, circuit.swap)[kind - 7](*order[:2])
    return circuit


@given(st.integers(0, 2**32), st.integers(1, 7), st.integers(0, 40), st.booleans())
def test_random_circuits_match_dense_matrices(level, seed, n_qubits, n_gates, prepared):
    rng = np.random.default_rng(seed)
    circuit, X = random_circuit(rng, n_qubits, n_gates), rng.normal(0, 3, (11, 3))
    initial = None
    if prepared:
        initial = rng.normal(size=(11, 2 << n_qubits)).view(complex)
        initial /= np.linalg.norm(initial, axis=1, keepdims=True)
    states, epsilon = circuit.run(X, initial)
    for row in (0, 10):
        expected = reference.run_circuit(circuit, X[row], None if initial is None else initial[row])
        np.testing.assert_allclose(states[row], expected, rtol=0, atol=1e-12)
    assert epsilon == 1e-9


def assert_slopes_match_differences(circuit, X, rng, step=1e-6):
    states = circuit.run(X)[0]
    costates = rng.normal(size=(len(X), 2 * states.shape[1])).view(complex)
    for found, shift in zip(circuit.slopes(X, states, costates).T, np.eye(3) * step, strict=True):
        change = (circuit.run(X + shift)[0] - circuit.run(X - shift)[0]) / (2 * step)
        expected = 2 * (costates.conj() * change).real.sum(axis=1)
        np.testing.assert_allclose(found, expected, rtol=1e-6, atol=1e-6)


@given(st.integers(0, 2**32), st.integers(1, 6), st.integers(0, 40))
def test_adjoint_slopes_match_finite_differences(level, seed, n_qubits, n_gates):
    rng = np.random.default_rng(seed)
    circuit = random_circuit(rng, n_qubits, n_gates)
    assert_slopes_match_differences(circuit, rng.normal(0, 1, (11, 3)), rng)


def test_every_function_of_an_angle_has_its_derivative():
    rng, x = np.random.default_rng(0), Angle.inputs(3)
    for name in sorted({*ARITHMETIC, *FUNCTIONS}):
        circuit = Circuit(1)
        circuit.rotate("Y", [0], Angle.apply(name, *x[: getattr(np, name).nin]) * x[2])
        assert_slopes_match_differences(circuit, rng.uniform(0.1, 0.9, (5, 3)), rng)


@pytest.mark.parametrize("n_qubits", [11, 19])
def test_wide_states_equal_the_same_gates_on_few_qubits(level, n_qubits):
    """11 qubits cross the cache blocks, and 19 are simulated one row at a time."""
    rng = np.random.default_rng(n_qubits)
    small, X = random_circuit(rng, 6, 50), rng.normal(size=(2, 3))
    places, wide = [n_qubits - 1, 0, 9, 3, n_qubits - 4, 5], Circuit(n_qubits)
    for gate in small.gates:
        fields = {"qubits", "controls"} & {*gate._fields}
        moved = {name: tuple(places[q] for q in getattr(gate, name)) for name in fields}
        wide.gates.append(gate._replace(**moved))
    used = [sum((k >> q & 1) << place for q, place in enumerate(places)) for k in range(64)]
    states = wide.run(X)[0]
    np.testing.assert_allclose(states[1, used], reference.run_circuit(small, X[1]), atol=1e-12)
    assert np.linalg.norm(states[1]) == pytest.approx(1)


@pytest.mark.parametrize("n_qubits", range(1, 6))
def test_expectations_match_dense_pauli_matrices(level, n_qubits):
    X = np.random.default_rng(0).uniform(0, 3, (7, n_qubits))
    fmap = fmscreen.feature_map("reupload:reps=3")
    labels = [reference.label_of(i, n_qubits) for i in range(4**n_qubits)]
    states = fmap.states(X)
    expected = np.einsum("ni,aij,nj->na", states.conj(), reference.all_paulis(n_qubits), states)
    np.testing.assert_allclose(fmap.expectations(X, labels), expected.real, atol=1e-13)


@pytest.mark.parametrize("size", [1e2, 1e4, 1e5])
def test_epsilon_covers_the_round_off_of_large_angles(level, size):
    X = np.random.default_rng(0).uniform(0, size, (20, 2))
    fmap = fmscreen.feature_map("iqp:scale=1.1")
    with mpmath.workdps(60):
        rows = [(mpmath.mpf(a) * 1.1, mpmath.mpf(b) * 1.1) for a, b in X]
        truth = [float(mpmath.cos(a) * mpmath.cos(a * b)) for a, b in rows]
    error = np.abs(fmap.expectations(X, ["X0"])[:, 0] - truth).max()
    assert error < fmap.source(X).epsilon < max(2e-9, 200 * error)


def test_unresolvable_angles_ask_for_rescaling():
    for size in (1e7, 1e200):
        with pytest.raises(ValueError, match="Rescale X"):
            fmscreen.min_accuracy("zz", size * np.array([[1, 2], [3, 4.0]]), [0, 1])


def test_an_angle_refuses_to_be_branched_on():
    (x,) = Angle.inputs(1)
    for use in (bool, float, lambda a: a > 0, lambda a: a == 0, np.floor):
        with pytest.raises(TracingError):
            use(x)


def test_a_circuit_changed_after_use_is_compiled_again():
    circuit, X = Circuit(1), np.zeros((1, 1))
    assert circuit.run(X)[0].tolist() == [[1, 0]]
    circuit.x(0)
    assert circuit.run(X)[0].tolist() == [[0, 1]]


@pytest.mark.parametrize(("n_rows", "width"), [(1, 2), (7, 4), (16, 2), (37, 64)])
def test_rough_fidelities_match_the_squared_overlaps(level, n_rows, width):
    states = np.random.default_rng(n_rows).normal(size=(n_rows, 2 * width)).view(complex)
    found = kernels.active().rough_fidelities(states.view(float))
    expected = np.abs(states @ states.conj().T) ** 2
    np.testing.assert_allclose(np.triu(found), np.triu(expected), rtol=1e-4)
