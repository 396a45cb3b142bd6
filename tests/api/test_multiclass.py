"""Labels, pairs of classes and sample weights, against references worked out pair by pair."""

import datetime
import itertools
import json

import numpy as np
import pandas as pd
import pytest

import fmscreen
from fmscreen_plugins.scorers import additive

from tests.support import reference

MAP = "zz:reps=1,scale=0.5"


def make(counts, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.repeat(np.arange(len(counts)), counts))
    return rng.normal(1 + 0.4 * y[:, None], 0.5, (len(y), 3)), y


def values_of(X):
    return reference.all_expectations(fmscreen.feature_map(MAP).states(X))


@pytest.mark.parametrize("scorer", ["accuracy", "balanced", "margin:gap=0.05"])
@pytest.mark.parametrize("counts", [(30, 30, 30), (45, 1, 20, 33)], ids=str)
def test_each_pair_gets_its_own_best_balanced_score(counts, scorer, level):
    X, y = make(counts)
    result, values = fmscreen.min_accuracy(MAP, X, y, scorer=scorer), values_of(X)
    clearance = 1e-9 + 0.05 * scorer.startswith("margin")
    classes = list(itertools.combinations(range(len(counts)), 2))
    assert [tuple(pair.classes) for pair in result.pairs] == classes
    expected = []
    for (low, high), pair in zip(classes, result.pairs, strict=True):
        rows = (y == low) | (y == high)
        positive, certificate = y[rows] == high, pair.certificate
        weights = np.where(positive, counts[low], counts[high])
        expected.append(reference.axis_scores(values[:, rows], positive, weights, clearance).max())
        shown = fmscreen.feature_map(MAP).expectations(X[rows], [certificate.axis])[:, 0]
        sides = np.where(positive, 1, -1) * certificate.sign * (shown - certificate.threshold)
        assert certificate.correct == np.sum(sides > certificate.epsilon)
        assert (pair.rows, pair.r_min) == (rows.sum(), certificate.correct / rows.sum())
        assert weights[sides > clearance].sum() / weights.sum() == pytest.approx(expected[-1])
    assert [pair.score for pair in result.pairs] == pytest.approx(expected)
    assert result.score == pytest.approx(np.mean(expected))
    assert result.worst_pair.score == pytest.approx(min(expected))
    assert result.certificate == result.worst_pair.certificate
    assert result.exact


@pytest.mark.parametrize("scorer", ["accuracy", "balanced"])
def test_tied_axes_of_a_pair_go_to_the_lowest_weight_and_index(scorer):
    counts = (10, 15, 6, 9)
    for seed in range(8):
        X, y = make(counts, seed)
        states = fmscreen.feature_map(MAP).states(X)
        for pair in fmscreen.min_accuracy(MAP, X, y, scorer=scorer).pairs:
            (low, high), rows = pair.classes, np.isin(y, pair.classes)
            weights = np.where(y[rows] == high, counts[low], counts[high])
            best = reference.ranked_axes(states[rows], y[rows] == high, weights)[0]
            assert pair.certificate.axis == best[1]


def test_chance_is_the_mean_of_the_pairs_levels_at_a_share_of_one_percent():
    counts = (20, 35, 50, 28)
    result = fmscreen.min_accuracy(MAP, *make(counts))
    levels = [
        additive.balanced_chance(m, n, 64, 0.01 / 6) for m, n in itertools.combinations(counts, 2)
    ]
    assert [pair.chance for pair in result.pairs] == levels
    assert result.chance == pytest.approx(np.mean(levels))


def test_states_are_computed_once_for_all_pairs():
    X, y = make((10, 12, 14, 16, 18))
    prepared = []

    class Counting(reference.GivenStates):
        def prepare(self, rows):
            prepared.extend(rows[:, 0])
            return super().prepare(rows)

    fmap = Counting(fmscreen.feature_map(MAP).states(np.hstack([X, X])))
    assert len(fmscreen.min_accuracy(fmap, fmap.rows, y).pairs) == 10
    assert sorted(prepared) == list(range(len(y)))


def test_a_constant_map_scores_a_half_however_uneven_the_classes():
    y = np.repeat(np.arange(4), (3, 200, 150, 10))
    fmap = reference.GivenStates(np.full((len(y), 4), 0.5))
    result = fmscreen.min_accuracy(fmap, fmap.rows, y)
    assert result.score == pytest.approx(0.5, abs=1e-12)
    assert {pair.certificate.axis for pair in result.pairs} == {"I"}
    assert result.verdict == "unproven"


@pytest.mark.parametrize(
    ("positive", "codes"), [("b", [1]), (" B ", [1]), (["a", "d"], [0, 3]), (("d", "d"), [3])]
)
def test_positive_sets_some_classes_against_the_rest(positive, codes):
    X, y = make((20, 25, 30, 15))
    result = fmscreen.min_accuracy(MAP, X, np.array(list("abcd"))[y], positive=positive)
    plain = fmscreen.min_accuracy(MAP, X, np.isin(y, codes))
    assert len(result.pairs) == 1
    assert (result.certificate, result.chance) == (plain.certificate, plain.chance)
    assert result.r_min == reference.axis_scores(values_of(X), np.isin(y, codes)).max()


@pytest.mark.parametrize("typed", [2, 2.0, "2", np.int64(2)], ids=repr)
@pytest.mark.parametrize("dtype", [int, float])
def test_positive_finds_a_numeric_class_however_it_is_typed(typed, dtype):
    X, y = make((20, 25, 30))
    result = fmscreen.min_accuracy(MAP, X, y.astype(dtype), positive=typed)
    assert result.certificate == fmscreen.min_accuracy(MAP, X, y == 2).certificate


@pytest.mark.parametrize(
    ("positive", "message"),
    [("e", "no class 'e'"), (list("abc"), "leave at least one"), ([], "one")],
)
def test_positive_must_split_the_classes(positive, message):
    X, y = make((5, 5, 5))
    with pytest.raises(fmscreen.InputError, match=message):
        fmscreen.min_accuracy(MAP, X, np.array(list("abc"))[y], positive=positive)


@pytest.mark.parametrize(
    "y", [np.linspace(0, 1, 90), np.arange(90), np.arange(90) % 40, np.arange(90) % 7 / 10]
)
def test_a_continuous_target_is_refused_with_the_cause(y):
    with pytest.raises(fmscreen.InputError, match=rf"continuous.*{len(set(y))} different values"):
        fmscreen.screen([MAP], make((90,))[0], y)


LABELS = {
    "signs": lambda y: 2 * y - 1,
    "floats": lambda y: y * 3.0,
    "unsigned": lambda y: y.astype(np.uint8),
    "huge": lambda y: [10**30 + int(code) for code in y],
    "text": lambda y: [["", "ä", "猫"][code] for code in y],
    "bytes": lambda y: np.array([b"a", b"b", b"c"])[y],
    "objects": lambda y: np.array(["a", "b", "c"], object)[y],
    "dates": lambda y: [datetime.date(2020, 1, 1 + code) for code in y],
    "datetime64": lambda y: np.datetime64("2020-01-01") + y,
    "column": lambda y: y[:, None],
    "series": lambda y: pd.Series(y, index=np.arange(len(y))[::-1], dtype="Int64"),
    "categories": lambda y: pd.Categorical.from_codes(y, ["a", "b", "c", "unused"]),
    "strings": lambda y: pd.Series(y).astype("string"),
}


@pytest.mark.parametrize("counts", [(20, 30), (20, 30, 25)], ids=str)
@pytest.mark.parametrize("kind", LABELS)
def test_labels_of_any_type_give_the_same_certificates(kind, counts):
    X, y = make(counts)
    ranking, plain = fmscreen.screen([MAP], X, LABELS[kind](y)), fmscreen.min_accuracy(MAP, X, y)
    assert [p.certificate for p in ranking[0].pairs] == [p.certificate for p in plain.pairs]
    assert len(json.loads(ranking.to_json())["data"]["classes"]) == len(counts)


def test_the_later_of_two_sorted_labels_is_positive():
    X = np.arange(4.0).reshape(-1, 1)
    for labels, sign in ((list("aabb"), 1), (list("bbaa"), -1), ([0.5, 0.5, 0.25, 0.25], -1)):
        assert fmscreen.min_accuracy("columns", X, labels).certificate.sign == sign


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("counts", [(25, 35), (20, 15, 25)], ids=str)
@pytest.mark.parametrize("scorer", ["accuracy", "balanced", "margin:gap=0.05"])
def test_sample_weights_equal_repeated_rows(scorer, counts, seed):
    X, y = make(counts, seed)
    X = np.hstack([X, X[:, :2] ** 2])
    times = np.random.default_rng(seed).integers(0, 4, len(y))
    weighted = fmscreen.min_accuracy(MAP, X, y, scorer=scorer, sample_weight=times)
    repeated = fmscreen.min_accuracy(MAP, X.repeat(times, 0), y.repeat(times), scorer=scorer)
    assert weighted.score == pytest.approx(repeated.score, abs=1e-12)
    for ours, theirs in zip(weighted.pairs, repeated.pairs, strict=True):
        assert ours.certificate.axis == theirs.certificate.axis
        assert ours.certificate.threshold == pytest.approx(theirs.certificate.threshold)
        assert ours.certificate.margin == pytest.approx(theirs.certificate.margin)


@pytest.mark.parametrize("scale", [1e-300, 0.1, 7, 1e300])
@pytest.mark.parametrize("counts", [(25, 35), (20, 15, 25)], ids=str)
def test_equal_weights_of_any_size_change_nothing(counts, scale):
    X, y = make(counts)
    plain = fmscreen.min_accuracy(MAP, X, y)
    scaled = fmscreen.min_accuracy(MAP, X, y, sample_weight=np.full(len(y), scale))
    assert (scaled.certificate, scaled.chance) == (plain.certificate, plain.chance)
    assert scaled.score == pytest.approx(plain.score)


@pytest.mark.parametrize("counts", [(45, 55), (40, 35, 45)], ids=str)
def test_rows_of_zero_weight_leave_the_chance_level_of_the_others(counts):
    X, y = make(counts)
    used = np.arange(len(y)) % 5 > 0
    weighted = fmscreen.min_accuracy(MAP, X, y, sample_weight=used)
    dropped = fmscreen.min_accuracy(MAP, X[used], y[used])
    assert (weighted.chance, weighted.verdict) == (dropped.chance, dropped.verdict)


@pytest.mark.parametrize("shots", [None, 100_000])
@pytest.mark.parametrize("sampler", ["exhaustive", "adaptive:batch=2", "guided:budget=40"])
def test_fast_keeps_a_map_whose_easy_pairs_make_up_for_a_hard_one(sampler, shots):
    X, y = make((40, 40, 40, 40))
    X = np.tile(X, 1 + 2 * (sampler == "exhaustive" and not shots))[:, :8]
    full = fmscreen.min_accuracy(MAP, X, y, sampler, shots=shots)
    quick = fmscreen.min_accuracy(MAP, X, y, sampler, shots=shots, threshold=full.score, fast=True)
    assert (quick.verdict, quick.score) == ("keep", full.score)
