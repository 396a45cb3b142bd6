"""Qiskit circuits and kernels, QPY and OpenQASM 3 as feature maps, and maps as Qiskit circuits."""

from pathlib import Path
from typing import Any

import fmscreen
from fmscreen_plugins.frameworks import comes_from, load

_LEARNING = "qiskit_machine_learning"
_KERNEL_HOLDERS = ("QSVC", "QSVR", "PegasosQSVC", "QuantumKernelTrainerResult")


def make_exporter() -> fmscreen.Exporter:
    """Writes maps as Qiskit circuits."""
    return load("qiskit", "exporter", "Exporting to Qiskit").QiskitExporter()


@fmscreen.hookimpl
def fmscreen_exporters(register: fmscreen.Register) -> None:
    register("qiskit", make_exporter)


@fmscreen.hookimpl
def fmscreen_adapt(foreign: Any, options: dict[str, Any]) -> object:
    if comes_from(foreign, "qiskit", "QuantumCircuit"):
        return load("qiskit", "maps", "A Qiskit circuit").QiskitMap(foreign, options)
    if any(comes_from(foreign, _LEARNING, kind) for kind in _KERNEL_HOLDERS):
        foreign = foreign.quantum_kernel
        if not comes_from(foreign, _LEARNING, "BaseKernel"):
            raise fmscreen.InputError("The model has no quantum kernel. Pass the circuit itself.")
    if comes_from(foreign, _LEARNING, "BaseKernel"):
        return load("qiskit", "kernels", "A Qiskit kernel").kernel_map(foreign, options)
    if isinstance(foreign, Path) and foreign.suffix.lower() in (".qpy", ".qasm", ".qasm3"):
        return load("qiskit", "maps", f"Reading {foreign}").read_file(foreign, options)
    return None
