"""Qiskit circuits as feature maps, and maps as Qiskit circuits."""

import fmscreen
from fmscreen_plugins.frameworks import load


def exporter() -> fmscreen.Exporter:
    """Writes maps for Qiskit."""
    return load("qiskit", "exporter", "Exporting to Qiskit").QiskitExporter()


@fmscreen.hookimpl
def fmscreen_exporters(register: fmscreen.Register) -> None:
    register("qiskit", exporter)
