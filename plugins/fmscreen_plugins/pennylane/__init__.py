"""PennyLane circuits as feature maps, and maps as PennyLane circuits."""

import fmscreen
from fmscreen_plugins.frameworks import load


def exporter() -> fmscreen.Exporter:
    """Writes maps for PennyLane."""
    return load("pennylane", "exporter", "Exporting to PennyLane").PennyLaneExporter()


@fmscreen.hookimpl
def fmscreen_exporters(register: fmscreen.Register) -> None:
    register("pennylane", exporter)
