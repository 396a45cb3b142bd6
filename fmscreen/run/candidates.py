"""Turns whatever users call a map (a spec, a file, a framework's object) into named candidates."""

import copy
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fmscreen._base.contracts import refuse_class
from fmscreen._base.errors import FmscreenError, InputError, PluginError, suggest
from fmscreen._base.public import public
from fmscreen._base.specs import bind, format_spec, format_value, parameters_of, parse_spec
from fmscreen.circuits.circuit import Circuit
from fmscreen.circuits.maps import GateListMap, remember_host
from fmscreen.circuits.scaled import scaled
from fmscreen.host.host import Host, Plugins, host_for
from fmscreen.host.scripts import run_script
from fmscreen.maps.base import FeatureMap

# A path with a suffix, then an object for a .py file, then options.
_FILE = re.compile(r"(?P<path>[^=]+?\.[A-Za-z]\w*)(?::(?P<object>[^:=]+))?(?::(?P<options>.*=.*))?")
_CONTAINER_MODULES = ("builtins", "collections", "itertools", "numpy", "pandas")

type Options = Mapping[str, object]


class Candidate(NamedTuple):
    """A named map, or the reason why an object could not become one."""

    name: str
    feature_map: FeatureMap | None
    error: Exception | None = None
    origin: str = ""  # a sentence that names the map's plugin, if that is an outside one
    prepare: str | None = None  # the preparation of its rows, if not the run's first

    def require_map(self) -> FeatureMap:
        if self.feature_map is None:
            raise self.error or AssertionError
        return self.feature_map


@public()
def feature_map(
    fmap: object, /, host: Host | None = None, *, plugins: Plugins = (), **options: Any
) -> FeatureMap:
    """The `FeatureMap` for a spec, a file, a circuit, a function or a framework's object."""
    return candidate_of(fmap, host_for(plugins, host), options).require_map()


def candidate_of(fmap: object, host: Host, options: Options | None = None) -> Candidate:
    found = _resolve(fmap, host, options or {})
    if len(found) != 1:
        raise InputError(f"{fmap} holds {len(found)} maps, not one. Pass it to `screen`.")
    return found[0]


def candidates_of(maps: object, host: Host) -> list[Candidate]:
    """Candidates for one map, a list, a dict from names, or None for the default catalogue."""
    found = _resolve_all(host.default_catalogue() if maps is None else maps, host, {})
    if not found:
        raise InputError("There are no maps to screen. Pass some, or None for the catalogue.")
    named: dict[str, Candidate] = {}
    copies: dict[str, int] = {}  # the last number given to each name
    for candidate in found:
        name = stem = candidate.name
        while name in named:
            copies[stem] = copies.get(stem, 1) + 1
            name = f"{stem} #{copies[stem]}"
        named[name] = candidate._replace(name=name)
    return list(named.values())


def is_file(spec: object) -> bool:
    """Whether a spec names a file."""
    return isinstance(spec, Path) or (isinstance(spec, str) and bool(_FILE.fullmatch(spec)))


def _resolve_all(maps: object, host: Host, options: Options) -> list[Candidate]:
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


def _resolve(fmap: object, host: Host, options: Options) -> list[Candidate]:
    if isinstance(fmap, Candidate):
        return [fmap]
    if not isinstance(fmap, str | Path):
        found = [_from_object(fmap, host, options)]
    elif match := _FILE.fullmatch(str(fmap)):
        found = _from_file(match, host, options)
    else:
        found = [_from_spec(str(fmap), host, options)]
    for candidate in found:
        remember_host(candidate.feature_map, host)
    return found


def _from_object(fmap: object, host: Host, options: Options) -> Candidate:
    if "scale" in options:
        return _scaled(_from_object(fmap, host, _without_scale(options)), options)
    if isinstance(fmap, FeatureMap):
        if options:
            raise InputError(f"{fmap!r} is already made, so it takes no options.")
        origin = host.origin("feature map", fmap.spec)
        return Candidate(fmap.name or type(fmap).__name__, fmap, origin=origin)
    name = getattr(fmap, "__name__", type(fmap).__name__).strip("<>")
    try:
        adapted = host.adapt(fmap, options)
        if adapted is None and isinstance(fmap, Circuit):
            adapted = GateListMap(fmap, **bind(_circuit_options, "circuit", options))
    except FmscreenError as error:
        return Candidate(name, None, error)
    if not isinstance(adapted, FeatureMap):
        refuse_class(fmap, "map")
        raise TypeError(
            f"A {type(fmap).__name__} is not a feature map. Pass a spec such as 'zz:reps=2', a "
            "circuit, or a function of one row. For several maps, pass `screen` one flat list or "
            "dict of them, as its first argument."
        )
    adapted.name = adapted.name or name
    return Candidate(adapted.name, adapted)


def _without_scale(options: Options) -> Options:
    return {key: value for key, value in options.items() if key != "scale"}


def _scaled(candidate: Candidate, options: Options) -> Candidate:
    """With the option `scale`, if there is one, applied to its rows and added to its name."""
    if "scale" not in options:
        return candidate
    scale = bind(_scale_option, "map", {"scale": options["scale"]})["scale"]
    name = f"{candidate.name}{',' if '=' in candidate.name else ':'}scale={scale:.12g}"
    if fmap := candidate.feature_map and scaled(candidate.feature_map, scale):
        fmap.name = name
    return candidate._replace(name=name, feature_map=fmap)


def _scale_option(scale: float) -> None:
    """The option that every map has."""


def _circuit_options(n_features: int | None = None) -> None:
    """The options of a bare circuit."""


def _from_spec(spec: str, host: Host, options: Options) -> Candidate:
    (name, written), origin = parse_spec(spec), host.origin("feature map", spec)
    options, factory = {**written, **options}, host.entry("feature map", name).factory
    try:
        own = options if "scale" in parameters_of(factory) else _without_scale(options)
        fmap = host.create("feature map", name, own)
        if not isinstance(fmap, FeatureMap):  # a factory may return whatever is a map
            fmap = candidate_of(fmap, host).require_map()
    except (PluginError, TypeError) as error:  # the plugin's fault, so the others still run
        return Candidate(spec, None, error, origin)
    if own is not options:
        fmap = _scaled(Candidate(name, fmap), options).require_map()
    fmap.name = fmap.spec = format_spec(name, options)
    return Candidate(fmap.name, fmap, origin=origin)


def _from_file(match: re.Match[str], host: Host, options: Options) -> list[Candidate]:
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
        content = host.adapt(path, _without_scale(options))
        options_left = {key: options[key] for key in options.keys() & {"scale"}}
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
    for place, (name, fmap, error_found, *_) in enumerate(found):
        if not isinstance(content, Mapping):
            name = origin if len(found) == 1 else f"{origin}[{place}]"
        else:
            name = _scaled(Candidate(name, None), options).name
        if fmap is not None:
            fmap = copy.copy(fmap)
            fmap.name, fmap.spec = name, spec
        named.append(Candidate(name, fmap, error_found))
    return named


def _as_text(value: object) -> str | None:
    """An option as a spec writes it, or None if no text can rebuild it."""
    value = value.tolist() if isinstance(value, np.ndarray) else value
    items = value if isinstance(value, list | tuple) else [value]
    plain = all(isinstance(item, str | int | float | None) for item in items)
    return format_value(value) if plain else None
