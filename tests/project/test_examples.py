"""Installs examples/ into a temporary folder and runs it, and holds the docs to the code."""

import inspect
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import fmscreen
from fmscreen import testing
from fmscreen.host import hookspecs

from tests.support import ROOT, reference
from tests.support.commands import invoke

EXAMPLES = ROOT / "examples"
TUTORIAL = EXAMPLES / "tutorial/fmscreen_tutorial.py"
SQULEARN = EXAMPLES / "squlearn/fmscreen_squlearn.py"
X = np.random.default_rng(0).uniform(0, np.pi, (50, 3))
Y = np.cos(X[:, 0]) * np.cos(X[:, 1]) + X[:, 2] / 4 > 0.5


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Runs the command line where the three examples are installed."""
    folder = tmp_path_factory.mktemp("examples")
    shutil.copytree(EXAMPLES, folder / "sources")
    pip = [sys.executable, "-m", "pip", "--disable-pip-version-check", "install", "--quiet"]
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir"]
    packages = [file.parent for file in folder.glob("sources/*/pyproject.toml")]
    environment = os.environ | {"CFLAGS": "-O0", "PYTHONPATH": str(folder / "site")}
    subprocess.run(
        [*pip, *offline, "--target", folder / "site", *packages], check=True, env=environment
    )
    table = np.column_stack([X, Y])
    np.savetxt(folder / "data.csv", table, delimiter=",", header="a,b,c,label", comments="")

    def run(line, code=0):
        command = [sys.executable, "-m", "fmscreen", *line.split()]
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout or done.stderr

    return run


def best_of(run, options):
    return json.loads(run(f"rank data.csv --raw --format json {options}"))["candidates"][0]


def star_values():
    """The star map by plain arithmetic: a product state, with qubit 0 flipping the others."""
    bits = np.arange(8)[:, None] >> np.arange(3) & 1
    bits[:, 1:] ^= bits[:, :1]
    states = np.where(bits, np.sin(X / 2)[:, None], np.cos(X / 2)[:, None]).prod(axis=2)
    return reference.all_expectations(states.astype(complex))


def test_the_tutorial_plugin_through_the_command_line(run):
    exact = best_of(run, "--map star --scorer costly:cost=3")
    expected = reference.axis_scores(star_values(), Y, np.where(Y, 3, 1)).max()
    assert exact["score"] == pytest.approx(expected)
    sampled = best_of(run, "--map star --scorer costly:cost=3 --sampler lucky:batch=4,budget=10")
    assert 8 <= sampled["axes_evaluated"] <= 10
    assert sampled["score"] <= exact["score"]
    run("plugins --check tutorial")
    assert "no feature map 'star'" in run("rank data.csv --map star --no-plugins", code=2)


def test_the_cython_scorer_through_the_command_line(run):
    scores = [reference.axis_scores(star_values(), Y, np.where(dear, 2, 1)) for dear in (Y, ~Y)]
    found = best_of(run, "--map star --scorer lopsided:cost=2")
    assert found["score"] == pytest.approx(np.max(scores))
    run("plugins --check lopsided")


def test_the_squlearn_provider_through_the_command_line(run):
    pytest.importorskip("squlearn")
    assert "(from squlearn)" in run("plugins")
    # In this process, since sQUlearn takes many seconds to import.
    rank = "rank sklearn:iris --map squlearn:qubits=3 --format json --plugin"
    ran = invoke([*rank.split(), str(SQULEARN)])
    (found,) = json.loads(ran.stdout)["candidates"]
    assert (found["n_qubits"], found["exact"], found["verdict"]) == (3, True, "keep")


@pytest.mark.parametrize(
    "name", ["ChebyshevPQC", "HubregtsenEncodingCircuit", "YZ_CX_EncodingCircuit"]
)
def test_squlearn_objects_give_squlearns_own_kernel(name):
    squlearn = pytest.importorskip("squlearn")
    from squlearn.kernel.lowlevel_kernel import FidelityKernel

    encoding, rows = getattr(squlearn.encoding_circuit, name)(3, num_layers=2), X[:5] / 4
    parameters, host = encoding.generate_initial_parameters(3, seed=1), fmscreen.Host([SQULEARN])
    theirs = FidelityKernel(encoding, squlearn.Executor("qiskit"), initial_parameters=parameters)
    fmap = fmscreen.feature_map(encoding, host, parameters=parameters)
    np.testing.assert_allclose(fmap.kernel(rows), theirs.evaluate(rows), atol=1e-9)
    assert testing.check_feature_map(fmap) == []
    assert testing.check_feature_map(f"squlearn:circuit={name},qubits=3", host) == []


def blocks(page, language):
    text = (ROOT / "docs" / page).read_text()
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def test_the_tutorial_builds_the_example():
    steps = [block for block in blocks("plugins.md", "python") if "@fmscreen.hookimpl" in block]
    assert "\n\n".join(steps) == TUTORIAL.read_text().split("\n\n", 1)[1]
    assert blocks("plugins.md", "toml") == [(TUTORIAL.parent / "pyproject.toml").read_text()]


def test_the_hook_reference_matches_the_hookspecs():
    page = (ROOT / "docs/hooks.md").read_text()
    hooks = {n: f for n, f in vars(hookspecs).items() if hasattr(f, "fmscreen_spec")}
    declared = [f"{n}({', '.join(inspect.signature(f).parameters)})" for n, f in hooks.items()]
    assert re.findall(r"^\| `(fmscreen_.*?)`", page, re.MULTILINE) == declared
    _, *options = inspect.signature(hookspecs.Register.__call__).parameters
    assert re.search(rf"`register\({', '.join(options)}=\(\)\)`", page)


def test_types_and_the_pxd_are_installed():
    folder = Path(fmscreen.__file__).parent
    assert (folder / "py.typed").is_file()
    assert (folder / "cuts.pxd").is_file()
