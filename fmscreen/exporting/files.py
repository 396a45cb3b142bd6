"""A map in the format that a file's suffix names."""

import json
from pathlib import Path

import numpy as np

from fmscreen._base.errors import InputError
from fmscreen._base.files import write_whole
from fmscreen.circuits.exporter import Exporter
from fmscreen.circuits.maps import CircuitMap, host_of
from fmscreen.data import Preprocessor
from fmscreen.exporting.scripts import Classifier, script_of
from fmscreen.host.host import Host, Plugins
from fmscreen.run.candidates import feature_map


def export_file(
    fmap: object,
    framework: str,
    n_features: int | None = None,
    preprocessor: Preprocessor | None = None,
    path: str | Path | None = None,
    host: Host | None = None,
    *,
    plugins: Plugins = (),
    classifier: Classifier | None = None,
) -> list[Path]:
    """Write a map in the format that the suffix of `path` names. Returns the files written.

    A .py file defines `feature_map`, `preprocess` and, with a classifier, `predict`. Beside a
    circuit file, the preprocessing goes in NAME.preprocessing.json, for `Preprocessor.from_dict`.
    """
    if path is None:
        raise InputError("Say where to write the map, with path=...")
    path, host = Path(path), host_of(fmap, plugins, host)
    content = export_bytes(fmap, framework, n_features, preprocessor, path.suffix, host, classifier)
    contents = {path: content}
    if preprocessor and path.suffix.lower() != ".py":
        saved = json.dumps(preprocessor.to_dict()).encode()
        contents[path.with_suffix(".preprocessing.json")] = saved
    for target, content in contents.items():
        write_whole(str(target), content)
    return list(contents)


def export_bytes(
    fmap: object,
    framework: str,
    n_features: int | None = None,
    preprocessor: Preprocessor | None = None,
    suffix: str = ".py",
    host: Host | None = None,
    classifier: Classifier | None = None,
) -> bytes:
    """The content of such a file. Only a .py file holds the preprocessing and the classifier."""
    host, suffix = host_of(fmap, (), host), suffix.lower()
    exporter: Exporter = host.create("exporter", framework)
    fmap = feature_map(fmap, host)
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
    if suffix != ".py":
        if (circuit := fmap.circuit(width)) is None:
            raise InputError(
                f"The gates of {fmap.name!r} vary with the row, which a {suffix} file cannot "
                "hold. Write a .py file."
            )
        return exporter.dump(circuit, width, suffix)
    return script_of(fmap, exporter, framework, width, preprocessor, classifier, host).encode()
