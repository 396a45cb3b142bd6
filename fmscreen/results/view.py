"""What tables need of a ranking, which itself shows as one."""

from collections.abc import Iterator
from typing import Protocol

from fmscreen.options import SavedOptions
from fmscreen.results.records import Result


class Ranked(Protocol):
    def __iter__(self) -> Iterator[Result]: ...

    @property
    def recommended(self) -> Result | None: ...

    @property
    def best_confirmed(self) -> Result | None: ...

    @property
    def options(self) -> SavedOptions: ...
