"""The contract of a sampler."""

from typing import Any

import numpy as np

from fmscreen.errors import InputError
from fmscreen.hosting.host import Host
from fmscreen.maps.axes import AxisSpace, PauliSpace
from fmscreen.maps.sources import MatrixSource
from fmscreen.search.driver import Search
from fmscreen.search.judging import Judge
from fmscreen.search.scoring import Scorer, Task
from fmscreen.settings import Settings
from fmscreen.testing.findings import (
    ROWS,
    Finding,
    demand,
    run_checks,
    sample_labels,
    sample_rows,
    shipped,
)

SPACE = PauliSpace(6)


def check_sampler(sampler: Any, host: Host | None = None) -> list[Finding]:
    """Check a spec or an object with `propose`."""
    trial = _Trial(sampler, host)
    checks = {
        "proposals": trial.proposals,
        "range": trial.range,
        "seeding": trial.seeding,
        "plan": trial.plan,
        "ties": trial.ties,
        "pickling": trial.pickling,
    }
    return run_checks(f"sampler {trial.name!r}", checks)


def _listed(search: Search) -> list[int]:
    return list(search.job.scores)


def _covered(search: Search) -> tuple[list[int], int, set[int]]:
    return _listed(search), search.job.swept_weight, search.job.swept_masks


class _Trial:
    def __init__(self, given: Any, host: Host | None) -> None:
        self.given, self.host = given, host
        self.name = given if isinstance(given, str) else type(given).__name__

    def run(
        self,
        sampler: Any = None,
        space: AxisSpace = SPACE,
        labels: int = 0,
        max_weight: int | None = None,
        tied: bool = False,
    ) -> Search:
        matrix = np.zeros((ROWS, space.size)) if tied else sample_rows(space.size)
        source, task = MatrixSource(space, matrix), Task(sample_labels(labels), np.ones(ROWS))
        search = Search(source, sampler or self.sampler, self.name, 0, max_weight)
        search.run(Judge(source, task, Scorer(), "accuracy", 1), 1)
        return search

    def proposals(self) -> None:
        self.sampler = Settings(sampler=self.given, host=self.host).made_sampler
        self.first = self.run()
        demand(self.first.job.evaluated, "It proposed nothing. Yield a list of axis indices.")
        self.demand_clean(self.first)

    def demand_clean(self, search: Search) -> None:
        remedy = "Skip axes for which job.seen(axis) is true, and return when none are left."
        demand(not search.notes, " ".join([*search.notes, remedy]))

    def range(self) -> None:
        """One qubit, a weight limit, and axes that are not Pauli strings, which it may refuse."""
        self.demand_clean(self.run(space=PauliSpace(1)))
        self.demand_clean(self.run(max_weight=1))
        try:
            plain = self.run(space=AxisSpace(5, "column"))
        except InputError:
            return
        self.demand_clean(plain)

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
        self.demand_clean(self.run(tied=True))

    def pickling(self) -> None:
        demand(
            _covered(self.run(shipped(self.sampler))) == _covered(self.first),
            "A pickled copy proposes other axes. Keep all that decides them in its state.",
        )
