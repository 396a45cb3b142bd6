"""CSV and its relatives. DuckDB parses a regular file once; any other is tidied first."""

import codecs
import csv
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from fmscreen._base.errors import InputError
from fmscreen._base.wording import counted
from fmscreen.data.cells import is_missing, looks_numeric, numeric_column, text_column
from fmscreen.data.engine import connect, literal
from fmscreen.data.layout import Layout, Row, find_layout, is_blank, usual_width
from fmscreen.data.options import ReadOptions, check_size
from fmscreen.data.table import Table, clean_names, position_names

Lines = Iterable[tuple[int, Row]]  # rows with their line numbers

_HEAD_ROWS = 400
_HEAD_CELLS = 20_000


def read_delimited(path: Path, options: ReadOptions, scratch: Path, notes: list[str]) -> Table:
    import duckdb

    try:
        separator = options.separator or _find_separator(path, options)
        head = _head(_lines(path, separator, options))
        layout = _layout(head, options, notes)
        start = layout.first_data_row
        regular = (
            separator in ",;|\t"
            and codecs.lookup(options.encoding).name in ("utf-8", "utf-8-sig")
            and not layout.titles
            and head[start][0] == start + 1
        )
        _check_length(path, layout.width)
        with connect(scratch) as connection:
            if regular:
                gaps = {cell for _, row in head[start:] for cell in row if is_missing(cell)}
                scan = _scan(path, layout, layout.numeric, separator, start, gaps | {"NA", "?"})
                # The careful route accepts more, checks quotes and names the line at fault.
                with suppress(duckdb.Error):
                    table = _fetch(connection, scan, layout, layout.numeric)
                    text = "".join("".join(c.categories or ()) for c in table.columns)
                    if not any(mark in text for mark in '\r\n"'):
                        return table
            return _read_tidied(connection, _lines(path, separator, options), layout, scratch)
    except UnicodeError:
        raise InputError(
            f"The file is not {options.encoding} text. Name its encoding with --encoding: cp1252 "
            "for Excel's CSV, utf-16 for its Unicode text. Compressed files must be unpacked."
        ) from None


def read_rows(rows: list[Row], options: ReadOptions, scratch: Path, notes: list[str]) -> Table:
    """Read the cells of a sheet by the same rules as a text file."""
    numbered = islice(enumerate(rows, 1), options.skip_rows, None)
    lines = [line for line in numbered if not is_blank(line[1])]
    layout = _layout(_head(lines), options, notes)
    with connect(scratch) as connection:
        return _read_tidied(connection, lines, layout, scratch)


def _lines(
    path: Path, separator: str, options: ReadOptions, strict: bool = True
) -> Iterator[tuple[int, Row]]:
    """The rows that are not blank. A space as separator stands for any run of white space."""
    is_utf8 = codecs.lookup(options.encoding).name == "utf-8"
    skipped = options.skip_rows or 0
    with path.open(encoding="utf-8-sig" if is_utf8 else options.encoding, newline="") as file:
        text: Iterable[str] = islice(file, skipped, None)
        if separator == " ":
            text = (" ".join(line.split()) for line in text)
        reader = csv.reader(text, delimiter=separator, skipinitialspace=True)
        number = skipped + 1
        try:
            for row in reader:
                last = skipped + reader.line_num
                if strict and last > number:
                    _check_quotes(row, separator, number)
                if not is_blank(row):
                    yield number, row
                number = last + 1
        except csv.Error as error:
            if strict:
                raise InputError(
                    f"Line {number} cannot be read ({error}). Look for an unclosed quote."
                ) from None


def _check_quotes(row: Row, separator: str, number: int) -> None:
    """A stray quote swallows the rows below it; they must not vanish into one cell."""
    for cell in row:
        for line in cell.splitlines()[1:]:
            fields = line.split(separator)
            if len(fields) >= max(2, len(row)) and any(map(looks_numeric, fields)):
                raise InputError(
                    f"Line {number} opens a quote that runs on over the next rows. "
                    "Close or remove the quote."
                )


def _head(lines: Lines) -> list[tuple[int, Row]]:
    head, cells = [], 0
    for line in islice(lines, _HEAD_ROWS):
        head.append(line)
        cells += len(line[1])
        if cells > _HEAD_CELLS and len(head) >= 20:
            break
    return head


def _find_separator(path: Path, options: ReadOptions) -> str:
    """Of the separators that split the rows evenly, the one that yields numbers.

    DuckDB's sniffer cannot serve: it splits `1,5;2,5` at the commas, and knows no white space.
    """
    scores = {}
    for separator in "\t;|, ":
        rows = [row for _, row in islice(_lines(path, separator, options, strict=False), 100)]
        lower = rows[len(rows) // 2 :]
        if rows and (width := usual_width(lower)) > 1:
            even = [row for row in lower if len(row) == width]
            cells = [cell for row in even[:10] for cell in row[:50]]
            if len(even) >= len(lower) / 2:
                numbers = sum(map(looks_numeric, cells)) / len(cells)
                evenness = sum(len(row) == width for row in rows)
                scores[separator] = (separator != " ", numbers, evenness)
    best = max(scores, key=scores.__getitem__, default=",")
    if best == "\t" and " " in scores:  # tabs that only line columns up are white space
        (_, numbers, evenness), (_, spaced_numbers, spaced_evenness) = scores[best], scores[" "]
        if spaced_evenness > evenness or (
            spaced_evenness == evenness and spaced_numbers > numbers == 0
        ):
            return " "
    return best


def _layout(head: list[tuple[int, Row]], options: ReadOptions, notes: list[str]) -> Layout:
    if head and (start := "".join(head[0][1])).count("\0") > len(start) / 3:
        raise InputError("The file is not plain text. If it is UTF-16, pass --encoding utf-16.")
    layout = find_layout([row for _, row in head], options)
    if layout.titles:
        title = " ".join(head[0][1]).strip()[:40]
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


def _read_tidied(connection: Any, lines: Lines, layout: Layout, scratch: Path) -> Table:
    """Write the data rows again as plain CSV, checking their lengths, and parse that."""
    import duckdb

    tidy, width = scratch / "tidy.csv", layout.width
    with tidy.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_ALL)
        writer.writerow(range(width))  # DuckDB takes the kind of line end from the first line
        for number, row in islice(lines, layout.first_data_row, None):
            if len(row) != width:
                if len(row) < width or not is_blank(row[width:]):
                    raise InputError(
                        f"Line {number} ({', '.join(row)[:40]!r}) has "
                        f"{counted(len(row), 'field')} where other rows have {width}. Correct or "
                        "remove it, or check --separator and --skip-rows."
                    )
                row = row[:width]
            writer.writerow(row)
    gaps = {"NA", "?"}
    try:
        scan = _scan(tidy, layout, layout.numeric, ",", 1, gaps)
        return _fetch(connection, scan, layout, layout.numeric)
    except duckdb.Error:
        pass  # some column has more than numbers further down: find it and read it as text
    cell = "c{0}" if layout.decimal == "." else "translate(c{0}, ',.', '.x')"
    check = f"count(c{{0}}) = count(try_cast({cell} AS DOUBLE))"
    checks = ", ".join(map(check.format, range(width)))
    try:
        as_text = _scan(tidy, layout, [False] * width, ",", 1, gaps)
        numeric = list(connection.execute(f"SELECT {checks} FROM {as_text}").fetchall()[0])
        return _fetch(connection, _scan(tidy, layout, numeric, ",", 1, gaps), layout, numeric)
    except duckdb.Error as error:
        raise InputError(f"The table cannot be read: {str(error).splitlines()[0]}") from None


def _scan(
    path: Path, layout: Layout, numeric: list[bool], separator: str, skip: int, gaps: set[str]
) -> str:
    types = ", ".join(f"c{i}: '{'DOUBLE' if n else 'VARCHAR'}'" for i, n in enumerate(numeric))
    nulls = ", ".join(map(literal, sorted(gaps | {""})))
    return (
        f"read_csv({literal(path)}, columns={{{types}}}, delim={literal(separator)}, skip={skip}, "
        f"decimal_separator={literal(layout.decimal)}, nullstr=[{nulls}], header=false, "
        "auto_detect=false, quote='\"', escape='\"', strict_mode=true, compression='none', "
        "hive_partitioning=false)"
    )


def _fetch(connection: Any, scan: str, layout: Layout, numeric: list[bool]) -> Table:
    fill = {True: "'nan'::DOUBLE", False: "''"}
    select = ", ".join(f"coalesce(c{i}, {fill[n]}) AS c{i}" for i, n in enumerate(numeric))
    arrays = connection.execute(f"SELECT {select} FROM {scan}").fetchnumpy()
    names = clean_names(layout.header) if layout.header else position_names(layout.width)
    columns = []
    for index, name in enumerate(names):
        values = arrays.pop(f"c{index}")
        if numeric[index]:
            columns.append(numeric_column(name, values))
        else:
            columns.append(text_column(name, values.tolist(), layout.decimal))
    return Table(tuple(columns))
