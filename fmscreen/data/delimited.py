"""CSV and its relatives. DuckDB reads a regular file as it is; any other is tidied first."""

import codecs
import functools
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from fmscreen._base.errors import InputError
from fmscreen._base.wording import counted
from fmscreen.data.cells import is_missing, looks_numeric, numeric_column, text_column
from fmscreen.data.engine import connect, literal
from fmscreen.data.labels import MAX_CLASSES
from fmscreen.data.layout import SEPARATORS, Layout, find_layout, find_separator, is_blank
from fmscreen.data.lines import BREAK, Lines, Row, quoted, read_csv
from fmscreen.data.options import ReadOptions, check_size
from fmscreen.data.table import Table, clean_names, position_names

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Connection

_HEAD_ROWS = 400
_HEAD_CHARACTERS = 200_000
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_GAPS = {"", "NA", "?"}


def read_delimited(path: Path, options: ReadOptions, scratch: Path, notes: list[str]) -> Table:
    import duckdb

    options = replace(options, encoding=encoding_of(path, options))
    first = 1 + (options.skip_rows or 0)
    try:
        with connect(scratch) as connection:
            start = list(_head(_text_lines(path, options)))

            @functools.cache
            def head(separator: str) -> tuple[Lines, list[Row]]:
                lines = Lines.of(start, separator, first)
                return lines, lines.rows(connection, scratch)

            if (opening := "".join(start[:2])).count("\0") > len(opening) / 3:
                raise InputError("The file is not plain text. If it is, name its --encoding.")
            present = [one for one in SEPARATORS if any(one in line for line in start)]
            separator = options.separator or find_separator(present, lambda one: head(one)[1])
            lines, rows = head(separator)
            _check_quotes(lines, rows)
            layout = _layout(rows, options, notes)
            _check_length(path, layout.width)
            top = layout.first_data_row
            utf8 = codecs.lookup(str(options.encoding)).name in ("utf-8", "utf-8-sig")
            if (
                separator in ",;|\t"
                and utf8
                and not layout.titles
                and lines.numbers[top] == top + 1
            ):
                # The tidied copy accepts more, checks quotes and names the line at fault.
                with suppress(duckdb.Error):
                    table = _read_regular(connection, path, separator, layout, rows[top:])
                    text = "".join("".join(c.categories or ()) for c in table.columns)
                    if not any(mark in text for mark in '\r\n"'):
                        return table
            lines = Lines.of(_text_lines(path, options), separator, first)
            return _read_tidied(connection, lines, layout, scratch)
    except UnicodeError:
        raise InputError(
            f"The file is not {options.encoding} text. Name its encoding with --encoding, such as "
            "cp1251 or gbk. Compressed files must be unpacked."
        ) from None
    except duckdb.Error as error:
        raise InputError(f"The table cannot be read: {str(error).splitlines()[0]}") from None


def encoding_of(path: Path, options: ReadOptions) -> str:
    """The one that was named, or else whichever of Excel's three the file is in."""
    if options.encoding:
        return options.encoding
    from charset_normalizer import from_path

    found = from_path(path, threshold=1.0, cp_isolation=_ENCODINGS, preemptive_behaviour=False)
    return getattr(found.best(), "encoding", "utf-8")


def read_rows(rows: list[Row], options: ReadOptions, scratch: Path, notes: list[str]) -> Table:
    """Read the cells of a sheet by the same rules as a text file."""
    places = [p for p in range(options.skip_rows or 0, len(rows)) if not is_blank(rows[p])]
    layout = _layout([rows[place] for place in places[:_HEAD_ROWS]], options, notes)
    texts = [",".join(map(quoted, rows[place])) for place in places]
    with connect(scratch) as connection:
        return _read_cells(connection, Lines(texts, [p + 1 for p in places], ","), layout, scratch)


def _text_lines(path: Path, options: ReadOptions) -> Iterator[str]:
    is_utf8 = codecs.lookup(str(options.encoding)).name == "utf-8"
    with path.open(encoding="utf-8-sig" if is_utf8 else options.encoding) as file:
        yield from islice(file, options.skip_rows, None)


def _head(lines: Iterable[str]) -> Iterator[str]:
    filled = size = 0
    for line in lines:
        yield line
        filled, size = filled + bool(line.strip(f"{SEPARATORS}\n")), size + len(line)
        if filled == _HEAD_ROWS or (size > _HEAD_CHARACTERS and filled >= 20):
            return


def _check_quotes(lines: Lines, rows: list[Row]) -> None:
    """A stray quote swallows the rows below it; they must not vanish into one cell."""
    for number, row in zip(lines.numbers, rows, strict=True):
        for line in (line for cell in row if "\n" in cell for line in cell.split("\n")[1:]):
            fields = line.split(lines.separator)
            if len(fields) >= max(2, len(row)) and any(map(looks_numeric, fields)):
                raise InputError(
                    f"Line {number} opens a quote that runs on over the next rows. "
                    "Close or remove the quote."
                )


def _layout(head: list[Row], options: ReadOptions, notes: list[str]) -> Layout:
    layout = find_layout(head, options)
    if layout.titles:
        title = " ".join(head[0]).strip()[:40]
        notes.append(f"Skipped {counted(layout.titles, 'row')} above the table, from {title!r}.")
    if layout.decimal == ",":
        notes.append("Read commas in numbers as decimal marks.")
    return layout


def _check_length(path: Path, width: int) -> None:
    """Estimate the rows from a block in the middle, so that a refusal comes before the parse."""
    size = path.stat().st_size
    with path.open("rb") as file:
        file.seek(size // 2)
        block = file.read(1 << 18)
    check_size(int(0.9 * size * block.count(b"\n") / max(1, len(block))), width)


def _read_regular(
    connection: Connection, path: Path, separator: str, layout: Layout, head: list[Row]
) -> Table:
    gaps = _GAPS | {cell for row in head for cell in row if is_missing(cell)}
    numbers = [f"c{i}" if numeric else None for i, numeric in enumerate(layout.numeric)]

    def scan(numeric: list[bool], gaps: set[str]) -> str:
        options = (
            f"skip={layout.first_data_row}, decimal_separator={literal(layout.decimal)}, "
            f"nullstr=[{', '.join(map(literal, sorted(gaps)))}]"
        )
        return read_csv(path, numeric, separator, options)

    columns = list(_fetch(connection, scan(layout.numeric, gaps), layout, numbers).columns)
    for place, column in enumerate(columns):
        if column.categories and len(column.categories) <= MAX_CLASSES and column.missing.any():
            # It may be the label, where it matters how each gap was spelled.
            cells = f"SELECT coalesce(c{place}, '') FROM {scan([False] * layout.width, {''})}"
            (words,) = connection.execute(cells).fetchnumpy().values()
            columns[place] = text_column(column.name, words.tolist(), layout.decimal)
    return Table(tuple(columns))


def _read_tidied(connection: Connection, lines: Lines, layout: Layout, scratch: Path) -> Table:
    broken = lines.take([place for place, text in enumerate(lines.texts) if BREAK in text])
    _check_quotes(broken, broken.rows(connection, scratch))
    return _read_cells(connection, lines, layout, scratch)


def _read_cells(connection: Connection, lines: Lines, layout: Layout, scratch: Path) -> Table:
    """Check each row's length, and take as numbers the columns that hold nothing else."""
    lines, width = lines.take(range(layout.first_data_row, len(lines.texts))), layout.width
    scan, longest = lines.scan(scratch, width)
    connection.execute(f"CREATE TABLE cells AS FROM {scan}")
    extra = "".join(f", c{i}" for i in range(width, longest))
    uneven = f"c{width - 1} IS NULL OR regexp_matches(concat(''{extra}), '\\S')"
    if bad := connection.execute(f"SELECT rowid FROM cells WHERE {uneven} LIMIT 1").fetchone():
        line = lines.take(bad)
        (row,) = line.rows(connection, scratch)
        raise InputError(
            f"Line {line.numbers[0]} ({', '.join(row)[:40]!r}) has {counted(len(row), 'field')} "
            f"where other rows have {width}. Correct or remove it, or check --separator and "
            "--skip-rows."
        )
    cell = "c{}" if layout.decimal == "." else "replace(replace(c{}, '.', 'x'), ',', '.')"
    casts = [f"try_cast({cell.format(i)} AS DOUBLE)" for i in range(width)]
    gaps = ", ".join(map(literal, sorted(_GAPS)))
    checks = (
        f"bool_and({cast} IS NOT NULL OR c{i} IN ({gaps}))" if layout.numeric[i] else "false"
        for i, cast in enumerate(casts)
    )
    clean = connection.execute(f"SELECT {', '.join(checks)} FROM cells LIMIT 1").fetchall()[0]
    numbers = [cast if numeric else None for cast, numeric in zip(casts, clean, strict=True)]
    return _fetch(connection, "cells", layout, numbers)


def _fetch(connection: Connection, source: str, layout: Layout, numbers: list[str | None]) -> Table:
    """`numbers` has SQL for each column that is numeric, and None for each one of text."""
    select = ", ".join(
        f"coalesce({number}, 'nan'::DOUBLE) AS v{i}"
        if number
        else f"replace(coalesce(c{i}, ''), {literal(BREAK)}, chr(10)) AS v{i}"
        for i, number in enumerate(numbers)
    )
    arrays = connection.execute(f"SELECT {select} FROM {source}").fetchnumpy()
    names = clean_names(layout.header) if layout.header else position_names(layout.width)
    columns = []
    for index, name in enumerate(names):
        values = arrays.pop(f"v{index}")
        if numbers[index]:
            columns.append(numeric_column(name, values))
        else:
            columns.append(text_column(name, values.tolist(), layout.decimal))
    return Table(tuple(columns))
