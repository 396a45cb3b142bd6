"""`fmscreen rank`: its options reach the library, and its output is fit to read and to paste."""

import csv
import dataclasses
import io
import json
import os
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import fmscreen
from fmscreen.cli import grids, main, progress, table, timing
from fmscreen.cli.terminal import command_lines

from tests.support.commands import X, Y, ranked, refusal, run, write_csv

LONG = "pauli:paulis=Z+XX+YY+ZZ,reps=2,entanglement=circular,scale=0.25,alpha=1.5"
needs_bash = pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_csv()


def names(saved):
    return sorted(candidate["name"] for candidate in saved["candidates"])


def next_command(text):
    return shlex.split(text.partition("\nNext")[2].partition(":\n")[2].replace("\\\n", ""))[1:]


def test_the_json_holds_the_contracts_fields():
    saved = ranked("data.csv --threshold 0.85")
    assert saved["format"] == 1 and len(saved["candidates"]) > 50
    assert [saved["data"][key] for key in ("rows", "features", "classes", "target")] == [
        *(60, ["a", "b", "c"], ["no", "yes"], "label")
    ]
    scores = [candidate["r_min"] for candidate in saved["candidates"]]
    assert scores == sorted(scores, reverse=True)
    best = saved["candidates"][0]
    angles = np.pi * (X - X.min(axis=0)) / np.ptp(X, axis=0)
    assert best["r_min"] == fmscreen.min_accuracy(best["name"], angles, Y).r_min


@pytest.mark.parametrize(
    ("flags", "keywords"),
    [
        ("--sampler conservative --seed 4", {"sampler": "conservative", "random_state": 4}),
        ("--scorer balanced --max-weight 1", {"scorer": "balanced", "max_weight": 1}),
        ("--positive no --memory 64MiB --jobs 2", {"positive": "no"}),
        ("--shots 500 --delta 0.2", {"shots": 500, "delta": 0.2}),
        ("--holdout 0.3 --confirm 1", {"holdout": 0.3, "confirm": 1}),
        ("--kernel both --cv 3 --svm-c 2", {"kernel": "both", "cv": 3, "C": 2}),
        ("--measure shots:error=0.5", {"measures": ["shots:error=0.5"]}),
        ("--confirm 0", {"confirm": 0}),
        ("--fast -t 0.6", {"fast": True, "threshold": 0.6}),
    ],
)
def test_flags_mean_what_the_librarys_keywords_do(flags, keywords):
    expected = json.loads(fmscreen.screen(["zz"], X, Y, **{"confirm": 5} | keywords).to_json())
    raw = [one | {"prepare": "raw"} for one in expected["candidates"]]
    assert ranked(f"data.csv -m zz --raw {flags}")["candidates"] == raw


def test_a_column_weights_the_rows():
    saved = ranked("data.csv -m zz --raw --sample-weight c")
    expected = fmscreen.min_accuracy("zz", X[:, :2], Y, sample_weight=X[:, 2])
    assert saved["candidates"][0]["score"] == expected.score != expected.r_min


def test_standard_input():
    piped = run("rank - -m zz --format csv", input=Path("data.csv").read_bytes())
    assert piped.stdout == run("rank data.csv -m zz --format csv").stdout


def test_the_table_shows_the_best_few_and_counts_the_rest():
    options = "data.csv -t 0.85 --confirm 0"
    saved, text = ranked(options)["candidates"], run(f"rank {options}").stdout
    words = text.split()
    assert [c["name"] in words for c in saved] == [place < 10 for place in range(len(saved))]
    best = saved[0]
    for cell in (f"{best['r_min']:.4f}", f"{best['chance']:.4f}", best["certificate"]["axis"]):
        assert cell in text
    discarded = sum(c["verdict"] == "discard" for c in saved[10:])
    assert f"and {len(saved) - 10} more" in text and f"{discarded} discard" in text
    assert "the threshold 0.85" in text and "\x1b" not in text
    assert set(names({"candidates": saved})) <= set(run("rank data.csv --all").stdout.split())


def test_the_fullest_table_fits_80_columns_with_names_whole():
    rows = np.random.default_rng(1).uniform(0, 2.9, (90, 8)).round(2)
    write_csv(rows=rows, labels=(rows[:, 0]).astype(int), header="a,b,c,d,e,f,g,h,label")
    text = run(f"rank data.csv -m {LONG} -m z --holdout 0.3 --confirm 2 -t 0.1").stdout
    assert max(map(len, text.splitlines())) <= 80
    assert LONG in text.split()
    for part in ("score", "worst pair", "held-out", "bound", "QSVM", "RBF SVM", "majority"):
        assert part in text


def test_the_next_commands_run():
    write_csv("it's here.csv", header="a,b,c,the $kind")
    first = run(
        """rank "it's here.csv" --target 'the $kind' -m 'angle:scale=1|0.5' -t 1 --confirm 0"""
    )
    second = run(next_command(first.stdout))
    third = run(next_command(second.stdout))
    assert "chance level" in second.stdout and third.stdout.startswith("Use ")
    run(next_command(third.stdout))
    assert "preprocess" in Path("feature_map.py").read_text()


@needs_bash
def test_a_shell_reads_a_quoted_command_back():
    words = ["a b", "it's", "$(x) `y` {1,2} *", "\x1b[2J\n'\\é", "x" * 90]
    lines = command_lines([["printf", "%s\\0"], *([word] for word in words)])
    assert all(line.isprintable() for line in lines)
    echoed = subprocess.run(["bash", "-c", "\n".join(lines)], capture_output=True, check=True)
    assert echoed.stdout.decode().split("\0")[:-1] == words


def test_names_stay_text():
    write_csv(labels=["\x1b[31mred", "[bold]", "=1+1"] * 20, header="\x1b]0;a,b,c,label")
    Path("maps.py").write_text("M = {'=cmd|x': 'z', '\\x1b[2J\\u202e@': 'zz', '\\t+1': 'iqp'}")
    outcome = run("rank data.csv -m maps.py:M", color=True, env={"NO_COLOR": "1"})
    assert not {"\x1b", "\u202e"} & set(outcome.output) and "\\x1b[2J\\u202e@" in outcome.stdout
    table = list(csv.DictReader(io.StringIO(run("rank data.csv -m maps.py:M --format csv").stdout)))
    assert {row["name"] for row in table} == {"'=cmd|x", "\\x1b[2J\\u202e@", "\\t+1"}
    assert all(abs(float(row["sign"])) == 1 for row in table)  # numbers stay numbers


def test_what_a_users_file_prints_stays_out_of_the_result():
    Path("maps.py").write_text("print('hello')\nM = 'z'")
    outcome = run("rank data.csv -m maps.py:M --format json")
    assert json.loads(outcome.stdout)["format"] == 1 and outcome.stderr.count("hello") == 1


FOUR = [f"zz:reps={reps},scale={scale}" for reps in (1, 2) for scale in ("0.5", "1")]


@pytest.mark.parametrize(
    "words",
    [
        "data.csv --map 'zz:reps=1|2,scale=0.5|1'",
        "data.csv --map 'zz:reps={1..2},scale={0.5,1}'",
        f"--map {' '.join(FOUR)} data.csv",  # as the shell expands braces
        f"data.csv -m {' '.join(FOUR)} -m {FOUR[0]}",
    ],
)
def test_grids(words):
    assert names(ranked(words)) == FOUR


def test_a_grid_over_names_and_its_limit():
    assert grids.expand(["z|zz:reps=1"]) == ["z:reps=1", "zz:reps=1"]
    assert "Make it smaller" in refusal("rank data.csv -m 'zz:reps={1..999},scale={1..999}'")
    assert len(names(ranked("data.csv -m z --catalogue"))) == len(names(ranked("data.csv"))) + 1


def test_a_toml_file_holds_the_run_and_flags_override_it():
    Path("study").mkdir()
    write_csv("study/own.csv")
    Path("study/maps.py").write_text("M = 'z'")
    Path("study/run.toml").write_text(
        '\ufeffdata = "own.csv"\nthreshold = 0.99\nmax_weight = 1\nraw = true\ndrop = [2]\n'
        'output = "out.json"\nmap = ["maps.py:M", {name = "zz", reps = [1, 2], scale = [0.5, 1]}]',
        encoding="utf-8",
    )
    run("rank --config study/run.toml --threshold 0.5")
    flags = (
        f"study/own.csv -t 0.5 --max-weight 1 --raw --drop 2 -m study/maps.py:M {' '.join(FOUR)}"
    )
    assert json.loads(Path("study/out.json").read_text()) == ranked(flags)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("treshold = 0.9", "Did you mean 'threshold'"),
        ("qubits = 2.5", "'qubits' is wrong"),
        ("qubits = [2, 3]", "one value"),
        ("max-rows = 9\nmax_rows = 8", "twice"),
        ("[[map]]\nreps = 1", "needs a name"),
        ("[target]\nx = 1", "takes text"),
        ("threshold = ", "not valid TOML"),
    ],
)
def test_a_wrong_toml_file(text, message):
    Path("run.toml").write_text(text)
    assert message in refusal("rank data.csv --config run.toml")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("rnak data.csv", "Did you mean 'rank'"),
        ("rank data.csv --treshold 1", "'--threshold'"),
        ("rank dta.csv", "Did you mean 'data.csv'"),
        ("rank data.csv -m pauly", "Did you mean 'pauli'"),
        ("rank data.csv -m zz:rep=2", "Did you mean 'reps'"),
        ("rank data.csv --sampler pilto", "Did you mean 'pilot'"),
        ("rank data.csv --target lable", "Did you mean 'label'"),
        ("rank data.csv --target a", "continuous"),
        ("rank data.csv --positive yse", "Did you mean 'yes'"),
        ("rank data.csv -t nan", "from 0 to 1"),
        ("rank data.csv --memory lots", "such as 512M"),
        ("rank data.csv --memory 4", "such as 512M"),
        ("rank data.csv --fast", "needs --threshold"),
        ("rank data.csv --dry-run", "needs --shots"),
        ("rank data.csv --raw --qubits 2", "Drop one"),
        ("rank data.csv --weights c", "--sample-weight"),
        ("rank data.csv --device aer", "FILE.py:OBJECT"),
        ("rank data.csv -o out.html", "--report"),
        ("rank data.csv -m 'zz:qubits=40|41' --sampler exhaustive", "qubits"),
    ],
)
def test_a_slip_gets_one_message(command, message):
    assert message in refusal(command)


def test_one_failed_candidate_exits_1_and_the_others_run():
    command = "rank data.csv -m z -m zz:qubits=40 --sampler exhaustive"
    assert "error  zz:qubits=40" in run(command, 1).stdout
    outcome = run(f"{command} --format json", 1)
    assert [c["error"] is None for c in json.loads(outcome.stdout)["candidates"]] == [True, False]
    assert "zz:qubits=40 failed" in outcome.stderr


def test_output_takes_its_format_from_the_suffix_and_leaves_no_draft():
    for name, form in (("r.json", "json"), ("r.CSV", "csv"), ("r.txt", "table")):
        assert run(f"rank data.csv -m z -o {name}").stdout == ""
        assert Path(name).read_text() == run(f"rank data.csv -m z --format {form}").stdout
    run("rank data.csv -m z --report r.html")
    assert "</html>" in Path("r.html").read_text(encoding="utf-8")
    assert sorted(os.listdir()) == ["data.csv", "r.CSV", "r.html", "r.json", "r.txt"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-o ./data.csv", "overwrite"),
        ("-o link.csv", "overwrite"),
        ("--resume data.csv", "overwrite"),
        ("-m maps.py:M --report maps.py", "overwrite"),
        ("-o same --report same", "file of --output"),
        ("-o same --resume same", "file of --resume"),
        ("-o missing/r.json", "cannot be written"),
        ("--report .", "folder"),
    ],
)
def test_a_bad_output_path_is_refused_before_the_work(monkeypatch, flags, message):
    monkeypatch.setattr("fmscreen.cli.inputs.read_dataset", pytest.fail)
    os.link("data.csv", "link.csv")
    assert message in refusal(f"rank data.csv {flags}")


def test_a_failed_write_keeps_the_old_file(monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    Path("r.json").write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    assert "No space" in refusal("rank data.csv -m z -o r.json")
    assert Path("r.json").read_text() == "old" and len(os.listdir()) == 2


def test_a_large_run_is_announced(monkeypatch):
    assert "Estimated time" not in run("rank data.csv -m z").stderr
    monkeypatch.setattr(timing, "LARGE_ROWS", 60)
    assert "1 map on 60 rows. Estimated time" in run("rank data.csv -m z").stderr


def test_a_long_run_reports_its_pace_off_a_terminal(monkeypatch, capsys):
    clock = iter([0, 0, 0.1, 0.2, 50, 100, 150])  # the first two results were resumed
    monkeypatch.setattr(progress, "monotonic", lambda: next(clock))
    bar = progress.Bar(10)
    for done in range(1, 6):
        bar(None, done, 10)
    assert capsys.readouterr().err == "Screened 4 of 10 maps, about 05:00 left.\n"


@pytest.mark.parametrize("typed", ["1", "+1", "1.0"])
def test_a_numeric_class_is_named_in_any_spelling(typed):
    write_csv(labels=np.where(Y == "yes", "+1", "-1"))
    assert ranked(f"data.csv -m z --positive {typed}")["options"]["positive"] == [1]


def test_a_dry_run_counts_and_writes_nothing():
    saved = ranked("data.csv -m zz --raw --shots 100 --dry-run -o r.json --resume r.jsonl")
    assert saved["estimates"] == fmscreen.dry_run(["zz"], X, Y, shots=100).to_dicts()
    shown = run("rank data.csv --shots 100 --dry-run").stdout
    total = sum(one["total_shots"] for one in ranked("data.csv --shots 100 --dry-run")["estimates"])
    assert "epsilon" in shown and f"and {total:,} shots" in " ".join(shown.split())
    assert max(map(len, shown.splitlines())) <= 80
    assert os.listdir() == ["data.csv"]


def test_the_table_takes_a_ranking_from_the_library():
    lines = table.render(fmscreen.screen(["z", "angle"], X, Y, holdout=0.3, confirm=1), None)
    assert "60 rows, 3 features, 2 classes." in lines and "angle" in lines[0]


def test_every_setting_has_a_flag_or_is_set_by_the_command():
    flags = {option.name for option in main.commands["rank"].params}
    unflagged = {field.name for field in dataclasses.fields(fmscreen.Settings)} - flags
    assert unflagged == {
        "random_state",
        "n_jobs",
        "plugins",
        "host",
        "preprocess",
        "groups",
        "progress",
        "confirm_progress",
    }
