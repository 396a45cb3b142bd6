"""Dataclasses to plain JSON values and back, checked against their annotations.

A field declared with `compare=False` holds a live object, and is not saved.
"""

import dataclasses
import sys
import types
import typing
from collections.abc import Mapping
from typing import Any, Literal

from fmscreen.errors import InputError

_NOUNS = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}
_NOUNS |= {list: "a list", dict: "an object"}


def to_plain(value: Any) -> Any:
    if isinstance(value, str | int | float | None):
        return value
    if dataclasses.is_dataclass(value):
        return {field.name: to_plain(getattr(value, field.name)) for field in _saved(value)}
    if isinstance(value, Mapping):
        return {key: to_plain(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return [to_plain(member) for member in value]
    return value.tolist() if hasattr(value, "tolist") else value


def from_plain(kind: Any, value: Any, where: str) -> Any:
    """`value` as a `kind`. Unknown keys are passed over, so that a format can gain fields."""
    origin, arguments = typing.get_origin(kind) or kind, typing.get_args(kind)
    if kind is Any:
        return value
    if origin in (types.UnionType, typing.Union):  # all of ours are `X | None`
        return None if value is None else from_plain(arguments[0], value, where)
    if origin is Literal:
        if value not in arguments:
            raise damaged(f"{where} must be one of {', '.join(arguments)}")
        return value
    if dataclasses.is_dataclass(kind):
        return _record(kind, from_plain(dict[str, Any], value, where), where)
    fits = isinstance(value, int | float if kind is float else origin)
    if not fits or isinstance(value, bool) != (kind is bool):
        raise damaged(f"{where} must be {_NOUNS[origin]}")
    if origin is list:
        return [from_plain(arguments[0], one, f"{where}[{i}]") for i, one in enumerate(value)]
    if origin is dict:
        return {key: from_plain(arguments[1], one, f"{where}.{key}") for key, one in value.items()}
    if kind is float and not abs(value) <= sys.float_info.max:
        raise damaged(f"{where} must be finite")
    return value


def damaged(fault: str) -> InputError:
    return InputError(
        f"This is not an intact fmscreen result: {fault}. Use a file as `fmscreen rank --format "
        "json` or `Ranking.to_json()` wrote it."
    )


def _record(kind: Any, saved: dict[str, Any], where: str) -> Any:
    given = {}
    for field in _saved(kind):
        if field.name in saved:
            given[field.name] = from_plain(field.type, saved[field.name], f"{where}.{field.name}")
        elif field.default is field.default_factory is dataclasses.MISSING:
            raise damaged(f"{where} has no {field.name!r}")
    return kind(**given)


def _saved(record: Any) -> list[dataclasses.Field[Any]]:
    return [field for field in dataclasses.fields(record) if field.compare]
