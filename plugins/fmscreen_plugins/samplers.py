"""The exhaustive scan, the paper's three Monte Carlo samplers, guided search, and `auto`."""

import math

import numpy as np

import fmscreen
from fmscreen import (
    Job,
    PauliSpace,
    Plan,
    Proposals,
    Sampler,
    Sweep,
    require,
    sample_size,
    tightest,
)
from fmscreen_plugins.guided.limits import chance_weight, heaviest, listable
from fmscreen_plugins.guided.steering import GROUP, Steered

ALWAYS_EXACT = 4_000_000_000  # values: rows times axes
# Times are the sources' estimates, which depend on sizes alone, so that results are repeatable.
EXACT_SECONDS = 4.0
STAGE_SECONDS = 1.5  # for each of a guided search's sweep, listed axes and rows
LONG_SECONDS = 20.0  # for listed axes, where the budget is the user's or the axes would be too few
DEVICE_WEIGHT = 2
ROUNDS, FEW_ROUNDS = 20, 3  # few where each round means a device job, or simulating again


class Limited(Sampler):
    """A sampler that `max_weight` can restrict to axes that are cheap to measure."""

    def __init__(self, max_weight: int | None = None) -> None:
        require(max_weight is None or max_weight >= 1, "max_weight", max_weight, "1 or more")
        self.max_weight = max_weight


class Exhaustive(Limited):
    """Every axis, or every axis up to a weight."""

    def plan(self, job: Job) -> Plan:
        return Plan(job.size, steers=False, max_weight=self.max_weight)

    def propose(self, job: Job) -> Proposals:
        yield Sweep()


class Conservative(Limited):
    """ceil(ln(1/delta) / p) uniform axes, where a share p of all axes is assumed to be good."""

    def __init__(self, p: float = 0.25, delta: float = 0.05, max_weight: int | None = None) -> None:
        super().__init__(max_weight)
        self.t, self.delta = sample_size(p, delta), delta

    def plan(self, job: Job) -> Plan:
        return Plan(self.t, False, self.max_weight, uniform=(self.t, self.delta))

    def propose(self, job: Job) -> Proposals:
        yield job.draw(self.t)


class Pilot(Limited):
    """A pilot sample estimates the share of good axes, and more are drawn if that asks for more."""

    def __init__(
        self,
        pilot: int = 500,
        quantile: float = 0.75,
        delta: float = 0.05,
        cap: float = 0.1,
        max_weight: int | None = None,
    ) -> None:
        super().__init__(max_weight)
        require(pilot >= 1, "pilot", pilot, "1 or more")
        require(0 <= quantile <= 1, "quantile", quantile, "from 0 to 1")
        require(0 < cap <= 1, "cap", cap, "a share of the axes, above 0 and at most 1")
        self.pilot, self.quantile, self.delta, self.cap = pilot, quantile, delta, cap
        # Whatever the scores, at least this many of the pilot's axes reach its quantile.
        fewest = pilot - math.ceil(quantile * (pilot - 1))
        self.most = sample_size(fewest / pilot, delta)

    def budget(self, job: Job) -> int:
        return max(self.pilot, min(self.most, math.ceil(self.cap * min(job.size, 2**100))))

    def plan(self, job: Job) -> Plan:
        return Plan(self.budget(job), False, self.max_weight, uniform=(self.pilot, self.delta))

    def propose(self, job: Job) -> Proposals:
        scores = yield job.draw(self.pilot)
        good_share = float(np.mean(scores >= np.quantile(scores, self.quantile)))
        required = min(sample_size(good_share, self.delta), self.budget(job))
        if required > len(scores):
            yield job.draw(required - len(scores))


class Adaptive(Limited):
    """Uniform batches, until the best score stops improving or the budget is spent."""

    def __init__(
        self,
        batch: int = 30,
        patience: int = 3,
        window: int = 5,
        tolerance: float = 1e-3,
        budget: int = 500,
        max_weight: int | None = None,
    ) -> None:
        super().__init__(max_weight)
        counts = {"batch": batch, "patience": patience, "window": window, "budget": budget}
        for option, value in counts.items():
            require(value >= 1, option, value, "1 or more")
        require(tolerance >= 0, "tolerance", tolerance, "zero or more")
        self.batch, self.patience, self.window = batch, patience, window
        self.tolerance, self.budget = tolerance, budget

    def plan(self, job: Job) -> Plan:
        return Plan(self.budget, False, self.max_weight)

    def propose(self, job: Job) -> Proposals:
        history: list[float] = []
        while not self._settled(history):
            yield job.draw(self.batch)
            history.append(job.best)

    def _settled(self, history: list[float]) -> bool:
        stalled = len(history) > self.patience and history[-1] == history[-1 - self.patience]
        enough = len(history) >= self.window
        return stalled or (enough and history[-1] - history[-self.window] < self.tolerance)


class Uniform(Sampler):
    """All that can be done where axes have no neighbours."""

    def __init__(self, budget: int) -> None:
        self.budget = budget

    def plan(self, job: Job) -> Plan:
        return Plan(self.budget, steers=False, uniform=(self.budget, 0.05))

    def propose(self, job: Job) -> Proposals:
        while True:
            yield job.draw(-(-self.budget // ROUNDS))


class Guided(Limited):
    """Low weights first, then variations on the best axes. Without a budget it takes seconds."""

    def __init__(self, budget: int | None = None, max_weight: int | None = None) -> None:
        super().__init__(max_weight)
        require(budget is None or budget >= 1, "budget", budget, "1 or more")
        self.budget = budget

    def plan(self, job: Job) -> Plan:
        space = job.space
        limit = tightest(job.max_weight, self.max_weight, job.cheap_weight)
        budget = self.budget or job.default_budget
        if budget is not None and budget >= space.count(limit):
            return Plan(max_weight=limit, delegate=Exhaustive())
        if not isinstance(space, PauliSpace):
            drawn = budget or max(1, listable(job, EXACT_SECONDS))
            return Plan(delegate=Uniform(min(drawn, space.size)))

        cheap_rounds = job.cheap_rounds
        rounds = ROUNDS if cheap_rounds else FEW_ROUNDS
        group_seconds = job.scan_seconds(range(min(GROUP, 1 << space.n_qubits)), limit)
        if budget is None:
            fewest = min(4 * space.count(1), listable(job, LONG_SECONDS))
            listed = max(3, fewest, listable(job, STAGE_SECONDS))
            sweep = heaviest(job, lambda weight: job.scan_seconds(None, weight) <= STAGE_SECONDS)
            sweep = min(sweep, limit or sweep) if sweep > 1 else 0  # weight 1 is listed anyway
            rows = GROUP * int(STAGE_SECONDS / group_seconds) if cheap_rounds else 0
            steered = Steered(listed, rounds, sweep, rows)
        else:
            # A budget that would be slow to list goes on rows instead, where those are cheap.
            listed = max(1, listable(job, LONG_SECONDS))
            cheap_rows = cheap_rounds and group_seconds < job.list_seconds(1 << space.n_qubits)
            rows = max(0, budget - listed) >> space.n_qubits if cheap_rows else 0
            steered = Steered(listed if rows else budget, rounds, rows=rows)
        return Plan(max_weight=limit, delegate=steered)


class Auto(Limited):
    """Exact wherever that is affordable; beyond, guided within the weight that chance allows."""

    def plan(self, job: Job) -> Plan:
        space = job.space

        def affordable(weight: int | None) -> bool:
            if job.default_budget is not None:
                return space.count(weight) <= job.default_budget
            always = job.n_rows * space.size <= ALWAYS_EXACT
            return always or job.scan_seconds(None, weight) <= EXACT_SECONDS

        limit = tightest(job.max_weight, self.max_weight)
        if not affordable(limit) and isinstance(space, PauliSpace):
            on_device = None if job.default_budget is None else DEVICE_WEIGHT
            cheap = job.cheap_weight
            limit = tightest(limit, chance_weight(job), on_device, cheap)
        if affordable(limit):
            return Plan(max_weight=limit, delegate=Exhaustive(), name="exhaustive")
        return Plan(max_weight=limit, delegate=Guided(), name="guided")


@fmscreen.hookimpl
def fmscreen_samplers(register: fmscreen.Register) -> None:
    register("auto", Auto)
    register("exhaustive", Exhaustive)
    register("conservative", Conservative)
    register("pilot", Pilot)
    register("adaptive", Adaptive)
    register("guided", Guided)
