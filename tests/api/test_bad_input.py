"""Bad input gets one clear error, a job too large is refused, and Ctrl-C ends a scan."""

import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import fmscreen

X = np.random.default_rng(0).uniform(0, np.pi, (20, 3))
Y = np.arange(20) % 2


def changed(array, place, value):
    copy = np.array(array, object if value is None else float)
    copy[place] = value
    return copy


@pytest.fixture(params=["min_accuracy", "screen"])
def call(request):
    """Either entry point, on one map."""
    if request.param == "screen":
        return lambda fmap, *data, **options: fmscreen.screen([fmap], *data, **options)
    return fmscreen.min_accuracy


BAD_DATA = {
    "NaN": (changed(X, (7, 2), np.nan), Y, "NaN at row 7, column 2"),
    "infinity": (changed(X, (3, 0), -np.inf), Y, "infinite at row 3, column 0"),
    "None": (changed(X, (1, 1), None), Y, "NaN at row 1, column 1"),
    "masked": (np.ma.masked_greater(X, 3), Y, "masked"),
    "text": (np.full((20, 3), "a"), Y, "real numbers"),
    "complex": (X * 1j, Y, "real numbers"),
    "ragged": ([[1, 2], [3]], [0, 1], "real numbers"),
    "sparse": (sparse.csr_array(X), Y, "toarray"),
    "flat": (X[:, 0], Y, "reshape"),
    "no rows": (X[:0], Y[:0], "no rows"),
    "empty lists": ([], [], "no rows"),
    "no features": (X[:, :0], Y, "no features"),
    "one class": (X, np.full(20, "a"), "only one class, 'a'"),
    "one row": (X[:1], Y[:1], "only one class"),
    "short y": (X, Y[:-1], "20 rows, but y has 19"),
    "long y": (X[:-1], Y, "19 rows, but y has 20"),
    "no y": (X, None, "one label a row"),
    "two labels a row": (X, np.c_[Y, Y], "one label a row"),
    "ragged y": (X[:2], [[0], [0, 1]], "one label a row"),
    "NaN label": (X, changed(Y, 4, np.nan), "row 4"),
    "infinite label": (X, changed(Y, 4, np.inf), "row 4"),
    "None label": (X, changed(Y, 5, None), "row 5"),
    "NaN among words": (X, ["a", "b", np.nan, "a"] * 5, "row 2"),
    "NA label": (X, pd.Series(["a", "b", None, "a"] * 5, dtype="string"), "row 2"),
    "mixed labels": (X, np.array([1, "a"] * 10, object), "cannot be sorted"),
}


@pytest.mark.parametrize("case", BAD_DATA)
def test_bad_data_is_named(call, case):
    rows, labels, message = BAD_DATA[case]
    with pytest.raises(fmscreen.InputError, match=message):
        call("zz", rows, labels)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sampler": "exhaustve"}, "Did you mean 'exhaustive'"),
        ({"scorer": "acuracy"}, "Did you mean 'accuracy'"),
        ({"sampler": "conservative:q=0.1"}, "'q'"),
        ({"sampler": "conservative:p=2"}, r"\bp\b"),
        ({"sampler": "conservative:p=much"}, "much"),
        ({"scorer": "margin:gap=-1"}, "gap"),
        ({"scorer": "margin:gap=nan"}, "gap"),
        ({"scorer": "margin:gap=inf"}, "gap"),
        ({"threshold": 80}, "threshold.*0 to 1"),
        ({"threshold": np.nan}, "threshold"),
        ({"threshold": "0.8"}, "threshold"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"random_state": -1}, "random_state"),
        ({"max_weight": 0}, "max_weight"),
        ({"fast": True}, "threshold"),
        ({"sample_weight": np.ones(3)}, "sample_weight"),
        ({"sample_weight": -np.ones(20)}, "sample_weight"),
        ({"sample_weight": np.full(20, np.nan)}, "sample_weight"),
        ({"sample_weight": "balanced"}, "sample_weight"),
        ({"sample_weight": Y}, "Class 0 has zero sample weight"),
    ],
    ids=lambda value: next(iter(value)) if isinstance(value, dict) else "",
)
def test_a_bad_option_is_named(call, options, message):
    with pytest.raises(fmscreen.InputError, match=message):
        call("zz", X, Y, **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"samplr": "auto"}, "Did you mean 'sampler'"),
        ({"sampler": 3}, "sampler"),
        ({"scorer": len}, "scorer"),
    ],
)
def test_an_unknown_keyword_or_a_wrong_type_is_named(call, options, message):
    with pytest.raises(TypeError, match=message):
        call("zz", X, Y, **options)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("angel", "Did you mean 'angle'"),
        ("zz:rep=2", "Did you mean 'reps'"),
        ("zz:reps=0", "reps"),
        ("zz:reps=1.5", "reps"),
        ("zz:reps", "reps"),
        ("zz:scale=nan", "scale"),
        ("zz:entanglement=lineer", "linear"),
    ],
)
def test_a_bad_map_is_named(call, spec, message):
    with pytest.raises(fmscreen.InputError, match=message):
        call(spec, X, Y)


def test_no_candidates_is_an_error():
    with pytest.raises(fmscreen.InputError, match=r"no |empty"):
        fmscreen.screen([], X, Y)


@pytest.mark.parametrize(
    ("spec", "width", "sampler", "remedy"),
    [
        ("zz", 30, "exhaustive", "Use fewer"),
        ("zz", 22, "exhaustive", "fewer qubits"),
        ("zz:reps=4", 60, "auto", "Use fewer"),
        ("proxy:qubits=30", 3, "exhaustive", "'auto'"),
    ],
)
def test_a_job_too_large_is_refused_with_a_remedy(spec, width, sampler, remedy):
    wide = np.random.default_rng(0).uniform(0, np.pi, (20, width))
    with pytest.raises(fmscreen.TooLargeError, match=remedy):
        fmscreen.min_accuracy(spec, wide, Y, sampler=sampler)
    ranking = fmscreen.screen([spec, "columns"], wide, Y, sampler=sampler)
    assert [result.error is None for result in ranking] == [True, False]
    assert ranking[1].verdict == "error"
    assert remedy in ranking[1].error


def test_angles_too_large_to_resolve_ask_for_rescaling():
    with pytest.raises(fmscreen.InputError, match="Rescale X"):
        fmscreen.min_accuracy("zz", X * 1e9, Y)


# 4**17 axes on 64 rows: 10**12 values, which take minutes at the least.
LONG_SCAN = """
import os, signal, sys, threading
import numpy as np
import fmscreen

class Announcing(fmscreen.Sampler):
    def plan(self, job):
        return fmscreen.Plan(job.size, steers=False)

    def propose(self, job):
        os.write(1, b"scanning\\n")
        yield fmscreen.Sweep()

signal.signal(signal.SIGINT, signal.default_int_handler)
X = np.random.default_rng(0).uniform(0, np.pi, (64, 17))
maps = [f"zz:entanglement=linear,scale={scale}" for scale in sys.argv[2:]]
try:
    fmscreen.screen(maps, X, np.arange(64) % 2, sampler=Announcing(), n_jobs=int(sys.argv[1]))
except KeyboardInterrupt:
    for thread in set(threading.enumerate()) - {threading.current_thread()}:
        thread.join()
    sys.exit("interrupted, and every thread ended")
"""


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
@pytest.mark.parametrize(
    "arguments", [["1", "1"], ["2", "1"], ["2", "1", "0.5"]], ids=["plain", "threads", "two maps"]
)
def test_ctrl_c_ends_a_scan(arguments, tmp_path):
    command = [sys.executable, "-c", LONG_SCAN, *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=tmp_path, **pipes) as process:
        try:
            assert process.stdout.readline() == "scanning\n"
            time.sleep(1)  # so that the signal lands inside the kernel
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=20)[1] == "interrupted, and every thread ended\n"
        finally:
            process.kill()


def test_more_top_axes_than_a_scan_can_hold_are_refused(call):
    with pytest.raises(fmscreen.InputError, match="top must be at most 65,536"):
        call("zz", X, Y, top=10**12)


def test_progress_must_be_a_function():
    with pytest.raises(fmscreen.InputError, match="progress must be a function"):
        fmscreen.screen("zz", X, Y, progress=True)
