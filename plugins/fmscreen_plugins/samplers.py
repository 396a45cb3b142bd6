"""The exhaustive scan, and the paper's three Monte Carlo samplers."""

import math

import numpy as np

import fmscreen
from fmscreen import Job, Plan, Proposals, Sampler, Sweep, require, sample_size

ALWAYS_EXACT = 4_000_000_000  # values: rows times axes
EXACT_SECONDS = 3.0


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


class Auto(Limited):
    """Exact wherever that is affordable, and sampled beyond."""

    def plan(self, job: Job) -> Plan:
        if job.n_rows * job.size <= ALWAYS_EXACT:
            return Plan(max_weight=self.max_weight, delegate=Exhaustive(), name="exhaustive")
        return Plan(max_weight=self.max_weight, delegate=Pilot(), name="pilot")


@fmscreen.hookimpl
def fmscreen_samplers(register: fmscreen.Register) -> None:
    register("auto", Auto)
    register("exhaustive", Exhaustive)
    register("conservative", Conservative)
    register("pilot", Pilot)
    register("adaptive", Adaptive)
