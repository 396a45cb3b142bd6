"""Typed records to plain JSON values and back, checked against their annotations."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np

from fmscreen._base.errors import InputError

type Json = dict[str, Any]  # a JSON object


def to_plain(record: object) -> Any:
    import msgspec

    return _as_lists(msgspec.to_builtins(record, enc_hook=_as_builtin))


def from_plain[T](kind: type[T], plain: object) -> T:
    """`plain` as a `kind`, or a ValueError. Unknown keys are passed over, so formats can grow."""
    import msgspec

    try:
        json.dumps(plain, allow_nan=False, default=_as_builtin)
    except (TypeError, ValueError, RecursionError) as error:
        raise ValueError(f"it must hold only finite numbers and plain values ({error})") from None
    try:
        return msgspec.convert(plain, kind, dec_hook=_to_numpy, str_keys=True)
    except msgspec.ValidationError as error:
        raise ValueError(str(error)) from None


def require_format(
    saved: object, known: int, what: str, damaged: Callable[[str], InputError]
) -> None:
    """Refuse a later format, and whatever has no format number."""
    version = saved.get("format") if isinstance(saved, dict) else None
    if type(version) is not int:
        raise damaged("it has no 'format'")
    if version != known:
        raise InputError(
            f"This {what} has format {version}, and this fmscreen reads format {known}. "
            "Upgrade fmscreen."
        )


def _as_builtin(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    for kind in (str, int, float):  # a subclass, such as a label may be
        if isinstance(value, kind):
            return kind(value)
    raise TypeError(f"JSON cannot hold a {type(value).__name__}")


def _to_numpy(kind: type, value: Any) -> object:
    if kind is not np.ndarray:
        raise TypeError("Expected no value")
    try:
        return np.array(value, np.float64)
    except OverflowError as error:
        raise ValueError(str(error)) from None


def _as_lists(value: Any) -> Any:
    """Tuples as JSON gives them back."""
    if isinstance(value, dict):
        return {key: _as_lists(member) for key, member in value.items()}
    return [_as_lists(member) for member in value] if isinstance(value, list | tuple) else value
