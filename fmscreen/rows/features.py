"""The rows that each map receives: X as given, or a table prepared for that map's width."""

import numbers
import threading
from typing import TYPE_CHECKING, Any

import numpy as np

from fmscreen.arrays import Floats, as_rows
from fmscreen.maps.base import FeatureMap, StateMap
from fmscreen.specs import require

if TYPE_CHECKING:
    from fmscreen.data import Preprocessor

DEFAULT_QUBITS = 8


class Features:
    """X for screening. With `preprocess`, it is a table, and preprocessing is fitted on it."""

    def __init__(
        self, X: Any, preprocess: bool = False, qubits: int | None = None, raw: bool = False
    ) -> None:
        whole = qubits is None or (isinstance(qubits, numbers.Integral) and qubits >= 1)
        require(whole, "qubits", qubits, "a whole number, 1 or more")
        require(preprocess or not (qubits or raw), "preprocess", False, "on for `qubits` or `raw`")
        self.preprocess, self.qubits, self.raw = preprocess, qubits and int(qubits), raw
        self.data = self._read(X)
        self.preprocessors: dict[int | None, Preprocessor] = {}  # by the width asked for
        self._rows: dict[int | None, Floats] = {}
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self.data)

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "_lock"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.Lock())

    def _read(self, X: Any) -> Any:
        if not self.preprocess:
            return as_rows(X)
        from fmscreen.data import as_table

        table = as_table(X)
        for column in table.columns:
            column.check()
        return table

    def take(self, rows: Any) -> Any:
        """Some rows of `data`, in the same form."""
        return self.data.take(rows) if self.preprocess else self.data[rows]

    def width_for(self, fmap: FeatureMap) -> int | None:
        """The key of this map's preprocessor."""
        return None if self.raw else fmap.features_for(self.qubits or DEFAULT_QUBITS)

    def preprocessor_for(self, fmap: FeatureMap) -> "Preprocessor":
        from fmscreen.data import Preprocessor

        width = self.width_for(fmap)
        with self._lock:
            if width not in self._rows:
                self.preprocessors[width] = Preprocessor.fit(self.data, width, self.raw)
                self._rows[width] = self.preprocessors[width].transform(self.data)
        return self.preprocessors[width]

    def for_map(self, fmap: FeatureMap, other: Any = None) -> Floats:
        """The map's input for the rows screened, or for `other` rows prepared in the same way."""
        if not self.preprocess:
            return self.data if other is None else as_rows(other)
        preprocessor = self.preprocessor_for(fmap)
        rows = self._rows[self.width_for(fmap)] if other is None else preprocessor.transform(other)
        if preprocessor.explained is not None and (fmap.n_features or 0) > rows.shape[1]:
            # PCA found fewer directions than the map takes: the rest are constant.
            rows = np.pad(rows, ((0, 0), (0, (fmap.n_features or 0) - rows.shape[1])))
        if (
            not self.raw
            and (lowest := ~rows.any(axis=1, keepdims=True)).any()
            and _normalises(fmap, rows)
        ):
            # Scaling made these rows zero. They are equal in every feature, like a row of ones.
            rows = np.where(lowest, 1.0, rows)
        return rows


def _normalises(fmap: FeatureMap, rows: Floats) -> bool:
    """Whether the map reads rows as amplitudes, and so has no state for a row of zeros."""
    if not isinstance(fmap, StateMap):
        return False
    ones = np.ones((1, rows.shape[1]))
    try:
        if fmap.n_qubits(ones) > rows.shape[1].bit_length():
            return False
        fmap.simulate(0 * ones)
    except Exception:
        return True
    return False
