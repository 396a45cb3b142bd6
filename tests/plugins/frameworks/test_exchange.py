"""The catalogue against the libraries, exports, and maps of all frameworks in one run."""

import copy
import json
import pickle
import runpy
import subprocess
import sys

import cirq
import numpy as np
import pennylane as qml
import pytest
import sympy
from qiskit import QuantumCircuit
from qiskit.circuit import ParameterVector, library
from qiskit.quantum_info import Statevector
from qiskit_machine_learning.kernels import FidelityQuantumKernel, FidelityStatevectorKernel

import fmscreen
from fmscreen import feature_map
from fmscreen.data import Preprocessor
from fmscreen.exporting import export_file
from fmscreen_plugins.catalogue.layouts import blocks

X = np.random.default_rng(0).uniform(0.1, 3, (3, 11))
FRAMEWORKS = ["qiskit", "pennylane", "cirq"]
SPECS = ["z", "zz", "pauli:paulis=Y+XZ+ZYX", "angle", "iqp", "efficient", "reupload", "amplitude"]


def assert_same(ours, theirs):
    np.testing.assert_allclose(ours, theirs, atol=1e-10, rtol=0)


@pytest.mark.parametrize("n", [2, 3, 5])
@pytest.mark.parametrize(
    "layout", [None, "full", "linear", "reverse_linear", "circular", "pairwise", "sca"]
)
def test_catalogue_equals_qiskit(n, layout):
    options = {"entanglement": layout, "reps": 3, "alpha": 0.7} if layout else {}
    words = ["Y", "XZ"] + ["ZYX"] * (n > 2 and layout != "pairwise")
    plain = {key: value for key, value in options.items() if key != "entanglement"}
    for name, given in (
        ("z", plain),
        ("zz", options),
        ("pauli", options | {"paulis": words}),
        ("pauli", options),
    ):
        circuit = getattr(library, f"{name}_feature_map")(n, **given)
        theirs = Statevector(circuit.assign_parameters(X[0, :n])).data
        assert_same(feature_map(name, **given).states(X[:1, :n])[0], theirs)


@pytest.mark.parametrize("word", ["IY", "ZI", "ZIX"])
def test_catalogue_equals_qiskit_on_words_with_identities(word):
    circuit = library.pauli_feature_map(4, paulis=[word]).assign_parameters(X[0, :4])
    assert_same(feature_map("pauli", paulis=[word]).states(X[:1, :4])[0], Statevector(circuit).data)


@pytest.mark.parametrize(
    ("spec", "template", "options", "width"),
    [
        ("angle", qml.AngleEmbedding, {}, 4),
        *((f"angle:rotation={r}", qml.AngleEmbedding, {"rotation": r}, 4) for r in "XYZ"),
        ("iqp", qml.IQPEmbedding, {}, 4),
        *(
            (
                f"iqp:reps=2,entanglement={e}",
                qml.IQPEmbedding,
                {"n_repeats": 2, "pattern": blocks(e, 4)},
                4,
            )
            for e in ("linear", "circular", "pairwise")
        ),
        ("amplitude", qml.AmplitudeEmbedding, {"pad_with": 0.0}, 11),
    ],
)
def test_catalogue_equals_pennylane(spec, template, options, width):
    @qml.qnode(qml.device("default.qubit", wires=[3, 2, 1, 0]))
    def state(row):
        template(row, range(4), **options)
        return qml.state()

    assert_same(feature_map(spec).states(X[:, :width]), [state(row) for row in X[:, :width]])


@pytest.mark.parametrize("framework", FRAMEWORKS)
@pytest.mark.parametrize("spec", SPECS)
def test_exports_round_trip(spec, framework):
    fmap, rows = feature_map(spec), X[:, :3] - 1
    assert_same(feature_map(fmap.export(framework, 3)).states(rows), fmap.states(rows))


@pytest.mark.parametrize("spec", ["zz", "amplitude"])
def test_exports_serve_the_libraries_kernels(spec):
    fmap, rows = feature_map(spec), X[:, :3]
    circuit, function = fmap.export("qiskit", 3), fmap.export("pennylane", 3)
    assert_same(FidelityStatevectorKernel(feature_map=circuit).evaluate(rows), fmap.kernel(rows))
    sampled = FidelityQuantumKernel(feature_map=circuit).evaluate(rows)
    np.testing.assert_allclose(sampled, fmap.kernel(rows), atol=0.1)

    @qml.qnode(qml.device("default.qubit"))
    def overlap(a, b):
        function(a)
        qml.adjoint(function)(b)
        return qml.probs()

    assert_same(
        qml.kernels.square_kernel_matrix(rows, lambda a, b: overlap(a, b)[0]), fmap.kernel(rows)
    )


@pytest.mark.parametrize(
    ("framework", "suffix", "spec"),
    [
        *(
            ("qiskit", suffix, "pauli:paulis=Z+XY,entanglement=linear,reps=1")
            for suffix in (".qpy", ".qasm")
        ),
        ("cirq", ".json", "pauli:paulis=Z+XY,entanglement=linear,reps=1"),
        ("pennylane", ".py", "pauli:paulis=Z+XY,entanglement=linear,reps=1"),
        *((framework, ".py", "amplitude") for framework in FRAMEWORKS),
    ],
)
def test_files_round_trip_with_their_preprocessing(tmp_path, framework, suffix, spec):
    table = np.random.default_rng(1).normal(size=(30, 14))
    fitted = Preprocessor.fit(table, 11)
    path, *beside = export_file(spec, framework, None, fitted, tmp_path / f"map{suffix}")
    if beside:
        back, prepare = path, Preprocessor.from_dict(json.loads(beside[0].read_text())).transform
    else:
        back, prepare = f"{path}:feature_map", runpy.run_path(path)["preprocess"]
    expected = feature_map(spec).kernel(fitted.transform(table[:3]))
    assert_same(feature_map(back).kernel(prepare(table[:3])), expected)


def three_ways():
    x, s, q = ParameterVector("x", 2), sympy.symbols("x0:2"), cirq.LineQubit.range(3)
    circuit = QuantumCircuit(3)
    circuit.ry(x[0], 0)
    circuit.crx(x[0] * x[1], 0, 2)
    circuit.cx(2, 1)

    @qml.qnode(qml.device("default.qubit"))
    def qnode(row):
        qml.RY(row[0], 0)
        qml.CRX(row[0] * row[1], [0, 2])
        qml.CNOT([2, 1])
        return qml.state()

    controlled = cirq.rx(s[0] * s[1]).controlled()(q[0], q[2])
    return [circuit, qnode, cirq.Circuit(cirq.ry(s[0])(q[0]), controlled, cirq.CX(q[2], q[1]))]


def test_one_circuit_written_three_ways_on_threads():
    rows = np.random.default_rng(2).uniform(0, 3, (60, 2))
    maps = [feature_map(native) for native in three_ways()]
    assert [fmap.name for fmap in maps] == ["qiskit", "qnode", "cirq"]
    maps += [pickle.loads(pickle.dumps(fmap)) for fmap in maps] + copy.deepcopy(maps)
    ranking = fmscreen.screen(maps, rows, rows.prod(axis=1) > 2, n_jobs=4)
    assert len({(result.r_min, result.certificate.axis) for result in ranking}) == 1
    assert all(result.details["versions"] for result in ranking)


def test_no_framework_is_imported_until_needed_and_a_missing_one_is_named(tmp_path):
    (tmp_path / "c.qpy").touch()
    code = """
import sys, fmscreen
fmscreen.screen(["zz", "amplitude", lambda x: 1], [[1, 2], [2, 1]], [0, 1])
assert not {"qiskit", "pennylane", "cirq", "sympy"} & set(sys.modules)
sys.modules.update(qiskit=None, cirq=None)
z = fmscreen.feature_map("z")
for call in lambda: fmscreen.feature_map("c.qpy"), lambda: z.export("cirq", 2):
    try:
        call()
    except fmscreen.MissingExtraError as error:
        print(error)
"""
    run = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert "'fmscreen[qiskit]'" in run.stdout and "'fmscreen[cirq]'" in run.stdout, run.stderr


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_100_qubits_need_no_state_vector(framework):
    fmap = feature_map("zz:entanglement=linear")
    rows, axes = np.random.default_rng(3).uniform(0, 3, (4, 100)), ["X0", "Y50 Z51", "X99"]
    back = feature_map(fmap.export(framework, 100))
    assert_same(back.expectations(rows, axes), fmap.expectations(rows, axes))
    assert back.details(rows)["lowering"] == "traced"


def test_a_script_of_maps(tmp_path):
    (tmp_path / "maps.py").write_text(
        "import pennylane as qml\n"
        "def turn(x, w): qml.RY(w * x[0], 0)\n"
        "named = {'first': turn, 'second': lambda x, w: qml.RX(w * x[0], 0)}\n"
    )
    fmap = pickle.loads(pickle.dumps(feature_map(f"{tmp_path}/maps.py:turn:inputs=x,weights=2")))
    assert_same(fmap.expectations(X, "Z0")[:, 0], np.cos(2 * X[:, 0]))
    ranking = fmscreen.screen(f"{tmp_path}/maps.py:named:inputs=x,weights=2", X, [0, 1, 0])
    assert {(result.name, result.error) for result in ranking} == {
        ("first", None),
        ("second", None),
    }
