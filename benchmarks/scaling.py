"""Two threads against one, and growth with ten times the rows or the candidates."""

import tracemalloc
from collections.abc import Callable
from functools import partial

from timing import best_seconds, make_data, report

import fmscreen


def peak_bytes(job: Callable[[], object]) -> int:
    """The kernels take their memory from NumPy, so that tracemalloc sees it all."""
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def growth(job: str, usual: Callable[[], object], tenfold: Callable[[], object]) -> None:
    small, large = best_seconds(usual, tenfold)
    memory = peak_bytes(tenfold) / peak_bytes(usual)
    report(job, large, note=f"time x{large / small:.1f}, memory x{memory:.1f}")


def run(quick: bool) -> None:
    n_qubits, n_rows = (5, 50) if quick else (8, 500)
    X, y = make_data(10 * n_rows, n_qubits, seed=7)
    usual = X[:n_rows], y[:n_rows]
    for job, call in {
        "one large scan": partial(fmscreen.min_accuracy, "zz", *make_data(n_rows, n_qubits + 3)),
        "the catalogue, N=500": partial(fmscreen.screen, None, *usual),
        "the catalogue, N=200": partial(fmscreen.screen, None, X[:200], y[:200]),
        "the catalogue, 6 qubits, N=200": partial(fmscreen.screen, None, X[:200, :6], y[:200]),
    }.items():
        times = best_seconds(partial(call, n_jobs=2), partial(call, n_jobs=1), budget=2 - 2 * quick)
        report(f"two threads / one: {job}", *times)

    one = partial(fmscreen.min_accuracy, "zz", n_jobs=1)
    growth("ten times the rows", partial(one, *usual), partial(one, X, y))
    specs = [f"zz:scale={0.2 + place / 250}" for place in range(200)]
    many = partial(fmscreen.screen, X=usual[0], y=usual[1], n_jobs=1)
    growth("ten times the candidates", partial(many, specs[::10]), partial(many, specs))
    multiple = peak_bytes(partial(one, X, y)) / (16 * len(X) << n_qubits)
    print(f"Peak memory of an exact scan: {multiple:.1f} times its states")
