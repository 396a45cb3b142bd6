"""What the command line's tests share: a small data file, and ways to run a command."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
from click.testing import CliRunner

from fmscreen.cli import main

RNG = np.random.default_rng(0)
X = RNG.uniform(0, 3, (60, 3)).round(3)
Y = np.where(X[:, 0] * X[:, 1] + RNG.normal(0, 0.4, 60) > 2, "yes", "no")


def write_csv(path="data.csv", rows=X, labels=Y, header="a,b,c,label"):
    lines = [",".join(map(str, [*row, label])) for row, label in zip(rows, labels, strict=True)]
    Path(path).write_text("\n".join([header, *lines]) + "\n", encoding="utf-8")


def invoke(words, **keywords):
    return CliRunner().invoke(main, words, **keywords)


def run(command, code=0, **keywords):
    """Run `fmscreen COMMAND` in this process, and check its exit code."""
    words = shlex.split(command) if isinstance(command, str) else command
    outcome = invoke(words, catch_exceptions=False, **keywords)
    assert outcome.exit_code == code, outcome.output
    return outcome


def ranked(options, code=0):
    return json.loads(run(f"rank {options} --format json", code).stdout)


def refusal(command):
    """The one message of a command that must be refused."""
    outcome = run(command, 2)
    assert outcome.stdout == "" and outcome.stderr.count("Error:") == 1
    return outcome.stderr.partition("Error: ")[2]


def start(command, **keywords):
    """Start `fmscreen COMMAND` as a process of its own."""
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    words = [sys.executable, "-m", "fmscreen", *shlex.split(command)]
    return subprocess.Popen(words, **streams | keywords)
