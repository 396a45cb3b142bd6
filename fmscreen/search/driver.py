"""Runs one sampler on one task. The host owns the budget, repeats and the range of axes."""

import itertools
import operator
from collections.abc import Generator, Iterable, Iterator

import numpy as np

from fmscreen._base import threads
from fmscreen._base.arrays import Floats
from fmscreen._base.contracts import returned
from fmscreen._base.errors import TooLargeError
from fmscreen._base.faults import Named
from fmscreen.maps.axes import PauliSpace
from fmscreen.search import scanning
from fmscreen.search.job import Job
from fmscreen.search.leaderboard import Leaderboard
from fmscreen.search.ledger import Ledger
from fmscreen.search.sampling import Masks, Plan, Proposal, Sampler, Sweep, tightest

MAX_SECONDS = 6 * 3600  # work estimated at more than this is refused
MAX_LISTED = 10_000_000  # each listed axis's score is remembered
UNDECLARED_BUDGET = 100_000  # listed axes for a sampler that declares no budget
MAX_IDLE = 1000  # proposals in a row with nothing new
_END = Sweep(-1)  # known by its identity


class Search:
    """Planned when it is made, before any value is computed; then `run`."""

    def __init__(self, ledger: Ledger, sampler: Named[Sampler]) -> None:
        self.ledger, self.sampler = ledger, sampler
        self.notes: list[str] = []
        self.stuck = False  # whether it was stopped for making one proposal over and over
        self._job = Job(ledger)
        self.plan = self._settle_plan()
        if ledger.size == ledger.space.size:
            ledger.max_weight = None
        source = ledger.source
        self.budget = tightest(ledger.size, self.plan.budget) or 0
        if self.plan.budget is None and source.delta is not None:  # epsilon needs a real budget
            self.budget = min(self.budget, source.default_budget or UNDECLARED_BUDGET)
        if self.plan.budget is not None:
            listing = source.list_seconds(self.plan.listed or self.budget)
            seconds = min(listing, source.scan_seconds(None, ledger.max_weight))
            self._require_time(seconds, self.budget)

    def _settle_plan(self) -> Plan:
        """The plan of the sampler that will run, once each has named its delegate."""
        for _ in range(MAX_IDLE):
            sampler = self.sampler
            plan = sampler.call(getattr(sampler.value, "plan", lambda _: Plan()), self._job)
            if not isinstance(plan, Plan):
                raise sampler.fault(f"must return a Plan from plan(), {returned(plan)}")
            self.ledger.max_weight = tightest(self.ledger.max_weight, plan.max_weight)
            if plan.delegate is None:
                return plan
            self.sampler = Named(
                plan.delegate, sampler.kind, plan.name or sampler.name, sampler.origin
            )
        raise self.sampler.fault("delegates without end.")

    @property
    def reach(self) -> int:
        """The number of axes that chance must allow for."""
        return self.ledger.size if self.plan.steers else self.budget

    def run(
        self, board: Leaderboard, scan: scanning.Scan = scanning.scan, goal: float | None = None
    ) -> None:
        """Score what the sampler proposes, until it ends or the best score reaches `goal`."""
        ledger, reply, idle = self.ledger, None, 0
        ledger.best = board.best.score
        proposals, idling = self._start(), set[int]()
        while ledger.evaluated < self.budget and not (goal is not None and ledger.best >= goal):
            threads.checkpoint()
            before = ledger.evaluated
            proposal = self.sampler.call(_advance, proposals, reply)
            if proposal is _END:
                return
            if isinstance(proposal, Sweep | Masks):
                axes, reply = list[int](), None
                self._scan(proposal, board, scan, goal)
            else:
                axes, reply = self._score(proposal, board)
            ledger.leaders, ledger.best = tuple(board.leaders), board.best.score
            idle = 0 if ledger.evaluated > before else idle + 1
            if not idle:
                idling.clear()
            elif len(idling) < 2:
                idling.add(hash(tuple(axes)))
            if idle == MAX_IDLE:
                self.stuck = len(idling) == 1
                return self._note(f"was stopped after {idle} proposals with no new axis.")
            if self.plan.budget is None and len(ledger.scores) >= UNDECLARED_BUDGET:
                stopped = f"declares no budget, and was stopped at {ledger.evaluated} axes."
                return self._note(stopped)

    def _start(self) -> Iterator[Proposal]:
        proposals: object = self.sampler.call(self.sampler.value.propose, self._job)
        if isinstance(proposals, Sweep | Masks) or not isinstance(proposals, Iterable):
            raise self.sampler.fault(
                f"returned {proposals!r:.40} from propose(). Use `yield` for each proposal, as "
                "in `yield job.draw(10)`."
            )
        return iter(proposals)

    def _score(self, proposal: Iterable[int], board: Leaderboard) -> tuple[list[int], Floats]:
        """The proposal's axes, and their scores."""
        ledger, space, limit = self.ledger, self.ledger.space, self.ledger.max_weight
        room = self.budget - ledger.evaluated
        if self.plan.budget is None:
            room = min(room, UNDECLARED_BUDGET - len(ledger.scores))
        most = min(room + ledger.evaluated + MAX_IDLE, MAX_LISTED + 1)  # a proposal may be endless
        axes = self._indices(proposal, most, space.size, "axis")
        if limit is not None and max(map(space.weight, axes), default=0) > limit:
            raise self.sampler.fault(f"proposed an axis above max_weight={limit}.")
        fresh = [axis for axis in dict.fromkeys(axes) if axis not in ledger.scores]
        if len(fresh) < len(axes):
            self._note("repeated axes; each was counted once.")
        if ledger.swept_weight >= 0 or ledger.swept_masks:  # scored at no cost to the budget
            swept = {axis for axis in fresh if ledger.swept(axis)}
            unseen = [axis for axis in fresh if axis not in swept][:room]
            fresh = [*sorted(swept), *unseen]
        else:
            fresh = unseen = fresh[:room]
        if len(ledger.scores) + len(fresh) > MAX_LISTED:
            too_many = f"lists over {MAX_LISTED:,} axes. Lower its budget."
            raise self.sampler.fault(too_many, TooLargeError)
        self._require_time(ledger.source.list_seconds(len(fresh)), len(fresh))
        ledger.scores.update(zip(fresh, board.score_axes(fresh).tolist(), strict=True))
        ledger.evaluated += len(unseen)
        return axes, np.array([ledger.scores.get(axis, np.nan) for axis in axes])

    def _scan(
        self, proposal: Sweep | Masks, board: Leaderboard, scan: scanning.Scan, goal: float | None
    ) -> None:
        ledger, space = self.ledger, self.ledger.space
        masks, max_weight = None, ledger.max_weight
        swept_weight, swept_masks = ledger.swept_weight, ledger.swept_masks
        if isinstance(proposal, Sweep):
            max_weight = tightest(max_weight, proposal.max_weight)
            swept_weight = max(swept_weight, space.size if max_weight is None else max_weight)
        elif isinstance(space, PauliSpace):
            given = self._indices(proposal.masks, MAX_LISTED, 1 << space.n_qubits, "X-mask")
            masks = sorted(set(given) - swept_masks)
            swept_masks = swept_masks.union(masks)
        else:
            raise self.sampler.fault("proposed X-masks, but this map has none.")
        if masks == [] or (masks is None and swept_weight == ledger.swept_weight):
            return self._note("repeated axes; each was counted once.")

        before = ledger.evaluated
        ledger.swept_weight, ledger.swept_masks = swept_weight, swept_masks
        ledger.evaluated = ledger.count_covered()
        if ledger.evaluated > self.budget:
            raise self.sampler.fault(f"scans past its budget of {self.budget} axes.")
        seconds = ledger.source.scan_seconds(masks, max_weight)
        self._require_time(seconds, ledger.evaluated - before)
        if goal is None:
            scan(board, masks, max_weight)
        elif (covered := scanning.scan_until(board, masks, max_weight, goal)) is not None:
            ledger.evaluated = max(before, covered)

    def _indices(self, given: Iterable[int], most: int, stop: int, what: str) -> list[int]:
        if not isinstance(given, Iterable):
            raise self.sampler.fault(
                f"proposed {given!r:.40}, which is not a list. Use `yield` with a list, as in "
                "`yield [axis]` or `yield job.draw(10)`."
            )
        indices = self.sampler.call(lambda: [*map(operator.index, itertools.islice(given, most))])
        if indices and not 0 <= min(indices) <= max(indices) < stop:
            stray = next(index for index in indices if not 0 <= index < stop)
            raise self.sampler.fault(f"proposed {what} {stray}, outside the range 0 to {stop - 1}.")
        return indices

    def _require_time(self, seconds: float, n_axes: int) -> None:
        if seconds > MAX_SECONDS:
            raise self.sampler.fault(
                f"cannot finish: {min(n_axes, 10**300):.3g} axes on {self.ledger.source.n_rows} "
                f"rows would take over {MAX_SECONDS // 3600} hours. Use the sampler 'auto' or "
                "'guided', a max_weight such as 2, or fewer qubits.",
                TooLargeError,
            )

    def _note(self, fault: str) -> None:
        if (note := self.sampler.says(fault)) not in self.notes:
            self.notes.append(note)


def _advance(proposals: Iterator[Proposal], reply: Floats | None) -> Proposal:
    try:
        return proposals.send(reply) if isinstance(proposals, Generator) else next(proposals)
    except StopIteration:
        return _END
