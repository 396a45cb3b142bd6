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

    It is asked last, since what another plugin knows may be callable too.
    """
    no_function = comes_from(foreign, "cirq", "Gate") or comes_from(foreign, "qiskit", "Backend")
    if isinstance(foreign, type):  # only a template, such as AngleEmbedding
        no_function = not foreign.__module__.startswith("pennylane.templates.")
    if no_function or not callable(foreign):
        return None
    from fmscreen_plugins.frameworks.functions import FunctionMap

    return FunctionMap(foreign, options)
