"""Runs one sampler on one task. The host owns the budget, repeats and the range of axes."""

import itertools
import operator
from collections.abc import Callable, Generator, Iterable, Sequence
from typing import Any, TypeVar

import numpy as np

from fmscreen import parallel
from fmscreen.arrays import Floats
from fmscreen.errors import InputError, PluginError, TooLargeError
from fmscreen.maps.axes import PauliSpace
from fmscreen.maps.sources import Source
from fmscreen.search import scanning
from fmscreen.search.judging import Judge
from fmscreen.search.sampling import Job, Masks, Plan, Sampler, Sweep, tightest

T = TypeVar("T")
MAX_SECONDS = 6 * 3600  # work estimated at more than this is refused
MAX_LISTED = 10_000_000  # each listed axis's score is remembered
UNDECLARED_BUDGET = 100_000  # listed axes for a sampler that declares no budget
MAX_IDLE = 1000  # proposals in a row with nothing new
_END = object()


class Search:
    """Planned when it is made, before any value is computed; then `run`."""

    def __init__(
        self,
        source: Source,
        sampler: Sampler,
        name: str,
        seed: int,
        max_weight: int | None,
        class_sizes: Sequence[int] = (),
    ) -> None:
        self.job = job = Job(source, seed, max_weight, class_sizes)
        self.sampler, self.name = sampler, name
        self.notes: list[str] = []
        for _ in range(MAX_IDLE):
            self.plan = self._ask(getattr(self.sampler, "plan", lambda _: Plan()), job)
            if not isinstance(self.plan, Plan):
                raise PluginError(f"The sampler {self.name!r} must return a Plan from plan().")
            job.max_weight = tightest(job.max_weight, self.plan.max_weight)
            if self.plan.delegate is None:
                break
            self.sampler, self.name = self.plan.delegate, self.plan.name or self.name
        else:
            raise PluginError(f"The sampler {self.name!r} delegates without end.")
        if job.size == job.space.size:
            job.max_weight = None
        self.budget = tightest(job.size, self.plan.budget) or 0
        if self.plan.budget is None and source.delta is not None:  # epsilon needs a real budget
            self.budget = min(self.budget, source.default_budget or UNDECLARED_BUDGET)
        if self.plan.budget is not None:
            seconds = source.list_seconds(self.plan.listed or self.budget)
            self._require_time(min(seconds, source.scan_seconds(None, job.max_weight)), self.budget)

    @property
    def reach(self) -> int:
        """The number of axes that chance must allow for."""
        return self.job.size if self.plan.steers else self.budget

    def run(self, judge: Judge, jobs: int, goal: float | None = None) -> None:
        """Score what the sampler proposes, until it ends or the best score reaches `goal`."""
        job, reply, idle = self.job, None, 0
        job.best = judge.best.score
        proposals = self._ask(lambda: iter(self.sampler.propose(job)))
        while job.evaluated < self.budget and not (goal is not None and job.best >= goal):
            parallel.checkpoint()
            before = job.evaluated
            proposal = self._ask(_advance, proposals, reply)
            if job.evaluated != before:  # `exact`, and so `discard`, rest on this count
                raise PluginError(
                    f"The sampler {self.name!r} changed job.evaluated. Only the host counts axes."
                )
            if proposal is _END:
                return
            if isinstance(proposal, Sweep | Masks):
                reply = None
                self._scan(proposal, judge, jobs, goal)
            else:
                reply = self._score(proposal, judge)
            job.leaders, job.best = list(judge.leaders), judge.best.score
            idle = 0 if job.evaluated > before else idle + 1
            if idle == MAX_IDLE:
                return self._note(f"was stopped after {idle} proposals with no new axis.")
            if self.plan.budget is None and len(job.scores) >= UNDECLARED_BUDGET:
                return self._note(f"declares no budget, and was stopped at {job.evaluated} axes.")

    def _score(self, proposal: Iterable[int], judge: Judge) -> Floats:
        job = self.job
        room = self.budget - job.evaluated
        if self.plan.budget is None:
            room = min(room, UNDECLARED_BUDGET - len(job.scores))
        most = min(room + job.evaluated + MAX_IDLE, MAX_LISTED + 1)  # a proposal may be endless
        axes = self._indices(proposal, most, job.space.size, "axis")
        if (
            job.max_weight is not None
            and max(map(job.space.weight, axes), default=0) > job.max_weight
        ):
            raise PluginError(
                f"The sampler {self.name!r} proposed an axis above max_weight={job.max_weight}."
            )
        fresh = [axis for axis in dict.fromkeys(axes) if axis not in job.scores]
        if len(fresh) < len(axes):
            self._note("repeated axes; each was counted once.")
        if job.swept_weight >= 0 or job.swept_masks:  # those get a score, at no cost to the budget
            swept = {axis for axis in fresh if job.swept(axis)}
            unseen = [axis for axis in fresh if axis not in swept][:room]
            fresh = [*sorted(swept), *unseen]
        else:
            fresh = unseen = fresh[:room]
        if len(job.scores) + len(fresh) > MAX_LISTED:
            raise TooLargeError(
                f"The sampler {self.name!r} lists over {MAX_LISTED:,} axes. Lower its budget."
            )
        self._require_time(job.source.list_seconds(len(fresh)), len(fresh))
        job.scores.update(zip(fresh, judge.score_axes(fresh).tolist(), strict=True))
        job.evaluated += len(unseen)
        return np.array([job.scores.get(axis, np.nan) for axis in axes])

    def _scan(self, proposal: Sweep | Masks, judge: Judge, jobs: int, goal: float | None) -> None:
        job, space = self.job, self.job.space
        masks, max_weight = None, job.max_weight
        swept_weight, swept_masks = job.swept_weight, job.swept_masks
        if isinstance(proposal, Sweep):
            max_weight = tightest(max_weight, proposal.max_weight)
            swept_weight = max(swept_weight, space.size if max_weight is None else max_weight)
        elif isinstance(space, PauliSpace):
            given = self._indices(proposal.masks, MAX_LISTED, 1 << space.n_qubits, "X-mask")
            masks = sorted(set(given) - swept_masks)
            swept_masks = swept_masks.union(masks)
        else:
            raise PluginError(f"The sampler {self.name!r} proposed X-masks, but this map has none.")
        if masks == [] or (masks is None and swept_weight == job.swept_weight):
            return self._note("repeated axes; each was counted once.")

        before = job.evaluated
        job.swept_weight, job.swept_masks = swept_weight, swept_masks
        job.evaluated = self._count()
        if job.evaluated > self.budget:
            raise PluginError(
                f"The sampler {self.name!r} scans past its budget of {self.budget} axes."
            )
        self._require_time(job.source.scan_seconds(masks, max_weight), job.evaluated - before)
        if goal is None:
            scanning.scan(judge, masks, max_weight, jobs)
        elif (covered := scanning.scan_until(judge, masks, max_weight, goal)) is not None:
            job.evaluated = max(before, covered)

    def _count(self) -> int:
        """The distinct axes that lists and scans have covered between them."""
        job, space = self.job, self.job.space
        if job.swept_weight >= space.size:
            return space.size
        count = space.count(job.swept_weight) if job.swept_weight >= 0 else 0
        if isinstance(space, PauliSpace):
            masks = list(job.swept_masks)
            count += space.count_in_masks(masks, job.max_weight)
            count -= space.count_in_masks(masks, job.swept_weight)
        return count + sum(not job.swept(axis) for axis in job.scores)

    def _indices(self, given: Iterable[int], most: int, stop: int, what: str) -> list[int]:
        indices = self._ask(lambda: list(map(operator.index, itertools.islice(given, most))))
        if indices and not 0 <= min(indices) <= max(indices) < stop:
            stray = next(index for index in indices if not 0 <= index < stop)
            raise PluginError(
                f"The sampler {self.name!r} proposed {what} {stray}, outside the range 0 to "
                f"{stop - 1}."
            )
        return indices

    def _require_time(self, seconds: float, n_axes: int) -> None:
        if seconds > MAX_SECONDS:
            raise TooLargeError(
                f"The sampler {self.name!r} cannot finish: {min(n_axes, 10**300):.3g} axes on "
                f"{self.job.n_rows} rows would take over {MAX_SECONDS // 3600} hours. Use the "
                "sampler 'auto' or 'guided', a max_weight such as 2, or fewer qubits."
            )

    def _note(self, fault: str) -> None:
        if (note := f"The sampler {self.name!r} {fault}") not in self.notes:
            self.notes.append(note)

    def _ask(self, function: Callable[..., T], *arguments: Any) -> T:
        try:
            return function(*arguments)
        except InputError:
            raise
        except Exception as error:
            raise PluginError(
                f"The sampler {self.name!r} failed: {type(error).__name__}: {error}"
            ) from error


def _advance(proposals: Any, reply: Floats | None) -> Any:
    try:
        return proposals.send(reply) if isinstance(proposals, Generator) else next(proposals)
    except StopIteration:
        return _END
