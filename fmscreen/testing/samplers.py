"""The contract of a sampler."""

import contextlib

import numpy as np

from fmscreen._base.errors import InputError
from fmscreen._base.faults import Named
from fmscreen.data.labels import Task
from fmscreen.host.host import Host, default_host
from fmscreen.maps.axes import AxisSpace, PauliSpace
from fmscreen.maps.sources import MatrixSource
from fmscreen.search.driver import MAX_IDLE, Search
from fmscreen.search.leaderboard import Leaderboard
from fmscreen.search.ledger import Ledger
from fmscreen.search.sampling import Sampler, checked_sampler
from fmscreen.search.scoring import CheckedScorer, Scorer
from fmscreen.testing.findings import (
    ROWS,
    Finding,
    demand,
    demand_spelling,
    name_of,
    run_checks,
    sample_labels,
    sample_rows,
    shipped,
)

SPACE = PauliSpace(6)


def check_sampler(sampler: object, host: Host | None = None) -> list[Finding]:
    """Check a spec or an object with `propose`."""
    kit = _SamplerChecks(sampler, host or default_host())
    checks = {
        "proposals": kit.proposals,
        "range": kit.range,
        "seeding": kit.seeding,
        "plan": kit.plan,
        "ties": kit.ties,
        "spelling": lambda: demand_spelling(kit.sampler.value, ["plan"]),
        "pickling": kit.pickling,
    }
    return run_checks(f"sampler {name_of(sampler)!r}", checks)


def _listed(search: Search) -> list[int]:
    return list(search.ledger.scores)


def _covered(search: Search) -> tuple[list[int], int, frozenset[int]]:
    return _listed(search), search.ledger.swept_weight, search.ledger.swept_masks


class _SamplerChecks:
    def __init__(self, given: object, host: Host) -> None:
        self.given, self.host = given, host

    def run(
        self,
        sampler: Named[Sampler] | None = None,
        space: AxisSpace = SPACE,
        labels: int = 0,
        max_weight: int | None = None,
        tied: bool = False,
    ) -> Search:
        matrix = np.zeros((ROWS, space.size)) if tied else sample_rows(space.size)
        source, task = MatrixSource(space, matrix), Task(sample_labels(labels), np.ones(ROWS))
        search = Search(Ledger(source, 0, max_weight), sampler or self.sampler)
        search.run(Leaderboard(source, task, CheckedScorer(Scorer(), "scorer", "accuracy")))
        return search

    def proposals(self) -> None:
        self.sampler = checked_sampler(self.host.named("sampler", self.given))
        self.first = self.run()
        demand(self.first.ledger.evaluated, "It proposed nothing. Yield a list of axis indices.")
        demand(
            not self.first.stuck,  # a walk may revisit axes, as long as it moves
            f"It made the same proposal, with no new axis, {MAX_IDLE:,} times in a row. Skip axes "
            "for which job.seen(axis) is true, and return when none are left.",
        )

    def range(self) -> None:
        """One qubit, a weight limit, and axes that are not Pauli strings, which it may refuse."""
        self.run(space=PauliSpace(1))
        self.run(max_weight=1)
        with contextlib.suppress(InputError):
            self.run(space=AxisSpace(5, "column"))

    def seeding(self) -> None:
        demand(
            _covered(self.run()) == _covered(self.first),
            "The same seed gave other axes. Use job.rng or job.draw as the only randomness, and "
            "keep no state on the sampler between jobs.",
        )

    def plan(self) -> None:
        if self.first.plan.steers:
            return
        for labels in (1, 2, 3):
            pairs = zip(_listed(self.first), _listed(self.run(labels=labels)), strict=False)
            demand(
                all(one == other for one, other in pairs),
                "Its plan says steers=False, but other labels led it to other axes, so `chance` "
                "would be too low. Say steers=True.",
            )

    def ties(self) -> None:
        """No axis beats the constant one, so job.leaders stays empty."""
        self.run(tied=True)

    def pickling(self) -> None:
        demand(
            _covered(self.run(shipped(self.sampler))) == _covered(self.first),
            "A pickled copy proposes other axes. Keep all that decides them in its state.",
        )
