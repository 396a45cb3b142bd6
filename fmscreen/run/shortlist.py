"""`certify`: simulation picks the maps and their axes, and shots are spent on those alone."""

from dataclasses import replace
from typing import NamedTuple

from fmscreen._base.faults import Named
from fmscreen.results.records import Result
from fmscreen.run.candidates import Candidate
from fmscreen.run.execution import Runner
from fmscreen.run.features import Features
from fmscreen.run.search_setup import SearchSetup
from fmscreen.search.certificates import labels_of
from fmscreen.search.sampling import Shortlist
from fmscreen.shots.measured import confidence_radius


class Finalist(NamedTuple):
    candidate: Candidate
    setup: SearchSetup  # which measures its axes, and no others


def shortlisted(
    results: list[Result], features: Features, n_rows: int, runner: Runner, count: int
) -> list[Finalist]:
    """The maps whose certificates would score best under the runner's shots, best first.

    The best axis often has too thin a margin to measure, so each map is searched again for that.
    """
    setup, options = runner.setup, runner.setup.options
    n_values = n_rows * options.terms * len(runner.tasks)
    simulated = setup.simulated()
    planning = replace(
        simulated,
        options=replace(simulated.options, fast=False),
        blur=confidence_radius(n_values, setup.shots, options.delta),
    )
    candidates = {
        one.name: Candidate(one.name, one.feature_map, prepare=one.prepare)
        for one in results
        if one.n_qubits and one.claim and one.claim.delta is None
    }
    plans: list[Result] = []
    replace(runner, setup=planning, scheduler=None).run_all(
        [*candidates.values()], features, plans.append
    )
    finalists = []
    for plan in sorted(plans, key=lambda one: one.order):
        if labels := labels_of([pair.claim for pair in plan.pairs]):
            sampler = Named(Shortlist(labels, plan.max_weight), "sampler", "shortlist")
            finalists.append(Finalist(candidates[plan.name], replace(setup, sampler=sampler)))
    return finalists[:count]


def measured(finalists: list[Finalist], features: Features, runner: Runner) -> list[Result]:
    """Each one's result from fresh shots. Its coefficients and threshold are fitted again."""
    results: list[Result] = []
    for candidate, setup in finalists:
        replace(runner, setup=setup, scheduler=None).run_all([candidate], features, results.append)
        if results[-1].verdict != "error":
            results[-1] = replace(results[-1], prepare=candidate.prepare)
    return results
