"""From a table to angles: impute, encode, standardise, reduce by PCA, map to [0, pi]."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from statistics import NormalDist

import numpy as np

from fmscreen._base.errors import InputError, TooLargeError
from fmscreen._base.plain import Json, from_plain, to_plain
from fmscreen._base.public import public
from fmscreen._base.specs import require
from fmscreen._base.wording import counted, listing
from fmscreen.data.convert import TableLike, as_table
from fmscreen.data.encoding import Encoder
from fmscreen.data.options import MAX_CELLS
from fmscreen.data.table import Column, Table, position_names, spread_rows

MAX_PCA_SIDE = 5_000
PREPARATIONS = ("auto", "pca", "robust", "soft", "normal", "select", "unit", "raw")
_RANKED = ("robust", "soft", "normal", "select")
_TAIL = 0.02  # of a normal distribution, left off each end

_KNOTS = 33  # quantiles of a feature, between which its ranks are interpolated
_RANKED_ROWS, _RANKED_CELLS = 20_000, 20_000_000  # of the sample that gives them
_BLOCK_CELLS = 1 << 20
_NOISE = 1e-11  # variance, relative to the largest, under which a direction is rounding error
_STEPS = ("unit", "mean", "weight", "components", "low", "span")


@public("fmscreen.data")
@dataclass(eq=False)
class Preprocessor:
    """A transformation learnt from some rows, to apply to those and to any others.

    With x the encoded row: z = (x / unit - mean) * weight, p = components @ z where there are
    components, and the result is (p - low) / span * pi. `steps` is empty if `raw`. Where
    it has knots, x is first interpolated from them to their ranks. "unit" clips, and has no pi.
    """

    encoders: list[Encoder]
    steps: dict[str, np.ndarray] = field(default_factory=dict)
    explained: float | None = None  # the share of the variance that PCA kept
    left_out: int = 0
    nonzero: bool = False  # for amplitudes: a row of zeros, equal in every feature, becomes ones
    prepare: str = "pca"  # the name of the steps, if there are any

    def __post_init__(self) -> None:
        d, k = len(self._encoded_names), self.n_outputs
        shapes = dict(zip(_STEPS, [(d,), (d,), (d,), (k, d), (k,), (k,)], strict=True))
        if self.explained is None:
            del shapes["components"]
        if self.prepare in _RANKED:
            shapes |= dict.fromkeys(("knots", "ranks"), (d, _KNOTS))
        if self.steps and shapes != {name: step.shape for name, step in self.steps.items()}:
            raise ValueError("its parts do not fit together")

    @classmethod
    def fit(
        cls,
        table: TableLike,
        width: int | None = None,
        raw: bool = False,
        pad: bool = False,
        prepare: str = "pca",
        chosen: Sequence[int] = (),
    ) -> Preprocessor:
        """Learn from these rows alone. There will be at most `width` outputs, unless `raw`.

        With `pad`, PCA gives `width` outputs even past the data's rank; the extra ones are zero.
        `prepare` is any but "auto". "select" needs the `chosen` encoded features.
        """
        table = as_table(table)
        if not len(table):
            raise InputError("There are no rows to fit on.")
        if width is not None and width < 1:
            raise InputError(f"The number of features to keep must be at least 1, not {width}.")
        self = cls([Encoder.fit(column) for column in table.columns], left_out=table.left_out)
        if raw or prepare == "raw":
            return self
        named = prepare in PREPARATIONS[1:] and (prepare != "select" or len(chosen) > 0)
        wanted = "pca, robust, soft, normal, unit or raw here. A run takes the others"
        require(named, "prepare", prepare, wanted)
        self.prepare = prepare
        if prepare in _RANKED:
            self._fit_ranks(table)
        self._fit_scales(table)
        if prepare == "select":
            self.steps["components"] = np.zeros((len(chosen), self.n_outputs))
            self.steps["components"][range(len(chosen)), chosen] = 1
            self.explained = len(chosen) / len(self._encoded_names)
        elif width is not None and self.n_outputs > width:
            self._fit_components(table, width, pad)
        low, high = _extremes(map(self._project, self._blocks(table)))
        self.steps |= {"low": low, "span": np.where(high > low, high - low, 1.0)}
        return self

    @property
    def n_outputs(self) -> int:
        return len(self.steps.get("components", self._encoded_names))

    @property
    def _encoded_names(self) -> list[str]:
        return [name for encoder in self.encoders for name in encoder.names]

    def transform(self, table: TableLike) -> np.ndarray:
        """Rows as float64 in C order. With "pca", rows outside the fitted range stay outside."""
        if not self.steps:
            return self.encode(table)[0]
        low, span = self.steps["low"][:, None], self.steps["span"][:, None]
        top = 1.0 if self.prepare == "unit" else np.pi
        with np.errstate(over="ignore", invalid="ignore"):
            result = self._gather(
                as_table(table), self.n_outputs, lambda x: (self._project(x) - low) / span * top
            )
        if not np.isfinite(result).all():
            row = np.isfinite(result).all(axis=1).argmin() + 1
            raise InputError(f"Data row {row} is too far outside the fitted range. Correct it.")
        if self.prepare == "unit":
            result.clip(0, 1, result)
        if self.nonzero:
            result[~result.any(axis=1)] = 1.0
        return result

    def encode(self, table: TableLike) -> tuple[np.ndarray, list[str]]:
        """The features imputed and encoded only, and their names."""
        names = self._encoded_names
        return self._gather(as_table(table), len(names), lambda block: block), names

    def standardised(self, table: Table) -> np.ndarray:
        """The features as they are before any are reduced or chosen."""
        return self._gather(table, len(self._encoded_names), self._standardise)

    def describe(self) -> str:
        features = counted(len(self._encoded_names), "feature")
        if not self.steps:
            return f"{features}, not scaled"
        ranked = {"soft": ", half ranked", "normal": ", ranked to normal scores"}
        features += ranked.get(self.prepare, ", ranked" * ("knots" in self.steps))
        scaled = f"scaled to [0, {'1' if self.prepare == 'unit' else 'pi'}]"
        if self.prepare == "select":
            names = [
                self._encoded_names[place] for place in self.steps["components"].argmax(axis=1)
            ]
            text = (
                f"{features}; {listing(names, most=len(names))} chosen by the labels, and {scaled}"
            )
        elif self.explained is None:
            text = f"{features}, {scaled}"
        else:
            text = (
                f"{features}, standardised, reduced to {self.n_outputs} by PCA "
                f"({self.explained:.0%} of the variance) and {scaled}"
            )
        return text + ", with ones for a row of zeros" * self.nonzero

    def to_dict(self) -> Json:
        return to_plain(self)

    @classmethod
    def from_dict(cls, saved: Json) -> Preprocessor:
        try:
            return from_plain(cls, saved)
        except ValueError as error:
            raise InputError(f"The saved preprocessing is damaged ({error}). Fit again.") from None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Preprocessor) and self.to_dict() == other.to_dict()

    def __getstate__(self) -> Json:
        return self.to_dict()

    def __setstate__(self, saved: Json) -> None:
        vars(self).update(vars(self.from_dict(saved)))

    def _match(self, table: Table) -> list[Column]:
        """The fitted columns: by name where both sides have names, else by position."""
        by_name = {column.name: column for column in table.columns}
        fitted = [encoder.name for encoder in self.encoders]
        by_position = position_names(len(by_name))
        nameless = table.names == by_position
        if len(by_name) == len(fitted) and (nameless or fitted == by_position):
            return list(table.columns)
        absent = [name for name in fitted if name not in by_name]
        if absent or (nameless and len(by_name) != len(fitted) + self.left_out):
            raise InputError(
                f"The data has {counted(len(by_name), 'column')}. Give the "
                f"{counted(len(fitted), 'feature')} that were fitted: {listing(fitted)}."
            )
        return [by_name[name] for name in fitted]

    def _blocks(self, table: Table) -> Iterator[np.ndarray]:
        """The encoded rows, a bounded number at a time, as features by rows."""
        columns = self._match(table)
        prepared = [e.prepare(column) for e, column in zip(self.encoders, columns, strict=True)]
        edges = np.cumsum([0, *(len(encoder.names) for encoder in self.encoders)]).tolist()
        step = max(256, _BLOCK_CELLS // edges[-1])
        for start in range(0, len(table), step):
            block = np.empty((edges[-1], min(step, len(table) - start)))
            for i, encoder in enumerate(self.encoders):
                encoder.write(prepared[i][start : start + step], block[edges[i] : edges[i + 1]])
            yield block

    def _gather(
        self, table: Table, width: int, convert: Callable[[np.ndarray], np.ndarray]
    ) -> np.ndarray:
        if len(table) * width > MAX_CELLS:
            raise TooLargeError(
                f"{len(table):,} rows of {width:,} encoded features pass the limit of "
                f"{MAX_CELLS:,} cells. Use --max-rows, or --drop columns with many categories."
            )
        result, start = np.empty((len(table), width)), 0
        for block in self._blocks(table):
            result[start : start + block.shape[1]] = convert(block).T
            start += block.shape[1]
        return result

    def _ranked(self, block: np.ndarray) -> np.ndarray:
        if "knots" in self.steps:  # halved, so that no difference overflows
            for values, knots, ranks in zip(
                block, self.steps["knots"], self.steps["ranks"], strict=True
            ):
                values[:] = np.interp(values / 2, knots / 2, ranks)
        return block

    def _standardise(self, block: np.ndarray) -> np.ndarray:
        block = self._ranked(block)
        block /= self.steps["unit"][:, None]
        block -= self.steps["mean"][:, None]
        block *= self.steps["weight"][:, None]
        return block

    def _project(self, block: np.ndarray) -> np.ndarray:
        block = self._standardise(block)
        if "components" not in self.steps:
            return block
        # A matrix product rounds by a row's place in the block. Equal rows must stay equal,
        # or a threshold could split them, so the terms are added in one fixed order.
        components = self.steps["components"]
        result = np.zeros((len(components), block.shape[1]))
        for start in range(0, block.shape[1], 4096):
            part = result[:, start : start + 4096]
            for loadings, feature in zip(components.T, block[:, start : start + 4096], strict=True):
                part += loadings[:, None] * feature
        return result

    def _fit_ranks(self, table: Table) -> None:
        most = min(_RANKED_ROWS, max(1000, _RANKED_CELLS // self.n_outputs))
        sample = np.hstack([*self._blocks(table.take(spread_rows(len(table), most)))])
        sample.sort(axis=1)
        knots = sample[:, np.linspace(0, sample.shape[1] - 1, _KNOTS).round().astype(int)]
        knots[:, 0], knots[:, -1] = _extremes(self._blocks(table))
        ranks = [
            values.searchsorted(own) + values.searchsorted(own, "right")
            for values, own in zip(sample, knots, strict=True)
        ]
        shares = np.array(ranks) / (2 * sample.shape[1])
        if self.prepare == "soft":
            shares = _standard(shares) + _standard(knots)
        elif self.prepare == "normal":
            shares = np.vectorize(NormalDist().inv_cdf)(_TAIL + (1 - 2 * _TAIL) * shares)
        self.steps = {"knots": knots, "ranks": shares}

    def _fit_scales(self, table: Table) -> None:
        low, high = _extremes(map(self._ranked, self._blocks(table)))
        # Dividing by a power of two is exact, and keeps the squares from overflow and underflow.
        unit = np.ldexp(1.0, np.frexp(np.maximum(-low, high))[1] - 1)
        self.steps |= {"unit": unit, "mean": low / unit, "weight": np.ones_like(unit)}
        self.steps["mean"] += sum(z.sum(axis=1) for z in self._standardised(table)) / len(table)
        variance = sum((z * z).sum(axis=1) for z in self._standardised(table)) / len(table)
        self.steps["weight"] = (high > low) / np.sqrt(np.where(high > low, variance, 1.0))

    def _standardised(self, table: Table) -> Iterator[np.ndarray]:
        return map(self._standardise, self._blocks(table))

    def _fit_components(self, table: Table, width: int, pad: bool) -> None:
        rows, features = len(table), self.n_outputs
        if min(rows, features) > MAX_PCA_SIDE:
            raise TooLargeError(
                f"PCA of {rows:,} rows by {features:,} features is too large: one of them must be "
                f"at most {MAX_PCA_SIDE:,}. Use --max-rows or --columns."
            )
        if features <= rows:
            scatter = np.zeros((features, features))
            for block in self._standardised(table):
                scatter += block @ block.T
            variances, vectors = np.linalg.eigh(scatter)
        else:
            z = self._gather(table, features, self._standardise)
            variances, vectors = np.linalg.eigh(z @ z.T)
        keep = max(1, min(width, int(np.count_nonzero(variances > _NOISE * variances[-1]))))
        components = vectors[:, ::-1][:, :keep].T
        if features > rows:
            components = components @ z / np.sqrt(np.maximum(variances[::-1][:keep, None], 1e-300))
        # The first loading that is largest up to rounding is positive.
        size = np.abs(components)
        leading = (size >= (1 - 1e-6) * size.max(axis=1, keepdims=True)).argmax(axis=1)
        signs = np.where(components[np.arange(keep), leading] < 0, -1.0, 1.0)
        self.steps["components"] = np.zeros((width if pad else keep, features))
        self.steps["components"][:keep] = components * signs[:, None]
        total = variances.sum()
        self.explained = float(variances[-keep:].sum() / total) if total > 0 else 1.0


def _standard(values: np.ndarray) -> np.ndarray:
    """Each row of values at the knots, with a deviation of one. An end knot has half a share."""
    values = values / np.abs(values).max(axis=1, keepdims=True).clip(1e-300)
    values = values - values[:, [_KNOTS // 2]]
    spreads = np.c_[values, values[:, 1:-1]].std(axis=1, keepdims=True)
    return values / np.where(spreads > 0, spreads, 1)


def _extremes(blocks: Iterator[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    lows, highs = zip(*((block.min(axis=1), block.max(axis=1)) for block in blocks), strict=True)
    return np.min(lows, axis=0), np.max(highs, axis=0)
