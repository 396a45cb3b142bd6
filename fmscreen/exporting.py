"""Maps as another framework's own objects and files."""

import json
import pprint
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from fmscreen.arrays import Complexes
from fmscreen.circuits import Circuit, CircuitMap
from fmscreen.errors import InputError
from fmscreen.hosting.host import Host, default_host

if TYPE_CHECKING:
    from fmscreen.data import Preprocessor

_PREPROCESS = """

# preprocess(table) turns rows of the original columns into the rows that feature_map takes.
preprocess = Preprocessor.from_dict(
{}
).transform
"""


class Exporter(ABC):
    """Writes gate lists in one framework. Subclasses give `convert` and `bound`."""

    suffixes: tuple[str, ...] = ()  # the circuit files that `dump` writes

    @abstractmethod
    def convert(self, circuit: Circuit, n_features: int) -> Any:
        """`circuit` as the framework's object, with one free parameter for each input."""

    @abstractmethod
    def bound(
        self, circuit: Circuit, inputs: Sequence[float], initial: Complexes | None = None
    ) -> Any:
        """The same for one row of a `Batch`, with numbers for angles."""

    def export(self, fmap: CircuitMap, n_features: int) -> Any:
        """The map as the framework's object."""
        circuit = fmap.circuit(n_features)
        return self.convert(circuit, n_features) if circuit else self.by_row(fmap, n_features)

    def by_row(self, fmap: CircuitMap, n_features: int) -> Any:
        """A map whose gates vary with the row, as a function from one row to its circuit."""

        def feature_map(x: Any) -> Any:
            (batch,) = fmap.lower(fmap.check(np.reshape(x, (1, n_features))))
            initial = None if batch.initial is None else batch.initial[0]
            return self.bound(batch.circuit, batch.inputs[0], initial)

        return feature_map

    def dump(self, circuit: Circuit, n_features: int, suffix: str) -> bytes:
        """The content of a file with one of `suffixes`."""
        raise InputError(f"{type(self).__name__} writes no {suffix} files.")

    def script(self, circuit: Circuit, n_features: int) -> str | None:
        """Python source that defines `feature_map` without fmscreen, if the framework has any."""
        return None


def export_file(
    fmap: Any,
    framework: str,
    n_features: int | None = None,
    preprocessor: "Preprocessor | None" = None,
    path: str | Path | None = None,
    host: Host | None = None,
) -> list[Path]:
    """Write a map in the format that the suffix of `path` names. Returns the files written.

    A .py file defines `feature_map` and `preprocess`. Beside a circuit file, the preprocessing
    goes in NAME.preprocessing.json, for `Preprocessor.from_dict`.
    """
    if path is None:
        raise InputError("Say where to write the map, with path=...")
    path = Path(path)
    contents = {path: export_bytes(fmap, framework, n_features, preprocessor, path.suffix, host)}
    if preprocessor and path.suffix.lower() != ".py":
        saved = json.dumps(preprocessor.to_dict()).encode()
        contents[path.with_suffix(".preprocessing.json")] = saved
    for target, content in contents.items():
        try:
            target.write_bytes(content)
        except OSError as error:
            raise InputError(f"Cannot write {target}: {error.strerror}.") from None
    return list(contents)


def export_bytes(
    fmap: Any,
    framework: str,
    n_features: int | None = None,
    preprocessor: "Preprocessor | None" = None,
    suffix: str = ".py",
    host: Host | None = None,
) -> bytes:
    """The content of such a file. Only a .py file holds the preprocessing."""
    from fmscreen.hosting.candidates import feature_map

    host, suffix = host or default_host(), suffix.lower()
    fmap, exporter = feature_map(fmap, host), host.create("exporter", framework)
    if not isinstance(fmap, CircuitMap):
        raise InputError(f"The map {fmap.name!r} is not a list of gates, so it cannot be exported.")
    width = n_features or (preprocessor.n_outputs if preprocessor else fmap.n_features)
    if not width or width < 1:
        raise InputError("Say how many features the rows have, or give the data.")
    if preprocessor and preprocessor.n_outputs != width:
        raise InputError(f"The preprocessing gives {preprocessor.n_outputs} features, not {width}.")
    fmap.check_width(np.empty((1, width)))
    if suffix not in (*exporter.suffixes, ".py"):
        formats = ", ".join((*exporter.suffixes, ".py"))
        raise InputError(f"For {framework}, the file's name must end in one of: {formats}.")
    circuit = fmap.circuit(width)
    if suffix != ".py":
        if circuit is None:
            raise InputError(
                f"The gates of {fmap.name!r} vary with the row, which a {suffix} file cannot "
                "hold. Write a .py file."
            )
        return exporter.dump(circuit, width, suffix)
    source = circuit and exporter.script(circuit, width)
    if not source:
        if fmap.spec is None:
            raise InputError(f"No spec rebuilds {fmap.name!r}, so no .py file can. Use `export`.")
        made = f"fmscreen.feature_map({fmap.spec!r}).export({framework!r}, {width})"
        source = f"import fmscreen\n\nfeature_map = {made}\n"
    if preprocessor:
        fitted = pprint.pformat(preprocessor.to_dict(), width=100, compact=True, sort_dicts=False)
        source = f"from fmscreen.data import Preprocessor\n{source}{_PREPROCESS.format(fitted)}"
    return source.encode()
