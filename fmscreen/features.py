"""The rows that each map receives: X as given, or a table prepared for that map's width."""

import threading
from typing import TYPE_CHECKING, Any

from fmscreen.arrays import Floats, as_rows
from fmscreen.maps import FeatureMap
from fmscreen.specs import require

if TYPE_CHECKING:
    from fmscreen.data import Preprocessor

DEFAULT_QUBITS = 8


class Features:
    """X for screening. With `preprocess`, it is a table, and preprocessing is fitted on it."""

    def __init__(
        self, X: Any, preprocess: bool = False, qubits: int | None = None, raw: bool = False
    ) -> None:
        require(qubits is None or qubits >= 1, "qubits", qubits, "1 or more")
        require(preprocess or not (qubits or raw), "preprocess", False, "on for `qubits` or `raw`")
        self.preprocess, self.qubits, self.raw = preprocess, qubits, raw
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

        return as_table(X)

    def width_for(self, fmap: FeatureMap) -> int | None:
        """The key of this map's preprocessor."""
        return None if self.raw else fmap.features_for(self.qubits or DEFAULT_QUBITS)

    def for_map(self, fmap: FeatureMap, other: Any = None) -> Floats:
        """The map's input for the rows screened, or for `other` rows prepared in the same way."""
        if not self.preprocess:
            return self.data if other is None else as_rows(other)
        from fmscreen.data import Preprocessor

        width = self.width_for(fmap)
        with self._lock:
            if width not in self._rows:
                self.preprocessors[width] = Preprocessor.fit(self.data, width, self.raw)
                self._rows[width] = self.preprocessors[width].transform(self.data)
        return self._rows[width] if other is None else self.preprocessors[width].transform(other)
