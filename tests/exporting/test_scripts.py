"""Exported scripts give fmscreen's own answers, with only their framework and NumPy."""

import ast
import runpy
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import fmscreen
from fmscreen.circuits import GateListMap
from fmscreen.data import Preprocessor
from fmscreen.data.convert import as_table
from fmscreen.exporting import Classifier, export_file
from fmscreen.models.observables import PauliModel
from fmscreen.testing.exporters import _every_kind_of_gate

from tests.support.commands import run, write_csv
from tests.support.devices import Tangled

FRAMEWORKS = ["qiskit", "pennylane", "cirq"]
ROWS = np.random.default_rng(0).uniform(0.2, 0.9, (3, 3))
MODEL = PauliModel(
    ["X0", "Y1 Z2", "Y0 X2", "Z1"], np.array([[1, -2, 3, 0.5]]), np.array([0.1]), ["XYZ", "YZX"]
)


def formulas():
    """Functions that each framework spells its own way, an idle qubit and an unused feature."""
    (a, _, c), circuit = fmscreen.Angle.inputs(3), fmscreen.Circuit(4)
    circuit.rotate("Y", [0], np.sqrt(a) + np.square(-c) + np.tanh(a) - np.arccos(c))
    circuit.rotate("X", [1], abs(a - 0.5) * np.exp(c) / np.log(a))
    circuit.rotate("Y", [2], a**2 - np.sin(c), controls=[0, 1])
    return GateListMap(circuit, 3)


MAPS = {
    "gates": GateListMap(_every_kind_of_gate()),
    "formulas": formulas(),
    "by row": Tangled(),
    "amplitude": fmscreen.feature_map("amplitude"),
}


def exported(tmp_path, fmap, framework, width=3, classes=("no", "yes")):
    classifier = Classifier(MODEL, list(classes), [f"column {i}" for i in range(width)])
    (path,) = export_file(fmap, framework, width, path=tmp_path / "m.py", classifier=classifier)
    return runpy.run_path(path)


@pytest.mark.parametrize("name", MAPS)
@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_a_script_decides_as_the_model_does(tmp_path, framework, name):
    rows = np.hstack([ROWS, -ROWS[::-1]]) if name == "amplitude" else ROWS
    script = exported(tmp_path, MAPS[name], framework, rows.shape[1])
    expected = MODEL.decisions(MAPS[name].expectations(rows, MODEL.axes))
    np.testing.assert_allclose(script["decisions"](rows), expected, atol=1e-9)
    np.testing.assert_allclose(script["decisions"](rows[:2], 8000), expected[:, :2], atol=0.45)
    assert script["predict"](rows).tolist() == np.where(expected[0] > 0, "yes", "no").tolist()
    tree = ast.parse((tmp_path / "m.py").read_text())
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)]
    used = {ast.unparse(node).split()[1].split(".")[0] for node in imports}
    assert used - sys.stdlib_module_names - {"sympy"} == {framework, "numpy"}


def test_a_script_routes_for_a_backend(tmp_path):
    from qiskit.providers.fake_provider import GenericBackendV2

    line = [[0, 1], [1, 0], [1, 2], [2, 1], [2, 3], [3, 2]]
    backend = GenericBackendV2(4, coupling_map=line, noise_info=False, seed=0)
    script = exported(tmp_path, MAPS["gates"], "qiskit")
    found = script["decisions"](ROWS, 8000, backend)
    np.testing.assert_allclose(found, script["decisions"](ROWS), atol=0.45)


def test_a_users_text_stays_text(tmp_path):
    classes = ['"""\nraise SystemExit #', "\\'\u2028é"]
    assert exported(tmp_path, MAPS["gates"], "qiskit", classes=classes)["CLASSES"] == classes


FRAME = pd.DataFrame(
    {
        "size": [1.5, np.nan, 3, 8, 2, 7, 7, 0],
        "sea": ["north", "south", None, "west", "north", "west", "north", "south"],
        "code": pd.Categorical([1, 2, 2, 1, 5, 5, None, 1]),
        "wet": [True, False] * 4,
        "flag": ["yes", None] * 4,
    }
)


@pytest.mark.parametrize(
    "options",
    [
        {"width": 3},
        {"raw": True},
        {"prepare": "unit"},
        {"prepare": "robust", "width": 2},
        {"prepare": "select", "chosen": [0, 2]},
    ],
)
def test_the_preprocessing_is_the_one_that_was_fitted(tmp_path, options):
    fitted = Preprocessor.fit(FRAME.iloc[:7], **options)
    (path,) = export_file("angle", "pennylane", None, fitted, tmp_path / "m.py")
    preprocess, expected = runpy.run_path(path)["preprocess"], fitted.transform(FRAME)
    shouted = FRAME.assign(sea=FRAME["sea"].str.upper(), other=0).iloc[:, ::-1]
    for table in FRAME, as_table(FRAME), FRAME.to_numpy(), FRAME.to_numpy().tolist(), shouted:
        np.testing.assert_array_equal(preprocess(table), expected)
    with pytest.raises(ValueError, match="Give those fitted"):
        preprocess(FRAME.drop(columns="sea"))
    with pytest.raises(ValueError, match="row 1, column 'size': 'big'"):
        preprocess(FRAME.assign(size="big"))


def test_a_script_labels_a_file_where_fmscreen_is_absent(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_csv()
    run("rank data.csv -m zz:reps=1 --terms 3 --confirm 0 -o r.json")
    run("export r.json -o model.py")
    (tmp_path / "fmscreen.py").write_text("raise ImportError")
    printed = subprocess.check_output([sys.executable, "model.py", "data.csv"], text=True)
    (tmp_path / "fmscreen.py").unlink()
    lines = run("predict r.json data.csv").stdout.splitlines()[1:]
    assert printed.split() == [line.split(",")[1] for line in lines]
