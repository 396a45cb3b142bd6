"""The rows that each map receives: X as given, or a table prepared for that map's width."""

import math
import threading
import weakref
from dataclasses import replace
from functools import cached_property

import numpy as np

from fmscreen._base.arrays import Floats, Indices, as_rows, read_only
from fmscreen.data import Preprocessor, Table, diagnosis
from fmscreen.data.encoding import Encoder
from fmscreen.data.table import spread_rows
from fmscreen.maps.base import FeatureMap, StateMap

DEFAULT_QUBITS = 8
LEAST_GAIN = 0.05  # in `diagnosis.Relevance`, past which chosen columns are tried

Fitted = tuple[Preprocessor, Floats]  # with the rows that it gives


class Features:
    """An array goes to every map as it is. A table is prepared for each width, in each way.

    `prepare` is the run's choice. Under "auto", `ways_for` lists what to try for a map, and
    `one_only` says that each try would cost shots. `codes` are the rows' classes.
    """

    def __init__(
        self,
        X: Floats | Table,
        qubits: int | None = None,
        prepare: str | None = "pca",
        codes: Indices | None = None,
        one_only: bool = False,
    ) -> None:
        self._X, self._qubits, self._prepare = X, qubits or DEFAULT_QUBITS, prepare
        self._codes, self._one_only = codes, one_only
        self._auto = prepare == "auto" and isinstance(X, Table)
        self._fitted: dict[tuple[str, int | None, bool, bool], Fitted] = {}
        self._relevance: dict[int | None, diagnosis.Relevance] = {}
        self._amplitudes: dict[int, tuple[weakref.ref[FeatureMap], bool]] = {}  # by id: no hash
        self._widths: dict[int, tuple[FeatureMap, int]] = {}  # by id
        self._within: dict[bytes, Features] = {}  # by their rows
        self._lock = threading.RLock()

    @cached_property
    def usual(self) -> str | None:
        """The preparation of a map for which no other is called for."""
        if not isinstance(self._X, Table):
            return None
        if self._prepare != "auto":
            return self._prepare
        return "robust" if diagnosis.has_long_tails(self._X) else "pca"

    def ways_for(self, fmap: FeatureMap) -> list[str | None]:
        """`usual`, unless the table gives a reason to try others."""
        ways = [self.usual]
        if self._may_try("raw", fmap) and not self._one_only:
            ways.append("raw")
        width = self._width(fmap)
        if self._may_try("select", fmap) and self._relevant(width).gain > LEAST_GAIN:
            # A narrower scan adds little time, and the map may need more features than it has.
            narrower = len(self._chosen(width, bool(fmap.n_features))) < (width or 0)
            ways = [*ways, "select"] if narrower and not self._one_only else ["select"]
        return ways

    def rescues_for(self, fmap: FeatureMap) -> list[str]:
        """What to try in turn if the map fails on all of those, as arccos does on [0, pi]."""
        if not self._auto:
            return []
        return ["raw", "unit"] if self._takes_all(fmap) else ["unit"]

    def choices(self, fmap: FeatureMap, prepare: str | None) -> int:
        """How many preparations the labels could have picked in place of this one, with it."""
        count = 1 + self._may_try("raw", fmap) + self._may_try("select", fmap)
        if prepare != "select":
            return count
        chosen = self.preprocessor_for(fmap, prepare).n_outputs
        return count * (self._width(fmap) or self.n_encoded) * math.comb(self.n_encoded, chosen)

    def keep_width(self, fmap: FeatureMap, width: int) -> None:
        """Give a map that fixes no width as many features as it had in a saved result."""
        self._widths[id(fmap)] = fmap, width

    def preprocessor_for(self, fmap: FeatureMap, prepare: str | None = None) -> Preprocessor:
        """All that stands between the table and this map."""
        return self._prepared(fmap, prepare)[0]

    def for_map(
        self, fmap: FeatureMap, other: Floats | Table | None = None, prepare: str | None = None
    ) -> Floats:
        """The map's input for the rows screened, or for `other` rows prepared in the same way."""
        if not isinstance(self._X, Table):
            return self._X if other is None else as_rows(other)
        preprocessor, rows = self._prepared(fmap, prepare)
        return rows if other is None else read_only(preprocessor.transform(other))

    def of_width(self, prepare: str | None, width: int) -> tuple[Preprocessor | None, Floats]:
        """What a list of gates that takes so many features gets."""
        if not isinstance(self._X, Table):
            return None, self._X
        if prepare in ("raw", None):
            return self._fit("raw", None, pad=False, nonzero=False)
        return self._fit(prepare, width, pad=True, nonzero=False)

    def chosen_by(self, training: Indices, fmap: FeatureMap, rows: Indices) -> Floats:
        """The map's input for `rows`, under "select" as the `training` rows alone would fit it."""
        assert isinstance(self._X, Table) and self._codes is not None
        with self._lock:
            if (key := training.tobytes()) not in self._within:
                part = self._X.take(training), self._qubits, self._prepare, self._codes[training]
                self._within[key] = Features(*part)
                self._within[key]._widths = self._widths
        return self._within[key].for_map(fmap, self._X.take(rows), "select")

    @cached_property
    def n_encoded(self) -> int:
        if not isinstance(self._X, Table):
            return self._X.shape[1]
        worded = [column for column in self._X.columns if column.categories is not None]
        return len(self._X.columns) + sum(len(Encoder.fit(one).names) - 1 for one in worded)

    @cached_property
    def _holds_angles(self) -> bool:
        return isinstance(self._X, Table) and diagnosis.holds_angles(self._X)

    def _width(self, fmap: FeatureMap) -> int | None:
        kept = self._widths.get(id(fmap), (fmap, None))[1]
        return fmap.n_features or kept or fmap.features_for(self._qubits)

    def _takes_all(self, fmap: FeatureMap) -> bool:
        return self.n_encoded <= (self._width(fmap) or math.inf)

    def _may_try(self, prepare: str, fmap: FeatureMap) -> bool:
        """Whether "auto" may, by all but the labels."""
        if not self._auto:
            return False
        if prepare == "raw":
            return self._holds_angles and self._takes_all(fmap)
        return self._codes is not None and not self._takes_all(fmap)

    def _prepared(self, fmap: FeatureMap, prepare: str | None) -> Fitted:
        prepare = prepare or self.usual or "raw"
        if prepare == "raw":
            return self._fit(prepare, None, pad=False, nonzero=False)
        width, pad = self._width(fmap), bool(fmap.n_features)
        plain, known, key = self._fit(prepare, width, pad, False), self._amplitudes, id(fmap)
        if key not in known:  # forgotten with the map, since a loop may score any number
            watch = weakref.ref(fmap, lambda _: known.pop(key, None))
            known[key] = watch, _normalises(fmap, plain[1][:1])
        return self._fit(prepare, width, pad, nonzero=True) if known[key][1] else plain

    def _fit(self, prepare: str, width: int | None, pad: bool, nonzero: bool) -> Fitted:
        with self._lock:
            if (key := (prepare, width, pad, nonzero)) not in self._fitted:
                if nonzero:
                    fitted = replace(self._fitted[prepare, width, pad, False][0], nonzero=True)
                else:
                    chosen = self._chosen(width, pad) if prepare == "select" else ()
                    fitted = Preprocessor.fit(
                        self._X, width, pad=pad, prepare=prepare, chosen=chosen
                    )
                self._fitted[key] = fitted, read_only(fitted.transform(self._X))
            return self._fitted[key]

    def _chosen(self, width: int | None, fixed: bool) -> list[int]:
        """The features that tell the classes apart, in the table's order."""
        ranked, n_telling, _ = self._relevant(width)
        count = width if fixed or not n_telling else min(max(2, n_telling), width or len(ranked))
        return sorted(ranked[:count])

    def _relevant(self, width: int | None) -> diagnosis.Relevance:
        assert isinstance(self._X, Table) and self._codes is not None
        with self._lock:
            if width not in self._relevance:
                plain = "robust" if self.usual != "pca" else "pca"
                fitted, reduced = self._fit(plain, width, pad=False, nonzero=False)
                rows = spread_rows(len(self._X), diagnosis.SAMPLE_ROWS)
                features = fitted.standardised(self._X.take(rows))
                most = width or self.n_encoded
                found = diagnosis.relevance(features, reduced[rows], self._codes[rows], most)
                self._relevance[width] = found
            return self._relevance[width]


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
