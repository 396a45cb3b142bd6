"""Copies and groups: in splits, in bounds and in chance."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.svm import SVC

import fmscreen
from fmscreen import InputError, min_accuracy, screen, verify
from fmscreen.data import splitting
from fmscreen.data.units import units_of
from fmscreen.search.dependence import chance_of_units
from fmscreen.validation.ridge import RIDGES

from tests.support.commands import ranked, refusal, run

RNG = np.random.default_rng(0)
X, Y = RNG.uniform(0, 3, (60, 3)), np.arange(60) % 2
MAPS = ["angle", "iqp:reps=2", "reupload"]
SUBJECTS = np.repeat(np.arange(32), 6)
VISITS = RNG.uniform(0, 3, (32, 3))[SUBJECTS] + RNG.normal(0, 0.02, (192, 3))
ILL = RNG.permutation(np.arange(32) % 2)[SUBJECTS]


def count_units(rows, labels=None):
    labels = np.zeros(len(rows)) if labels is None else labels
    units = units_of(np.asarray(rows, float), labels, None, True)
    return len(rows) if units is None else len(set(units))


def test_copies_are_told_from_coincidences():
    bits, scales = RNG.integers(0, 2, (600, 3)), RNG.integers(1, 6, (100, 6))
    grid = np.tile(list(itertools.product([0, np.pi], repeat=3)), (75, 1))
    honest = [
        bits,
        grid,
        np.c_[bits, bits, bits.sum(axis=1) % 2],
        bits[:, :1],
        np.eye(7)[bits @ [1, 2, 3]],
    ]
    assert [count_units(rows) for rows in honest] == [600] * 5
    assert count_units(np.repeat(X[:20], RNG.integers(1, 18, 20), axis=0)) == 20
    assert count_units(np.vstack([X[:, :1]] * 3)) == count_units(np.vstack([X, -0.0 + X])) == 60
    assert count_units(np.vstack([scales] * 2)) == len(np.unique(scales, axis=0))
    assert count_units(np.vstack([RNG.integers(0, 2, (300, 5))] * 2)) == 300


def test_three_bits_labelled_by_xor_are_a_perfect_result():
    bits = RNG.integers(0, 2, (600, 3))
    ranking = screen(
        ["angle"], bits, bits[:, 0] ^ bits[:, 1], prepare="auto", holdout=0.3, confirm=1
    )
    best = ranking.recommended
    assert (best.verdict, best.score, best.confirmation.holdout_accuracy) == ("keep", 1, 1)
    assert best.holdout.lower_bound > 0.97


@pytest.mark.parametrize("labels", [Y, np.arange(60) % 3])
@pytest.mark.parametrize("scorer", ["accuracy", "balanced"])
def test_every_row_twice_is_every_row_once(labels, scorer):
    options = {"holdout": 0.3, "confirm": 2, "scorer": scorer}
    once = screen(MAPS, X, labels, **options)
    twice = screen(MAPS, np.vstack([X, X]), np.r_[labels, labels], **options)
    held = set(twice.split.held_out)
    assert held == {row % 60 + 60 * copy for row in held for copy in (0, 1)}
    assert {r.chance for r in twice} == {r.chance for r in once}
    for result in twice:
        found = result.holdout
        bound = stats.beta.ppf(found.level, found.correct / 2, found.units - found.correct / 2 + 1)
        assert found.units == found.rows / 2 and found.lower_bound == pytest.approx(bound)
    assert twice.recommended is None and verify(twice, np.vstack([X, X]), np.r_[labels, labels]).ok
    apart = min_accuracy("angle", np.vstack([X, X]), np.r_[labels, labels], copies="each")
    assert apart.chance < min_accuracy("angle", np.vstack([X, X]), np.r_[labels, labels]).chance


@pytest.mark.parametrize("moving_as_one", [True, False])
@pytest.mark.parametrize("pure", [True, False])
def test_the_chance_of_units_is_reached_as_seldom_as_it_says(moving_as_one, pure):
    rng = np.random.default_rng(1)
    units = np.repeat(np.arange(40), rng.integers(1, 8, 40))
    positive = units % 3 == 0 if pure else rng.random(len(units)) < rng.random(40)[units]
    weights = rng.uniform(0.5, 2, len(units))
    values = rng.normal(size=(4000, 40))[:, units]
    values += (not moving_as_one) * rng.normal(0, 0.3, values.shape)
    order = np.argsort(values, axis=1)
    below = np.cumsum(np.where(positive, weights, -weights)[order], axis=1)
    cuts = np.diff(np.take_along_axis(values, order, 1), axis=1, append=np.inf) > 0
    right = (weights[~positive].sum() + below) / weights.sum()
    best = np.where(cuts, np.maximum(right, 1 - right), 0).max(axis=1)
    chance = chance_of_units(positive, weights, units, 1, 0.05)
    assert np.mean(best >= chance) <= 0.05 and chance < np.quantile(best, 0.95) + 0.2


def test_a_few_copies_hardly_move_the_chance_level():
    rows, labels = RNG.uniform(0, 3, (400, 3)), np.arange(400) % 2
    plain = min_accuracy("angle", rows, labels).chance
    copied = min_accuracy("angle", np.vstack([rows, rows[:4]]), np.r_[labels, labels[:4]]).chance
    assert plain < copied < plain + 0.005


def test_labels_shuffled_by_subject_teach_nothing():
    ignored = screen(MAPS, VISITS, ILL, confirm=2)
    assert ignored.kept and ignored.recommended
    ranking = screen(MAPS, VISITS, ILL, groups=SUBJECTS, confirm=2, holdout=0.3)
    assert not ranking.kept and ranking.recommended is None
    held = np.isin(np.arange(192), ranking.split.held_out)
    assert not {*SUBJECTS[held]} & {*SUBJECTS[~held]}
    assert all(result.holdout.lower_bound < 0.5 for result in ranking)
    assert verify(ranking, VISITS, ILL, groups=[f"s{one}" for one in SUBJECTS]).ok
    for others in None, SUBJECTS // 2:
        assert "groups differ" in str(verify(ranking, VISITS, ILL, groups=others)[0])


def test_a_real_signal_still_shows_among_subjects():
    groups = np.repeat(np.arange(120), 3)
    rows = RNG.uniform(0, 3, (120, 2))[groups] + RNG.normal(0, 0.02, (360, 2))
    ranking = screen(["angle"], rows, rows[:, 0] > 1.5, groups=groups, confirm=1, holdout=0.3)
    assert ranking.kept and ranking.recommended.holdout.lower_bound > 0.8


def test_folds_and_leave_one_out_keep_a_group_whole():
    (result,) = screen(["reupload"], VISITS, ILL, groups=SUBJECTS, confirm=1)
    folds, kernel = splitting.assign_folds(ILL, 5, 0, SUBJECTS), result.feature_map.kernel(VISITS)
    assert (folds.reshape(32, 6) == folds[::6, None]).all()
    model = SVC(kernel="precomputed", C=result.confirmation.C)
    scores = cross_val_score(model, kernel, ILL, cv=PredefinedSplit(folds))
    assert result.confirmation.accuracy == pytest.approx(
        np.average(scores, weights=np.bincount(folds))
    )
    outcomes, targets = [], 2.0 * ILL - 1
    for ridge in RIDGES:
        guesses = np.empty(192)
        for out in (SUBJECTS == subject for subject in range(32)):  # noqa: SIM300
            system = kernel[~out][:, ~out] + 1 + ridge * np.eye(186)
            guesses[out] = (kernel[out][:, ~out] + 1) @ np.linalg.solve(system, targets[~out])
        loss = np.square(np.maximum(0, 1 - guesses * targets)).mean()
        outcomes.append((loss, np.mean(guesses * targets > 0)))
    assert result.confirmation.ridge == pytest.approx(min(outcomes)[1])


def test_an_estimator_takes_groups_warns_and_still_fits():
    with pytest.warns(UserWarning, match="Nothing was learned"):
        model = fmscreen.ScreenedSVC(MAPS).fit(VISITS, ILL, groups=SUBJECTS)
    assert model.predict(VISITS).shape == (192,) and model.ranking_.data.groups_digest
    assert not fmscreen.FeatureMapScreen(MAPS).fit(VISITS, ILL, groups=SUBJECTS).ranking_.kept


@pytest.mark.parametrize("options", [{}, {"prepare": "pca"}])
def test_test_rows_are_held_out_but_for_copies_of_training_rows(options):
    labels, new = np.where(X[:, 0] > 1.5, "yes", "no"), RNG.uniform(0, 3, (40, 3))
    test = np.vstack([new, X[:5]]), np.r_[np.where(new[:, 0] > 1.5, "yes", "no"), labels[:5]]
    ranking = screen(["angle"], X, labels, test=test, confirm=1, **options)
    (result,), (plain,) = ranking, screen(["angle"], X, labels, **options)
    proof = result.certificate
    values = result.feature_map.expectations(ranking.prepare("angle", new), proof.axis)[:, 0]
    right = (proof.sign * (values - proof.threshold) > 0) == (new[:, 0] > 1.5)
    assert proof == plain.certificate and (result.holdout.rows, result.holdout.correct) == (
        40,
        right.sum(),
    )
    assert any("Left out 5 of the test rows" in note for note in ranking.notes)
    assert verify(ranking, X, labels, test=test).ok
    assert not verify(ranking, X, labels, test=(test[0] + 1e-3, test[1])).ok
    with pytest.raises(InputError, match="Pass them again as `test`"):
        verify(ranking, X, labels)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"groups": [1, 2]}, r"shape \(60,\)"),
        ({"groups": [None, *"a" * 59]}, "missing at row 0"),
        ({"groups": Y, "holdout": 0.3}, "copies and groups stay together"),
        ({"test": X}, r"\(X, y\)"),
        ({"test": (X, Y)}, "All the test rows repeat"),
        ({"test": (X[:, :2], Y)}, "has 2 features"),
        ({"test": (X + 1, Y + 1)}, "class 2, which no training row has"),
        ({"test": (X + 1, 0 * Y)}, "none of class 1"),
        ({"test": (X + 1, Y), "holdout": 0.2}, "holdout"),
        ({"test": (X + 1, Y, Y)}, "`groups` too"),
        ({"copies": "twice"}, "'once' or 'each'"),
    ],
)
def test_bad_options_are_named(options, words):
    with pytest.raises(InputError, match=words):
        screen(["angle"], X, Y, **options)


def test_groups_and_a_test_file_on_the_command_line(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = pd.DataFrame(VISITS, columns=[*"abc"]).assign(who=SUBJECTS * 7 % 32)
    frame["label"] = SUBJECTS % 2
    frame[:147].to_csv("train.csv", index=False)
    frame[147:].to_csv("test.csv", index=False)
    command = "train.csv -m angle --group who --test test.csv --confirm 1"
    saved = ranked(command)
    assert saved["data"]["features"] == [*"abc"] and saved["recommended"] is None
    assert (saved["split"]["holdout_rows"], saved["candidates"][0]["holdout"]["units"]) == (42, 7)
    run(f"rank {command} -o r.json")
    run("verify r.json train.csv --test test.csv")
    assert "--test FILE" in refusal("verify r.json train.csv")
    assert "--holdout" in refusal(f"rank {command} --holdout 0.2")
