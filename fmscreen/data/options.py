"""What the user may say about a file, and how large a file may be."""

from dataclasses import dataclass

from fmscreen._base.errors import InputError, TooLargeError
from fmscreen._base.public import public

MAX_ROWS = 10_000_000
MAX_COLUMNS = 25_000
MAX_CELLS = 200_000_000
MAX_BYTES = 2_000_000_000

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


@public("fmscreen.data")
@dataclass(frozen=True)
class ReadOptions:
    """Each field is the command-line flag of the same name. None means: tell from the file."""

    target: str | int | None = None
    columns: tuple[str | int, ...] = ()
    drop: tuple[str | int, ...] = ()
    sample_weight: str | int | None = None
    max_rows: int | None = None
    seed: int = 0
    header: bool | None = None
    separator: str | None = None
    decimal: str | None = None
    skip_rows: int | None = None
    sheet: str | int | None = None
    encoding: str | None = None
    group: str | int | None = None
    labels: str | None = None  # "exact": every spelling is a class; "tidy": see the manual

    def __post_init__(self) -> None:
        for name in ("columns", "drop"):
            given = getattr(self, name)
            keys = (given,) if isinstance(given, str | int) else tuple(given or ())
            object.__setattr__(self, name, keys)
        if self.separator is not None:
            separator = _SEPARATOR_NAMES.get(self.separator, self.separator)
            if len(separator) != 1 or separator in '"\r\n\0':
                raise InputError(f"--separator takes one character, tab or space: {separator!r}.")
            object.__setattr__(self, "separator", separator)
        if self.decimal not in (None, ".", ","):
            raise InputError(f"--decimal takes '.' or ',', not {self.decimal!r}.")
        if self.labels not in (None, "exact", "tidy"):
            raise InputError(f"--labels takes exact or tidy, not {self.labels!r}.")
        for name, least in (("max_rows", 2), ("skip_rows", 0), ("seed", 0)):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, int) and value >= least):
                flag = name.replace("_", "-")
                raise InputError(f"--{flag} takes a whole number from {least}, not {value!r}.")
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise InputError(
                f"--encoding {self.encoding!r} is unknown. Try utf-8, cp1252 or utf-16."
            ) from None


def check_size(rows: int = 0, columns: int = 0, n_bytes: int = 0) -> None:
    """Refuse a table past the limits."""
    for count, limit, what in (
        (n_bytes, MAX_BYTES, "bytes"),
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise TooLargeError(
                f"The data has about {count:,} {what} or more, and the limit is {limit:,}. "
                "Save a part of it and use that."
            )
