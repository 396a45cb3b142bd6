"""The outcome of screening many candidates."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, overload

import numpy as np

from fmscreen.features import Features
from fmscreen.results import Result
from fmscreen.scoring import Task
from fmscreen.settings import Settings

FORMAT = 1


@dataclass(repr=False)
class Ranking(Sequence[Result]):
    """Results, best first, with what a rerun needs."""

    results: list[Result]
    data: dict[str, Any]  # rows, features and classes
    options: dict[str, Any]  # the settings, as JSON
    preprocessing: list[dict[str, Any]] = field(default_factory=list)  # one for each width
    notes: list[str] = field(default_factory=list)
    # What was screened, for plots and training. It is not saved.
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

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "data": self.data,
            "options": self.options,
            "preprocessing": self.preprocessing,
            "notes": self.notes,
            "candidates": [result.to_dict() for result in self.results],
        }

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=2, allow_nan=False)

    def __repr__(self) -> str:
        return f"<Ranking of {len(self)} maps, {len(self.kept)} kept>"
