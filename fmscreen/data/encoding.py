"""How one column becomes numbers without gaps."""

from dataclasses import dataclass

import numpy as np

from fmscreen._base.errors import InputError
from fmscreen.data.cells import number_text
from fmscreen.data.table import MAX_CATEGORIES, Column


@dataclass(frozen=True)
class Encoder:
    """Gaps take the median or the commonest category; categories become indicators.

    In a flag, which has one value and gaps, a gap is the other value.
    """

    name: str
    fill: float | str
    levels: list[str] | None = None  # the categories that get an indicator

    @classmethod
    def fit(cls, column: Column) -> Encoder:
        column.check()
        values = column.present
        if not len(values):
            return (
                cls(column.name, 0.0) if column.categories is None else cls(column.name, "", [""])
            )
        if column.is_flag and column.categories is None:
            return cls(column.name, float(values[0] == 0))
        if column.is_flag and column.categories:
            return cls(column.name, "", [column.categories[values[0]]])
        if column.categories is None:
            middle = [(len(values) - 1) // 2, len(values) // 2]
            low, high = map(float, np.partition(values, middle)[middle])
            return cls(column.name, low if low == high else low / 2 + high / 2)
        counts = np.bincount(values)
        common = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), MAX_CATEGORIES)]
        levels = [column.categories[code] for code in sorted(common)]
        fill = column.categories[common[0]]
        return cls(column.name, fill, levels[1:] if len(levels) == 2 else levels)

    @property
    def names(self) -> list[str]:
        return [self.name] if self.levels is None else [f"{self.name}={v}" for v in self.levels]

    def prepare(self, column: Column) -> np.ndarray:
        """Numbers as they are, or for categories each row's indicator (-1 for none)."""
        if self.levels is None:
            column.check()
            if column.categories is None:
                return column.values
            if column.missing.all():
                return np.full(len(column.values), np.nan)
            row = int(column.missing.argmin())
            raise InputError(
                f"Data row {row + 1}, column {column.name!r}: the column held numbers when it was "
                f"fitted, but now has text ({column.categories[column.values[row]]!r}). Correct it."
            )
        if column.as_written and "NA" in self.levels:
            column = column.as_written
        if column.categories is None:  # these rows happen to hold only numeric categories
            numbers, codes = np.unique(column.values, return_inverse=True)
            texts = [str(self.fill) if np.isnan(n) else number_text(n) for n in numbers]
        else:
            codes, texts = column.values, [*column.categories, str(self.fill)]
        place = {level: index for index, level in enumerate(self.levels)}
        return np.array([place.get(text, -1) for text in texts], dtype=np.int32)[codes]

    def write(self, prepared: np.ndarray, out: np.ndarray) -> None:
        """Fill `out`, which has one row for each name."""
        if self.levels is None:
            out[0] = prepared
            out[0, np.isnan(prepared)] = self.fill
        else:
            out[:] = prepared == np.arange(len(self.levels))[:, None]
