"""The contract of a scorer."""

from typing import Any

import numpy as np

from fmscreen.arrays import Flags, Floats
from fmscreen.hosting.host import Host
from fmscreen.maps.axes import AxisSpace
from fmscreen.maps.sources import MatrixSource
from fmscreen.search.judging import SCORE_TOLERANCE, Judge
from fmscreen.search.scoring import Scorer, Task
from fmscreen.settings import Settings
from fmscreen.testing.findings import (
    ROWS,
    Finding,
    demand,
    every_cut,
    run_checks,
    sample_labels,
    sample_rows,
    shipped,
)

AXES = 8
CHANCE_LEVEL = 0.05
CHANCE_AXES = 2000


def check_scorer(scorer: Any, host: Host | None = None) -> list[Finding]:
    """Check a spec or a `Scorer`."""
    trial = _Trial(scorer, host)
    checks = {
        "shapes": trial.shapes,
        "best cut": lambda: trial.best_cut(sample_rows(AXES)),
        "ties": trial.ties,
        "seeding": trial.seeding,
        "chance": trial.chance,
        "pickling": trial.pickling,
    }
    return run_checks(f"scorer {trial.name!r}", checks)


class _Trial:
    def __init__(self, given: Any, host: Host | None) -> None:
        self.given, self.host = given, host
        self.name = given if isinstance(given, str) else type(given).__name__

    def judge(
        self, matrix: Floats, positive: Flags | None = None, scorer: Scorer | None = None
    ) -> Judge:
        task = Task(sample_labels() if positive is None else positive, np.ones(ROWS))
        source = MatrixSource(AxisSpace(matrix.shape[1]), matrix)
        return Judge(source, task, scorer or self.scorer, self.name, 1)

    def scores(self, scorer: Scorer | None = None, n_axes: int = AXES) -> Floats:
        return self.judge(sample_rows(n_axes), scorer=scorer).score_axes(range(n_axes))

    def shapes(self) -> None:
        self.scorer = Settings(scorer=self.given, host=self.host).made_scorer
        self.first = self.scores()

    def best_cut(self, matrix: Floats, positive: Flags | None = None) -> None:
        """Each axis's claim survives the recount, and no threshold does better."""
        for values in matrix.T:
            judge = self.judge(values[:, None], positive)
            judge.score_axes([0])
            claimed = judge.certify()[1]
            cuts = every_cut(values, judge.task.positive, judge.epsilon + self.scorer.gap)
            best = max(map(judge.score, cuts))
            demand(
                claimed >= best - SCORE_TOLERANCE,
                f"It finds {claimed:.6g} on an axis where a threshold scores {best:.6g}, so a good "
                "map could be discarded. Make `cuts` return the cut that `score` rates highest.",
            )

    def ties(self) -> None:
        """Rows sorted by class, on axes that are constant, tied, or apart by round-off alone."""
        positive = np.sort(sample_labels())
        flat = np.column_stack([np.zeros(ROWS), positive * 1e-12])
        self.best_cut(np.hstack([flat, np.round(sample_rows(AXES) * 3)]), positive)

    def seeding(self) -> None:
        demand(
            np.array_equal(self.scores(), self.first),
            "The same values got other scores a second time. Use no randomness and keep no state.",
        )

    def chance(self) -> None:
        chance = self.judge(sample_rows(1)).chance(1, CHANCE_LEVEL)
        if chance is not None:
            share = np.mean(self.scores(n_axes=CHANCE_AXES) >= chance - SCORE_TOLERANCE)
            demand(
                share <= CHANCE_LEVEL + 4 * np.sqrt(CHANCE_LEVEL / CHANCE_AXES),
                f"{share:.0%} of random axes reach its chance level of {chance:.3g}, which was "
                f"asked for {CHANCE_LEVEL:.0%}. Return a true bound, or None.",
            )

    def pickling(self) -> None:
        demand(
            np.array_equal(self.scores(shipped(self.scorer)), self.first),
            "A pickled copy gives other scores. Keep all that decides them in its state.",
        )
