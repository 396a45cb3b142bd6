"""Paid jobs on IBM's real classes. The cloud keeps its own count of what was spent."""

import logging
import os
import re
import signal
import tempfile
import warnings

import numpy as np
import pytest
import qiskit_ibm_runtime as runtime
from qiskit import QuantumCircuit, transpile
from qiskit.circuit import ParameterVector
from qiskit_aer import AerSimulator, noise
from qiskit_ibm_runtime.api.exceptions import RequestsApiError
from sklearn.base import clone

import fmscreen
from fmscreen import InputError, PluginError
from fmscreen.shots import QueuedDevice

from tests.support.commands import invoke
from tests.support.devices import assert_measures, measure
from tests.support.ibm_cloud import (
    CANCELLED,
    CAPPED,
    DONE,
    INVALID,
    QUEUED,
    RUNNING,
    TIMEOUT,
    Cloud,
)

X = np.linspace(0.1, 3, 12).reshape(6, 2)
Y = X[:, 0] > 1.4
MAPS = ["angle", "z:reps=1", "angle:scale=0.9"]  # a job each
JOB_SHOTS = 6 * 3 * 100
OPTIONS = {"shots": 100, "max_weight": 1}


def server_side(*arguments, **options):
    """The sampler whose work is done in the cloud. Later runtimes have a second one."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        from qiskit_ibm_runtime.sampler import SamplerV2

        return SamplerV2(*arguments, **options)


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch, tmp_path):
    monkeypatch.setattr(QueuedDevice, "poll_waits", (0, 0, 0))
    monkeypatch.setattr(QueuedDevice, "poll_seconds", 0.001)
    monkeypatch.setattr(fmscreen.Device, "retry_waits", (0, 0, 0))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.chdir(tmp_path)


def screen(cloud, maps=MAPS, **options):
    ranking = fmscreen.screen(maps, X, Y, device=cloud.backend(), n_jobs=2, **OPTIONS | options)
    return {result.name: result for result in ranking}


def one(cloud, wrap=lambda backend: backend, **options):
    return fmscreen.min_accuracy("angle", X, Y, device=wrap(cloud.backend()), **OPTIONS | options)


def interrupt():
    os.kill(os.getpid(), signal.SIGINT)
    return QUEUED


@pytest.mark.parametrize(
    "wrap",
    [lambda backend: backend, runtime.SamplerV2, server_side, runtime.Session, runtime.Batch],
)
def test_a_real_backend_gives_the_maps_values(wrap):
    rows = np.random.default_rng(1).uniform(0.2, 3, (3, 3))
    assert_measures("zz:reps=1,scale=0.4", wrap(Cloud().backend()), rows=rows)


@pytest.mark.parametrize("wrap", [runtime.SamplerV2, server_side])
def test_polls_and_replies_that_fail_cost_nothing(wrap, tmp_path):
    cloud = Cloud({1: [QUEUED, TIMEOUT, TIMEOUT, RUNNING, TIMEOUT, TIMEOUT, OSError(), DONE]})
    cloud.replies = [TIMEOUT, "", None]
    details = one(cloud, wrap).details
    assert details["job_ids"] == [*cloud.jobs] == ["job-1"]
    assert details["total_shots"] == cloud.paid_shots == JOB_SHOTS
    assert not [*tmp_path.iterdir()]


@pytest.mark.parametrize(
    ("state", "words", "jobs"),
    [(CANCELLED, "stopped .cancelled", 2), (CAPPED, "ran longer", 2), (INVALID, "Validation", 3)],
)
def test_a_job_that_ends_badly_is_not_submitted_again(state, words, jobs):
    cloud = Cloud({2: [QUEUED, state]})
    first, second, third = map(screen(cloud).get, MAPS)
    assert len(cloud.jobs) == jobs and first.error is None
    assert re.search(f"job-2 .*{words}", second.error)
    assert (second.details["job_ids"], second.details["lost_shots"]) == (["job-2"], JOB_SHOTS)
    assert sum(r.details["total_shots"] for r in (first, second, third)) == cloud.paid_shots
    assert third.error is None if jobs == 3 else "no more jobs, since the job job-2" in third.error


def test_a_reply_that_stays_empty_is_named():
    cloud = Cloud()
    cloud.replies = [""] * 4
    with pytest.raises(PluginError, match="job-1 is done, but its reply is empty"):
        one(cloud, resume="jobs")
    assert one(cloud, resume="jobs").details["job_ids"] == [*cloud.jobs] == ["job-1"]


@pytest.mark.parametrize(
    ("status", "errors", "words"),
    [(503, 0, ""), (429, 0, ""), (400, 1, "did not take the job"), (-1, 3, "may be queued")],
)
def test_a_submission_is_repeated_only_if_no_job_can_have_been_made(status, errors, words):
    cloud = Cloud()
    cloud.refusals = [RequestsApiError("No", status)]
    results = screen(cloud)
    assert sum(bool(result.error) for result in results.values()) == errors
    assert words in (results["angle"].error or "") and len(cloud.jobs) == 3 - errors


def test_ctrl_c_cancels_the_queued_job_and_resuming_pays_for_nothing_twice(caplog):
    cloud = Cloud({3: [QUEUED, interrupt, QUEUED]})
    with pytest.raises(KeyboardInterrupt):
        screen(cloud, resume="jobs")
    assert cloud.cancelled == ["job-3"] and "job-3 was cancelled" in caplog.text
    results = screen(cloud, resume="jobs")
    assert [results[name].details["job_ids"] for name in MAPS] == [["job-1"], ["job-2"], ["job-4"]]
    assert sum(r.details["total_shots"] for r in results.values()) == cloud.paid_shots
    with caplog.at_level(logging.INFO, "fmscreen"):
        again = screen(cloud, resume="jobs")
    assert len(cloud.jobs) == 4 and "Took 3 jobs" in caplog.text
    assert [r.to_dict() for r in again.values()] == [r.to_dict() for r in results.values()]


def test_ctrl_c_during_a_submission_still_learns_the_id():
    cloud = Cloud({1: [QUEUED]})
    cloud.refusals = [interrupt]
    with pytest.raises(KeyboardInterrupt):
        one(cloud)
    assert cloud.cancelled == [*cloud.jobs] == ["job-1"]


@pytest.mark.parametrize(
    ("answers", "error"), [([RUNNING, interrupt], KeyboardInterrupt), ([TIMEOUT], PluginError)]
)
def test_a_job_that_was_left_is_collected_by_the_next_run(answers, error):
    cloud = Cloud({1: answers})
    with pytest.raises(error):
        one(cloud, resume="jobs")
    cloud.jobs["job-1"].answers = [RUNNING, RUNNING, RUNNING, DONE]
    assert one(cloud, resume="jobs").certificate == one(Cloud()).certificate
    assert [*cloud.jobs] == ["job-1"] and not cloud.cancelled


def test_without_a_resume_file_a_late_failure_still_loses_nothing(caplog):
    cloud, options = Cloud({3: [INVALID]}), {"shots": 250, "holdout": 0.34}
    screen(cloud, **options)
    (path,) = re.findall(r"kept in (\S+)\. ", caplog.text)
    before = len(cloud.jobs)
    results = screen(cloud, resume=path, **options)
    assert len(cloud.jobs) == before + 2  # the third map, and its held-out rows
    assert all(result.holdout for result in results.values())


def test_a_resumed_map_stays_on_its_qubits_after_a_new_calibration():
    cloud = Cloud({2: [CANCELLED]})
    cloud.configuration["max_shots"] = 50
    with pytest.raises(PluginError):
        one(cloud, resume="jobs")
    layout = one(Cloud()).details["layout"]
    for qubit in layout:
        for entry in cloud.properties["qubits"][qubit]:
            entry["value"] = 0.4 if entry["name"] == "readout_error" else entry["value"]
    assert one(cloud, resume="jobs").details["layout"] == layout
    assert len(cloud.jobs) == 3 and one(cloud).details["layout"] != layout


def test_jobs_are_reused_only_for_the_same_circuits_on_the_same_device():
    cloud, x = Cloud(), ParameterVector("x", 2)
    circuit = QuantumCircuit(2)
    circuit.ry(x[0] + x[1], [0, 1])

    def run(fmap=circuit, rows=X, labels=Y, device=None, **options):
        before, device = len(cloud.jobs), device or cloud.backend()
        fmscreen.min_accuracy(fmap, rows, labels, device=device, resume="f", **OPTIONS | options)
        return len(cloud.jobs) - before

    routed = [transpile(circuit, cloud.backend(), initial_layout=at) for at in ([0, 1], [3, 4])]
    delayed = runtime.SamplerV2(cloud.backend(), {"execution": {"rep_delay": 4e-4}})
    fresh = [run(), run(rows=X + 0.1), run(shots=99), run(random_state=1), run(device=delayed)]
    assert [*fresh, *map(run, routed)] == [1] * 7
    assert [run(), run(labels=~Y), run(device=runtime.SamplerV2(cloud.backend()))] == [0] * 3


@pytest.mark.parametrize("mode", [runtime.Session, runtime.Batch])
def test_jobs_join_the_session_that_is_open(mode):
    cloud = Cloud()
    backend = cloud.backend()
    with mode(backend) as session:
        fmscreen.screen(MAPS, X, Y, device=backend, n_jobs=3, holdout=0.34, **OPTIONS)
    assert [job.session for job in cloud.jobs.values()] == [session.session_id] * 6


@pytest.mark.parametrize("wrap", [runtime.SamplerV2, server_side])
@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"twirling": {"enable_gates": True}}, "twirls"),
        ({"twirling": {"enable_measure": True}}, "twirls"),
        ({"execution": {"init_qubits": False}}, "does not reset"),
        ({"execution": {"meas_type": "kerneled"}}, "no bits"),
    ],
)
def test_shots_that_are_not_independent_bits_are_refused(wrap, options, words):
    cloud = Cloud()
    with pytest.raises(InputError, match=words):
        one(cloud, lambda backend: wrap(backend, options))
    assert not cloud.jobs


@pytest.mark.parametrize("wrap", [lambda backend: backend, server_side])
def test_fractional_angles_are_folded_into_their_range(wrap):
    x, circuit = ParameterVector("x", 3), QuantumCircuit(3)
    for qubit in range(3):
        circuit.ry(x[qubit], qubit)
    circuit.rzz(3 * x[0] * x[1] - 7, 0, 1)
    circuit.rx(0.3, 1)
    circuit.rzz(-2.0, 1, 2)
    cloud, rows = Cloud(fractional=True), np.random.default_rng(2).uniform(0, 3, (8, 3))
    assert_measures(circuit, wrap(cloud.backend()), rows=rows)
    sent = [one for job in cloud.jobs.values() for made in job.circuits for one in made.data]
    angles = [float(one.params[0]) for one in sent if one.name == "rzz"]
    assert len(set(angles)) >= 8 and 0 <= min(angles) <= max(angles) <= np.pi / 2 + 1e-10


def test_a_noise_model_in_the_samplers_options_meets_the_gates_that_it_names():
    model = noise.NoiseModel()
    model.add_all_qubit_quantum_error(noise.depolarizing_error(0.3, 1), "sx")
    sampler = server_side(AerSimulator(), {"simulator": {"noise_model": model}})
    values, source = measure("angle", sampler, np.zeros((1, 1)), ["Z0"], shots=3000)
    assert 0.1 < values[0, 0] < 0.6 and source.details["jobs"] == 2


def test_an_estimator_shares_its_backend_with_its_clones():
    model = fmscreen.ScreenedSVC("angle", device=Cloud().backend(), **OPTIONS)
    assert clone(model).fit(X, Y).device is model.device


def test_the_command_line_resumes_a_devices_jobs(monkeypatch):
    cloud = Cloud({2: [QUEUED, interrupt, QUEUED]})
    monkeypatch.setattr(Cloud, "current", cloud, raising=False)
    with open("device.py", "w") as file:
        file.write("from tests.support.ibm_cloud import Cloud\nqpu = Cloud.current.backend()")
    np.savetxt("rows.csv", np.c_[np.random.default_rng(0).normal(size=(6, 2)), Y], delimiter=",")
    command = (
        "rank rows.csv -m angle -m z --device device.py:qpu --shots 50 --resume jobs -o r.json"
    )
    stopped = invoke(command)
    assert stopped.exit_code == 130 and "job-2 was cancelled" in stopped.stderr
    assert invoke(command).exit_code == 0 == invoke("verify r.json rows.csv").exit_code
    spent = [result.details["total_shots"] for result in fmscreen.load("r.json")]
    assert sum(spent) == cloud.paid_shots and len(cloud.jobs) == 3
