"""Text as one line for each row, and DuckDB's reading of such lines. No other parser is used."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from fmscreen.data.engine import literal
from fmscreen.data.options import check_size

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

Row = list[str]

BREAK = "\ufdd0"  # stands for a line end within a cell. Like the next, no text holds it.
_NEVER = "\ufdd1"


class Lines(NamedTuple):
    """The rows that are not blank, with the line on which each starts."""

    texts: list[str]
    numbers: list[int]
    separator: str

    @classmethod
    def of(cls, lines: Iterable[str], separator: str, number: int) -> Lines:
        """From a file's lines, counted from `number`. A space stands for any white space."""
        if separator == " ":
            lines = (" ".join(line.split()) + "\n" for line in lines)
        text, texts, numbers, blank = "".join(lines), [], [], f' \t\xa0"{separator}'
        if '"' in text:  # DuckDB loses what follows a closing quote, and rows after an open one
            mark = re.escape(separator)
            plain = rf"""(?:"[^"\n]*+"[{mark}\n])*+"""  # passed over in runs, for speed
            cell = rf"""(?<![^{mark}\n])(?= *")({plain})(?: *"((?:[^"]++|"")*+)"?([^{mark}\n]*))?"""
            text = re.sub(cell, _requoted, text)
        for line in text.split("\n"):
            if line.strip(blank):
                texts.append(line)
                numbers.append(number)
            number += 1 + line.count(BREAK)
        return cls(texts, numbers, separator)

    def take(self, places: Sequence[int]) -> Lines:
        texts, numbers = [self.texts[p] for p in places], [self.numbers[p] for p in places]
        return Lines(texts, numbers, self.separator)

    def scan(self, scratch: Path, least: int = 1) -> tuple[str, int]:
        """SQL for the cells as text in c0, c1, ..., null past a row's end, and their number."""
        width = max(least, 1 + max((text.count(self.separator) for text in self.texts), default=0))
        check_size(columns=width // 2)  # separators within quotes are counted too
        path = scratch / "lines.csv"
        path.write_text("".join(f"{text}\n" for text in self.texts), "utf-8", newline="\n")
        options = f"nullstr={literal(_NEVER)}, null_padding=true"
        return read_csv(path, [False] * width, self.separator, options), width

    def rows(self, connection: DuckDBPyConnection, scratch: Path) -> list[Row]:
        cells = connection.execute(f"FROM {self.scan(scratch)[0]}").fetchall() if self.texts else []
        return [[c.replace(BREAK, "\n").lstrip(" ") for c in row if c is not None] for row in cells]


def _requoted(found: re.Match[str]) -> str:
    plain, inside, after = found.groups()
    return plain if inside is None else plain + quoted(inside.replace('""', '"') + after)


def quoted(cell: str) -> str:
    return '"' + cell.replace('"', '""').replace("\n", BREAK) + '"'


def read_csv(path: Path, numeric: list[bool], separator: str, options: str) -> str:
    """SQL that reads the columns c0, c1, ..., and guesses nothing."""
    types = ", ".join(f"c{i}: '{'DOUBLE' if n else 'VARCHAR'}'" for i, n in enumerate(numeric))
    return (
        f"read_csv({literal(path)}, columns={{{types}}}, delim={literal(separator)}, {options}, "
        "header=false, auto_detect=false, quote='\"', escape='\"', strict_mode=true, "
        "compression='none', hive_partitioning=false)"
    )
