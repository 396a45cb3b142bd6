"""Where the table lies in the first rows of a text file or a sheet."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

from fmscreen._base.errors import InputError
from fmscreen.data.cells import is_missing, looks_numeric, to_number
from fmscreen.data.lines import Row
from fmscreen.data.options import ReadOptions, check_size
from fmscreen.data.selection import is_label_name

SEPARATORS = "\t;|, "

_COULD_BE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


@dataclass(frozen=True)
class Layout:
    titles: int  # rows above the table, blank ones aside
    header: Row | None
    width: int
    decimal: str
    numeric: list[bool]  # per column: only numbers so far

    @property
    def first_data_row(self) -> int:
        return self.titles + (self.header is not None)


def is_blank(row: Row) -> bool:
    return not "".join(row).strip()


def usual_width(rows: list[Row]) -> int:
    counts = Counter(map(len, rows))
    return max(counts, key=lambda width: (counts[width], width))


def find_separator(present: list[str], rows_by: Callable[[str], list[Row]]) -> str:
    """Of the separators that split the first rows evenly, the one that yields numbers.

    The libraries' sniffers cannot serve: they fail on titles, white space or decimal commas.
    """

    def fitness(separator: str) -> tuple[float, int] | None:
        rows = rows_by(separator)[:100]
        lower = rows[len(rows) // 2 :]
        width = usual_width(lower) if rows else 0
        even = [row for row in lower if len(row) == width]
        if width < 2 or len(even) < len(lower) / 2:
            return None
        cells = [cell for row in even[:10] for cell in row[:50]]
        return sum(map(looks_numeric, cells)) / len(cells), sum(len(row) == width for row in rows)

    scores = {one: found for one in present if one != " " and (found := fitness(one))}
    best = max(scores, key=scores.__getitem__, default=None)
    if best in (None, "\t") and (spaced := fitness(" ")):
        # Tabs that only line columns up are white space.
        numbers, evenness = scores.get("\t", (0, 0))
        if spaced[1] > evenness or (spaced[1] == evenness and spaced[0] > numbers == 0):
            return " "
    return best or ","


def find_layout(rows: list[Row], options: ReadOptions) -> Layout:
    """Read the layout off the first rows that are not blank."""
    if not rows:
        raise InputError("The file is empty. It needs one row for each sample.")
    width = usual_width(rows[len(rows) // 2 :])
    check_size(columns=width)
    cells = [[cell.strip() for cell in row] for row in rows]
    lower = [row for row in cells[len(rows) // 2 :] if len(row) == width]
    filled = [[cell for cell in c if not is_missing(cell)] for c in zip(*lower, strict=True)]
    numeric = [i for i, c in enumerate(filled) if sum(map(looks_numeric, c[:30])) > len(c[:30]) / 2]
    used = sum(map(any, zip(*lower, strict=True)))

    titles = 0 if options.skip_rows is not None else _count_titles(cells, numeric, used)
    first, *below = cells[titles:]
    has_header = options.header
    if has_header is None:
        has_header = _is_header(first, below, numeric)
    body = [row for row in rows[titles + has_header :] if len(row) == width]
    if not body:
        raise InputError("The file has column names but no data rows below them.")
    columns = list(zip(*body, strict=True))
    header = _align_header(first, columns) if has_header else None
    distinct = [[cell for cell in dict.fromkeys(c) if not is_missing(cell)] for c in columns]
    decimal = options.decimal or _decimal_mark([cell for c in distinct for cell in c])
    clean = [all(to_number(cell, decimal) is not None for cell in c) for c in distinct]
    return Layout(titles, header, width, decimal, clean)


def _numbers_and_words(row: Row, columns: list[int]) -> tuple[int, int]:
    cells = [row[i] for i in columns if i < len(row) and not is_missing(row[i])]
    numbers = sum(map(looks_numeric, cells))
    return numbers, len(cells) - numbers


def _count_titles(rows: list[Row], numeric: list[int], used: int) -> int:
    """Rows above the header or, without one, leading rows that hold a single phrase."""
    header = None
    for index, row in enumerate(rows[:50]):
        if sum(map(bool, row)) <= used / 2 and not (len(row) == used == 2 and not row[0]):
            continue
        numbers, words = _numbers_and_words(row, numeric)
        if words > numbers and not _shares_a_value(row, rows[index + 1 :], numeric):
            if header is None or sum(map(bool, row)) >= sum(map(bool, rows[header])):
                header = index
        elif len(row) >= used:
            if header is None and _is_header(row, rows[index + 1 :], numeric):
                header = index
            break
    if header is not None:
        return header
    for index, row in enumerate(rows):
        phrase = row[0] and not any(row[1:]) and not looks_numeric(row[0])
        # A full-width row that starts with a value of the first column is data with gaps.
        if used < 2 or not phrase or any(row[0] == other[0] for other in rows[index + 1 :]):
            return index
    return 0


def _is_header(first: Row, below: list[Row], numeric: list[int]) -> bool:
    """Raises if in doubt. DuckDB's sniffer guesses instead, and loses a data row when wrong."""
    numbers, words = _numbers_and_words(first, numeric)
    if words > numbers:
        if not _shares_a_value(first, below, numeric):
            return True
    elif numbers:
        series = [n for i in numeric if i < len(first) and (n := to_number(first[i])) is not None]
        steps = [b - a for a, b in pairwise(series)]
        ordered = len(steps) >= 1 and (min(steps) > 0 or max(steps) < 0)
        counting = set(steps) == {1} and series[0] in (0, 1) and "." not in "".join(first)
        named = any(
            is_label_name(cell) and not _recurs(first, below, i) for i, cell in enumerate(first)
        )
        if named or (counting and not first[0]) or (words and ordered and len(steps) > words):
            return True
        if counting:  # 0,1,2 is what pandas calls unnamed columns
            cells = (row[i] for row in below for i in numeric if i < len(row))
            if len(steps) >= 2 and any("." in cell for cell in cells):
                return True
        strange = any(
            cell and not looks_numeric(cell) and not _recurs(first, below, i) and _repeats(below, i)
            for i, cell in enumerate(first)
        )
        if not (words or (len(steps) >= 2 and (counting or (ordered and strange)))):
            return False
    else:
        telling = [i for i in range(len(first)) if _repeats(below, i)]
        recurring = sum(_recurs(first, below, i) for i in telling)
        if recurring > len(telling) / 2:
            return False
        if not recurring and (telling or not below or any(map(is_label_name, first))):
            return True
    raise InputError(
        f"The first row ({', '.join(first)[:60]!r}) could be column names or data. "
        "Say which with --header or --no-header."
    )


def _recurs(first: Row, below: list[Row], column: int) -> bool:
    return any(column < len(row) and row[column] == first[column] for row in below)


def _shares_a_value(first: Row, below: list[Row], numeric: list[int]) -> bool:
    """Whether one of the row's words is a category further down, as no column name is."""
    others = [row for row in below if row != first]
    texts = set(range(len(first))) - set(numeric)
    return any(first[i] and _recurs(first, others, i) for i in texts)


def _repeats(rows: list[Row], column: int) -> bool:
    cells = [row[column] for row in rows if column < len(row)]
    return 0 < len(set(cells)) <= len(cells) / 2


def _align_header(names: Row, columns: list[tuple[str, ...]]) -> Row:
    """One name for each column."""
    width = len(columns)
    names = [names[0].removeprefix("# "), *names[1:]]  # as numpy.savetxt writes it
    if names[0] == "#" and len(names) == width + 1:
        return names[1:]
    if is_blank(names[width:]) and all(is_blank(list(c)) for c in columns[len(names) :]):
        return (names + [""] * width)[:width]
    if len(names) == width - 1 and len(set(columns[0])) == len(columns[0]):
        return ["", *names]  # R's write.table gives row names no heading
    raise InputError(
        f"The header has {len(names)} names but the rows have {width} fields. Correct it, or "
        "check --separator, --skip-rows and --no-header."
    )


def _decimal_mark(cells: list[str]) -> str:
    commas = [c for c in cells if "," in c and to_number(c, ",") is not None]
    if not commas:
        return "."
    points = [c for c in cells if "." in c and to_number(c) is not None]
    for_comma, for_point = (
        sum(not _COULD_BE_THOUSANDS.fullmatch(cell.strip()) for cell in found)
        for found in (commas, points)
    )
    if not for_comma and not for_point:
        raise InputError(
            f"The comma in {commas[0]!r} could mark decimals or thousands. For decimals pass "
            "--decimal ','; otherwise save the file without thousands separators."
        )
    return "," if for_comma > for_point else "."
