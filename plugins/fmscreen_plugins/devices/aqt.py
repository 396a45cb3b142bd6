"""AQT's sampler, which measures every qubit of a line itself."""

from collections.abc import Sequence
from typing import Any

import cirq
import numpy as np
from cirq_aqt import AQTSamplerLocalSimulator
from cirq_aqt.aqt_target_gateset import AQTTargetGateset

from fmscreen_plugins.devices.cirq import CirqDevice
from fmscreen_plugins.devices.cirq_compiling import Hardware


class AQTDevice(CirqDevice):
    def __init__(self, target: Any) -> None:
        super().__init__(target)
        self.paid = not isinstance(target, AQTSamplerLocalSimulator)
        if self.paid:
            self.max_circuits = 1  # each is a job there, and so is kept as soon as it ends

    def hardware(self) -> Hardware:
        return Hardware(AQTTargetGateset())

    def settings(self) -> object:
        target = self.target
        return ("AQT", target.remote_host, target.workspace, target.resource) if self.paid else None

    def _measurement(self, read: Sequence[cirq.Qid], key: str) -> cirq.Circuit:
        """It counts a qubit only if a gate touches it."""
        return cirq.Circuit((cirq.Z**0).on_each(read))

    def _run(
        self, circuits: list[cirq.Circuit], key: str, n_qubits: int, shots: int, seed: int
    ) -> list[np.ndarray]:
        results = self.target.run_batch(circuits, repetitions=shots)
        return [result.measurements["m"][:, :n_qubits] for (result,) in results]
