"""A rerun gives the same output, redoes only what is missing, and never serves a stale result."""

import json
import os
from pathlib import Path

import pytest

import fmscreen
from fmscreen.run import execution, resume

from tests.support.commands import X, Y, refusal, run, start, write_csv

MAPS = ["z", "zz", "iqp"]
FILE = Path("run.jsonl")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_csv()


@pytest.fixture
def screen(monkeypatch):
    """Screens with the resume file, checks the outcome against a fresh run, and says what ran."""
    ran, run_all = [], execution.Runner.run_all

    def counting(runner, candidates, *arguments):
        ran.extend(candidate.name for candidate in candidates)
        run_all(runner, candidates, *arguments)

    def screen(maps=MAPS, X=X, y=Y, **options):
        fresh = fmscreen.screen(maps, X, y, **options)
        ran.clear()
        resumed = fmscreen.screen(maps, X, y, resume=FILE, **options)
        assert resumed.to_json() == fresh.to_json()
        assert all(result.feature_map for result in resumed if result.verdict != "error")
        return sorted(ran)

    monkeypatch.setattr(execution.Runner, "run_all", counting)
    return screen


@pytest.mark.parametrize("options", [{}, {"shots": 200}, {"holdout": 0.3, "confirm": 1}])
def test_only_what_is_missing_runs(screen, options):
    assert screen(MAPS[:2], **options) == ["z", "zz"]
    assert screen(n_jobs=2, **options) == ["iqp"]
    assert screen(**options) == []


def test_a_file_cut_anywhere_resumes(screen):
    screen(n_jobs=1)
    whole = FILE.read_bytes()
    ends = [place for place, byte in enumerate(whole) if byte == ord("\n")]
    for cut in sorted({0, 9, *(end + step for end in ends for step in (-1, 0, 1, 30))}):
        FILE.write_bytes(whole[:cut])
        assert len(screen()) == sum(end > cut for end in ends[1:])
        assert screen() == []


def test_an_edited_line_is_not_served(screen):
    screen(["zz"])
    header, line = FILE.read_text().splitlines()
    entry = json.loads(line)
    entry["result"]["r_min"] = 1.0
    FILE.write_text(f"{header}\n{json.dumps(entry)}\n[]\n\0\0\n")
    assert screen(["zz"]) == ["zz"]


NUDGED = X.copy()
NUDGED[7, 1] += 1e-12


@pytest.mark.parametrize(
    "change",
    [
        {"X": NUDGED},
        {"y": Y[::-1]},
        {"y": [label.upper() for label in Y]},
        {"maps": {"m": "zz:reps=1"}},
        {"threshold": 0.99},
        {"sampler": "pilot"},
        {"scorer": "balanced"},
        {"random_state": 1},
        {"sample_weight": X[:, 2]},
        {"positive": "no"},
        {"max_weight": 1},
        {"top": 2},
        {"shots": 100},
        {"holdout": 0.3},
        {"preprocess": True},
    ],
    ids=lambda change: next(iter(change)),
)
def test_any_change_is_computed_afresh(screen, change):
    screen({"m": "zz"})
    assert screen(**{"maps": {"m": "zz"}} | change) == ["m"]


def test_a_changed_circuit_under_the_same_name_is_computed_afresh(screen):
    for spec, ran in (("z", 1), ("z", 0), ("zz", 1)):
        Path("maps.py").write_text(f"M = {spec!r}")
        assert len(screen(["maps.py:M"])) == ran


def test_another_version_of_fmscreen_computes_afresh(screen, monkeypatch):
    screen()
    monkeypatch.setattr(resume, "code_digest", lambda: "other")
    assert len(screen()) == 3


def test_outside_code_is_never_trusted_to_be_unchanged(screen, caplog):
    class Own(fmscreen.Scorer):
        pass

    class Opaque(fmscreen.FeatureMap):
        def source(self, X, memory=0):
            return fmscreen.feature_map("z").source(X)

    for _ in range(2):
        assert screen(["z"], scorer=Own()) == ["z"]
        assert screen([Opaque()]) == ["Opaque"]
    assert "cannot be resumed" in caplog.text and len(FILE.read_text().splitlines()) == 1


def test_errors_are_not_stored(screen):
    maps = ["z", "zz:qubits=40"]
    screen(maps, sampler="exhaustive")
    assert screen(maps, sampler="exhaustive") == ["zz:qubits=40"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("my notes", "no resume file"),
        ('{\n  "format": 1\n}\n', "no resume file"),
        ('{"fmscreen": "resume", "format": 12}\n', "another format"),
    ],
)
def test_another_file_is_refused_and_left_alone(content, message):
    FILE.write_text(content)
    assert message in refusal(f"rank data.csv -m z --resume {FILE}")
    assert FILE.read_text() == content


KILLER = """
import os, signal
from fmscreen.run import execution

def run_two_and_die(runner, candidates, *arguments, run_all=execution.Runner.run_all):
    run_all(runner, candidates[:2], *arguments)
    os.kill(os.getpid(), signal.SIGKILL)

execution.Runner.run_all = run_two_and_die
M = "angle"
"""


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
def test_a_killed_run_resumes():
    Path("killer.py").write_text(KILLER)
    command = f"rank data.csv -m z zz iqp killer.py:M -j 1 --resume {FILE}"
    killed = start(command)
    assert killed.communicate()[0] == "" and killed.returncode == -9
    Path("killer.py").write_text('M = "angle"')
    output, notes = start(command).communicate()
    assert "Took 2 of 4 results" in notes
    assert output == run("rank data.csv -m z zz iqp killer.py:M").stdout
