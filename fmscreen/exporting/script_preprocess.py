"""`Preprocessor.transform` with NumPy alone. Exported scripts hold a copy of this file."""

from typing import Any

import numpy as np

from fmscreen.data.spellings import SHORTEST_WORD, fitted_spelling

GAPS = {"", "?", "na", "n/a", "nan", "nat", "null", "#n/a", "<na>"}


def prepared(table: Any, fitted: dict[str, Any]) -> np.ndarray:
    """`table` is an array, a list of rows, a DataFrame, or a dict of columns."""
    columns = zip(fitted["columns"], _matched(_columns_of(table), fitted), strict=True)
    rows = np.column_stack([_encoded(cells, **column) for column, cells in columns])
    if "low" not in fitted:
        return rows
    for place, knots in enumerate(fitted.get("knots", ())):
        rows[:, place] = np.interp(rows[:, place] / 2, np.divide(knots, 2), fitted["ranks"][place])
    rows = (rows / fitted["unit"] - fitted["mean"]) * fitted["weight"]
    if "components" in fitted:  # added up in the order in which they were screened
        pairs = zip(rows.T, np.transpose(fitted["components"]), strict=True)
        rows = sum((np.outer(*pair) for pair in pairs), np.zeros(1))
    rows = (rows - fitted["low"]) / fitted["span"]
    rows = rows.clip(0, 1) if fitted["prepare"] == "unit" else rows * np.pi
    if fitted["nonzero"]:
        rows[~rows.any(axis=1)] = 1.0
    return rows


def _columns_of(table: Any) -> dict[str, Any]:
    if hasattr(table, "names"):  # a Table, as fmscreen reads files
        written = (column.as_written or column for column in table.columns)
        table = {
            one.name: np.array([*one.categories, ""])[one.values] if one.categories else one.values
            for one in written
        }
    if isinstance(table, dict) or hasattr(table, "columns"):
        names = table if isinstance(table, dict) else table.columns
        return {" ".join(str(name).split()): table[name] for name in names}
    array = np.asarray(table, object if isinstance(table, list | tuple) else None)
    if array.ndim != 2:
        raise ValueError(f"The table must be rows of equal length, but has shape {array.shape}.")
    return {f"column {place}": cells for place, cells in enumerate(array.T)}


def _matched(given: dict[str, Any], fitted: dict[str, Any]) -> list[Any]:
    """By name where both sides have names, else by position."""
    names = [column["name"] for column in fitted["columns"]]
    places = [f"column {place}" for place in range(len(given))]
    nameless = list(given) == places
    if len(given) == len(names) and (nameless or names == places):
        return list(given.values())
    whole = len(names) + fitted.get("left_out", 0)
    if set(names) - set(given) or (nameless and len(given) != whole):
        raise ValueError(f"The table has {len(given)} columns. Give those fitted: {names}.")
    return [given[name] for name in names]


def _encoded(cells: Any, name: str, fill: Any, levels: list[str] | None) -> np.ndarray:
    """Numbers with their gaps filled, or an indicator for each of the levels."""
    texts = ["" if cell is None else str(cell).strip() for cell in np.asarray(cells).tolist()]
    if levels is not None:
        known = {text: _category(text, [*levels, fill]) for text in set(texts)}
        return np.array([[known[text] == level for level in levels] for text in texts], float)
    numbers = np.array([fill if text.lower() in GAPS else _number(text) for text in texts], float)
    if not np.isfinite(numbers).all():
        row = np.isfinite(numbers).argmin()
        raise ValueError(f"Data row {row + 1}, column {name!r}: {texts[row]!r} is not a number.")
    return numbers


def _number(text: str) -> float:
    try:
        return float({"True": "1", "False": "0"}.get(text, text))
    except ValueError:
        return np.nan


def _category(text: str, known: list[str]) -> str:
    """The fitted spelling. The last of `known` stands for a gap."""
    if text in known:
        return text
    if text.lower() in GAPS:
        return known[-1]
    if np.isfinite(number := _number(text)):
        return repr(number + 0.0).removesuffix(".0")
    return fitted_spelling(text, known, SHORTEST_WORD)
