"""What a cell means (a number, a word or nothing), and the type of a column of cells."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fmscreen.data.table import Column

_MISSING = frozenset({"", "?", "na", "n/a", "nan", "null", "#n/a", "<na>"})
_NUMBER = {
    mark: re.compile(rf"[+-]?((\d+[{mark}]?\d*|[{mark}]\d+)(e[+-]?\d+)?|inf(inity)?)", re.I)
    for mark in ".,"
}
# Numbers dressed for display: 1,234.5  $12  7 %  (3.5)
_FORMATTED = re.compile(
    r"[-+(]?[$€£¥]?\s?-?(\d{1,3}([.,'\u2019\s]\d{3})+|\d+)([.,]\d+)?\s?[%$€£¥)]?"
)
_WITH_UNIT = re.compile(r"[-+]?\d[\d.,]*\s?([^\d\s.,]{1,8})")


def is_missing(cell: str) -> bool:
    return cell.strip().lower() in _MISSING


def to_number(cell: str, decimal: str = ".") -> float | None:
    """The number in a cell, or None if it holds anything else."""
    text = cell.strip().replace("\u2212", "-")
    if len(text) > 400 or not _NUMBER[decimal].fullmatch(text):
        return None
    return float(text.replace(",", "."))


def looks_numeric(cell: str) -> bool:
    """Whether the cell is a number in any spelling, readable or not."""
    return (
        to_number(cell) is not None
        or to_number(cell, ",") is not None
        or _FORMATTED.fullmatch(cell.strip()) is not None
    )


def number_text(number: float) -> str:
    """One spelling for each number, for numbers that serve as categories."""
    return repr(float(number) + 0.0).removesuffix(".0")


def numeric_column(name: str, values: np.ndarray) -> Column:
    values = np.asarray(values, dtype=np.float64)
    infinite = np.isinf(values)
    fault = None
    if infinite.any():
        fault = (
            f"Data row {infinite.argmax() + 1}, column {name!r} is infinite. Correct the value, "
            "leave it empty to have it imputed, or leave the column out (--drop)."
        )
    return Column(name, values, fault=fault)


def text_column(
    name: str, cells: Sequence[str], decimal: str = ".", categorical: bool = False
) -> Column:
    """Type a column of text, looking at each distinct cell once.

    `categorical` is for sources that declare it, so that numbers and NA stay categories.
    """
    index = {cell: code for code, cell in enumerate(dict.fromkeys(cells))}
    codes = np.fromiter(map(index.__getitem__, cells), np.int32, len(cells))
    texts = [unicodedata.normalize("NFC", cell.replace("\0", "").strip()) for cell in index]
    numbers = np.array([to_number(text, decimal) for text in texts], dtype=np.float64)
    is_number = ~np.isnan(numbers)
    filled = [bool(text) if categorical else not is_missing(text) for text in texts]
    is_word = ~is_number & np.array(filled, dtype=bool)
    if not categorical and not is_word.any():
        return numeric_column(name, numbers[codes])

    fault = None
    if not categorical and _words_are_stray(texts, np.bincount(codes), is_number, is_word):
        row = int(is_word[codes].argmax())
        word = texts[codes[row]]
        remedy = (
            "Save plain numbers, without units or thousands separators, or set --decimal"
            if looks_numeric(word) or _WITH_UNIT.fullmatch(word)
            else "Correct it, leave it empty to have it imputed, remove the row"
        )
        fault = (
            f"Data row {row + 1}, column {name!r}: {word[:40]!r} is not a number, in a column of "
            f"numbers. {remedy}, or leave the column out (--drop)."
        )
    for code in np.flatnonzero(is_number):
        texts[code] = number_text(numbers[code])

    def with_categories(words: set[str]) -> Column:
        place = {text: code for code, text in enumerate(sorted(words))}
        recode = np.array([place.get(text, -1) for text in texts], dtype=np.int32)
        return Column(name, recode[codes], tuple(place), fault)

    words = {texts[code] for code in np.flatnonzero(is_number | is_word)}
    column, spelled = with_categories(words), {*texts} - words - {"", "?"}
    return replace(column, as_written=with_categories(words | spelled)) if spelled else column


def _words_are_stray(
    texts: list[str], counts: np.ndarray, is_number: np.ndarray, is_word: np.ndarray
) -> bool:
    """Whether this is a column of numbers with mistakes, and not one of categories or codes."""
    formatted = np.array([_FORMATTED.fullmatch(text) is not None for text in texts]) & is_word
    units = Counter(found[1] for text in texts if (found := _WITH_UNIT.fullmatch(text)))
    if max(units.values(), default=0) > max(10, is_word.sum() / 2):  # 39.1 mm
        return True
    words = is_word & ~formatted
    n_words, n_numeric = counts[words].sum(), counts[is_number | formatted].sum()
    n_distinct_numbers = np.count_nonzero(is_number | formatted)
    total = n_words + n_numeric
    if n_words > n_numeric and n_distinct_numbers <= max(10, 3 * words.sum()):
        return False
    if not words.any():
        return True
    scale = n_distinct_numbers <= 6 and counts[words].min() >= max(3, total / 20)  # 2, 4, more
    lettered = sum(texts[code][0].isalpha() for code in np.flatnonzero(words))
    reference_codes = lettered > 20 and n_words >= total / 10  # 113803, PC 17599
    return not (scale or reference_codes)
