"""What a ranking says of the map that it picked. These are estimates, not certificates."""

from dataclasses import dataclass
from typing import Literal

from fmscreen._base.public import public

CONFIDENCE = 0.95


@public()
@dataclass(frozen=True)
class Accuracy:
    """The picked map's QSVM on rows that had no part in the pick, with a 95% interval."""

    estimate: float
    low: float
    high: float
    rows: int
    held_out: bool  # if not, the whole choice was repeated inside each fold
    measure: Literal["accuracy", "balanced accuracy", "score"] = "accuracy"


@public()
@dataclass(frozen=True)
class Advantage:
    """That figure less the best classical model's on the same rows, with a 95% interval."""

    verdict: Literal["quantum", "classical", "tie"]
    difference: float
    low: float
    high: float
    baseline: str  # that model's name
    rivals: dict[str, float]  # each model's figure


@public()
@dataclass(frozen=True)
class Overlooked:
    """A map that the threshold did not keep, whose QSVM cross-validates better than the pick's."""

    name: str
    objective: float  # as in a Confirmation
