"""PennyLane functions and QNodes as feature maps, and maps as PennyLane functions."""

from typing import Any

import fmscreen
from fmscreen_plugins.frameworks import comes_from, load


def make_exporter() -> fmscreen.Exporter:
    """Writes maps as PennyLane functions."""
    return load("pennylane", "exporter", "Exporting to PennyLane").PennyLaneExporter()


@fmscreen.hookimpl
def fmscreen_exporters(register: fmscreen.Register) -> None:
    register("pennylane", make_exporter)


@fmscreen.hookimpl(trylast=True)
def fmscreen_adapt(foreign: object, options: dict[str, Any]) -> object:
    """Takes any function: one that returns a Qiskit or Cirq circuit needs no PennyLane.

    It is asked last, since what another plugin knows may be callable too, as IBM's backends are.
    """
    if not callable(foreign) or isinstance(foreign, type) or comes_from(foreign, "cirq", "Gate"):
        return None
    from fmscreen_plugins.frameworks.functions import FunctionMap

    return FunctionMap(foreign, options)
