"""What tables need of a ranking, which itself shows as one."""

from collections.abc import Iterator
from typing import Protocol

from fmscreen.options import SavedOptions
from fmscreen.results.decision import Accuracy, Advantage, Overlooked
from fmscreen.results.records import Result


class Ranked(Protocol):
    def __iter__(self) -> Iterator[Result]: ...

    @property
    def recommended(self) -> Result | None: ...

    @property
    def pick(self) -> Result | None: ...

    @property
    def picked(self) -> str | None: ...

    @property
    def tied(self) -> list[Result]: ...

    @property
    def notes(self) -> list[str]: ...

    @property
    def learned(self) -> bool: ...

    @property
    def accuracy(self) -> Accuracy | None: ...

    @property
    def advantage(self) -> Advantage | None: ...

    @property
    def overlooked(self) -> Overlooked | None: ...

    @property
    def best_confirmed(self) -> Result | None: ...

    @property
    def options(self) -> SavedOptions: ...
