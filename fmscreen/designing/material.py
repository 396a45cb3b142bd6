"""The training rows as a search sees them: a bounded sample, under any preparation."""

import numpy as np

from fmscreen._base.arrays import Floats, read_only
from fmscreen._base.errors import InputError
from fmscreen._base.specs import require
from fmscreen.data.preprocess import PREPARATIONS
from fmscreen.designing.evidence import Labels
from fmscreen.run.split_data import SplitData
from fmscreen.validation.sample import sampled_rows
from fmscreen.validation.tuning import balance

MOST_ROWS = 500
MOST_FEATURES = 255  # past this, they are reduced by PCA
OFFERED = ("soft", "pca", "normal", "raw")  # where the preparation is left to the search


class Material:
    def __init__(self, data: SplitData, prepare: str | None, balanced: bool, seed: int) -> None:
        self.features, train = data.features, data.train
        self.preparations = OFFERED if prepare == "auto" else (prepare,)
        self._allowed = PREPARATIONS[1:] if prepare == "auto" else self.preparations
        self._chosen = rows = sampled_rows(train, MOST_ROWS, seed)
        codes, weights = train.codes[rows], train.weights[rows]
        weights = balance(weights, codes) if balanced else weights
        weights = weights / weights.mean()
        if train.units is not None:  # a unit's rows are one draw between them
            weights /= np.bincount(train.units[rows])[train.units[rows]]
        self.labels = Labels(codes, read_only(weights))
        self._rows: dict[tuple[str | None, int | None], Floats] = {}

    def rows(self, prepare: str | None, n_features: int | None = None) -> Floats:
        if (key := (prepare, n_features)) not in self._rows:
            require(prepare in self._allowed, "prepare", prepare, f"one of {self.preparations}")
            rows = self.features.of_width(prepare, n_features or self._width)[1]
            if n_features not in (None, rows.shape[1]):
                raise InputError(f"It takes {n_features} features, and there are {rows.shape[1]}.")
            self._rows[key] = read_only(rows[self._chosen])
        return self._rows[key]

    def scales(self, prepare: str | None) -> Floats:
        """A constant feature gets zero. Principal components keep their sizes."""
        rows, fitted = self.rows(prepare), self.features.of_width(prepare, self._width)[0]
        largest = np.abs(rows).max(axis=0).clip(1e-300)  # keeps the squares in range
        spreads = np.where(np.ptp(rows, axis=0) > 0, (rows / largest).std(axis=0) * largest, np.inf)
        if fitted is None or fitted.explained is None:
            return 1 / spreads
        spans = fitted.steps["span"] * np.isfinite(spreads)
        return spans / np.sqrt((rows * spans).var(axis=0).mean())

    @property
    def _width(self) -> int:
        return min(self.features.n_encoded, MOST_FEATURES)
