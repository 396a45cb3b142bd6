"""The outcome of screening many candidates, and its saved form."""

import json
import pickle
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from fmscreen.errors import InputError
from fmscreen.records import damaged, from_plain, to_plain
from fmscreen.results import Baseline, Result
from fmscreen.rows.features import Features
from fmscreen.search.scoring import Task
from fmscreen.settings import Settings

if TYPE_CHECKING:
    from fmscreen.data import Preprocessor

FORMAT = 1


@dataclass(repr=False)
class Ranking(Sequence[Result]):
    """Results, best first, with what a rerun needs."""

    results: list[Result]
    data: dict[str, Any]  # rows, features, classes and digest; the hold-out is included
    options: dict[str, Any]  # the keywords of `screen`, and `maps`: each candidate's spec by name
    split: dict[str, Any] | None = None  # training_rows, holdout_rows, and held_out: their indices
    # One for each way of preparing the table: description, maps (their names) and preprocessor.
    preprocessing: list[dict[str, Any]] = field(default_factory=list)
    baselines: list[Baseline] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # sentences to show with the table
    # The training rows, for plots and training. They are not saved.
    features: Features | None = field(default=None, compare=False)
    labels: np.ndarray | None = field(default=None, compare=False)
    tasks: list[Task] = field(default_factory=list, compare=False)
    settings: Settings | None = field(default=None, compare=False)

    @overload
    def __getitem__(self, place: int) -> Result: ...
    @overload
    def __getitem__(self, place: slice) -> list[Result]: ...
    def __getitem__(self, place: int | slice) -> Result | list[Result]:
        return self.results[place]

    def __len__(self) -> int:
        return len(self.results)

    def __iter__(self) -> Iterator[Result]:
        return iter(self.results)

    @property
    def kept(self) -> list[Result]:
        return [result for result in self.results if result.verdict == "keep"]

    @property
    def recommended(self) -> Result | None:
        """The confirmed map whose QSVM cross-validated best. The hold-out plays no part."""
        figures = [
            (-found.accuracy, -found.ridge, place)
            for place, result in enumerate(self.results)
            if (found := result.confirmation)
        ]
        return self.results[min(figures)[2]] if figures else None

    def preprocessor(self, name: str) -> "Preprocessor | None":
        """The fitted preprocessing of the candidate with this name, if it had any."""
        from fmscreen.data import Preprocessor

        saved = (one.get("preprocessor", {}) for one in self.preprocessing if name in one["maps"])
        return next(map(Preprocessor.from_dict, saved), None)

    def to_dict(self) -> dict[str, Any]:
        recommended = self.recommended
        return to_plain(
            {
                "format": FORMAT,
                "data": self.data,
                "recommended": recommended.name if recommended else None,
                "notes": self.notes,
                "baselines": self.baselines,
                "candidates": self.results,
                "options": self.options,
                "split": self.split,
                "preprocessing": self.preprocessing,
            }
        )

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=2, allow_nan=False)

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> "Ranking":
        """Open what `to_dict` gave. Nothing is run, and no claim is checked: see `verify`."""
        if not isinstance(saved, Mapping) or "format" not in saved:
            raise damaged("it has no 'format'")
        if (version := from_plain(int, saved["format"], "format")) != FORMAT:
            raise InputError(
                f"This result has format {version}, and this fmscreen reads format {FORMAT}. "
                "Upgrade fmscreen, or rank again."
            )

        def part(key: str, kind: Any) -> Any:
            if key not in saved:
                raise damaged(f"it has no {key!r}")
            return from_plain(kind, saved[key], key)

        ranking = cls(
            part("candidates", list[Result]),
            part("data", dict[str, Any]),
            part("options", dict[str, Any]),
            part("split", dict[str, Any] | None),
            part("preprocessing", list[dict[str, Any]]),
            part("baselines", list[Baseline]),
            part("notes", list[str]),
        )
        if not ranking.results:
            raise damaged("it has no candidates")
        for key, kind in (("rows", int), ("features", list[str]), ("classes", list[Any])):
            from_plain(kind, ranking.data.get(key), f"data.{key}")
        for place, one in enumerate(ranking.preprocessing):
            from_plain(list[str], one.get("maps"), f"preprocessing[{place}].maps")
        return ranking

    @classmethod
    def from_json(cls, text: str | bytes) -> "Ranking":
        return cls.from_dict(parse_json(text))

    def to_frame(self) -> Any:
        """A pandas DataFrame with one row for each candidate."""
        from fmscreen import report

        return report.frame(self)

    def _repr_html_(self) -> str:
        from fmscreen import report

        return report.table_html(self)

    def __getstate__(self) -> dict[str, Any]:
        """A map or a device that cannot be pickled, such as a lambda, is left behind."""
        results = [replace(r, feature_map=_if_picklable(r.feature_map)) for r in self.results]
        return vars(self) | {"results": results, "settings": _if_picklable(self.settings)}

    def __repr__(self) -> str:
        return f"<Ranking of {len(self)} maps, {len(self.kept)} kept>"


def parse_json(text: str | bytes) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise damaged(f"it is not JSON ({error})") from None


def _if_picklable(value: Any) -> Any:
    try:
        pickle.dumps(value)
    except Exception:
        return None
    return value
