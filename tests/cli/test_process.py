"""The command line as a process: imports, signals, pipes, terminals, completion and its manual."""

import contextlib
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from fmscreen.cli import main

from tests.support import ROOT
from tests.support.commands import run, start, write_csv

MANUAL = ROOT / "docs" / "cli.md"
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and terminals")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_csv()


def imported_by(command):
    process = start(command, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    log = process.communicate()[1]
    assert process.returncode == 0, log
    return set(re.findall(r"\| +(\w+)", log))


@pytest.mark.parametrize("command", ["--help", "rank --help"])
def test_help_imports_only_click(command):
    found = imported_by(command)
    assert "click" in found and not found & {"numpy", "pluggy", "duckdb", "fmscreen_plugins"}


def test_a_catalogue_run_imports_nothing_heavy():
    found = imported_by("rank data.csv")
    heavy = {"qiskit", "pennylane", "cirq", "sklearn", "pandas", "matplotlib"}
    assert "duckdb" in found and not found & heavy
    assert not imported_by("rank data.csv --confirm 0") & {*heavy, "scipy"}


@posix
@pytest.mark.parametrize("jobs", [1, 2])
def test_ctrl_c_stops_a_scan_without_a_traceback(jobs):
    rows = np.random.default_rng(1).uniform(0, 3, (1000, 14)).round(2)
    write_csv(rows=rows, labels=[0, 1] * 500, header="x," * 14 + "label")
    process = start(f"rank data.csv -m z --qubits 14 --sampler exhaustive -j {jobs} -o r.json")
    try:
        assert any("Estimated time" in line for line in process.stderr)
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.7)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=20) == ("", "Interrupted.\n")
    finally:
        process.kill()
    assert process.returncode == 130 and os.listdir() == ["data.csv"]


@posix
def test_a_closed_pipe_is_quiet():
    reader, writer = os.pipe()
    os.close(reader)
    process = start("rank data.csv -m z --target label", stdout=writer)
    os.close(writer)
    assert process.communicate()[1] == "" and process.returncode == 141


@posix
@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_terminal_gets_a_bar_and_colour_unless_refused(no_color):
    screen, terminal = os.openpty()
    environment = os.environ | {"NO_COLOR": no_color, "TERM": "xterm"}
    process = start("rank data.csv -m z -m zz", stdout=terminal, stderr=terminal, env=environment)
    os.close(terminal)
    shown = b""
    with contextlib.suppress(OSError):  # how Linux ends a terminal's output
        while block := os.read(screen, 4096):
            shown += block
    os.close(screen)
    assert process.wait() == 0 and b"] 1/2" in shown
    assert bool(re.search(rb"\x1b\[\d+m", shown)) == (not no_color)


def test_an_ascii_terminal_takes_any_name():
    write_csv(header="a,b,c,étiquette")
    process = start("rank data.csv -m z --target 3", env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert "tiquette" in process.communicate()[0] and process.returncode == 0


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("ra", "plain,rank"),
        ("rank data.csv --thr", "plain,--threshold"),
        ("rank data.csv --map pau", "plain,pauli"),
        ("rank data.csv --map zz:reps=2,ent", "plain,zz:reps=2,entanglement="),
        ("rank data.csv --map ./m", "file,./m"),
        ("rank data.csv --sampler cons", "plain,conservative"),
        ("rank data.csv --scorer bal", "plain,balanced"),
        ("export zz --to penn", "plain,pennylane"),
        ("rank da", "file,da"),
    ],
)
def test_completion(typed, offered):
    request = {"COMP_WORDS": f"fmscreen {typed}", "COMP_CWORD": str(len(typed.split()))}
    assert run("", env={"_FMSCREEN_COMPLETE": "bash_complete"} | request).stdout == f"{offered}\n"


def test_the_manual_names_every_option_and_no_other():
    real = {"--help", "--version"}
    for name, command in main.commands.items():
        assert f"## `{name}`" in MANUAL.read_text()
        real |= {flag for one in command.params for flag in (*one.opts, *one.secondary_opts)}
    written = set(re.findall(r"(?<![\w-])--[a-z][\w-]*", MANUAL.read_text()))
    assert written == {flag for flag in real if flag.startswith("--")}


def test_the_installed_script_runs():
    script = Path(sys.executable).with_name("fmscreen")
    assert "version" in subprocess.check_output([script, "--version"], text=True)


SLEEPERS = """
import pathlib, time, fmscreen
class Sleeper(fmscreen.FeatureMap):
    def source(self, X, memory): return Values(fmscreen.AxisSpace(1), len(X))
class Values(fmscreen.Source):
    def values(self, axes):
        print("asleep", flush=True)
        time.sleep(600)
MAPS = [Sleeper(), Sleeper()]
"""


@posix
def test_ctrl_c_does_not_wait_for_a_thread_that_never_checks():
    Path("sleepers.py").write_text(SLEEPERS)
    process = start("rank data.csv -m sleepers.py:MAPS -j 2")
    try:
        assert any("asleep" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        assert process.wait(20) == 130
    finally:
        process.kill()


@posix
def test_ctrl_c_ends_a_library_call_that_cannot_hear_it():
    deaf = 'print("busy", flush=True); hashlib.pbkdf2_hmac("sha512", b"", b"", 2**31 - 1)'
    Path("deaf.py").write_text(f"import hashlib\n{deaf}")
    process = start("rank data.csv -m deaf.py:MAPS")
    try:
        assert any("busy" in line for line in process.stderr)
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.3)
        process.send_signal(signal.SIGINT)
        assert process.wait(20) == 130
    finally:
        process.kill()


def test_ctrl_c_during_the_first_imports_leaves_no_traceback():
    Path("click.py").write_text("raise KeyboardInterrupt")  # found first, in the working folder
    process = start("--help")
    assert process.communicate(timeout=20) == ("", "Interrupted.\n") and process.returncode == 130
