"""The command line from outside: start-up, reading a large CSV, and whole runs."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import duckdb
import numpy as np
from timing import best_seconds, make_data, report

from fmscreen.data import read_dataset

FMSCREEN = [sys.executable, "-m", "fmscreen"]
# A child's peak counts the memory of the process that starts it, so a small one does that.
PEAK = (
    "import resource, subprocess, sys; "
    "subprocess.run(sys.argv[1:], check=True, capture_output=True); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def run(quick: bool) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        start_up(folder)
        whole_runs(folder, quick)
        large_file(folder, 5_000 if quick else 1_000_000)


def call(folder: Path, *words: str) -> str:
    return subprocess.run(words, cwd=folder, check=True, capture_output=True, text=True).stdout


def write_csv(path: Path, n_rows: int, n_features: int) -> None:
    X, y = make_data(n_rows, n_features)
    columns = {f"x{index}": np.ascontiguousarray(x.round(5)) for index, x in enumerate(X.T)}
    with duckdb.connect() as connection:
        connection.register("made", columns | {"label": y})
        connection.table("made").write_csv(str(path))


def start_up(folder: Path) -> None:
    ours, peer = best_seconds(
        lambda: call(folder, *FMSCREEN, "--help"),
        lambda: call(folder, sys.executable, "-c", "import click"),
    )
    report("fmscreen --help, against import click", ours, peer, "target: 0.33x or more")


def whole_runs(folder: Path, quick: bool) -> None:
    write_csv(folder / "small.csv", 1372, 4)
    for title, words in (
        ("1,372 x 4 CSV", ["small.csv", "--threshold", "0.9"]),
        ("breast cancer", ["sklearn:breast_cancer", "--qubits", "3" if quick else "8"]),
    ):
        command = [*FMSCREEN, "rank", *words, "--jobs", "1"]
        (seconds,) = best_seconds(lambda command=command: call(folder, *command))
        report(f"rank, the catalogue: {title}, {' '.join(words[1:])}", seconds)


def large_file(folder: Path, n_rows: int) -> None:
    path = folder / "large.csv"
    write_csv(path, n_rows, 8)

    def duckdb_alone() -> object:
        with duckdb.connect() as connection:
            return connection.read_csv(str(path)).fetchnumpy()

    ours, peer = best_seconds(lambda: read_dataset(path), duckdb_alone)
    report(f"read {n_rows:,} x 9 CSV, against DuckDB", ours, peer, "target: 0.67x or more")

    command = [*FMSCREEN, "rank", path.name, "--map", "zz:reps=1|2", "--qubits", "4", "--jobs", "1"]
    start = time.perf_counter()
    peak = int(call(folder, sys.executable, "-c", PEAK, *command))
    seconds = time.perf_counter() - start
    megabytes = peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    sizes = f"peak {megabytes:,.0f} MB, for a file of {os.path.getsize(path) / 1e6:,.0f} MB"
    report(f"rank {n_rows:,} rows, 2 maps of 4 qubits", seconds, note=sizes)
