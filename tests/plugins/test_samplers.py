import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom, chisquare

import fmscreen
from fmscreen import AxisSpace, Job, Masks, PauliSpace, Plan, Sampler, Sweep, min_accuracy
from fmscreen.search.ledger import Ledger

from tests.support import reference
from tests.support.searches import SPEC, Recording, data

SAMPLERS = [
    "auto",
    "exhaustive",
    "conservative",
    "pilot:pilot=40",
    "adaptive:batch=7",
    "guided",
    "guided:budget=5",
    "guided:budget=90",
]


def true_scores(X, y, spec=SPEC):
    states = fmscreen.feature_map(spec).states(X)
    return reference.axis_scores(reference.all_expectations(states), y)


def weights(n_qubits):
    return np.array([reference.weight_of(axis, n_qubits) for axis in range(4**n_qubits)])


class Script(Sampler):
    def __init__(self, *proposals):
        self.proposals = proposals

    def propose(self, job):
        yield from (proposal for proposal in self.proposals)


class Blank(fmscreen.Source):
    def values(self, axes):
        raise AssertionError("a draw needs no values")


@pytest.mark.parametrize("sampler", SAMPLERS)
@pytest.mark.parametrize("n_qubits", [1, 2, 4, 5])
def test_a_result_is_a_real_axis_and_at_most_the_exact_one(sampler, n_qubits):
    for seed in range(3):
        X, y = data(31, n_qubits, seed)
        scores, result = true_scores(X, y), min_accuracy(SPEC, X, y, sampler, random_state=seed)
        assert result.r_min == pytest.approx(
            scores[PauliSpace(n_qubits).parse(result.certificate.axis)]
        )
        assert result.r_min <= scores.max() + 1e-12
        assert result.exact == (result.axes_evaluated == 4**n_qubits)
        assert not result.exact or result.r_min == pytest.approx(scores.max())
        assert not [note for note in result.notes if "sampler" in note]


@pytest.mark.parametrize("sampler", SAMPLERS)
@pytest.mark.parametrize("fmap", ["proxy:qubits=4", "columns"])
def test_samplers_work_without_paulis(sampler, fmap):
    X, y = data(30, 256)
    scores = reference.axis_scores(fmscreen.feature_map(fmap).expectations(X, range(256)).T, y)
    result = min_accuracy(fmap, X, y, sampler)
    assert result.r_min == pytest.approx(scores[int(result.certificate.axis.split()[1])])
    assert result.exact == (sampler in ("auto", "exhaustive", "guided"))


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_max_weight_confines_every_sampler(sampler):
    X, y = data(40, 5)
    scores, light = true_scores(X, y), weights(5) <= 2
    inside = sampler + ("," if ":" in sampler else ":") + "max_weight=2"
    result = min_accuracy(SPEC, X, y, inside)
    assert result.certificate == min_accuracy(SPEC, X, y, sampler, max_weight=2).certificate
    assert light[PauliSpace(5).parse(result.certificate.axis)]
    assert result.max_weight == 2 and not result.exact and result.axes_evaluated <= 106
    assert result.exact_within_weight == (result.axes_evaluated == 106)
    assert not result.exact_within_weight or result.r_min == pytest.approx(scores[light].max())


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_the_result_depends_on_the_seed_alone(sampler):
    X, y = data(150, 7)
    first, *others = (min_accuracy(SPEC, X, y, sampler, n_jobs=jobs, top=3) for jobs in (1, 2, 5))
    assert others == [first, first]


@pytest.mark.parametrize("sampler", ["exhaustive", "adaptive:batch=10", "guided:budget=3000"])
def test_fast_stops_at_the_threshold_and_only_there(sampler):
    X, y = data(400, 9)
    full = min_accuracy(SPEC, X, y, sampler)
    goal = max(y.mean(), 1 - y.mean()) + 0.02
    quick = min_accuracy(SPEC, X, y, sampler, threshold=goal, fast=True)
    assert quick.verdict == "keep" and goal <= quick.r_min <= full.r_min
    assert quick.axes_evaluated < full.axes_evaluated and not quick.exact
    never = min_accuracy(SPEC, X, y, sampler, threshold=0.999, fast=True)
    assert (never.certificate, never.axes_evaluated) == (full.certificate, full.axes_evaluated)
    assert never.verdict == ("discard" if sampler == "exhaustive" else "unproven")


def test_conservative_hits_as_often_as_theorem_3_says():
    X, y = data(25, 40)
    scores = reference.axis_scores(X.T, y)
    goal, trials = np.sort(scores)[-3], 1500
    results = [min_accuracy("columns", X, y, "conservative", random_state=s) for s in range(trials)]
    hits, p = sum(result.r_min >= goal - 1e-12 for result in results), np.mean(scores >= goal)
    assert {result.axes_evaluated for result in results} == {12}
    low, high = binom.interval(0.999, trials, fmscreen.coverage_probability(p, 12, 40))
    assert low <= hits <= high
    assert fmscreen.coverage_bound(p, 12) * trials < low  # so draws with replacement would fail


@pytest.mark.parametrize(
    ("sampler", "t"), [("conservative:p=0.1,delta=0.2", 17), ("pilot:pilot=15,delta=0.2", 15)]
)
def test_the_coverage_statement_holds(sampler, t):
    X, y = data(300, 400)
    scores, trials = reference.axis_scores(X.T, y), 300
    results = [min_accuracy("columns", X, y, sampler, random_state=s) for s in range(trials)]
    (coverage,) = {result.coverage for result in results}
    assert (coverage.t, coverage.delta) == (t, 0.2)
    assert coverage.share == pytest.approx(math.log(5) / t)
    broken = sum(np.mean(scores > result.r_min + 1e-12) > coverage.share for result in results)
    assert 0 < broken <= binom.ppf(0.999, trials, 0.2)


def test_only_a_full_uniform_sample_carries_coverage():
    X, y = data(60, 5)
    for sampler in ("adaptive", "guided:budget=50", "exhaustive"):
        assert min_accuracy(SPEC, X, y, sampler).coverage is None

    class InSteps(Sampler):
        def plan(self, job):
            return Plan(500, steers=False, uniform=(500, 0.05))

        def propose(self, job):
            while True:
                yield job.draw(10)

    assert min_accuracy(SPEC, X, y, InSteps(), threshold=0.7).coverage.t == 500
    assert min_accuracy(SPEC, X, y, InSteps(), threshold=0.7, fast=True).coverage is None


def test_pilot_draws_more_when_good_axes_are_rare():
    X, y = data(2000, 4)
    result = min_accuracy("proxy:qubits=8", X, y, "pilot:pilot=20,quantile=1")
    assert result.axes_evaluated == fmscreen.sample_size(1 / 20, 0.05) == 60
    assert result.coverage.t == 20


def test_adaptive_stops_when_nothing_improves():
    X, y = data(20, 1)
    result = min_accuracy("columns", np.tile(X, 1000), y, "adaptive:batch=10,patience=2")
    assert result.axes_evaluated == 30


@pytest.mark.parametrize(
    "sampler", ["conservative:p=0.01", "pilot", "adaptive", "guided:budget=99"]
)
def test_draws_reach_far_beyond_64_bits(sampler):
    fmap = Recording("proxy:qubits=70")
    result = min_accuracy(fmap, *data(30, 4), sampler)
    assert len(set(fmap.axes)) == len(fmap.axes) == result.axes_evaluated
    assert 0.3 < np.mean([axis >> 139 for axis in fmap.axes]) < 0.7
    assert 0.3 < np.mean([axis & 1 for axis in fmap.axes]) < 0.7


@pytest.mark.parametrize(
    ("space", "max_weight"), [(AxisSpace(50), None), (PauliSpace(3), None), (PauliSpace(4), 2)]
)
def test_draws_are_uniform_and_never_repeat(space, max_weight):
    size, firsts = space.count(max_weight), []
    for seed in range(400):
        ledger = Ledger(Blank(space, 1), seed, max_weight)
        job, drawn = Job(ledger), []
        for count in (8, 3, 30, 100) if seed < 10 else (8,):
            drawn += job.draw(count)
            ledger.scores, ledger.evaluated = dict.fromkeys(drawn, 0.0), len(drawn)
        assert len(set(drawn)) == len(drawn) == (size if seed < 10 else 8)
        firsts += drawn[:8]
    counts = np.unique(firsts, return_counts=True)[1]
    assert len(counts) == size and chisquare(counts).pvalue > 1e-3


@given(st.integers(1, 60), st.data())
def test_coverage_matches_exact_combinatorics(d, more):
    good, t = more.draw(st.integers(0, d)), more.draw(st.integers(0, d))
    exact = 1 - Fraction(math.comb(d - good, t), math.comb(d, t))
    assert fmscreen.coverage_probability(good / d, t, d) == pytest.approx(exact, abs=1e-12)
    bound = fmscreen.coverage_bound(good / d, t)
    assert bound == pytest.approx(1 - (1 - Fraction(good, d)) ** t, abs=1e-12)
    assert bound <= exact + 1e-12


def test_coverage_by_counting_and_in_huge_spaces():
    hits = [min(subset) < 3 for subset in itertools.combinations(range(10), 4)]
    assert fmscreen.coverage_probability(0.35, 4, 10) == pytest.approx(np.mean(hits))
    assert fmscreen.coverage_probability(0.01, 300, 4**150) == pytest.approx(1 - 0.99**300)


@given(st.floats(0.001, 1), st.floats(1e-6, 0.99))
def test_corollary_1_gives_enough_axes(p, delta):
    t = fmscreen.sample_size(p, delta)
    assert t - 1 < math.log(1 / delta) / p + 1e-9 and (1 - p) ** t <= delta


@given(
    st.lists(
        st.one_of(
            st.sets(st.integers(0, 31), min_size=1, max_size=20).map(Masks),
            st.integers(1, 3).map(Sweep),
            st.lists(st.integers(0, 1023), min_size=1, max_size=30),
        ),
        min_size=1,
        max_size=4,
    ),
    st.sampled_from([None, 3]),
)
def test_rows_sweeps_and_lists_count_each_axis_once(proposals, max_weight):
    X, y = data(24, 5)
    heft, covered = weights(5), np.zeros(1024, bool)
    x_masks = sum((np.arange(1024) // 4**q % 4 % 3 != 0) << q for q in range(5))
    allowed = heft <= (max_weight or 5)
    proposals = [[a for a in p if allowed[a]] if isinstance(p, list) else p for p in proposals]
    for proposal in proposals:
        if isinstance(proposal, Masks):
            covered |= np.isin(x_masks, list(proposal.masks)) & allowed
        else:
            covered[heft <= proposal.max_weight if isinstance(proposal, Sweep) else proposal] = True
    result = min_accuracy(SPEC, X, y, Script(*proposals), max_weight=max_weight)
    scores = true_scores(X, y)
    assert result.axes_evaluated == covered.sum()
    assert result.r_min == pytest.approx(scores[covered].max(initial=scores[0]))


def test_the_host_holds_a_sampler_to_its_budget():
    class Greedy(Script):
        def plan(self, job):
            return Plan(10)

    X, y = data(24, 5)
    assert min_accuracy(SPEC, X, y, Greedy(range(500))).axes_evaluated == 10
    with pytest.raises(fmscreen.PluginError, match="past its budget"):
        min_accuracy(SPEC, X, y, Greedy(Masks([1])))


@pytest.mark.parametrize(
    "sampler", ["guided:budget=0", "guided:max_weight=0", "conservative:p=0", "pilot:cap=2"]
)
def test_a_bad_option_is_named(sampler):
    with pytest.raises(fmscreen.InputError, match=sampler.split(":")[1].split("=")[0]):
        min_accuracy(SPEC, *data(10, 2), sampler)


def test_fast_stops_inside_a_small_scan():
    X, _ = data(400, 8)
    y = fmscreen.feature_map(SPEC).expectations(X, ["X1"])[:, 0] > 0
    result = min_accuracy(SPEC, X, y, threshold=0.9, fast=True)
    assert result.r_min == 1 and result.axes_evaluated <= 4**8 // 16


def test_coverage_within_a_weight_speaks_of_that_weight_only():
    X, y = data(60, 5)
    ranking = fmscreen.screen(SPEC, X, y, sampler="conservative:max_weight=2")
    assert "of the axes up to weight 2 beat" in str(ranking[0].coverage)
    saved = ranking.to_dict()
    assert fmscreen.verify(saved, X, y)
    saved["candidates"][0]["coverage"]["max_weight"] = None
    assert not fmscreen.verify(saved, X, y)


def test_theorem_3_takes_huge_samples():
    assert fmscreen.coverage_probability(0.05, 10**9, 4**40) == 1
    t, d = 10**6 + 1, 2**40
    summed = -math.expm1(np.log1p(-(2**20) / (d - np.arange(t))).sum())
    assert fmscreen.coverage_probability(2**-20, t, d) == pytest.approx(summed, abs=1e-11)


def test_a_sampler_that_does_its_own_counting_cannot_make_a_result_exact():
    class Counts(Sampler):
        def propose(self, job):
            yield range(8)
            job.evaluated += 8

    with pytest.raises(fmscreen.PluginError, match="Only the host counts"):
        min_accuracy(SPEC, *data(30, 2), Counts())
