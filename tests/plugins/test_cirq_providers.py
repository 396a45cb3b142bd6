"""Providers' real Cirq samplers, with their servers in this process."""

import functools
import tempfile

import cirq
import cirq_aqt
import cirq_ionq
import numpy as np
import pennylane as qml
import pytest
import sympy

import fmscreen
from fmscreen import PluginError

from tests.support.devices import Tangled, X, assert_measures

MAPS = [Tangled(), "zz:reps=1,scale=0.5", "angle", "amplitude"]
Y = [0, 1, 0]


@pytest.fixture(autouse=True)
def in_a_folder(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.chdir(tmp_path)


class IonQ:
    """Its client's calls. Circuits are rebuilt from what the serializer wrote."""

    default_target = None

    def __init__(self):
        self.jobs, self.statuses = {}, {}

    def sampler(self, target="qpu", **options):
        service = cirq_ionq.Service(remote_host="http://127.0.0.1:9", api_key="none")
        service._client = self
        return service.sampler(target, **options)

    def create_job(self, serialized_program, repetitions, target, **_):
        if hasattr(serialized_program, "body"):  # as it was called before Cirq 1.6
            serialized_program.input = serialized_program.body
        self.jobs[name := f"job-{len(self.jobs) + 1}"] = serialized_program, repetitions, target
        return {"id": name}

    def get_job(self, job_id):
        program, shots, target = self.jobs[job_id]
        job = {"id": job_id, "status": self.statuses.get(job_id, "completed")}
        job |= {
            "metadata": program.metadata | {"shots": shots},
            "backend": target,
            "target": target,
        }
        return job | {
            "stats": {"qubits": program.input["qubits"]},
            "qubits": program.input["qubits"],
        }

    def get_results(self, job_id, **_):
        serialized, shots, target = self.jobs[job_id]
        program = serialized.input
        circuit = cirq.Circuit(map(self.operation, program["circuit"]))
        if program["qubits"] > 10:  # a product of bits
            flipped = [
                op.qubits[0].x
                for op in circuit.all_operations()
                if abs(cirq.unitary(op)[1, 0]) > 0.9
            ]
            return {str(sum(1 << qubit for qubit in flipped)): 1.0}
        order = cirq.LineQubit.range(program["qubits"])[::-1]
        chances = np.abs(circuit.final_state_vector(qubit_order=order, dtype=complex)) ** 2
        if target == "qpu":
            chances = np.random.default_rng(len(self.jobs)).multinomial(shots, chances) / shots
        return dict(enumerate(chances))

    @staticmethod
    def operation(gate):
        half_turns = gate.get("rotation", 0) / np.pi
        turned = {
            "rx": cirq.X,
            "ry": cirq.Y,
            "rz": cirq.Z,
            "xx": cirq.XX,
            "yy": cirq.YY,
            "zz": cirq.ZZ,
        }
        gates = {name: base**half_turns for name, base in turned.items()}
        gates |= {
            name: getattr(cirq, name.upper())
            for name in ("x", "y", "z", "h", "s", "t", "swap", "cnot")
        }
        gates |= {"v": cirq.X**0.5, "vi": cirq.X**-0.5, "si": cirq.S**-1, "ti": cirq.T**-1}
        qubits = gate.get("targets") or [gate["control"], gate["target"]]
        return gates[gate["gate"]](*map(cirq.LineQubit, qubits))


def on_a_grid():
    (a, b, c), x = cirq.GridQubit.rect(1, 3, top=40), sympy.symbols("x:3")
    turns = [cirq.ry(angle)(qubit) for angle, qubit in zip(x, (a, b, c), strict=True)]
    return cirq.Circuit(
        turns, cirq.CCX(a, c, b), cirq.ISWAP(a, c) ** 0.3, cirq.global_phase_operation(1j)
    )


@functools.cache
def google_engine():
    engines = pytest.importorskip("cirq_google").engine
    device = engines.create_device_from_processor_id("rainbow")
    processor = engines.SimulatedLocalProcessor(
        processor_id="rainbow", sampler=cirq.Simulator(seed=0), device=device
    )
    return engines.SimulatedLocalEngine([processor])


PROVIDERS = {
    "ionq": lambda: IonQ().sampler(),
    "aqt": lambda: cirq_aqt.AQTSamplerLocalSimulator(simulate_ideal=True),
    "google": lambda: google_engine().get_sampler("rainbow"),
}


@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.parametrize("fmap", [*MAPS, on_a_grid()], ids=lambda fmap: str(fmap)[:9].strip())
def test_any_map_is_compiled_to_the_samplers_gates(provider, fmap):
    rows = np.random.default_rng(2).normal(size=(2, 13)) if fmap == "amplitude" else X
    assert_measures(fmap, PROVIDERS[provider](), rows=rows, shots=3000)


def test_a_qubit_that_no_gate_touches_keeps_its_place_on_aqt():
    fmap = fmscreen.feature_map(lambda x: qml.RY(x[0], 2), wires=3)
    assert_measures(fmap, PROVIDERS["aqt"](), axes=["Z0", "Z1", "Z2"])


def test_ionqs_serializer_has_room_for_the_keys_of_a_wide_map():
    bits = np.random.default_rng(0).integers(0, 2, (2, 100))
    axes, cloud = [f"Z{qubit}" for qubit in range(100)], IonQ()
    assert_measures("angle", cloud.sampler(), 1 - 2 * bits, np.pi * bits, axes, shots=200)
    assert [job[0].error_mitigation for job in cloud.jobs.values()] == [{"debiasing": False}] * 2


def test_ionqs_simulator_does_not_repeat_its_noise():
    sampler = IonQ().sampler("simulator", seed=1)
    source = assert_measures("angle", sampler, rows=np.ones((6, 1)), axes=["Z0"])
    assert len(np.unique(source.values([source.space.parse("Z0")]))) > 3


def test_an_ionq_job_that_was_cancelled_stops_the_run_and_the_others_are_kept():
    cloud, options = IonQ(), {"shots": 100, "max_weight": 1, "resume": "jobs"}
    cloud.statuses["job-5"] = "canceled"
    with pytest.raises(PluginError, match="job-5 was stopped"):
        fmscreen.min_accuracy("angle", X[:, :1], Y, device=cloud.sampler(), **options)
    assert len(cloud.jobs) == 5
    fmscreen.min_accuracy("angle", X[:, :1], Y, device=cloud.sampler(), **options)
    assert len(cloud.jobs) == 9 + 1


class RemoteAQT(cirq_aqt.AQTSampler):
    sent = 0

    def _send_json(self, **job):
        self.sent += 1
        if self.sent == 5:
            raise ConnectionError("The poll was lost.")
        return cirq_aqt.AQTSamplerLocalSimulator(simulate_ideal=True)._send_json(**job)


def test_a_job_without_an_id_is_not_tried_again_and_the_others_are_kept():
    sampler = RemoteAQT("workspace", "resource", "token", "http://127.0.0.1:9")
    options = {"device": sampler, "shots": 100, "max_weight": 1, "resume": "jobs"}
    (failed,) = fmscreen.screen("angle", X[:, :1], Y, **options)
    assert "poll was lost" in failed.error
    assert (sampler.sent, failed.details["total_shots"], failed.details["lost_shots"]) == (
        5,
        500,
        100,
    )
    (result,) = fmscreen.screen("angle", X[:, :1], Y, **options)
    assert result.error is None and sampler.sent == 9 + 1
