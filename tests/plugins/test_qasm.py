"""OpenQASM 3 files, against the circuits that they were written from."""

import numpy as np
import pytest
from qiskit import QuantumCircuit, qasm3
from qiskit.circuit import ParameterVector, library
from qiskit.quantum_info import Statevector

from fmscreen import InputError, feature_map

HEAD = 'OPENQASM 3.0;\ninclude "stdgates.inc";\ninput float[64] x0;\ninput float[64] x1;\n'
X = np.random.default_rng(0).uniform(0.1, 0.9, (3, 12))


@pytest.fixture
def read(tmp_path):
    def reader(text):
        (tmp_path / "map.qasm").write_text(text)
        return feature_map(tmp_path / "map.qasm")

    return reader


def boxed(circuit):
    outer = QuantumCircuit(circuit.num_qubits)
    outer.append(circuit.to_gate(), outer.qubits)
    return outer


def formulas():
    a, b, c = ParameterVector("x", 3)
    circuit = QuantumCircuit(2)
    functions = [a.arccos(), b.arcsin(), c.arctan(), a.exp(), b.log(), abs(b - 0.5), a.tan()]
    arithmetic = [a**b, 2**b, -(a**2), a**-1, a / (b * c), a - (b - c), (a - 0.5).sign(), c / 3]
    for place, angle in enumerate(functions + arithmetic):
        circuit.ry(angle, place % 2)
        circuit.rzz(1 / 3, 0, 1)
    return circuit


@pytest.mark.parametrize(
    "make",
    [
        lambda: library.z_feature_map(12),
        lambda: boxed(library.zz_feature_map(11, reps=1, entanglement="linear")),
        lambda: boxed(library.pauli_feature_map(3, paulis=["X", "YY", "ZXZ"])),
        lambda: boxed(library.excitation_preserving(2, mode="fsim", reps=1)),
        formulas,
        lambda: boxed(boxed(formulas())),
    ],
)
def test_qiskits_own_export_is_the_same_map(read, make):
    circuit = make()
    fmap, rows = read(qasm3.dumps(circuit)), X[:, : circuit.num_parameters]
    expected = np.array([Statevector(circuit.assign_parameters(row)).data for row in rows])
    overlaps = np.einsum("ij,ij->i", fmap.states(rows).conj(), expected)
    np.testing.assert_allclose(np.abs(overlaps), 1, atol=1e-12)
    assert fmap.details(rows)["lowering"] == "traced"


@pytest.mark.parametrize(
    ("body", "angle"),
    [
        ("gate g(tilt, spin) a { ry(tilt) a; rz(spin) a; } g(x0, x1) q[0];", lambda a, b: a),
        ("gate g(x1, x0) a { ry(x1 + 2*x0) a; } g(x0, x1) q[0];", lambda a, b: a + 2 * b),
        ("gate g(z, unused, b) a { ry(z/b) a; } g(x1, 1, x0) q[0];", lambda a, b: b / a),
        (
            "gate g(v, u) a { ry(v - u*u) a; } gate k(u, v) a { g(u, v) a; inv @ g(1, u) a; } "
            "k(x0, sqrt(x1)) q[0];",
            lambda a, b: a - b - 1 + a * a,
        ),
        (
            "gate g(v, u) a { ry(v + pi/4) a; gphase(v*u); } x q[1]; ctrl @ g(x1, x0) q[1], q[0];",
            lambda a, b: b + np.pi / 4,
        ),
        ("ry(arccos(x0) * 4/2 + cos(0) * x1) q;", lambda a, b: 2 * np.arccos(a) + b),
    ],
)
def test_arguments_go_by_position(read, body, angle):
    values = read(f"{HEAD}qubit[2] q;\n{body}").expectations(X[:, :2], "Z0")[:, 0]
    np.testing.assert_allclose(values, np.cos(angle(*X.T[:2])), atol=1e-12)


@pytest.mark.parametrize(
    ("angle", "words"),
    [
        ("1/2*x0", r"6,3: 1/2 is a whole number.*1\.0/2"),
        ("floor(x0)", "cannot use 'floor'"),
        ("x0 + x2", "x2"),
        ("log(0)", "no real number"),
        ("q", "q is not an angle"),
        ("9**9**9**9", "Cannot read"),
    ],
)
def test_bad_angles_are_named(read, angle, words):
    with pytest.raises(InputError, match=words):
        read(f"{HEAD}qubit q;\nry({angle}) q;")


def test_a_file_that_qiskit_wrote_wrongly_is_refused(read):
    y = ParameterVector("y", 2)
    scaled = boxed(library.z_feature_map(2)).assign_parameters([2 * y[0], y[1]])
    with pytest.raises(InputError, match="not the circuit that was saved"):
        read(qasm3.dumps(scaled))
    kernel = read(qasm3.dumps(scaled.decompose())).kernel(X[:, :2])
    np.testing.assert_allclose(kernel, feature_map(scaled).kernel(X[:, :2]), atol=1e-12)


def test_inputs_that_are_declared_by_name_and_not_by_number_need_a_choice(read):
    names = sorted(f"x{number}" for number in range(11))
    inputs = "".join(f"input float {name};" for name in names)
    with pytest.raises(InputError, match="order x0, x1, x10, x2"):
        read(f'include "stdgates.inc"; {inputs} qubit q; ry({"+".join(names)}) q;')
