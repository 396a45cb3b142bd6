"""What a sampler is given and what it may propose. The host does the scoring and the counting."""

import random
from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

from fmscreen.maps.axes import PauliSpace
from fmscreen.maps.sources import Found, Source


class Sweep(NamedTuple):
    """Proposes every axis, or every axis up to a weight, for the pruned scan."""

    max_weight: int | None = None


class Masks(NamedTuple):
    """Proposes every Pauli axis whose X-mask is one of these, for the pruned scan."""

    masks: Iterable[int]


Proposal: TypeAlias = Iterable[int] | Sweep | Masks
# Yielding a list of axes sends back an array of their scores. A pruned scan sends back None.
Proposals: TypeAlias = Generator[Proposal, Any, None]


def tightest(*limits: int | None) -> int | None:
    """The least of some limits, where None is no limit."""
    return min((limit for limit in limits if limit is not None), default=None)


@dataclass(frozen=True)
class Plan:
    """What a sampler promises before it sees a score."""

    budget: int | None = None  # the most axes it will propose; the host stops it there
    steers: bool = True  # False if scores decide only when to stop, never which axes come next
    max_weight: int | None = None  # the heaviest axis it will propose
    uniform: tuple[int, float] | None = None  # (t, delta) if it opens with t axes from `draw`
    delegate: "Sampler | None" = None  # another sampler to run instead, for this job
    name: str = ""  # a spec for the delegate, for the record
    listed: int | None = None  # how much of the budget is lists, if scans take the rest


class Job:
    """One search, as its sampler sees it. The host keeps it up to date."""

    def __init__(
        self, source: Source, seed: int, max_weight: int | None, class_sizes: Sequence[int] = ()
    ) -> None:
        self.source = source  # for its cost estimates; a sampler asks it for no values
        self.space = source.space
        self.n_rows = source.n_rows
        # The rows in each of the two classes; with more classes, in a typical pair.
        self.class_sizes = class_sizes or (self.n_rows // 2, (self.n_rows + 1) // 2)
        self.max_weight = max_weight  # heavier axes are out of range
        self._seed = seed
        self.restart()

    def restart(self) -> None:
        """For the host: forget every score, and start the random stream again."""
        self.leaders: list[Found] = []  # the best axes so far, best first
        self.best = 0.0  # the best score so far, the constant axis included
        self.scores: dict[int, float] = {}  # of the axes that were listed
        self.swept_weight = -1  # every axis up to this weight has been scanned
        self.swept_masks: set[int] = set()
        self.evaluated = 0  # distinct axes scored, or proved unable to win
        vars(self).pop("rng", None)

    @cached_property
    def rng(self) -> random.Random:
        """The only randomness that a sampler may use."""
        return random.Random(self._seed)

    @property
    def size(self) -> int:
        """How many axes are in range."""
        return self.space.count(self.max_weight)

    def swept(self, axis: int) -> bool:
        """Whether a pruned scan has covered this axis."""
        if self.space.weight(axis) <= self.swept_weight:
            return True
        if not (self.swept_masks and isinstance(self.space, PauliSpace)):
            return False
        return self.space.masks(axis)[0] in self.swept_masks

    def seen(self, axis: int) -> bool:
        return axis in self.scores or self.swept(axis)

    def draw(self, count: int) -> Sequence[int]:
        """`count` unseen axes, uniformly and without replacement; fewer if fewer are left."""
        left = self.size - self.evaluated
        count = min(count, left)
        if 4 * count > left:
            blocks = self.space.blocks(4096, self.max_weight)
            return self.rng.sample([a for b in blocks for a in b if not self.seen(a)], count)
        drawn: dict[int, None] = {}
        while len(drawn) < count:
            axis = self.space.pick(self.rng, self.max_weight)
            if not self.seen(axis):
                drawn[axis] = None
        return list(drawn)


class Sampler:
    """Chooses which axes to score. It keeps no state between jobs, since threads share it."""

    def plan(self, job: Job) -> Plan:
        """By default: scores may choose any axis, and the host's own budget applies."""
        return Plan()

    def propose(self, job: Job) -> Proposals:
        """Yield lists of axis indices, `Sweep`s or `Masks`."""
        raise NotImplementedError(f"{type(self).__name__} must define propose(self, job).")
