"""How a ranking's maps were designed."""

from dataclasses import dataclass

from fmscreen._base.public import public
from fmscreen.options import Limits
from fmscreen.results.records import Result


@public()
@dataclass(frozen=True)
class DesignRun:
    designer: str
    limits: Limits
    budget: int
    spent: int
    sketches: int  # that were scored
    losses: dict[str, float]  # the front by name: the best first, and each cheaper than the last
    labels: tuple[str, ...]  # digests, by which a ranking on the same labels knows that
    stopped: bool = False  # by Ctrl-C
    refit: Result | None = None  # an estimator's map, from every row. It claims nothing.
