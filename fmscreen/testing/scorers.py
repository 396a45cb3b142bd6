"""The contract of a scorer."""

import numpy as np

from fmscreen._base.arrays import Flags, Floats
from fmscreen.data.labels import Task
from fmscreen.host.host import Host, default_host
from fmscreen.maps.axes import AxisSpace
from fmscreen.maps.sources import MatrixSource
from fmscreen.search.leaderboard import Leaderboard
from fmscreen.search.scoring import SCORE_TOLERANCE, CheckedScorer
from fmscreen.testing.findings import (
    ROWS,
    Finding,
    demand,
    demand_spelling,
    every_cut,
    name_of,
    run_checks,
    sample_labels,
    sample_rows,
    shipped,
)

AXES = 8
CHANCE_LEVEL = 0.05
CHANCE_AXES = 2000


def check_scorer(scorer: object, host: Host | None = None) -> list[Finding]:
    """Check a spec or a `Scorer`."""
    kit = _ScorerChecks(scorer, host or default_host())
    checks = {
        "shapes": kit.shapes,
        "best cut": lambda: kit.best_cut(sample_rows(AXES)),
        "ties": kit.ties,
        "seeding": kit.seeding,
        "chance": kit.chance,
        "spelling": lambda: demand_spelling(kit.scorer.value, ["chance"]),
        "pickling": kit.pickling,
    }
    return run_checks(f"scorer {name_of(scorer)!r}", checks)


class _ScorerChecks:
    def __init__(self, given: object, host: Host) -> None:
        self.given, self.host = given, host

    def board(
        self, matrix: Floats, positive: Flags | None = None, scorer: CheckedScorer | None = None
    ) -> Leaderboard:
        task = Task(sample_labels() if positive is None else positive, np.ones(ROWS))
        source = MatrixSource(AxisSpace(matrix.shape[1]), matrix)
        return Leaderboard(source, task, scorer or self.scorer)

    def scores(self, scorer: CheckedScorer | None = None, n_axes: int = AXES) -> Floats:
        return self.board(sample_rows(n_axes), scorer=scorer).score_axes(range(n_axes))

    def shapes(self) -> None:
        self.scorer = CheckedScorer.of(self.host.named("scorer", self.given))
        self.scorer.require_searchable()
        self.first = self.scores()

    def best_cut(self, matrix: Floats, positive: Flags | None = None) -> None:
        """Each axis's claim survives the recount, and no threshold does better."""
        for values in matrix.T:
            board = self.board(values[:, None], positive)
            board.score_axes([0])
            claimed = board.certify()[1]
            cuts = every_cut(values, board.task.positive, board.epsilon + self.scorer.gap)
            best = max(self.scorer.score(counted, board.task) for counted in cuts)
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
        chance = self.scorer.chance(self.board(sample_rows(1)).task, 1, CHANCE_LEVEL)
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
