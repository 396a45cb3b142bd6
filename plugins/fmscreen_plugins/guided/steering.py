"""The guided search itself, once its work has been shared out."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

from fmscreen import Job, Masks, PauliSpace, Plan, Proposals, Sampler, Sweep
from fmscreen_plugins.guided.moves import axes_of
from fmscreen_plugins.guided.population import Population

GROUP = 16  # X-masks that the transform takes at once, for the price of one
ROW_ROUNDS = 8


@dataclass(frozen=True)
class Steered(Sampler):
    """Scans every axis up to weight `sweep`, lists `listed` axes, then scans `rows` X-masks."""

    listed: int
    rounds: int
    sweep: int = 0
    rows: int = 0

    def plan(self, job: Job) -> Plan:
        scanned = job.space.count(self.sweep) if self.sweep else 0
        in_rows = self.rows * math.isqrt(job.space.size)
        return Plan(self.listed + scanned + in_rows, listed=self.listed)

    def propose(self, job: Job) -> Proposals:
        space = job.space
        assert isinstance(space, PauliSpace)
        population = Population(job, space.n_qubits, self.listed)
        singles = [digit << 2 * qubit for qubit in range(space.n_qubits) for digit in (1, 2, 3)]
        axes = job.rng.sample(singles, min(len(singles), self.listed))
        population.add(axes, (yield axes))
        if self.sweep:
            yield Sweep(self.sweep)
        if axes := self._openers(job, singles):
            population.add(axes, (yield axes))
        for done in range(self.rounds):
            count = -(-(self.listed - len(job.scores)) // (self.rounds - done))
            if count > 0:
                axes = population.breed(count, done / self.rounds)
                if len(axes) < count:
                    axes = list(dict.fromkeys([*axes, *job.draw(count)]))[:count]
                population.add(axes, (yield axes))
        if self.rows:
            yield from self._scan_rows(job, space, population)

    def _openers(self, job: Job, singles: list[int]) -> list[int]:
        """The sweep's winner, and every pair if that takes a fifth of the budget; else a sample."""
        room = self.listed - len(job.scores)
        axes = [leader.axis for leader in job.leaders[:1]]
        if job.max_weight != 1 and job.space.count(2) <= self.listed // 5:
            axes += itertools.chain.from_iterable(job.space.blocks(4096, 2))
        elif job.max_weight != 1:
            axes += (job.space.pick(job.rng, 2) for _ in range(room // 16))
        return [axis for axis in dict.fromkeys(axes) if axis and axis not in job.scores][:room]

    def _scan_rows(self, job: Job, space: PauliSpace, population: Population) -> Proposals:
        """A row holds every axis with one X-mask, and costs about as much as a few listed axes."""
        best = axes_of(population.letters[population.ranked()[: 4 * self.rows]])
        listed = list(dict.fromkeys(space.masks(axis)[0] for axis in best))
        step = -(-self.rows // GROUP // ROW_ROUNDS) * GROUP
        while left := self.rows - len(job.swept_masks):
            leader = space.masks(job.leaders[0].axis)[0] if job.leaders else 0
            masks: dict[int, None] = {}
            for mask in _promising(job, space.n_qubits, leader, listed):
                if mask not in job.swept_masks:
                    masks[mask] = None
                if len(masks) == min(step, left):
                    break
            if not masks:
                return
            yield Masks(masks)


def _promising(job: Job, n_qubits: int, leader: int, listed: list[int]) -> Iterator[int]:
    """X-masks in whole groups: around the leader's and those of good axes in turn, then farther."""
    flips = [1 << qubit for qubit in range(n_qubits) if 1 << qubit >= GROUP]
    near = [leader, *(leader ^ flip for flip in job.rng.sample(flips, len(flips)))]
    turns = itertools.chain.from_iterable(itertools.zip_longest(near, listed, fillvalue=leader))
    farther = (
        leader ^ sum(some)
        for distance in range(2, len(flips) + 1)
        for some in itertools.combinations(flips, distance)
    )
    for mask in itertools.chain(turns, farther):
        if job.max_weight is None or (mask // GROUP).bit_count() <= job.max_weight:
            yield from (mask ^ low for low in range(min(GROUP, 1 << n_qubits)))
