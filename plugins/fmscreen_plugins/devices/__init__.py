"""Qiskit's samplers and backends, PennyLane's devices and Cirq's samplers, as `fmscreen.Device`."""

import fmscreen
from fmscreen_plugins.frameworks import comes_from, need


@fmscreen.hookimpl
def fmscreen_adapt(foreign: object) -> fmscreen.Device | None:
    if comes_from(foreign, "qiskit", "BaseEstimatorV2"):
        raise fmscreen.InputError(
            f"{type(foreign).__name__} is an estimator, which gives no shots to count: several "
            "only add Gaussian noise to exact values, and no bound would hold. As the `device`, "
            "pass a SamplerV2 or a backend."
        )
    if comes_from(foreign, "qiskit_ibm_runtime", "Session"):  # or a Batch
        from qiskit_ibm_runtime import SamplerV2

        foreign = SamplerV2(mode=foreign)
    if any(comes_from(foreign, "qiskit", kind) for kind in ("BaseSamplerV2", "BackendV2")):
        need("qiskit", "qiskit", "A Qiskit device")
        from fmscreen_plugins.devices.qiskit import QiskitDevice, backend_of

        if comes_from(backend_of(foreign), "qiskit_ibm_runtime", "IBMBackend"):
            from fmscreen_plugins.devices.ibm import IBMDevice

            return IBMDevice(foreign)
        return QiskitDevice(foreign)
    if comes_from(foreign, "pennylane", "Device"):
        need("pennylane", "pennylane", "A PennyLane device")
        from fmscreen_plugins.devices.pennylane import PennyLaneDevice

        return PennyLaneDevice(foreign)
    if comes_from(foreign, "cirq", "Sampler"):
        need("cirq", "cirq", "A Cirq sampler")
        from fmscreen_plugins.devices.cirq import CirqDevice

        if comes_from(foreign, "cirq_ionq", "Sampler"):
            from fmscreen_plugins.devices.ionq import IonQDevice

            return IonQDevice(foreign)
        if comes_from(foreign, "cirq_aqt", "AQTSampler"):
            from fmscreen_plugins.devices.aqt import AQTDevice

            return AQTDevice(foreign)
        return CirqDevice(foreign)
    return None
