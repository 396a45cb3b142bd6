"""Qiskit circuits, QPY and OpenQASM 3 as feature maps, and maps as Qiskit circuits."""

from pathlib import Path
from typing import Any

import fmscreen
from fmscreen_plugins.frameworks import comes_from, load


def make_exporter() -> fmscreen.Exporter:
    """Writes maps as Qiskit circuits."""
    return load("qiskit", "exporter", "Exporting to Qiskit").QiskitExporter()


@fmscreen.hookimpl
def fmscreen_exporters(register: fmscreen.Register) -> None:
    register("qiskit", make_exporter)


@fmscreen.hookimpl
def fmscreen_adapt(foreign: object, options: dict[str, Any]) -> object:
    if comes_from(foreign, "qiskit", "QuantumCircuit"):
        return load("qiskit", "maps", "A Qiskit circuit").QiskitMap(foreign, options)
    if isinstance(foreign, Path) and foreign.suffix.lower() in (".qpy", ".qasm", ".qasm3"):
        return load("qiskit", "maps", f"Reading {foreign}").read_file(foreign, options)
    return None
