"""The host's record of one search. `exact`, and so `discard`, rest on it: no sampler holds it."""

import random
from functools import cached_property

from fmscreen.maps.axes import PauliSpace
from fmscreen.maps.sources import Found, Source


class Ledger:
    def __init__(
        self,
        source: Source,
        seed: int,
        max_weight: int | None,
        class_sizes: tuple[int, int] | None = None,
    ) -> None:
        self.source, self.space, self.seed, self.max_weight = source, source.space, seed, max_weight
        self.class_sizes = class_sizes or (source.n_rows // 2, (source.n_rows + 1) // 2)
        self.restart()

    def restart(self) -> None:
        """Forget every score, and start the random stream again."""
        self.leaders: tuple[Found, ...] = ()
        self.best = 0.0
        self.scores: dict[int, float] = {}  # of the axes that were listed
        self.swept_weight = -1  # every axis up to this weight has been scanned
        self.swept_masks: frozenset[int] = frozenset()
        self.evaluated = 0  # distinct axes scored, or proved unable to win
        vars(self).pop("rng", None)

    @cached_property
    def rng(self) -> random.Random:
        return random.Random(self.seed)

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

    def count_covered(self) -> int:
        """The distinct axes that lists and scans have covered between them."""
        space = self.space
        if self.swept_weight >= space.size:
            return space.size
        count = space.count(self.swept_weight) if self.swept_weight >= 0 else 0
        if isinstance(space, PauliSpace):
            masks = list(self.swept_masks)
            count += space.count_in_masks(masks, self.max_weight)
            count -= space.count_in_masks(masks, self.swept_weight)
        return count + sum(not self.swept(axis) for axis in self.scores)

    def draw(self, count: int) -> list[int]:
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
