"""qiskit-ibm-runtime's real service, backend and jobs, over a client that runs in this process."""

import copy
import json
import types

import numpy as np
from qiskit.primitives import StatevectorSampler
from qiskit_ibm_runtime import QiskitRuntimeService, RuntimeEncoder
from qiskit_ibm_runtime.api.exceptions import RequestsApiError
from qiskit_ibm_runtime.fake_provider import FakeManilaV2

INSTANCE, NAME = "crn:test", "ibm_test"
CANCELLED = {"status": "Cancelled"}
CAPPED = {"status": "Cancelled", "reason": "Ran too long", "reason_code": 1305}
INVALID = {"status": "Failed", "reason": "Validation failed", "reason_code": 1517}
QUEUED, RUNNING, DONE = ({"status": status} for status in ("Queued", "Running", "Completed"))
TIMEOUT = RequestsApiError("Read timed out")


class Cloud:
    """Five faultless qubits on a line. `script` gives a job's answers to its polls, by its number.

    An answer is a state, an exception to raise, or a function to call. The last one repeats.
    """

    _instance = INSTANCE

    def __init__(self, script=(), fractional=False):
        self.script, self.jobs, self.cancelled = dict(script), {}, []
        self.refusals, self.replies = [], []  # for the next submissions, and the next results
        self.fractional = fractional
        fake = FakeManilaV2()
        self.configuration = json.loads(_text(fake, fake.conf_filename)) | {"backend_name": NAME}
        self.properties = json.loads(_text(fake, fake.props_filename))
        if fractional:
            self._add_gate("rzz", like="cx")
            self._add_gate("rx", like="sx")

    def _add_gate(self, name, like):
        self.configuration["basis_gates"].append(name)
        self.configuration["supported_instructions"].append(name)
        described = next(gate for gate in self.configuration["gates"] if gate["name"] == like)
        self.configuration["gates"].append(described | {"name": name, "parameters": ["theta"]})
        alike = [gate for gate in self.properties["gates"] if gate["gate"] == like]
        self.properties["gates"] += [
            copy.deepcopy(gate) | {"gate": name, "name": name} for gate in alike
        ]

    def backend(self):
        """Through a service of its own, as a new process would have it."""
        service = object.__new__(QiskitRuntimeService)
        vars(service).update(
            _api_clients={INSTANCE: self},
            _active_api_client=self,
            _channel="ibm_quantum_platform",
            _account=types.SimpleNamespace(instance=INSTANCE),
            _backend_configs={},
            _backend_instance_groups=[],
            _backends_info_per_instance={},
            _default_instance=True,
            _saved_instances=[],
            _instance_auto=False,
        )
        return service.backend(NAME, use_fractional_gates=self.fractional)

    @property
    def paid_shots(self):
        """Of every job that was not cancelled while it was queued."""
        return sum(job.shots for name, job in self.jobs.items() if name not in self.cancelled)

    def list_backends(self, *_):
        return [{"name": NAME}]

    def backend_configuration(self, backend_name, **_):
        return copy.deepcopy(self.configuration)

    def backend_properties(self, backend_name, **_):
        return copy.deepcopy(self.properties)

    def backend_status(self, backend_name):
        status = {"operational": True, "pending_jobs": 0, "status_msg": "active"}
        return status | {"backend_name": NAME, "backend_version": "1.0.0"}

    def cloud_usage(self):
        return {}

    def create_session(self, *arguments, **_):
        return {"id": f"session-{arguments[-1]}"}

    def close_session(self, session_id):
        pass

    def program_run(self, program_id, params, session_id, **_):
        if self.refusals:
            _answer(self.refusals.pop(0))
        name = f"job-{len(self.jobs) + 1}"
        pubs, reply = (_for_executor if program_id == "executor" else _for_sampler)(params)
        sampler = StatevectorSampler(seed=np.random.default_rng(len(self.jobs)))
        results = sampler.run(pubs).result()
        self.jobs[name] = types.SimpleNamespace(
            program=program_id,
            session=session_id,
            circuits=[circuit.assign_parameters(v) for circuit, values, _ in pubs for v in values],
            shots=sum(one.data.bits.size * one.data.bits.num_shots for one in results),
            reply=reply(results),
            answers=list(self.script.get(len(self.jobs) + 1, [DONE])),
        )
        return {"id": name, "backend": NAME}

    def job_get(self, job_id, **_):
        if job_id not in self.jobs:
            raise RequestsApiError("Not found", 404)
        job = self.jobs[job_id]
        state = _answer(job.answers.pop(0) if len(job.answers) > 1 else job.answers[0])
        return {"id": job_id, "backend": NAME, "program": {"id": job.program}, "state": state}

    def job_results(self, job_id):
        return _answer(self.replies.pop(0)) if self.replies else self.jobs[job_id].reply

    def job_cancel(self, job_id):
        self.cancelled.append(job_id)
        self.jobs[job_id].answers = [CANCELLED]


def _answer(answer):
    if isinstance(answer, BaseException):
        raise answer
    return answer() if callable(answer) else answer


def _text(fake, name):
    with open(f"{fake.dirname}/{name}") as file:
        return file.read()


def _for_sampler(params):
    pubs = [
        (
            pub.circuit,
            np.atleast_2d(pub.parameter_values.as_array(pub.circuit.parameters)),
            pub.shots,
        )
        for pub in params["pubs"]
    ]
    return pubs, lambda results: json.dumps(results, cls=RuntimeEncoder)


def _for_executor(params):
    from ibm_quantum_schemas.common import CompressedTensorModel
    from ibm_quantum_schemas.executor import version_2_0 as schema
    from qiskit_ibm_runtime.quantum_program import params_converters

    converter = params_converters.QUANTUM_PROGRAM_PARAMS_CONVERTERS[params["schema_version"]]
    program, _ = converter.decoder(converter.model(**params))
    pubs = [(item.circuit, item.circuit_arguments, program.shots) for item in program.items]

    def reply(results):
        arrays = (
            CompressedTensorModel.from_numpy(r.data.bits.to_bool_array("little")) for r in results
        )
        return schema.QuantumProgramResultModel(
            data=[{"results": {"bits": bits}, "metadata": {}} for bits in arrays],
            metadata={"chunk_timing": []},
            passthrough_data=params["quantum_program"]["passthrough_data"],
            semantic_role=params["quantum_program"]["semantic_role"],
        ).model_dump_json()

    return pubs, reply
