"""What a search loop relies on: tiny calls, threads, forks, silence, memory and Optuna."""

import runpy
import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import optuna
import pytest
from sklearn.model_selection import ShuffleSplit, cross_val_score
from sklearn.svm import SVC

import fmscreen
from fmscreen.optuna import (
    LOSS,
    SCORE,
    cross_validated,
    prune_by_r_min,
    prune_by_ridge,
    suggest_map,
)
from fmscreen.run import footprints
from fmscreen.run.evaluation import ReadyCandidate

from tests.support import ROOT
from tests.support.searches import setup_of

X = np.random.default_rng(0).uniform(0, np.pi, (100, 4))
Y = np.cos(X[:, 0]) * np.cos(X[:, 1]) > 0
SPECS = [f"{family}:scale={s}" for family in ("zz", "iqp", "efficient") for s in (0.3, 1)]
PRELUDE = """
import sys, numpy as np, fmscreen
X = np.random.default_rng(0).uniform(0, 3, (100, 7))
y = X[:, 0] > X[:, 1]
def work(_=None):
    ranking = fmscreen.screen(["zz", "iqp", "z"], X, y, n_jobs=2)
    return ranking.to_json(), fmscreen.min_accuracy("zz:qubits=9", X, y, n_jobs=2).to_dict()
"""


def run_python(code, folder):
    command = [sys.executable, "-c", PRELUDE + code]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_ten_thousand_calls_do_not_grow_memory(tmp_path):
    code = """
import gc, psutil
def calls(scales):
    for scale in scales:
        fmscreen.min_accuracy(f"zz:reps=1,scale={scale}", X[:, :4], y)
    gc.collect()
    return sys.getallocatedblocks(), psutil.Process().memory_info().rss
# New maps fill the caches, which are bounded. Then one call in ten is for another new one.
blocks, resident = calls(3 + call / 1e4 for call in range(1200))
later = calls(1 if call % 10 else 1 + call / 1e4 for call in range(10_000))
assert later[0] - blocks < 1000 and later[1] - resident < 1 << 20, (blocks, resident, later)
"""
    run_python(code, tmp_path)


def test_calls_from_many_threads_agree_with_serial_ones():
    shared = [fmscreen.feature_map(f"{spec},reps=3") for spec in SPECS]
    jobs = [(m, s) for m in [*shared, *SPECS] for s in ("auto", "adaptive") for _ in range(6)]

    def call(job):
        return fmscreen.min_accuracy(job[0], X, Y, job[1])

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(6) as pool:
            threaded = list(pool.map(call, jobs))
    finally:
        sys.setswitchinterval(interval)
    assert threaded == list(map(call, jobs))


def test_calls_work_after_a_fork_print_nothing_and_import_no_cluster(tmp_path):
    code = """
import multiprocessing, threading
before = work()
assert not {"joblib", "dask", "distributed", "cloudpickle", "sklearn"} & set(sys.modules)
assert threading.active_count() == 1
with multiprocessing.get_context("fork").Pool(2) as pool:
    assert pool.map(work, range(2)) == [before] * 2
"""
    run_python(code, tmp_path)


def test_missing_extras_say_what_to_install(tmp_path):
    code = """
import pytest
sys.modules["optuna"] = sys.modules["distributed"] = None
with pytest.raises(ImportError, match=r"fmscreen\\[optuna\\]"):
    import fmscreen.optuna
with pytest.raises(fmscreen.InputError, match=r"fmscreen\\[dask\\]"):
    fmscreen.screen(["z"], X, y, scheduler="127.0.0.1:0")
"""
    run_python(code, tmp_path)


def lanes(specs, rows, **options):
    ready = [ReadyCandidate(spec, fmscreen.feature_map(spec), rows) for spec in specs]
    groups = footprints.by_lanes(ready, setup_of(**options), 2)
    return {name: count for count, group in groups.items() for name, *_ in group}


def test_wide_runs_without_state_vectors_go_side_by_side():
    wide = np.random.default_rng(0).uniform(0, 1, (200, 60))
    specs = ["columns", "proxy", "zz:reps=1,entanglement=linear", "z", "amplitude"]
    assert lanes(specs, wide) == dict.fromkeys(specs, 2)


def test_tiny_candidates_stay_on_one_thread():
    assert lanes(SPECS, X) == dict.fromkeys(SPECS, 1)


def test_candidates_on_several_threads_give_the_serial_ranking():
    rows, threads = np.tile(X, 2) * np.linspace(0.5, 1, 8), set()
    serial = fmscreen.screen(None, rows, Y, n_jobs=1)
    shared = fmscreen.screen(
        None, rows, Y, n_jobs=3, progress=lambda *_: threads.add(threading.get_ident())
    )
    assert len(threads) > 1 and shared.to_json() == serial.to_json()


def test_only_candidates_that_fill_the_memory_run_alone():
    specs = ["zz:qubits=8", "iqp:qubits=8", "zz:qubits=13", "iqp:qubits=13"]
    assert lanes(specs, X, memory=64 << 20) == dict(zip(specs, [2, 2, 1, 1], strict=True))


@pytest.mark.parametrize(
    ("spec", "width", "sampler"),
    [
        ("zz:qubits=10", 4, "exhaustive"),
        ("proxy:qubits=7", 4, "exhaustive"),
        ("zz:reps=2,entanglement=linear", 40, "exhaustive:max_weight=2"),
    ],
)
def test_the_footprint_is_near_what_a_run_allocates(spec, width, sampler):
    rows, fmap = np.tile(X, width // 4), fmscreen.feature_map(spec)
    fmscreen.min_accuracy(fmap, rows[:8], Y[:8], sampler)
    tracemalloc.start()
    result = fmscreen.min_accuracy(fmap, rows, Y, sampler, n_jobs=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    guess = footprints.footprint(fmap.source(rows), result.max_weight, fmscreen.Settings.memory)
    assert peak <= guess <= 10 * peak


def test_a_failure_while_sizing_is_that_candidates_own():
    class Unsized(fmscreen.FeatureMap):
        def features_for(self, qubits):
            raise RuntimeError("no width")

        def source(self, X, memory=0):
            raise RuntimeError("no source")

    for options, error in [({}, "no source"), ({"preprocess": True}, "no width")]:
        threads = threading.active_count()
        ranking = fmscreen.screen([Unsized(), "z", "zz"], X, Y, n_jobs=2, **options)
        assert [result.error for result in ranking[:2]] == [None, None]
        assert ranking[2].error.startswith(f"RuntimeError: {error} (test_embedding.py, line ")
        assert threading.active_count() == threads


def study_of(objective, n_trials):
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.RandomSampler(0))
    study.optimize(objective, n_trials)
    return study


def test_the_search_space_covers_the_catalogue_with_specs_that_run():
    study = study_of(lambda trial: fmscreen.min_accuracy(suggest_map(trial), X, Y).score, 80)
    families = {spec.partition(":")[0] for spec in fmscreen.Host().default_catalogue()}
    assert {trial.params["map"] for trial in study.trials} == families
    best = study.best_trial
    assert suggest_map(optuna.trial.FixedTrial(best.params)) == best.user_attrs["map"]
    with pytest.raises(fmscreen.InputError, match="families must be"):
        suggest_map(study.ask(), families=["zzz"])


@pytest.mark.parametrize("threshold", [None, 0.8])
def test_weak_maps_are_pruned_before_training(threshold):
    trained = []

    def objective(trial):
        result = prune_by_r_min(trial, suggest_map(trial), X, Y, threshold, warmup=3)
        trained.append(trial.number)
        return result.score

    trials = study_of(objective, 30).trials
    scores = [fmscreen.min_accuracy(trial.user_attrs["map"], X, Y).score for trial in trials]
    assert scores == [trial.user_attrs[SCORE] for trial in trials]
    bars = [threshold or (np.median(scores[:n]) if n >= 3 else 0) for n in range(30)]
    assert trained == [n for n in range(30) if scores[n] >= bars[n]]
    assert 0 < len(trained) == 30 - sum(trial.state.name == "PRUNED" for trial in trials) < 30


def test_the_example_study(capsys):
    study = runpy.run_path(str(ROOT / "examples/optuna_study.py"))["study"]
    assert study.best_value > 0.93
    assert {trial.state.name for trial in study.trials} == {"COMPLETE", "PRUNED"}
    assert study.best_trial.user_attrs["map"] in capsys.readouterr().out


def test_ridge_prunes_all_but_the_best_share():
    def objective(trial):
        return -prune_by_ridge(trial, suggest_map(trial), X, Y, share=0.3, warmup=3)

    trials = study_of(objective, 20).trials
    losses = [trial.user_attrs[LOSS] for trial in trials]
    pruned = [n >= 3 and losses[n] > np.quantile(losses[:n], 0.3) for n in range(20)]
    assert [trial.state.name == "PRUNED" for trial in trials] == pruned and 8 < sum(pruned) < 17


@pytest.mark.parametrize("cv", [None, ShuffleSplit(3, test_size=0.3, random_state=0)])
def test_the_quick_objective_is_cross_val_score(cv):
    kernel = fmscreen.feature_map("iqp").kernel(X)
    expected = cross_val_score(SVC(kernel="precomputed", C=4), kernel, Y, cv=cv).mean()
    assert cross_validated("iqp", X, Y, 4, cv) == pytest.approx(expected)
