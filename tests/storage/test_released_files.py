"""Results, resume files and exports of every release keep opening, verifying and running."""

import contextlib
import json
import pickle
import runpy
import shutil

import numpy as np
import pandas as pd
import pytest

import fmscreen
from fmscreen import report
from fmscreen._base.resume_file import ResumeFile
from fmscreen.data import Preprocessor, read_dataset
from fmscreen.shots.book import JobBook

from tests.stored import EXPECTED, FIRST_RELEASE, holds
from tests.stored.made_with import ANGLES, TABLE, Picky, X, Y
from tests.support.commands import run


@pytest.mark.parametrize("name", ["library", "command", "shots", "device", "failed-holdout"])
def test_a_result_opens_whole(name):
    text = (FIRST_RELEASE / f"{name}.json").read_text()
    assert holds(json.loads(text), fmscreen.Ranking.from_json(text).to_dict())


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("library", (X, Y)),
        ("shots", (ANGLES, Y == "a")),
        ("device", (ANGLES, Y == "a")),
        ("failed-holdout", (ANGLES, Y == "a", [Picky()])),
    ],
)
def test_a_result_verifies(name, arguments):
    findings = fmscreen.verify(FIRST_RELEASE / f"{name}.json", *arguments)
    assert {finding.status for finding in findings} == {"verified"}


def test_a_result_of_the_command_line_verifies_and_exports(monkeypatch):
    monkeypatch.chdir(FIRST_RELEASE)
    assert "2 verified, 1 no claim" in run("verify command.json table.csv").stdout
    now, then = {"__name__": "exported"}, runpy.run_path("for_cirq.py")
    exec(run("export command.json --name zz:reps=1,scale=0.25 --to cirq").stdout, now)
    table = read_dataset("table.csv").table
    np.testing.assert_array_equal(rows := now["preprocess"](table), then["preprocess"](table))
    kernel = fmscreen.feature_map(now["feature_map"]).kernel(rows[:4])
    np.testing.assert_allclose(kernel, EXPECTED["zz"], atol=1e-12)
    assert len(run("predict command.json table.csv").stdout.splitlines()) == 1 + len(table)


@pytest.mark.parametrize("name", ["library.jsonl", "resume.jsonl"])
def test_a_resume_file_opens_whole_and_is_added_to(name, tmp_path):
    copy = shutil.copy(FIRST_RELEASE / name, tmp_path / name)
    with contextlib.closing(ResumeFile(copy)) as file:
        saved = list(file.stored.values())
    assert len(saved) == 2
    assert all(holds(one, fmscreen.Result.from_dict(one).to_dict()) for one in saved)
    fmscreen.screen("angle", X, Y, resume=copy)
    lines = copy.read_text().splitlines()
    assert lines[:-1] == (FIRST_RELEASE / name).read_text().splitlines()


@pytest.mark.parametrize(
    "name",
    [
        *("for_qiskit.py", "for_pennylane.py", "for_cirq.py", "amplitude.py"),
        *("for_qiskit.qpy", "for_qiskit.qasm", "for_cirq.json"),
    ],
)
def test_an_export_still_gives_its_kernel(name):
    path = FIRST_RELEASE / name
    if path.suffix == ".py":
        defined = runpy.run_path(str(path))
        exported, preprocess = defined["feature_map"], defined["preprocess"]
    else:
        saved = json.loads(path.with_suffix(".preprocessing.json").read_text())
        exported, preprocess = path, Preprocessor.from_dict(saved).transform
    rows = preprocess(read_dataset(FIRST_RELEASE / "table.csv").table)[:4]
    expected = EXPECTED["amplitude" if name == "amplitude.py" else "zz"]
    np.testing.assert_allclose(fmscreen.feature_map(exported).kernel(rows), expected, atol=1e-12)


def test_stored_jobs_open_whole(tmp_path):
    """Its one job gave these shots for its two circuits."""
    path = shutil.copy(FIRST_RELEASE.parent / "versioned-1/jobs.jsonl", tmp_path)
    with JobBook(path) as book, open(path) as file:
        record = book.record(json.loads(file.readlines()[-1])["key"])
    assert (record.job_id, record.lost_shots) == ("job-1", 0)
    assert [bits.tolist() for bits in record.outcomes(2)] == [[[0, 1]] * 3, [[1, 1]] * 3]


def test_a_table_with_copies_and_leaks_verifies_by_the_rules_that_ranked_it(monkeypatch):
    monkeypatch.chdir(FIRST_RELEASE)
    assert "1 verified" in run("verify leaky.json leaky.csv").stdout
    frame = pd.read_csv("leaky.csv").dropna(subset="label")
    ranking = fmscreen.load("leaky-library.json")
    assert ranking.data.features == ["size", "b", "sick"] and ranking.recommended
    assert fmscreen.verify(ranking, frame.drop(columns="label"), frame["label"]).ok


def test_results_from_before_the_decision_open_whole_and_verify():
    folder = FIRST_RELEASE.parent / "versioned-2"
    for name, rows, options in [
        ("ranking.json", (X, Y), {}),
        ("grouped.json", (ANGLES, Y == "a"), {"groups": np.arange(60) // 2}),
    ]:
        ranking = fmscreen.load(folder / name)
        assert holds(json.loads((folder / name).read_text()), ranking.to_dict())
        assert fmscreen.verify(folder / name, *rows, **options).ok
        assert fmscreen.verify(ranking, *rows, **options).ok
        assert ranking.tied == [ranking.best_confirmed] and "Recommended" in report.page(ranking)
        assert "finalist" not in report.table_html(ranking)
    assert pickle.loads((folder / "result.pkl").read_bytes()).measures == {}


def test_results_from_before_sums_of_axes_open_whole_and_verify():
    folder = FIRST_RELEASE.parent / "versioned-3"
    ranking = fmscreen.load(folder / "ranking.json")
    assert holds(json.loads((folder / "ranking.json").read_text()), ranking.to_dict())
    assert fmscreen.verify(folder / "ranking.json", X, Y).ok
    result = pickle.loads((folder / "result.pkl").read_bytes())
    assert result.claim is result.certificate and result.to_dict()["measured"] is None


def test_sums_of_axes_and_a_pauli_classifier_open_whole():
    folder = FIRST_RELEASE.parent / "versioned-4"
    saved = json.loads((folder / "sums.json").read_text())
    assert holds(saved, fmscreen.load(saved).to_dict())
    assert fmscreen.verify(saved, ANGLES, Y == "a").ok
    expected = json.loads((folder / "expected.json").read_text())
    for name in "pauli.json", "pauli.pkl":
        np.testing.assert_allclose(fmscreen.load(folder / name).predict_proba(TABLE[:5]), expected)


def test_a_design_and_its_classifier_open_whole():
    folder = FIRST_RELEASE.parent / "versioned-5"
    saved = json.loads((folder / "design.json").read_text())
    assert holds(saved, fmscreen.load(saved).to_dict()) and fmscreen.verify(saved, X, Y).ok
    expected = json.loads((folder / "expected.json").read_text())
    for name in "designed.json", "designed.pkl":
        np.testing.assert_allclose(fmscreen.load(folder / name).predict_proba(TABLE[:5]), expected)
