"""Cirq circuits and Cirq JSON as feature maps, and maps as Cirq circuits."""

from pathlib import Path
from typing import Any

import fmscreen
from fmscreen_plugins.frameworks import comes_from, load


def make_exporter() -> fmscreen.Exporter:
    """Writes maps as Cirq circuits."""
    return load("cirq", "exporter", "Exporting to Cirq").CirqExporter()


@fmscreen.hookimpl
def fmscreen_exporters(register: fmscreen.Register) -> None:
    register("cirq", make_exporter)


@fmscreen.hookimpl
def fmscreen_adapt(foreign: object, options: dict[str, Any]) -> object:
    if comes_from(foreign, "cirq", "AbstractCircuit"):
        return load("cirq", "maps", "A Cirq circuit").CirqMap(foreign, options)
    if isinstance(foreign, Path) and foreign.suffix.lower() == ".json":
        return load("cirq", "maps", f"Reading {foreign}").read_file(foreign, options)
    return None
