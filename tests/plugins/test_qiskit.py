"""Qiskit circuits as maps, against Qiskit's own simulators."""

import numpy as np
import pytest
from qiskit import QuantumCircuit, QuantumRegister, qasm2, qasm3, qpy, transpile
from qiskit.circuit import Gate, Instruction, Parameter, ParameterVector, library
from qiskit.quantum_info import SparsePauliOp, Statevector, random_unitary
from qiskit.transpiler import CouplingMap
from qiskit_machine_learning.circuit.library import raw_feature_vector

import fmscreen
from fmscreen import InputError, feature_map
from fmscreen_plugins.qiskit import formulas, gates

X = np.random.default_rng(0).uniform(0.1, 3, (6, 3))
x = ParameterVector("x", 3)


def own_states(circuit, rows):
    return np.array([Statevector(circuit.assign_parameters(row)).data for row in rows])


def assert_lowered(circuit, rows=X, how="traced"):
    fmap = feature_map(circuit)
    np.testing.assert_allclose(fmap.states(rows), own_states(circuit, rows), atol=1e-10, rtol=0)
    assert fmap.details(rows).get("lowering") == how, fmap.details(rows)


def spread(n_qubits):
    circuit = QuantumCircuit(n_qubits)
    for qubit in range(n_qubits):
        circuit.u(x[qubit % 3], 0.3 + qubit, x[(qubit + 1) % 3], qubit)
    return circuit


def random_circuit(seed, n_qubits):
    rng, circuit = np.random.default_rng(seed), spread(n_qubits)
    standard = [g for g in library.get_standard_gate_name_mapping().values() if isinstance(g, Gate)]
    for gate in (standard[i] for i in rng.permutation(len(standard))):
        angles = [x[rng.integers(3)] * rng.normal() + x[rng.integers(3)].sin() for _ in gate.params]
        qubits = rng.permutation(n_qubits)[: gate.num_qubits].tolist()
        circuit.append(gate.base_class(*angles), qubits)
    return circuit


@pytest.mark.parametrize("seed", range(3))
def test_every_standard_gate(seed):
    assert_lowered(random_circuit(seed, 5))


def test_every_standard_gate_on_150_qubits():
    circuit = random_circuit(0, 150)
    assert feature_map(circuit).details(X)["lowering"] == "traced"
    assert feature_map(circuit.assign_parameters).details(X[:2])["lowering"] == "row by row"


@pytest.mark.parametrize("n_qubits", [3, 40])
def test_a_wrong_rule_is_caught_at_run_time(monkeypatch, n_qubits):
    monkeypatch.setitem(gates._ROTATIONS, "rzx", "XZ")
    circuit = spread(n_qubits)
    circuit.rzx(x[0], 0, 1)
    if n_qubits == 3:
        assert_lowered(circuit, how=None)
    else:
        with pytest.raises(fmscreen.TooLargeError, match="rzx differs"):
            feature_map(circuit).expectations(X, "Z0")


def test_a_wrong_formula_is_caught_at_run_time(monkeypatch):
    monkeypatch.setitem(formulas._NAMES, "sin", "cos")
    circuit = spread(3)
    circuit.rx(x[0].sin(), 1)
    assert_lowered(circuit, how="row by row")


def test_formulas():
    circuit = spread(3)
    one_hot = sum(weight * each for weight, each in zip([0, 1, 0], x, strict=True))
    for angle in (0 * x[0] + x[1], one_hot, (-x[0]) ** 2, -(x[1] ** 2), 2 ** x[0] / (x[1] * x[2])):
        circuit.rx(angle, 0)
        circuit.ry((x[0] / 4).arccos() * x[1].log() - abs(x[2] - 1).exp() * 1e-5, 0)
    assert_lowered(circuit)
    assert_lowered(library.zz_feature_map(3, data_map_func=lambda v: np.sin(v[0]) * v[-1]))
    assert_lowered(library.pauli_feature_map(3, paulis=["Y", "XZ", "ZYX"]))


@pytest.mark.parametrize("angle", [(x[0] - 1).log(), x[0].arcsin(), (x[0] - 1) ** 0.5])
def test_angles_that_are_not_real_are_refused(angle):
    circuit = spread(3)
    circuit.rx(angle, 0)
    with pytest.raises(InputError):
        feature_map(circuit).states(X)


def test_custom_controlled_and_misnamed_gates():
    inner = QuantumCircuit(2, name="rx", global_phase=x[2])
    inner.ry(x[0], 0)
    inner.cp(x[1], 0, 1)
    impostor = Gate("rx", 1, [x[1]])
    impostor.definition = QuantumCircuit(1)
    impostor.definition.ry(x[1], 0)
    circuit = spread(4)
    circuit.append(inner.to_gate(), [2, 0])
    circuit.append(inner.to_instruction(), [1, 3])
    circuit.append(impostor, [1])
    circuit.cry(x[0], 3, 1, ctrl_state=0)
    circuit.cu(x[0], 0.2, x[1], x[2], 0, 2, ctrl_state=0)
    inner.name = "mine"
    circuit.append(inner.to_gate().control(1, annotated=False), [3, 2, 0])
    circuit.append(inner.to_gate().inverse(annotated=True).control(2, ctrl_state=1), [1, 0, 3, 2])
    circuit.mcp(x[1], [0, 1], 3)
    circuit.mcx([3, 1, 0], 2, ctrl_state=2)
    circuit.unitary(random_unitary(4, seed=1), [3, 0])
    circuit.append(library.QFTGate(3), [2, 0, 1])
    assert_lowered(circuit)


@pytest.mark.filterwarnings("ignore::scipy.sparse.SparseEfficiencyWarning")
@pytest.mark.parametrize("words", [["IX", "IZ", "YY"], ["ZZ", "XX", "II"]])
def test_evolution_is_exact(words):
    circuit = spread(3)
    circuit.append(library.PauliEvolutionGate(SparsePauliOp(words, [1, 0.7, -0.2]), x[0]), [2, 0])
    assert_lowered(circuit)


def test_registers_measurements_and_barriers_leave_the_circuit_unchanged():
    plain = spread(3)
    plain.swap(0, 2)
    plain.rz(x[0], 1)
    circuit = QuantumCircuit(QuantumRegister(1, "b"), QuantumRegister(2, "a")).compose(plain)
    circuit.measure_all()
    before = circuit.copy()
    fmap = feature_map(circuit)
    np.testing.assert_allclose(fmap.states(X), own_states(plain, X), atol=1e-12)
    assert circuit == before and fmap.native is circuit and fmap.name == "qiskit"


@pytest.mark.parametrize(("places", "width"), [([20, 22, 21], 40), ([4, 0, 2], 6)])
def test_a_layout_is_undone(places, width):
    circuit = library.zz_feature_map(3)
    routed = transpile(
        circuit,
        coupling_map=CouplingMap.from_line(width),
        basis_gates=["rz", "sx", "cx"],
        initial_layout=places,
        optimization_level=1,
        seed_transpiler=1,
    )
    np.testing.assert_allclose(feature_map(routed).states(X), own_states(circuit, X), atol=1e-10)


def test_raw_feature_vector():
    rows = np.random.default_rng(1).normal(size=(5, 8))
    circuit = raw_feature_vector(8)
    circuit.ry(0.4, 0)
    assert_lowered(circuit, rows, "traced")
    with pytest.raises(InputError, match="all zeros"):
        feature_map(circuit).states(np.zeros((1, 8)))


def test_a_function_may_branch():
    def encode(row):
        circuit = QuantumCircuit(2)
        circuit.ry(np.tanh(row[0]), 0)
        circuit.cx(0, 1) if row[1] > 1.5 else circuit.rx(row[2], 1)
        return circuit

    fmap = feature_map(encode)
    np.testing.assert_allclose(fmap.states(X), [Statevector(encode(r)).data for r in X], atol=1e-12)
    assert len(fmap.lower(X)) == 2 and fmap.name == "encode"
    with pytest.raises(InputError, match="unbound"):
        feature_map(lambda row: spread(3)).states(X)


def chain(parameters):
    circuit = QuantumCircuit(2)
    for place, parameter in enumerate(parameters):
        circuit.ry(parameter, place % 2)
        circuit.crx(1.0, place % 2, 1 - place % 2)
    return circuit


def chained(rows):
    return np.array([Statevector(chain(row)).data for row in rows])


def test_ambiguous_bindings_are_refused_and_can_be_chosen():
    rows = np.random.default_rng(2).normal(size=(3, 11))
    scalars = [Parameter(f"x{i}") for i in range(11)]
    w, theta = ParameterVector("w", 2), Parameter("θ")
    mixed = chain([w[0], x[0], x[1], theta, w[1], x[2]])
    fixed = np.insert(X, [0, 2, 2], [0.1, 0.3, 0.2], axis=1)
    for circuit, options, given, angles in [
        (chain(scalars), {"inputs": "x"}, rows, rows),
        (chain([x[0], x[2]]), {"inputs": x}, X, X[:, [0, 2]]),
        (chain([x[0], x[1]]), {"inputs": "x"}, X, X[:, :2]),
        (chain([x[0], x[2]]), {"inputs": [x[2], x[0]]}, X[:, :2], X[:, [1, 0]]),
        (chain([theta, scalars[0]]), {"inputs": "x0+_+θ"}, X, X[:, [2, 0]]),
        (mixed, {"inputs": "x", "weights": "0.1+2e-1+0.03e+1"}, X, fixed),
        (mixed, {"weights": {w: [0.1, 0.2], theta: 0.3}}, X, fixed),
    ]:
        with pytest.raises(InputError, match="inputs="):
            feature_map(circuit)
        states = feature_map(circuit, **options).states(given)
        np.testing.assert_allclose(states, chained(angles), atol=1e-12)
    long = chain(ParameterVector("x", 11))
    np.testing.assert_allclose(feature_map(long).states(rows), chained(rows), atol=1e-12)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"inputs": "z"}, "no parameter 'z'"),
        ({"inputs": "x[0]"}, "2 parameters are not inputs"),
        ({"inputs": "x[0]+x[0]"}, "twice"),
        ({"inputs": "x[0]", "weights": "1+nan"}, "finite"),
        ({"weights": [1.0]}, "needs `inputs`"),
        ({"weight": 1}, "no option 'weight'"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        feature_map(chain(x), **options)


def test_a_vectors_name_may_end_in_a_digit():
    states = feature_map(chain(ParameterVector("x1", X.shape[1]))).states(X)
    np.testing.assert_allclose(states, chained(X), atol=1e-12)


def test_wrong_width_and_bound_circuits_are_refused():
    with pytest.raises(InputError, match="takes 3 features"):
        feature_map(library.zz_feature_map(3)).states(X[:, :2])
    with pytest.raises(InputError, match="no free parameters"):
        feature_map(chain([0.1]))


def test_files(tmp_path):
    with (tmp_path / "c.qpy").open("wb") as file:
        qpy.dump(chain([*x, *ParameterVector("w", 2)]), file)
    spec = f"{tmp_path}/c.qpy:inputs=x,weights=0.1+0.2"
    by_keywords = feature_map(tmp_path / "c.qpy", inputs="x", weights=np.array([0.1, 0.2]))
    assert by_keywords.spec == spec
    expected = chained(np.c_[X, [[0.1, 0.2]] * len(X)])
    np.testing.assert_allclose(feature_map(spec).states(X), expected, atol=1e-12)

    rows = np.random.default_rng(2).normal(size=(3, 11))
    text = qasm3.dumps(chain(ParameterVector("x", 11)))
    (tmp_path / "c.qasm").write_text(text, "utf-8-sig", newline="\r\n")
    for spec in (f"{tmp_path}/c.qasm", f"{tmp_path}/c.qasm:inputs=x"):
        np.testing.assert_allclose(feature_map(spec).states(rows), chained(rows), atol=1e-12)

    (tmp_path / "old.qasm").write_text(qasm2.dumps(chain([0.1])))
    (tmp_path / "bad.qpy").write_text("not QPY")
    for name, message in (("old.qasm", "OpenQASM 2 has no"), ("bad.qpy", "as QPY")):
        with pytest.raises(InputError, match=message):
            feature_map(tmp_path / name)


def test_a_reset_hidden_in_a_misnamed_instruction_is_not_sampled():
    hidden = Instruction("h", 1, 0, [])
    hidden.definition = QuantumCircuit(1)
    hidden.definition.reset(0)
    circuit = QuantumCircuit(2)
    circuit.ry(Parameter("a"), 0)
    circuit.cx(0, 1)
    circuit.append(hidden, [0])
    values = feature_map(circuit).expectations(X[:, :1], ["Z0", "Z1"])
    np.testing.assert_allclose(values, np.c_[np.ones(6), np.cos(X[:, 0])], atol=1e-12)
