"""What the Qiskit, PennyLane and Cirq plugins share. It imports none of them."""

import importlib
import importlib.util
from types import ModuleType
from typing import Any

from fmscreen import MissingExtraError


def comes_from(foreign: Any, package: str, name: str) -> bool:
    """Whether `foreign` is an instance of that package's class `name`."""
    return any(
        kind.__name__ == name and kind.__module__.partition(".")[0] == package
        for kind in type(foreign).__mro__
    )


def need(package: str, extra: str, what: str) -> None:
    """Refuse `what` with the install command, unless `package` is installed."""
    if importlib.util.find_spec(package) is None:
        raise MissingExtraError(what, extra)


def load(framework: str, module: str, what: str) -> ModuleType:
    """A module of a framework's plugin, which imports that framework."""
    need(framework, framework, what)
    return importlib.import_module(f"fmscreen_plugins.{framework}.{module}")
