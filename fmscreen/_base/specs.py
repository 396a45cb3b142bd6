"""Specs: `name` or `name:key=value,...`, read against the signature of what they name."""

import functools
import inspect
import math
import numbers
import types
import typing
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, get_args, get_origin

from fmscreen._base.errors import InputError, suggest
from fmscreen._base.public import public

_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_WANTED = {int: "a whole number", float: "a finite number", bool: "true or false"}


def parse_spec(spec: str) -> tuple[str, dict[str, str]]:
    """The name, and each option's text."""
    name, options = _parsed(spec)
    return name, dict(options)


@functools.lru_cache(maxsize=512)
def _parsed(spec: str) -> tuple[str, dict[str, str]]:
    name, _, rest = spec.partition(":")
    options: dict[str, str] = {}
    for pair in filter(str.strip, rest.split(",")):
        key, equals, value = (part.strip() for part in pair.partition("="))
        if not (key and equals and value):
            raise InputError(
                f"Cannot read {pair.strip()!r} in {spec!r}. Write name:key=value,key=value, and "
                "join the items of a list with +."
            )
        if key in options:
            raise InputError(f"{spec!r} gives {key!r} twice.")
        options[key] = value
    return name.strip(), options


def format_spec(name: str, options: Mapping[str, object]) -> str:
    """The inverse of `parse_spec`."""
    pairs = ",".join(f"{key}={format_value(value)}" for key, value in options.items())
    return f"{name}:{pairs}" if pairs else name


def format_value(value: Any, joiner: str = "+") -> str:
    """A list's items are joined by +, and those of a list within it by -, as in 0-1+1-2."""
    if (items := _items(value)) is not None:
        return joiner.join(format_value(item, "-") for item in items)
    if isinstance(value, numbers.Real) and not isinstance(value, numbers.Integral):
        return repr(float(value))  # a float32 or a fraction prints as another number than is used
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)


def _items(value: Any) -> Iterable[Any] | None:
    """Those of a list or an array, or the edges of a graph or a coupling map."""
    if hasattr(value, "get_edges") or hasattr(value, "edges"):
        return sorted(value.get_edges() if hasattr(value, "get_edges") else value.edges)
    dimensions = getattr(value, "ndim", 0)
    return value if dimensions or isinstance(value, list | tuple | range) else None


@functools.lru_cache(maxsize=256)
def parameters_of(factory: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    """A factory's options: its named parameters."""
    parameters = inspect.signature(factory, eval_str=True).parameters
    return {
        name: parameter
        for name, parameter in parameters.items()
        if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
    }


def bind(factory: Callable[..., Any], what: str, options: Mapping[str, object]) -> dict[str, Any]:
    """`options` converted to the types that `factory` declares, by annotation or by default."""
    parameters, bound = parameters_of(factory), {}
    for key, value in options.items():
        if key not in parameters:
            raise InputError(f"The {what} has no option {key!r}. {suggest(key, parameters)}")
        kind, default = parameters[key].annotation, parameters[key].default
        try:
            bound[key] = _convert(value, type(default) if kind is inspect.Parameter.empty else kind)
        except InputError as error:
            raise InputError(f"Option {key!r} of the {what} is {value!r}, but {error}") from None
    for key, parameter in parameters.items():
        if parameter.default is parameter.empty and key not in bound:
            raise InputError(f"The {what} needs the option {key}=...")
    return bound


def _convert(value: Any, kind: object, joiner: str = "+") -> Any:
    while isinstance(kind, typing.TypeAliasType):
        kind = kind.__value__
    origin, arguments = (None, ()) if type(kind) is type else (get_origin(kind), get_args(kind))
    if origin is types.UnionType:
        if types.NoneType in arguments and format_value(value).lower() == "none":
            return None
        # Of a name or a list, the list is meant wherever the value starts with a digit.
        lists = [one for one in arguments if get_origin(one) is tuple]
        listed = lists and (not isinstance(value, str) or value[:1].isdigit())
        return _convert(value, lists[0] if listed else arguments[0])
    if origin is Literal:
        if value not in arguments:
            raise InputError(f"that is not a choice. {suggest(str(value), map(str, arguments))}")
        return value
    if origin is tuple:
        items = str(value).split(joiner) if (given := _items(value)) is None else given
        return tuple(_convert(item, arguments[0], "-") for item in items)
    if kind not in _WANTED:
        return value
    try:
        if kind is bool:
            return _TRUTHS[format_value(value).lower()]
        if kind is int and (isinstance(value, numbers.Integral) or str(value).isdecimal()):
            return int(value)
        number = float(value)
        if math.isfinite(number) and kind(number) == number:
            return kind(number)
    except KeyError, TypeError, ValueError:
        pass
    raise InputError(f"it must be {_WANTED[kind]}.")


@public()
def require(holds: bool, option: str, value: Any, wanted: str) -> None:
    """Refuse an option's value unless the condition `holds`."""
    if not holds:
        raise InputError(f"{option} must be {wanted}, not {value!r}.")
