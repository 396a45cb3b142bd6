"""Cirq circuits as maps, against Cirq's own simulator."""

import json

import cirq
import numpy as np
import pytest
import sympy

from fmscreen import InputError, feature_map

X = np.random.default_rng(0).uniform(0.1, 3, (4, 3))
x = sympy.symbols("x0:3")
q = cirq.LineQubit.range(5)


def own_state(circuit):
    order = sorted(circuit.all_qubits())[::-1]
    return circuit.final_state_vector(qubit_order=order, dtype=np.complex128)


def assert_lowered(build, how="traced", symbols=x):
    """`build` takes symbols or numbers, and the module that has their functions."""
    fmap = feature_map(build(symbols, sympy))
    expected = [own_state(build(row.tolist(), np)) for row in X]
    np.testing.assert_allclose(fmap.states(X), expected, atol=1e-10, rtol=0)
    assert fmap.details(X).get("lowering") == how, fmap.details(X)


def spread(v, qubits):
    return [cirq.ry(v[i % 3] + i).on(qubit) for i, qubit in enumerate(qubits)]


def random_circuit(seed, n_qubits, v):
    rng, qubits = np.random.default_rng(seed), cirq.LineQubit.range(n_qubits)

    def t():
        return v[rng.integers(3)] * rng.normal()

    powers = [cirq.XPowGate, cirq.YPowGate, cirq.ZPowGate, cirq.HPowGate, cirq.CZPowGate]
    powers += [cirq.CXPowGate, cirq.XXPowGate, cirq.YYPowGate, cirq.ZZPowGate, cirq.SwapPowGate]
    powers += [cirq.ISwapPowGate, cirq.CCXPowGate, cirq.CCZPowGate]
    gates = [kind(exponent=t(), global_shift=rng.normal()) for kind in powers]
    gates += [kind(exponent=t()).controlled() for kind in powers]
    gates += [kind() for kind in powers] + [cirq.S, cirq.T, cirq.CSWAP, cirq.I, cirq.H]
    gates += [cirq.rx(t()), cirq.ry(t()), cirq.rz(t()), cirq.rz(t()).controlled(), cirq.ms(t())]
    gates += [cirq.FSimGate(t(), t()), cirq.givens(t()), cirq.riswap(t()), cirq.cphase(t())]
    gates += [cirq.PhasedXPowGate(phase_exponent=t(), exponent=t())]
    gates += [cirq.PhasedXZGate(x_exponent=t(), z_exponent=t(), axis_phase_exponent=t())]
    gates += [cirq.PhasedISwapPowGate(phase_exponent=t(), exponent=t())]
    gates += [cirq.PhasedFSimGate(t(), t(), t(), t(), t()), cirq.QuantumFourierTransformGate(3)]
    gates += [cirq.ry(t()).controlled(2, control_values=[0, 1])]
    gates += [cirq.MatrixGate(cirq.testing.random_unitary(4, random_state=seed))]
    chosen = (gates[i] for i in rng.permutation(len(gates)))
    return cirq.Circuit(
        spread(v, qubits),
        (g.on(*(qubits[i] for i in rng.permutation(n_qubits)[: g.num_qubits()])) for g in chosen),
    )


@pytest.mark.parametrize("seed", range(3))
def test_every_standard_gate(seed):
    assert_lowered(lambda v, _: random_circuit(seed, 5, v))


def test_every_standard_gate_on_150_qubits():
    assert feature_map(random_circuit(0, 150, x)).details(X[:1])["lowering"] == "traced"


def test_expressions_and_symbols_with_assumptions():
    def build(v, m):
        angles = [m.sin(v[0]) * m.pi, m.sqrt(v[1]) / v[2], m.tanh(v[0]) ** 2, m.exp(-abs(v[1] - 1))]
        phase = cirq.global_phase_operation(m.exp(1j * v[2])).controlled_by(q[0])
        return cirq.Circuit(
            spread(v, q[:2]), map(cirq.rx(1).on, q[:2]), [cirq.rz(a)(q[0]) for a in angles], phase
        )

    assert_lowered(build, symbols=sympy.symbols("x0:3", real=True))


def test_a_piecewise_angle():
    def build(v, m):
        steps = sympy.Piecewise((v[0], v[1] > 1.5), (v[2], True))
        return cirq.Circuit(cirq.ry(steps if m is sympy else float(steps))(q[0]))

    assert_lowered(build, "row by row")


def test_qubit_types_and_sub_circuits():
    qubits = [cirq.NamedQubit("q10"), cirq.NamedQubit("q2"), cirq.GridQubit(1, 0), q[4]]

    def build(v, _):
        inner = cirq.FrozenCircuit(cirq.rx(v[0])(qubits[0]), cirq.CZ(*qubits[:2]) ** v[1])
        repeated = cirq.CircuitOperation(inner, repetitions=2)
        return cirq.Circuit(
            spread(v, qubits), repeated.with_tags("a"), repeated.controlled_by(q[4])
        )

    assert_lowered(build)


def test_final_measurements_are_ignored_with_their_invert_mask():
    circuit = cirq.Circuit(spread(x, q[:3]), cirq.measure(*q[:3], invert_mask=(True,)))
    before = circuit.copy()
    np.testing.assert_allclose(feature_map(circuit).expectations(X, "Z0")[:, 0], np.cos(X[:, 0]))
    assert circuit == before


def test_a_function_and_its_untouched_qubits():
    def encode(row):
        return cirq.Circuit(cirq.ry(row[0])(q[1]), [cirq.X(q[0])] * int(row[0] > 2))

    values = feature_map(encode).expectations(X, ["Z0", "Z1"])
    np.testing.assert_allclose(values, np.c_[np.where(X[:, 0] > 2, -1, 1), np.cos(X[:, 0])])


def test_refusals():
    many = cirq.Circuit(cirq.ry(s)(q[0]) for s in sympy.symbols("x0:11"))
    with pytest.raises(InputError, match="inputs='x'"):
        feature_map(many)
    assert feature_map(many, inputs="x").n_features == 11
    qutrit = cirq.XPowGate(dimension=3, exponent=x[0])(cirq.LineQid(0, 3))
    with pytest.raises(InputError, match="qudits"):
        feature_map(cirq.Circuit(qutrit)).states(X[:, :1])
    with pytest.raises(InputError, match="Complex exponent"):
        feature_map(cirq.Circuit(cirq.rx(sympy.sqrt(x[0] - 2))(q[0]))).states(X[:, :1])


def test_json(tmp_path):
    circuit = cirq.Circuit(spread(x, q[:3]), cirq.CZ(*q[:2]) ** (x[0] * x[1]), cirq.measure(*q[:2]))
    cirq.to_json(circuit, tmp_path / "c.json")
    states = feature_map(tmp_path / "c.json").states(X)
    np.testing.assert_allclose(states, feature_map(circuit).states(X), atol=1e-12)
    (tmp_path / "other.json").write_text('{"format": 1}')
    with pytest.raises(InputError, match="not a Cirq circuit"):
        feature_map(tmp_path / "other.json")


@pytest.mark.parametrize("kind", ["Indexed", "IndexedBase", "Not", "Xor", "Add", None])
def test_json_never_evaluates_text(tmp_path, kind):
    code = f"open({str(tmp_path / 'ran')!r}, 'w')"
    saved = json.loads(cirq.to_json(cirq.Circuit(cirq.X(q[0]) ** x[0])))
    exponent = {"cirq_type": f"sympy.{kind}", "args": [code, 1]} if kind else code
    saved["moments"][0]["operations"][0]["gate"]["exponent"] = exponent
    (tmp_path / "c.json").write_text(json.dumps(saved))
    with pytest.raises(InputError, match="could run as code"):
        feature_map(tmp_path / "c.json")
    assert not (tmp_path / "ran").exists()
