"""Maps as another framework's own objects and files."""

import json
import pprint
import sys
from pathlib import Path
from types import ModuleType

import numpy as np

from fmscreen._base.errors import InputError
from fmscreen._base.files import write_whole
from fmscreen.circuits.exporter import Exporter
from fmscreen.circuits.maps import CircuitMap, host_of
from fmscreen.data import Preprocessor
from fmscreen.host.host import Host, Plugins
from fmscreen.run.candidates import feature_map

_PREPROCESS = """

# preprocess(table) turns rows of the original columns into the rows that feature_map takes.
preprocess = Preprocessor.from_dict(
{}
).transform
"""


def export_file(
    fmap: object,
    framework: str,
    n_features: int | None = None,
    preprocessor: Preprocessor | None = None,
    path: str | Path | None = None,
    host: Host | None = None,
    *,
    plugins: Plugins = (),
) -> list[Path]:
    """Write a map in the format that the suffix of `path` names. Returns the files written.

    A .py file defines `feature_map` and `preprocess`. Beside a circuit file, the preprocessing
    goes in NAME.preprocessing.json, for `Preprocessor.from_dict`.
    """
    if path is None:
        raise InputError("Say where to write the map, with path=...")
    path, host = Path(path), host_of(fmap, plugins, host)
    contents = {path: export_bytes(fmap, framework, n_features, preprocessor, path.suffix, host)}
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
) -> bytes:
    """The content of such a file. Only a .py file holds the preprocessing."""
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
        source = _rebuilding_script(fmap, framework, width, host)
    if preprocessor:
        fitted = pprint.pformat(preprocessor.to_dict(), width=100, compact=True, sort_dicts=False)
        source = f"from fmscreen.data import Preprocessor\n{source}{_PREPROCESS.format(fitted)}"
    return source.encode()


def _rebuilding_script(fmap: CircuitMap, framework: str, width: int, host: Host) -> str:
    """A script that makes the map again from its spec, with any plugins that were passed."""
    if fmap.spec is None:
        raise InputError(f"No spec rebuilds {fmap.name!r}, so no .py file can. Use `export`.")
    imports, plugins = ["fmscreen"], []
    built_in = host.built_in("exporter", framework) and host.built_in("feature map", fmap.spec)
    for plugin in () if built_in else host.given:
        if isinstance(plugin, str | Path):
            plugins.append(repr(str(Path(plugin).resolve())))
        elif isinstance(plugin, ModuleType) and plugin.__spec__ and plugin.__name__ in sys.modules:
            imports.append(plugin.__name__)
            plugins.append(plugin.__name__)
        else:
            raise InputError(
                f"A .py file cannot load the plugin {plugin!r:.60}. Pass it as a file or an "
                "importable module, or use `export`."
            )
    passed = f", plugins=[{', '.join(plugins)}]" if plugins else ""
    made = f"fmscreen.feature_map({fmap.spec!r}{passed}).export({framework!r}, {width})"
    return "".join(f"import {name}\n" for name in imports) + f"\nfeature_map = {made}\n"
