"""One search as its sampler sees it: a read-only view of the host's ledger."""

import random
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NoReturn

from fmscreen._base.public import public
from fmscreen.maps.axes import AxisSpace
from fmscreen.maps.sources import Found
from fmscreen.search.ledger import Ledger


@public()
class Job:
    """What there is to search, what has been found, and what more would cost."""

    __slots__ = ("__ledger", "__weakref__")
    __ledger: Ledger

    def __init__(self, ledger: Ledger) -> None:
        object.__setattr__(self, "_Job__ledger", ledger)

    def __setattr__(self, name: str, value: object = None) -> NoReturn:
        raise AttributeError(
            f"job.{name} cannot be set. Only the host counts axes: keep the sampler's own state "
            "in local variables."
        )

    __delattr__ = __setattr__

    @property
    def space(self) -> AxisSpace:
        return self.__ledger.space

    @property
    def max_weight(self) -> int | None:
        """Heavier axes are out of range."""
        return self.__ledger.max_weight

    @property
    def size(self) -> int:
        """How many axes are in range."""
        return self.__ledger.size

    @property
    def n_rows(self) -> int:
        return self.__ledger.source.n_rows

    @property
    def class_sizes(self) -> tuple[int, int]:
        """The rows in the smaller class and in the larger; with more classes, in a typical pair."""
        return self.__ledger.class_sizes

    @property
    def rng(self) -> random.Random:
        """The only randomness that a sampler may use."""
        return self.__ledger.rng

    def draw(self, count: int) -> list[int]:
        """`count` unseen axes, uniformly and without replacement; fewer if fewer are left."""
        return self.__ledger.draw(count)

    @property
    def best(self) -> float:
        """The best score so far, the constant axis included."""
        return self.__ledger.best

    @property
    def leaders(self) -> Sequence[Found]:
        """The best axes so far that beat the constant one, best first."""
        return self.__ledger.leaders

    @property
    def scores(self) -> Mapping[int, float]:
        """The score of each axis that was listed."""
        return MappingProxyType(self.__ledger.scores)

    @property
    def swept_masks(self) -> frozenset[int]:
        """The X-masks that have been scanned."""
        return self.__ledger.swept_masks

    @property
    def evaluated(self) -> int:
        """How many distinct axes were scored, or proved unable to win."""
        return self.__ledger.evaluated

    def seen(self, axis: int) -> bool:
        """Whether the axis has been listed or scanned."""
        return self.__ledger.seen(axis)

    def list_seconds(self, n_axes: int) -> float:
        """A rough cost of listing so many axes. It depends on sizes alone, never on a clock."""
        return self.__ledger.source.list_seconds(n_axes)

    def scan_seconds(self, masks: Sequence[int] | None, max_weight: int | None) -> float:
        """The same for a scan of these X-masks (None: all of them) up to a weight."""
        return self.__ledger.source.scan_seconds(masks, max_weight)

    @property
    def cheap_weight(self) -> int | None:
        """On a wide circuit, the weight up to which `list_seconds` holds."""
        return self.__ledger.source.cheap_weight

    @property
    def default_budget(self) -> int | None:
        """Where each axis costs shots, the most to spend unless the user says otherwise."""
        return self.__ledger.source.default_budget

    @property
    def cheap_rounds(self) -> bool:
        """False where each proposal costs a device job, or simulating the rows again."""
        source = self.__ledger.source
        return source.delta is None and source.resident
