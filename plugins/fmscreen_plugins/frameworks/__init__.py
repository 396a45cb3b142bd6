"""What the Qiskit, PennyLane and Cirq plugins share. It imports none of them."""

import importlib
import importlib.util
import re
from types import ModuleType

from fmscreen import MissingExtraError

# As in the extras. pip does not hold a library to them if it was installed by itself.
LOWEST_VERSIONS = {"qiskit": "2.3", "qiskit_aer": "0.17", "pennylane": "0.45", "cirq": "1.7"}


def comes_from(foreign: object, package: str, name: str) -> bool:
    """Whether `foreign` is an instance of that package's class `name`."""
    return any(
        kind.__name__ == name and kind.__module__.partition(".")[0] == package
        for kind in type(foreign).__mro__
    )


def need(package: str, extra: str, what: str) -> None:
    """Refuse `what` with the install command, unless `package` is installed and new enough."""
    if importlib.util.find_spec(package) is None:
        raise MissingExtraError(what, extra)
    if lowest := LOWEST_VERSIONS.get(package):
        version = importlib.import_module(package).__version__
        if _numbers(version) < _numbers(lowest):
            lack = f"with {package} {lowest} or later, and this is {package} {version}"
            raise MissingExtraError(what, extra, lack)


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:3]]


def load(framework: str, module: str, what: str) -> ModuleType:
    """A module of a framework's plugin, which imports that framework."""
    need(framework, framework, what)
    return importlib.import_module(f"fmscreen_plugins.{framework}.{module}")
