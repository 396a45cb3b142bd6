"""Cirq circuits as feature maps, and maps as Cirq circuits."""

import fmscreen
from fmscreen_plugins.frameworks import load


def exporter() -> fmscreen.Exporter:
    """Writes maps for Cirq."""
    return load("cirq", "exporter", "Exporting to Cirq").CirqExporter()


@fmscreen.hookimpl
def fmscreen_exporters(register: fmscreen.Register) -> None:
    register("cirq", exporter)
