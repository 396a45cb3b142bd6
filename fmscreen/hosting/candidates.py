"""Turns whatever users call a map (a spec, a file, a framework's object) into named candidates."""

import copy
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fmscreen.errors import InputError, PluginError, suggest
from fmscreen.hosting.host import Host, default_host
from fmscreen.hosting.scripts import run_script
from fmscreen.maps.base import FeatureMap
from fmscreen.specs import format_spec, format_value, parse_spec

# A path with a suffix, then an object for a .py file, then options.
_FILE = re.compile(r"(?P<path>[^=]+?\.[A-Za-z]\w*)(?::(?P<object>[^:=]+))?(?::(?P<options>.*=.*))?")
_CONTAINER_MODULES = ("builtins", "collections", "itertools", "numpy", "pandas")


class Candidate(NamedTuple):
    """A named map, or the reason why an object could not become one."""

    name: str
    feature_map: FeatureMap | None
    error: Exception | None = None


def feature_map(fmap: Any, /, host: Host | None = None, **options: Any) -> FeatureMap:
    """The `FeatureMap` for a spec, a circuit file, `file.py:object`, or a framework's object."""
    found = _resolve(fmap, host or default_host(), options)
    if len(found) != 1:
        raise InputError(f"{fmap} holds {len(found)} maps, not one. Pass it to `screen`.")
    if found[0].feature_map is None:
        raise found[0].error or AssertionError
    return found[0].feature_map


def candidates_of(maps: Any, host: Host) -> list[Candidate]:
    """Candidates for one map, a list, a dict from names, or None for the default catalogue."""
    found = _resolve_all(host.default_catalogue() if maps is None else maps, host, {})
    if not found:
        raise InputError("There are no maps to screen. Pass some, or None for the catalogue.")
    named: dict[str, Candidate] = {}
    for candidate in found:
        name, copies = candidate.name, 1
        while name in named:
            copies += 1
            name = f"{candidate.name} #{copies}"
        named[name] = candidate._replace(name=name)
    return list(named.values())


def is_file(spec: Any) -> bool:
    """Whether a spec names a file."""
    return isinstance(spec, Path) or (isinstance(spec, str) and bool(_FILE.fullmatch(spec)))


def _resolve_all(maps: Any, host: Host, options: dict[str, Any]) -> list[Candidate]:
    if isinstance(maps, Mapping):
        return [
            candidate._replace(name=str(key) if len(found) == 1 else f"{key}/{candidate.name}")
            for key, member in maps.items()
            for found in [_resolve(member, host, options)]
            for candidate in found
        ]
    # A framework's circuit may be iterable too, so only well-known containers are opened.
    plain = type(maps).__module__.partition(".")[0] in _CONTAINER_MODULES
    members = maps if plain and isinstance(maps, Iterable) and not isinstance(maps, str) else [maps]
    return [candidate for member in members for candidate in _resolve(member, host, options)]


def _resolve(fmap: Any, host: Host, options: dict[str, Any]) -> list[Candidate]:
    if isinstance(fmap, FeatureMap):
        if options:
            raise InputError(f"{fmap!r} is already made, so it takes no options.")
        return [Candidate(fmap.name or type(fmap).__name__, fmap)]
    if isinstance(fmap, str | Path):
        if match := _FILE.fullmatch(str(fmap)):
            return _from_file(match, host, options)
        return [_from_spec(str(fmap), host, options)]
    name = getattr(fmap, "__name__", type(fmap).__name__).strip("<>")
    try:
        adapted = host.adapt(fmap, options)
    except (InputError, PluginError) as error:
        return [Candidate(name, None, error)]
    if not isinstance(adapted, FeatureMap):
        raise TypeError(
            f"A {type(fmap).__name__} is not a feature map. Pass a spec such as 'zz:reps=2', a "
            "Qiskit or Cirq circuit, or a PennyLane function or QNode. For several maps, pass "
            "`screen` one flat list or dict of them, as its first argument."
        )
    adapted.name = adapted.name or name
    return [Candidate(adapted.name, adapted)]


def _from_spec(spec: str, host: Host, options: dict[str, Any]) -> Candidate:
    name, written = parse_spec(spec)
    try:
        fmap = host.create("feature map", spec, options)
        if not isinstance(fmap, FeatureMap):  # a factory may return a framework's object
            fmap = feature_map(fmap, host)
    except (PluginError, TypeError) as error:  # the plugin's fault, so the others still run
        return Candidate(spec, None, error)
    fmap.name = fmap.spec = format_spec(name, {**written, **options})
    return Candidate(fmap.name, fmap)


def _from_file(match: re.Match[str], host: Host, options: dict[str, Any]) -> list[Candidate]:
    path, attribute = Path(match["path"]).expanduser(), match["object"]
    options = {**parse_spec(f"{path.stem}:{match['options'] or ''}")[1], **options}
    if not path.is_file():
        raise InputError(f"There is no file {str(path)!r}.")
    if path.suffix == ".py":
        module = run_script(path)
        public = [name for name in vars(module) if not name.startswith("_")]
        if attribute not in public:
            raise InputError(
                f"Name a map, a list or a dict that {path} defines, as {path}:NAME. "
                + suggest(attribute or "", public)
            )
        content, options_left = getattr(module, attribute), options
    else:
        content, options_left = host.adapt(path, options), {}
        if content is None or attribute:
            raise InputError(
                f"Cannot read {match[0]!r}. Give a .qpy, .qasm or Cirq .json file, or file.py:NAME."
            )
    try:
        found = _resolve_all(content, host, options_left)
    except TypeError as error:
        raise InputError(f"{match[0]}: {error}") from error
    written = {key: text for key, value in options.items() if (text := _as_text(value))}
    origin = format_spec(match["path"] + (f":{attribute}" if attribute else ""), written)
    spec = origin if len(written) == len(options) else None
    named = []
    for place, (name, fmap, error_found) in enumerate(found):
        if not isinstance(content, Mapping):
            name = origin if len(found) == 1 else f"{origin}[{place}]"
        if fmap is not None:
            fmap = copy.copy(fmap)
            fmap.name, fmap.spec = name, spec
        named.append(Candidate(name, fmap, error_found))
    return named


def _as_text(value: Any) -> str | None:
    """An option as a spec writes it, or None if no text can rebuild it."""
    value = value.tolist() if isinstance(value, np.ndarray) else value
    items = value if isinstance(value, list | tuple) else [value]
    plain = all(isinstance(item, str | int | float | None) for item in items)
    return format_value(value) if plain else None
