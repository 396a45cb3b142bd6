"""IBM's processors, whose jobs wait in a queue and are paid for."""

import base64
import io
from typing import Any

import numpy as np
import qiskit_ibm_runtime as runtime
from qiskit import QiskitError, qpy
from qiskit_ibm_runtime.api.exceptions import RequestsApiError

from fmscreen import FeatureMap, Floats, InputError
from fmscreen.shots import Experiment, JobState, QueuedDevice
from fmscreen_plugins.devices.qiskit import QiskitDevice, Transpiled, bits_of
from fmscreen_plugins.devices.qiskit_circuits import Preparation
from fmscreen_plugins.devices.qiskit_samplers import within_bounds

_STATES = {"RUNNING": JobState.RUNNING, "DONE": JobState.DONE, "ERROR": JobState.FAILED}
_TRY_LATER = (429, 503)  # the server says that it has not taken the request
_SHAPING = ("dynamical_decoupling", "execution", "experimental")  # options that change outcomes


class IBMDevice(QiskitDevice, QueuedDevice):
    """For an IBMBackend, or a sampler on one."""

    def __init__(self, target: Any) -> None:
        super().__init__(target)
        self.paid = True
        self._jobs: dict[str, runtime.RuntimeJobV2] = {}

    def reload(self, fmap: FeatureMap, X: Floats, compiled: Any) -> Experiment:
        """A new calibration would move the map to other qubits, in the middle of its rows."""
        circuits = qpy.load(io.BytesIO(base64.b64decode(compiled["qpy"])))
        programs = map(Transpiled, circuits, compiled["orders"], compiled["layouts"], strict=True)
        return self._experiment(self._preparations(fmap, X), list(programs))

    def _experiment(self, parts: list[Preparation], programs: list[Transpiled]) -> Experiment:
        file = io.BytesIO()
        qpy.dump([program.circuit for program in programs], file)
        compiled = {
            "qpy": base64.b64encode(file.getvalue()).decode(),
            "orders": [program.order for program in programs],
            "layouts": [program.layout for program in programs],
        }
        options, backend = self._sampler().options, self.backend
        identity = (
            (
                backend.name,
                getattr(backend, "calibration_id", None),
                sorted(backend.operation_names),
            ),
            [getattr(options, name, None) for name in _SHAPING],
            [part.outline() for part in parts],
        )
        experiment = super()._experiment(parts, programs)
        return experiment._replace(identity=repr(identity), compiled=compiled)

    def _sampler(self) -> Any:
        """For a bare backend it is made afresh, and so joins the session that is now open."""
        bare = self.target is self.backend
        return runtime.SamplerV2(mode=self.backend) if bare else self.target

    def _run(self, pubs: list[tuple[Any, ...]], shots: int, seed: int) -> str:
        try:
            sampler = self._sampler()
            job = sampler.run(within_bounds(sampler, pubs), shots=shots)
        except Exception as error:
            status = _status_behind(error)
            local = isinstance(error, ValueError | QiskitError) and not isinstance(error, OSError)
            refused = local if status is None else 400 <= status < 500
            if refused and not self.may_pass(error):
                raise InputError(f"{self.name} did not take the job: {error}") from error
            raise
        self._jobs[job.job_id()] = job
        return job.job_id()

    def may_pass(self, error: Exception) -> bool:
        """Only where no job can have been made: the runtime wraps a fault of that request alone."""
        status = _status_behind(error)
        earlier_request = isinstance(error, RequestsApiError) and not 400 <= error.status_code < 500
        return earlier_request or status in _TRY_LATER

    def state(self, job_id: str) -> JobState:
        try:
            job = self._job(job_id)
        except runtime.RuntimeJobNotFound:
            return JobState.FAILED
        status = job.status()
        if status.startswith("CANCELLED") or (status == "ERROR" and _ran_too_long(job)):
            return JobState.STOPPED
        return _STATES.get(status, JobState.QUEUED)

    def outcomes(self, job_id: str) -> list[np.ndarray] | None:
        return bits_of(self._job(job_id).result()) or None

    def cancel(self, job_id: str) -> None:
        self._job(job_id).cancel()

    def reason(self, job_id: str) -> str:
        job = self._job(job_id)
        return " ".join((job.error_message() or job.status().lower()).split())

    def _job(self, job_id: str) -> runtime.RuntimeJobV2:
        if job_id not in self._jobs:
            self._jobs[job_id] = self.backend.service.job(job_id)
        return self._jobs[job_id]


def _status_behind(error: BaseException) -> int | None:
    """The HTTP status of the request that failed, which is -1 if it got no answer."""
    causes = (error, error.__context__)
    return next((one.status_code for one in causes if isinstance(one, RequestsApiError)), None)


def _ran_too_long(job: runtime.RuntimeJobV2) -> bool:
    try:
        job.result()
    except runtime.RuntimeJobMaxTimeoutError:
        return True
    except runtime.RuntimeJobFailureError:
        pass
    return False
