"""The choice of an output format, and CSV that a spreadsheet can open safely."""

import csv
import io
from pathlib import Path

from fmscreen._base.errors import InputError
from fmscreen._base.plain import Json
from fmscreen._base.wording import printable

_BY_SUFFIX = {".json": "json", ".csv": "csv"}
FOREIGN = (".html", ".htm", ".xlsx", ".xls", ".ods", ".parquet", ".tsv", ".pdf", ".png")


def choose_format(asked: str | None, output: str | None) -> str:
    suffix = Path(output or "").suffix.lower()
    if asked is None and suffix in FOREIGN:
        raise InputError(
            f"--output writes .json, .csv or a text table, not {suffix}. For a page, use --report."
        )
    return asked or _BY_SUFFIX.get(suffix, "table")


def as_csv(table: list[Json]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(table[0])
    writer.writerows(map(_cell, row.values()) for row in table)
    return text.getvalue()


def _cell(value: object) -> object:
    """A spreadsheet runs text that starts like a formula, unless a quote stands before it."""
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
