"""`verify`, `export` and `plugins`, and users' own files on the command line."""

import json
import runpy
from pathlib import Path

import numpy as np
import pytest

import fmscreen

from tests.support.commands import X, Y, ranked, refusal, run, write_csv

RESULT = Path("r.json")
ANGLES = np.pi * (X - X.min(axis=0)) / np.ptp(X, axis=0)
SCRIPT = "open('ran', 'w').close()\nM = ['z', 'iqp']"
PLUGIN = """
import fmscreen

class First(fmscreen.Sampler):
    "Only the first axes."

    def __init__(self, count: int = 3):
        self.count = count

    def propose(self, job):
        yield {}

@fmscreen.hookimpl
def fmscreen_samplers(register):
    register("first", First)
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_csv()


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "--target 3 --drop a --max-rows 40 --seed 3 --qubits 1",
        "--sample-weight c --scorer balanced --holdout 0.3 --confirm 1",
        "--shots 2000 --positive no",
    ],
)
def test_verify_reads_the_data_as_rank_did(flags):
    run(f"rank data.csv -m z -m iqp {flags} -o r.json")
    assert run("verify r.json data.csv").stdout == "The result holds: 2 verified.\n"
    assert "verified  iqp" in run("verify r.json data.csv --all").stdout


def test_verify_names_what_was_changed():
    saved = ranked("data.csv -m z -m zz")
    RESULT.write_text(json.dumps(saved))
    write_csv("other.csv", labels=Y[::-1])
    text = run("verify r.json other.csv", 1).stdout
    assert "failed  z\n" in text and "failed  zz\n" in text and text.count("data differs") == 1
    best = saved["candidates"][0]
    best["r_min"] += 0.01
    RESULT.write_text(json.dumps(saved))
    text = run("verify r.json data.csv", 1).stdout
    assert f"failed  {best['name']}\n" in text and "1 failed, 1 verified" in text


@pytest.mark.parametrize("read", [3, {"separator": 3}, {"drop": [[]]}, {"encoding": 8}])
def test_damaged_reading_options(read):
    saved = ranked("data.csv -m z")
    saved["data"]["read"] = read
    RESULT.write_text(json.dumps(saved))
    assert "result" in refusal("verify r.json data.csv")


@pytest.mark.parametrize("command", ["verify {} data.csv", "export {}"])
def test_a_missing_or_foreign_result(command):
    assert "No such file" in refusal(command.format("r.json"))
    RESULT.write_text("a,b")
    assert "not JSON" in refusal(command.format("r.json"))


def test_a_result_never_makes_code_run():
    Path("maps.py").write_text(SCRIPT)
    run("rank data.csv -m maps.py:M -o r.json")
    Path("ran").unlink()
    assert "2 unverified" in run("verify r.json data.csv", 1).stdout
    assert "never opened" in refusal("export r.json")
    assert "never opened" in refusal("predict r.json data.csv")
    assert not Path("ran").exists()
    run("verify r.json data.csv --map maps.py:M")


@pytest.mark.parametrize("source", ["r.json --name zz:reps=1", "zz:reps=1 data.csv"])
def test_an_export_holds_the_map_and_its_preprocessing(source):
    from qiskit.quantum_info import Statevector

    run("rank data.csv -m z -m zz:reps=1 -o r.json")
    run(f"export {source} -o winner.py")
    assert run(f"export {source}").stdout == Path("winner.py").read_text()
    made = runpy.run_path("winner.py")
    rows = made["preprocess"](X)
    np.testing.assert_allclose(rows, ANGLES, atol=1e-12)
    state = Statevector(made["feature_map"].assign_parameters(rows[0])).data
    assert abs(np.vdot(state, fmscreen.feature_map("zz:reps=1").states(rows)[0])) == pytest.approx(
        1
    )


@pytest.mark.parametrize("source", ["r.json", "amplitude data.csv"])
def test_an_export_treats_the_lowest_row_as_the_run_did(source):
    rows = np.vstack([np.zeros(3), X[1:]])
    write_csv(rows=rows)
    run("rank data.csv -m amplitude -o r.json")
    run(f"export {source} -o winner.py")
    made = runpy.run_path("winner.py")
    expected = np.vstack([np.ones(3), np.pi * X[1:] / X[1:].max(axis=0)])
    np.testing.assert_allclose(made["preprocess"](rows), expected, atol=1e-12)


def test_a_users_amplitude_map_quietly_takes_the_lowest_row(recwarn):
    write_csv(rows=np.vstack([np.zeros(3), X[1:]]))
    embed = "qml.AmplitudeEmbedding(x, [0, 1], pad_with=0, normalize=True)"
    Path("maps.py").write_text(f"import pennylane as qml\ndef own(x): {embed}")
    first, second = ranked("data.csv -m maps.py:own -m amplitude")["candidates"]
    assert first["r_min"] == second["r_min"]
    assert not [one for one in recwarn if one.category is RuntimeWarning]


def test_an_export_has_the_width_of_its_circuit_past_the_rank_of_the_data():
    rows = np.column_stack([X, 2 * X])
    write_csv(rows=rows, header="a,b,c,d,e,f,label")
    run("export z --features 4 -o m.qpy")
    saved = fmscreen.Ranking.from_dict(ranked("data.csv -m m.qpy"))
    run("export m.qpy data.csv -o winner.py")
    angles = runpy.run_path("winner.py")["preprocess"](rows)
    assert angles.any(axis=0).tolist() == [True, True, True, False]
    np.testing.assert_array_equal(angles, saved.preprocessor("m.qpy").transform(rows))


def test_the_advised_export_takes_a_saved_result(monkeypatch):
    shown = []
    monkeypatch.setattr("fmscreen.cli.writing.show", shown.append)
    monkeypatch.setattr("click.testing._NamedTextIOWrapper.isatty", lambda _: True)
    run("rank data.csv -m angle --holdout 0.2 --confirm 1 -o r.json")
    command = shown[0].splitlines()[-1].strip().removeprefix("fmscreen ")
    assert command.startswith("export r.json")
    run(command)


@pytest.mark.parametrize("name", ["m.qpy", "m.qasm", "m.json"])
def test_an_exported_file_ranks_like_its_spec(name):
    run(f"export zz:reps=1 --features 3 -o {name}")
    first, second = ranked(f"data.csv -m zz:reps=1 -m {name}")["candidates"]
    assert first["r_min"] == second["r_min"]
    assert first["certificate"]["axis"] == second["certificate"]["axis"]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("export zz", "--features"),
        ("export zz --features 2 --to qiskt", "Did you mean 'qiskit'"),
        ("export zz data.csv -o data.csv", "overwrite"),
        ("export r.json --name zzz", "Did you mean 'zz'"),
        ("export r.json data.csv", "its own preprocessing"),
        ("plugins --check samplrs", "Did you mean 'samplers'"),
    ],
)
def test_a_slip_gets_one_message(command, message):
    run("rank data.csv -m zz -o r.json")
    assert message in refusal(command)


CIRCUIT = """
from qiskit import QuantumCircuit
from qiskit.circuit import ParameterVector
from qiskit.primitives import StatevectorSampler

x, w = ParameterVector("x", 3), ParameterVector("w", 2)
own = QuantumCircuit(3)
for qubit in range(3):
    own.ry(x[qubit], qubit)
own.cx(0, 1)
own.ry(w[0], 0)
own.rx(w[1], 1)
fixed = own.assign_parameters({w: [0.5, -1.25]})
sampler = StatevectorSampler()
"""


def test_inputs_and_weights_bind_a_circuits_parameters():
    Path("c.py").write_text(CIRCUIT)
    assert "inputs" in refusal("rank data.csv -m c.py:own")
    flags = "-m c.py:own --inputs x --weights 0.5,-1.25e+0"
    run(f"rank data.csv {flags} -o r.json")
    (bound,) = json.loads(RESULT.read_text())["candidates"]
    (fixed,) = ranked("data.csv -m c.py:fixed")["candidates"]
    assert bound["certificate"] == pytest.approx(fixed["certificate"])
    run(f"verify r.json data.csv {flags}")


def test_a_device_comes_from_a_file():
    Path("c.py").write_text(CIRCUIT)
    command = "data.csv -m angle --qubits 1 --shots 200 --device c.py:"
    assert ranked(f"{command}sampler")["candidates"][0]["certificate"]["delta"] == 0.05
    assert "Did you mean 'sampler'" in refusal(f"rank {command}smapler")
    assert "not a device" in refusal(f"rank {command}x")


def test_a_plugin_file_is_listed_used_and_checked():
    Path("own.py").write_text(PLUGIN.format("job.draw(self.count)"))
    text = run("plugins --plugin own.py").stdout
    assert "first  (from own.py)\n      Only the first axes.\n      options: count=3" in text
    assert max(map(len, text.splitlines())) <= 80
    saved = ranked("data.csv -m z --plugin own.py --sampler first:count=5")
    assert saved["candidates"][0]["axes_evaluated"] == 5
    assert "passes" in run("plugins --check own.py").stdout
    Path("own.py").write_text(PLUGIN.format("[-1]"))
    assert "sampler 'first'" in run("plugins --check own.py", 1).stdout


def test_a_broken_installed_plugin_is_named_and_can_be_switched_off(tmp_path, monkeypatch):
    record = tmp_path / "site" / "broken-1.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text("Name: broken\nVersion: 1\n")
    (record / "entry_points.txt").write_text("[fmscreen]\nbroken = no_such_module\n")
    monkeypatch.syspath_prepend(record.parent)
    assert "'broken' was not loaded" in run("rank data.csv -m z").stderr
    assert "broken" not in run("rank data.csv -m z --no-plugins").stderr
