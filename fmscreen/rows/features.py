"""The rows that each map receives: X as given, or a table prepared for that map's width."""

import numbers
import threading
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from fmscreen.arrays import Floats, as_rows
from fmscreen.maps.base import FeatureMap, StateMap
from fmscreen.specs import require

if TYPE_CHECKING:
    from fmscreen.data import Preprocessor

    Prepared = tuple[Preprocessor, Floats]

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
        # Each preprocessor with the rows that it gives, by width, padding and `nonzero`.
        self._prepared: dict[tuple[int | None, bool, bool], Prepared] = {}
        self._chosen: dict[int, tuple[FeatureMap, Prepared]] = {}  # by id, as maps need no hash
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self.data)

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key not in ("_lock", "_chosen")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.Lock(), _chosen={})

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

    def preprocessor_for(self, fmap: FeatureMap) -> "Preprocessor":
        """All that stands between the table and this map."""
        return self._prepare(fmap)[0]

    def for_map(self, fmap: FeatureMap, other: Any = None) -> Floats:
        """The map's input for the rows screened, or for `other` rows prepared in the same way."""
        if not self.preprocess:
            return self.data if other is None else as_rows(other)
        preprocessor, rows = self._prepare(fmap)
        return rows if other is None else preprocessor.transform(other)

    def _prepare(self, fmap: FeatureMap) -> "Prepared":
        if id(fmap) not in self._chosen:
            width = fmap.n_features or fmap.features_for(self.qubits or DEFAULT_QUBITS)
            width, pad = (None, False) if self.raw else (width, bool(fmap.n_features))
            prepared = self._fitted(width, pad, nonzero=False)
            if not self.raw and _normalises(fmap, prepared[1][:1]):
                prepared = self._fitted(width, pad, nonzero=True)
            self._chosen[id(fmap)] = fmap, prepared
        return self._chosen[id(fmap)][1]

    def _fitted(self, width: int | None, pad: bool, nonzero: bool) -> "Prepared":
        from fmscreen.data import Preprocessor

        with self._lock:
            if (key := (width, pad, nonzero)) not in self._prepared:
                if nonzero:
                    fitted = replace(self._prepared[width, pad, False][0], nonzero=True)
                else:
                    fitted = Preprocessor.fit(self.data, width, self.raw, pad)
                self._prepared[key] = fitted, fitted.transform(self.data)
            return self._prepared[key]


def _normalises(fmap: FeatureMap, row: Floats) -> bool:
    """Whether the map reads rows as amplitudes, and so has no state for a row of zeros."""
    if not isinstance(fmap, StateMap):
        return False
    try:
        n_qubits = fmap.n_qubits(fmap.check_width(row if row.any() else np.ones_like(row)))
    except Exception:  # the run itself reports what is wrong with the candidate
        return False
    try:
        if n_qubits <= row.size.bit_length():
            with np.errstate(all="ignore"):
                fmap.simulate(np.zeros_like(row))
    except Exception:
        return True
    return False
