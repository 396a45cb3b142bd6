"""The rows that each map receives: X as given, or a table prepared for that map's width."""

import threading
import weakref
from dataclasses import replace

import numpy as np

from fmscreen._base.arrays import Floats, as_rows, read_only
from fmscreen.data import Preprocessor, Table
from fmscreen.maps.base import FeatureMap, StateMap

DEFAULT_QUBITS = 8

Fitted = tuple[Preprocessor, Floats]  # with the rows that it gives


class Features:
    """An array goes to every map as it is. On a table, preprocessing is fitted for each width."""

    def __init__(self, X: Floats | Table, qubits: int | None = None, raw: bool = False) -> None:
        self._X, self._qubits, self._raw = X, qubits or DEFAULT_QUBITS, raw
        self._fitted: dict[tuple[int | None, bool, bool], Fitted] = {}
        self._amplitudes: dict[int, tuple[weakref.ref[FeatureMap], bool]] = {}  # by id: no hash
        self._widths: dict[int, tuple[FeatureMap, int]] = {}  # by id
        self._lock = threading.Lock()

    def keep_width(self, fmap: FeatureMap, width: int) -> None:
        """Give a map that fixes no width as many features as it had in a saved result."""
        self._widths[id(fmap)] = fmap, width

    def preprocessor_for(self, fmap: FeatureMap) -> Preprocessor:
        """All that stands between the table and this map."""
        return self._prepare(fmap)[0]

    def for_map(self, fmap: FeatureMap, other: Floats | Table | None = None) -> Floats:
        """The map's input for the rows screened, or for `other` rows prepared in the same way."""
        if not isinstance(self._X, Table):
            return self._X if other is None else as_rows(other)
        preprocessor, rows = self._prepare(fmap)
        return rows if other is None else read_only(preprocessor.transform(other))

    def _prepare(self, fmap: FeatureMap) -> Fitted:
        if self._raw:
            return self._fit(None, pad=False, nonzero=False)
        kept = self._widths.get(id(fmap), (fmap, None))[1]
        width, pad = (
            fmap.n_features or kept or fmap.features_for(self._qubits),
            bool(fmap.n_features),
        )
        plain, known, key = self._fit(width, pad, nonzero=False), self._amplitudes, id(fmap)
        if key not in known:  # forgotten with the map, since a loop may score any number
            watch = weakref.ref(fmap, lambda _: known.pop(key, None))
            known[key] = watch, _normalises(fmap, plain[1][:1])
        return self._fit(width, pad, nonzero=True) if known[key][1] else plain

    def _fit(self, width: int | None, pad: bool, nonzero: bool) -> Fitted:
        with self._lock:
            if (key := (width, pad, nonzero)) not in self._fitted:
                if nonzero:
                    fitted = replace(self._fitted[width, pad, False][0], nonzero=True)
                else:
                    fitted = Preprocessor.fit(self._X, width, self._raw, pad)
                self._fitted[key] = fitted, read_only(fitted.transform(self._X))
            return self._fitted[key]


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
