"""IonQ's sampler, driven through its service so that each job has an id."""

import zlib
from typing import Any

import cirq
import cirq_ionq
import numpy as np

from fmscreen import InputError
from fmscreen.shots import JobState, QueuedDevice
from fmscreen_plugins.cirq.internals import ionq_parts
from fmscreen_plugins.devices.cirq import CirqDevice
from fmscreen_plugins.devices.cirq_compiling import Hardware

_STATES = {
    **dict.fromkeys(("running", "started"), JobState.RUNNING),
    "completed": JobState.DONE,
    **dict.fromkeys(("failed", "deleted"), JobState.FAILED),
    "canceled": JobState.STOPPED,
}


class IonQDevice(CirqDevice, QueuedDevice):
    max_circuits = 1

    def __init__(self, target: Any) -> None:
        super().__init__(target)
        self._service, self._backend = ionq_parts(target)
        self.name = " ".join(filter(None, ("IonQ", self._backend)))

    def hardware(self) -> Hardware:
        return Hardware(cirq_ionq.IonQTargetGateset())

    def settings(self) -> object:
        service = self._service
        return ("IonQ", service.remote_host, self._backend, service.job_settings)

    def _run(
        self, circuits: list[cirq.Circuit], key: str, n_qubits: int, shots: int, seed: int
    ) -> str:
        try:
            # Debiasing would split the shots among a few variants of the circuit, as twirling does.
            job = self._service.create_job(
                circuits[0], shots, target=self._backend, error_mitigation={"debiasing": False}
            )
        except (ValueError, cirq_ionq.IonQException) as error:
            if (
                isinstance(error, OSError)
                or not 400 <= (getattr(error, "status_code", 400) or 0) < 500
            ):
                raise
            raise InputError(f"{self.name} did not take the job: {error}") from error
        return job.job_id()

    def state(self, job_id: str) -> JobState:
        try:
            return _STATES.get(self._service.get_job(job_id).status(), JobState.QUEUED)
        except cirq_ionq.IonQNotFoundException:
            return JobState.FAILED

    def outcomes(self, job_id: str) -> list[np.ndarray]:
        result = self._service.get_job(job_id).results()
        result = result[0] if isinstance(result, list) else result
        # Its simulator gives probabilities. The sampler's seed would repeat for every circuit.
        simulated = isinstance(result, cirq_ionq.SimulatorResult)
        seed = {"seed": zlib.crc32(job_id.encode())} if simulated else {}
        return list(result.to_cirq_result(**seed).measurements.values())

    def cancel(self, job_id: str) -> None:
        self._service.get_job(job_id).cancel()

    def reason(self, job_id: str) -> str:
        try:
            self._service.get_job(job_id).results()
        except RuntimeError as error:
            return str(error)
        return ""
