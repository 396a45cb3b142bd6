"""On a real cluster on loopback, started as a user would start it."""

import contextlib
import json
import os
import pickle
import signal
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import distributed
import joblib
import numpy as np
import pytest
from distributed import Client
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

import fmscreen
from fmscreen.run import cluster, remote_scans

from tests.support import ROOT

RNG = np.random.default_rng(0)
X = RNG.uniform(0, np.pi, (80, 5))
Y = (np.sin(X[:, 0]) * np.cos(X[:, 1]) + RNG.normal(0, 0.2, 80) > 0).astype(int)
THREE = Y + (X[:, 2] > 2)
MAPS = [f"{family}:scale={s}" for family in ("zz", "iqp", "reupload") for s in (0.25, 0.5, 1)]
LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


class LocalCluster:
    def __init__(self, folder):
        self.folder, self.processes = folder, []
        file = folder / "scheduler.json"
        self.scheduler = self.start("scheduler", "--port", "0", "--scheduler-file", str(file))
        for _ in range(600):
            with contextlib.suppress(OSError, ValueError):
                self.address = json.loads(file.read_text())["address"]
                break
            time.sleep(0.1)

    def start(self, *arguments):
        command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.processes.append(subprocess.Popen(command, cwd=self.folder, **quiet))
        return self.processes[-1]

    def fill(self, count=2):
        for _ in range(count - sum(process.poll() is None for process in self.processes[1:])):
            self.start("worker", self.address, "--nthreads", "1", "--no-nanny")
        with Client(self.address, set_as_default=False) as client:
            client.wait_for_workers(count, timeout=120)

    def stop(self):
        for process in self.processes:
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    local = LocalCluster(tmp_path_factory.mktemp("cluster"))
    yield local
    local.stop()


@pytest.fixture
def address(running):
    running.fill()
    return running.address


@pytest.fixture
def small_scans_spread(monkeypatch):
    monkeypatch.setattr(remote_scans, "LARGE_SCAN_SECONDS", 0)
    monkeypatch.setattr(remote_scans, "CALL_SECONDS", (0, 1))
    monkeypatch.setattr("fmscreen.maps.states.PART_VALUES", 1)


def logging_map(log, spec="zz:scale=0.5", kill_once=None):
    """Logs the process of each simulation. It is local, so that it travels by value."""
    inner, home = fmscreen.feature_map(spec), os.getpid()

    class Logging(fmscreen.StateMap):
        name = spec

        def n_qubits(self, X):
            return inner.n_qubits(X)

        def prepare(self, X):
            with open(log, "a") as file:
                file.write(f"{os.getpid()}\n")
            if kill_once and os.getpid() != home:
                with contextlib.suppress(FileExistsError), open(kill_once, "x"):
                    os.kill(os.getpid(), signal.SIGKILL)
            return inner.states(X)

    return Logging()


def others_in(log):
    return [pid for pid in Path(log).read_text().split() if int(pid) != os.getpid()]


def findings(ranking):
    return [result.to_dict() for result in ranking]


@pytest.mark.parametrize(
    ("y", "options"),
    [
        (Y, {}),
        (THREE, {"sampler": "adaptive", "scorer": "balanced", "top": 3}),
        (Y, {"preprocess": True, "qubits": 3, "shots": 200}),
        (Y, {"terms": 4}),
    ],
)
def test_candidates_match_a_serial_run(address, y, options, capfd):
    maps = [*MAPS, "zz:qubits=2", "proxy:qubits=3"]
    spread = fmscreen.screen(maps, X, y, scheduler=address, **options)
    serial = fmscreen.screen(maps, X, y, n_jobs=1, **options)
    assert findings(spread) == findings(serial)
    assert spread.preprocessing == serial.preprocessing
    assert spread[0].feature_map.name == spread[0].name
    assert capfd.readouterr() == ("", "")


def test_a_design_matches_a_serial_run(address, monkeypatch):
    options = {"qubits": 2, "maps": MAPS[:2], "budget": 400, "designer": "random", "confirm": 1}
    expected = fmscreen.design(X, Y, **options, n_jobs=1)
    monkeypatch.setattr("fmscreen.designing.workshop.fit", None)  # so only the workers can score
    assert fmscreen.design(X, Y, **options, scheduler=address) == expected


def test_joblib_backend_runs_on_both_workers_and_sends_the_data_once(address, tmp_path):
    log, opened = tmp_path / "log", tmp_path / "opened"

    class Counted(fmscreen.Scorer):  # it travels in the same parcel as the data
        def __getstate__(self):
            return {"sent": True}

        def __setstate__(self, state):
            with open(opened, "a") as file:
                file.write(f"{os.getpid()}\n")

    maps = [logging_map(log, spec) for spec in MAPS]
    with Client(address), joblib.parallel_config(backend="dask"):
        spread = fmscreen.screen(maps, X, Y, scorer=Counted())
    assert len(others_in(log)) == len(maps)
    assert sorted(others_in(opened)) == sorted(set(others_in(log)))
    assert len(others_in(opened)) == 2
    assert findings(spread) == findings(fmscreen.screen(maps, X, Y, scorer=Counted()))
    assert len(others_in(log)) == len(maps)  # outside the block, nothing goes to the workers


@pytest.mark.parametrize("y", [Y, THREE])
def test_one_scan_is_spread_with_states_made_once_a_worker(
    address, small_scans_spread, tmp_path, y
):
    fmap = logging_map(tmp_path / "log", "zz:scale=0.5,qubits=8")
    spread = fmscreen.min_accuracy(fmap, X, y, top=5, scheduler=address)
    workers = others_in(tmp_path / "log")
    assert len(workers) == len(set(workers)) == 2
    assert spread.exact
    assert spread == fmscreen.min_accuracy(fmap, X, y, top=5)


def test_listed_axes_and_masks_are_spread_too(address, small_scans_spread):
    class OddMasks:
        def plan(self, job):
            return fmscreen.Plan(job.size, steers=False)

        def propose(self, job):
            yield fmscreen.Masks(range(1, 32, 2))

    for fmap, sampler in [("proxy:qubits=8", "exhaustive"), ("zz", OddMasks())]:
        spread = fmscreen.screen([fmap], X, Y, sampler=sampler, scheduler=address)
        assert findings(spread) == findings(fmscreen.screen([fmap], X, Y, sampler=sampler))
        assert spread[0].error is None


@pytest.mark.parametrize("specs", [MAPS, ["zz:scale=0.5,qubits=8"]], ids=["candidates", "scan"])
def test_a_worker_killed_mid_run_changes_nothing(
    running, address, small_scans_spread, tmp_path, specs
):
    maps = [logging_map(tmp_path / "log", spec, tmp_path / "killed") for spec in specs]
    alive = [process for process in running.processes if process.poll() is None]
    spread = fmscreen.screen(maps, X, Y, scheduler=address)
    assert [process.poll() for process in alive].count(-signal.SIGKILL) == 1
    assert findings(spread) == findings(fmscreen.screen(maps, X, Y))
    assert not any(result.error for result in spread)


def test_maps_that_cannot_travel(address, tmp_path):
    class NeedsALibrary(fmscreen.FeatureMap):
        name = "absent"

        def source(self, X, memory=0):
            raise AssertionError

        def __reduce__(self):
            return __import__, ("a_library_that_workers_lack",)

    locked = logging_map(tmp_path / "log")
    locked.lock = threading.Lock()
    ranking = fmscreen.screen([locked, NeedsALibrary(), "z"], X, Y, scheduler=address)
    assert [result.verdict == "error" for result in ranking] == [False, False, True]
    assert "a_library_that_workers_lack" in ranking[2].error
    assert not others_in(tmp_path / "log")


def test_an_estimator_inside_a_dask_loop_does_not_wait_on_itself(address):
    model = fmscreen.ScreenedSVC(MAPS[:3])
    with Client(address), joblib.parallel_config(backend="dask"):
        spread = cross_val_score(model, X, Y, cv=3, n_jobs=-1)
    assert spread.tolist() == cross_val_score(model, X, Y, cv=3).tolist()


def test_command_line_with_a_plugin_file_that_workers_lack(address, tmp_path):
    np.savetxt(tmp_path / "data.csv", np.column_stack([X, Y]), delimiter=",")
    plugin = ROOT / "examples/tutorial/fmscreen_tutorial.py"
    command = [sys.executable, "-m", "fmscreen", "rank", "data.csv", "--plugin", plugin]
    command += ["--map", "star", "--map", "zz", "--sampler", "lucky", "--format", "json"]
    spread, serial = (
        json.loads(subprocess.check_output([*command, *more], cwd=tmp_path))["candidates"]
        for more in (["--scheduler", address], [])
    )
    assert spread == serial


def test_an_unreachable_scheduler_is_one_error(monkeypatch, capfd):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as ours:  # bound and not listening, so it refuses
        ours.bind(("127.0.0.1", 0))
        for scheduler in (f"127.0.0.1:{ours.getsockname()[1]}", "nonsense://127.0.0.1:x"):
            with pytest.raises(fmscreen.InputError, match="Cannot reach a Dask scheduler"):
                fmscreen.screen(MAPS, X, Y, scheduler=scheduler)
    assert capfd.readouterr() == ("", "")


def test_no_workers_a_deadly_candidate_and_a_lost_scheduler(tmp_path, monkeypatch):
    class Deadly(fmscreen.FeatureMap):
        def source(self, X, memory=0):
            os._exit(1)

    monkeypatch.setenv("DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES", "0")
    monkeypatch.setattr(cluster, "WORKER_SECONDS", 0.3)
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 2)
    local = LocalCluster(tmp_path)
    try:
        with pytest.raises(fmscreen.InputError, match=r"no workers.*dask worker tcp"):
            fmscreen.screen(MAPS, X, Y, scheduler=local.address)
        local.fill(3)
        *others, deadly = fmscreen.screen([Deadly(), *MAPS], X, Y, scheduler=local.address)
        assert "KilledWorker" in deadly.error
        assert findings(others) == findings(fmscreen.screen(MAPS, X, Y))
        with pytest.raises(fmscreen.InputError, match="went away"):
            fmscreen.screen(
                MAPS, X, Y, scheduler=local.address, progress=lambda *_: local.scheduler.kill()
            )
    finally:
        local.stop()


def test_a_client_or_a_cluster_is_a_scheduler_and_stays_open(address, tmp_path):
    serial = findings(fmscreen.screen(MAPS[:2], X, Y))
    with Client(address, set_as_default=False) as client:
        fmscreen.screen([logging_map(tmp_path / "log")], X, Y, scheduler=client)
        assert others_in(tmp_path / "log") and client.status == "running"
        model = clone(fmscreen.ScreenedSVC(MAPS[:2], scheduler=client)).fit(X, Y)
        assert model.scheduler is client and model.ranking_[0].r_min == serial[0]["r_min"]
        assert pickle.loads(pickle.dumps(model)).scheduler == address
    with pytest.raises(fmscreen.InputError, match="Client or cluster that is open"):
        fmscreen.screen(MAPS, X, Y, scheduler=client)
    quiet = {"processes": False, "dashboard_address": None, "protocol": "inproc"}
    with distributed.LocalCluster(n_workers=1, **quiet) as local:
        for _ in range(2):
            assert findings(fmscreen.screen(MAPS[:2], X, Y, scheduler=local)) == serial
        assert local.scheduler.n_tasks >= 4
