"""Chance levels against exact counting, enumeration, SciPy, and shuffled labels."""

import itertools
from fractions import Fraction
from math import comb, gcd

import numpy as np
import pytest
from scipy import stats

import fmscreen
from fmscreen_plugins.scorers import additive

from tests.support import reference

SCORERS = ["accuracy", "balanced", "margin:gap=0.01"]
SIZES = [(1, 1), (1, 500), (3, 40), (10, 10), (13, 29), (50, 50), (81, 225), (610, 762)]
AXES = [1, 16, 4**8, 4**20, 4**150, 4**600]


def task_of(n_positive, n_negative):
    total = n_positive + n_negative
    return fmscreen.Task(np.arange(total) < n_positive, np.ones(total))


def smirnov_tail(m, n, reach):
    """P(D >= reach / (m n)) as a fraction, by counting the lattice paths that stay inside."""
    inside = [1] + [0] * n
    for i in range(m + 1):
        for j in range(n + 1):
            paths = inside[j] + (inside[j - 1] if j else 0)
            inside[j] = paths if abs(i * n - j * m) < reach else 0
    return 1 - Fraction(inside[n], comb(m + n, m))


@pytest.mark.parametrize("n_axes", AXES, ids=lambda n: f"2^{n.bit_length() - 1}")
@pytest.mark.parametrize("sizes", SIZES, ids=str)
def test_accuracy_level_is_the_lowest_count_within_the_union_bound(sizes, n_axes):
    total = sum(sizes)
    counts = range(max(sizes) + 1, total + 1)
    allowed = [c for c in counts if 200 * n_axes * comb(total, c) <= comb(total, sizes[0])]
    for order in (sizes, sizes[::-1]):
        level = additive.Accuracy().chance(task_of(*order), n_axes, 0.01)
        assert level == (allowed[0] / total if allowed else None)


@pytest.mark.parametrize("n_axes", AXES[:5], ids=lambda n: f"2^{n.bit_length() - 1}")
@pytest.mark.parametrize("sizes", [*SIZES[:-1], (280, 300)], ids=str)
def test_balanced_level_is_the_lowest_within_the_exact_smirnov_tail(sizes, n_axes):
    m, n = sizes
    allowed = Fraction(1, 100 * n_axes)
    level = additive.Balanced().chance(task_of(m, n), n_axes, 0.01)
    assert level == additive.Balanced().chance(task_of(n, m), n_axes, 0.01)
    if level is None:
        assert smirnov_tail(m, n, m * n) > allowed
    else:
        reach = round((2 * level - 1) * m * n)
        assert smirnov_tail(m, n, reach) <= allowed < smirnov_tail(m, n, reach - gcd(m, n))


@pytest.mark.parametrize("sizes", [(20, 20), (13, 29), (81, 225), (610, 762)], ids=str)
def test_balanced_level_rejects_exactly_when_scipy_does(sizes):
    rng = np.random.default_rng(0)
    level, rejected = additive.Balanced().chance(task_of(*sizes), 1, 0.01), []
    for _ in range(60):
        shift = rng.uniform(2.5, 4) * np.sqrt(1 / sizes[0] + 1 / sizes[1])
        samples = rng.normal(shift, size=sizes[0]), rng.normal(size=sizes[1])
        test = stats.ks_2samp(*samples, method="exact")
        rejected.append(test.pvalue <= 0.01)
        assert ((1 + test.statistic) / 2 >= level - 1e-12) == rejected[-1]
    assert 10 < sum(rejected) < 50


@pytest.mark.parametrize("sizes", [(2001, 2001), (1500, 3000), (40, 100_040)], ids=str)
def test_the_bound_for_many_rows_is_never_below_the_exact_level(sizes):
    """The exact tail comes from drawing the shuffled labels one row at a time."""
    m, n = sizes
    level = additive.Balanced().chance(task_of(m, n), 4**8, 0.01)
    reach = round((2 * level - 1) * m * n)
    drawn, mass, tail = np.arange(m + 1), np.eye(1, m + 1)[0], 0.0
    for k in range(m + n):
        moving = mass * (m - drawn) / (m + n - k)
        mass = mass - moving
        mass[1:] += moving[:-1]
        outside = np.abs(drawn * (m + n) - (k + 1) * m) >= reach
        tail += mass[outside].sum()
        mass[outside] = 0
    assert 0 < tail <= 0.01 / 4**8
    asymptotic = np.sqrt(np.log(200 * 4**8) / 2 * (m + n) / (m * n))
    assert 2 * level - 1 < 1.4 * asymptotic


@pytest.mark.parametrize("scorer", ["Accuracy", "Balanced"])
@pytest.mark.parametrize("sizes", [(6, 6), (5, 8), (3, 11)], ids=str)
def test_levels_hold_over_every_arrangement_of_the_labels(scorer, sizes):
    total, made = sum(sizes), getattr(additive, scorer)()
    task = task_of(*sizes)
    # Moving the values under fixed labels is the same as moving the labels.
    values = np.array(
        [
            [*chosen, *(row for row in range(total) if row not in chosen)]
            for chosen in itertools.combinations(range(total), sizes[0])
        ],
        float,
    )
    weights = np.where(task.positive, *sizes[::-1]) if scorer == "Balanced" else None
    scores = reference.axis_scores(values, task.positive, weights)
    for allowed in (0.011, 0.05, 0.21):
        level = made.chance(task, 1, allowed)
        assert 0 < np.mean(scores >= level - 1e-12) <= allowed
        if scorer == "Balanced":  # its level is exact, so the next lower score is too likely
            assert np.mean(scores >= scores[scores < level - 1e-12].max() - 1e-12) > allowed


def test_a_result_allows_for_every_axis_or_for_a_blind_budget():
    rng = np.random.default_rng(0)
    X, y = rng.uniform(0, np.pi, (100, 3)), np.arange(100) < 40
    for sampler, n_axes in (("exhaustive", 64), ("conservative:p=0.25,delta=0.05", 12)):
        count = next(c for c in range(61, 101) if 200 * n_axes * comb(100, c) <= comb(100, 40))
        assert fmscreen.min_accuracy("zz", X, y, sampler=sampler).chance == count / 100


def test_too_few_rows_give_no_level_and_keep_nothing():
    X = np.arange(6.0).reshape(-1, 1)
    result = fmscreen.min_accuracy("columns", X, X[:, 0] > 2)
    assert (result.score, result.chance, result.verdict) == (1, None, "unproven")
    assert any("chance" in note for note in result.notes)


@pytest.mark.parametrize("counts", [(60, 60), (30, 90), (40, 40, 40), (15, 25, 30, 50)], ids=str)
@pytest.mark.parametrize("scorer", SCORERS)
def test_shuffled_labels_are_kept_about_once_in_a_hundred_at_most(scorer, counts):
    """Independent columns make the union bound nearly tight: the hardest case for it."""
    rng, runs = np.random.default_rng(1), 300
    X, y = rng.normal(size=(120, 8)), np.repeat(np.arange(len(counts)), counts)
    results = [
        fmscreen.min_accuracy("columns", X, rng.permutation(y), scorer=scorer, n_jobs=1)
        for _ in range(runs)
    ]
    assert all(result.chance < 1 for result in results)
    assert sum(r.verdict == "keep" for r in results) <= stats.binom.ppf(0.99, runs, 0.01)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("scorer", SCORERS)
def test_the_default_catalogue_keeps_next_to_nothing_on_shuffled_labels(scorer, n_classes):
    rng = np.random.default_rng(2)
    X, y = rng.uniform(0, np.pi, (150, 4)), np.arange(150) % n_classes
    # Similar maps are lucky together, so the share takes many shuffles to settle.
    shuffles = (rng.permutation(y) for _ in range(20 if n_classes == 2 else 4))
    rankings = [fmscreen.screen(None, X, labels, scorer=scorer, n_jobs=1) for labels in shuffles]
    results = [result for ranking in rankings for result in ranking]
    assert all(result.chance is not None for result in results)
    assert sum(result.verdict == "keep" for result in results) <= 0.01 * len(results)


def test_a_planted_axis_with_a_tenth_of_its_labels_flipped_is_kept():
    rng, runs, kept = np.random.default_rng(3), 20, 0
    fmap = fmscreen.feature_map("zz:reps=2")
    for _ in range(runs):
        X = rng.uniform(0, np.pi, (200, 8))
        axis = reference.label_of(int(rng.integers(1, 4**8)), 8)
        values = fmap.expectations(X, [axis])[:, 0]
        y = (values > np.median(values)) ^ (rng.permutation(200) < 20)
        result = fmscreen.min_accuracy(fmap, X, y)
        assert result.exact
        kept += result.verdict == "keep" and result.r_min >= 0.9
    assert kept >= 0.95 * runs
