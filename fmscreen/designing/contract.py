"""What a designer is given, and what it gives."""

from abc import abstractmethod
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass

import numpy as np

from fmscreen._base.arrays import Floats, Indices
from fmscreen._base.contracts import Contract
from fmscreen._base.faults import Named
from fmscreen._base.public import public
from fmscreen.designing.sketches import Scored, Sketch
from fmscreen.options import Limits

# Each batch is answered in its order, with None for a sketch that breaks a limit or cannot be run.
type Sketches = Generator[Sequence[Sketch], list[Scored | None]]


@public()
@dataclass(frozen=True)
class Brief:
    """The rows that a search may see. The held-out ones are not among them."""

    codes: Indices  # each row's class, from 0
    weights: Floats
    preparations: tuple[str | None, ...]  # the usual one first
    rows: Callable[..., Floats]  # of a preparation and, to reduce them, a number of features
    scales: Callable[[str | None], Floats]  # the factors that standardise those rows
    limits: Limits
    starts: list[Scored]  # the best of the given maps, trained, and the best first
    rng: np.random.Generator
    left: Callable[[], int]  # of the budget


@public()
class Designer(Contract):
    """Proposes sketches. The host trains and scores them, and keeps the best at each cost."""

    @abstractmethod
    def propose(self, brief: Brief) -> Sketches:
        """Yield lists of sketches. Keep no state between calls, and draw only from `brief.rng`."""


def checked_designer(named: Named[Designer]) -> Named[Designer]:
    if not isinstance(named.value, Designer):
        raise named.fault(f"must be an fmscreen.Designer, not a {type(named.value).__name__}.")
    return named
