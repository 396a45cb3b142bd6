"""Certificates on several axes, recounted with dense matrices."""

import copy
import itertools
import json
import math

import numpy as np
import pytest
from scipy.optimize import linprog

import fmscreen
from fmscreen import report
from fmscreen.maps.axes import PauliSpace
from fmscreen.search.capacity import bits_to_name
from fmscreen.search.dependence import splits

from tests.support import reference
from tests.support.commands import run, write_csv

RNG = np.random.default_rng(0)
X = RNG.uniform(0, np.pi, (240, 3))
LEVEL = np.cos(X).sum(axis=1) + np.sin(X[:, 0]) * np.sin(X[:, 1])
Y = (np.median(LEVEL) < LEVEL).astype(int)
THREE = np.searchsorted(np.quantile(LEVEL, [1 / 3, 2 / 3]), LEVEL)
WEIGHTS = RNG.uniform(0.5, 1.5, len(X))
MAP = "angle:rotation=Y"


def dense_sums(observable, spec=MAP):
    circuit = fmscreen.feature_map(spec).circuit(3)
    values = reference.all_expectations(np.array([reference.run_circuit(circuit, x) for x in X]))
    by_label = {reference.label_of(index, 3): own for index, own in enumerate(values)}
    return sum(c * by_label[label] for label, c in observable.terms.items())


def right_rows(observable, sums, positive, gap=0.0):
    size = sum(map(abs, observable.terms.values()))
    return (2 * positive - 1) * (sums - observable.threshold) > (observable.epsilon + gap) * size


@pytest.mark.parametrize(
    ("options", "weights", "gap"),
    [
        ({}, np.ones(len(X)), 0),
        ({"sample_weight": WEIGHTS}, WEIGHTS, 0),
        ({"scorer": "balanced", "sample_weight": WEIGHTS}, WEIGHTS / np.bincount(Y, WEIGHTS)[Y], 0),
        ({"scorer": "margin:gap=0.01"}, np.ones(len(X)), 0.01),
        ({"max_weight": 1}, np.ones(len(X)), 0),
        ({"sampler": "conservative"}, np.ones(len(X)), 0),
    ],
)
def test_the_claim_holds_on_dense_matrices(options, weights, gap):
    single = fmscreen.min_accuracy(MAP, X, Y, **options)
    result = fmscreen.min_accuracy(MAP, X, Y, terms=6, **options)
    found = result.observable
    sums = dense_sums(found)
    assert found.correct == right_rows(found, sums, Y).sum()
    assert result.score == pytest.approx(weights @ right_rows(found, sums, Y, gap) / weights.sum())
    assert result.score >= max(result.chance, single.score + 0.05)
    assert (result.r_min, result.certificate) == (single.r_min, single.certificate)
    assert 2 <= len(found.terms) <= 6 and single.observable is None
    assert max(len(axis.split()) for axis in found.terms) <= options.get("max_weight", 3)


def test_each_pair_of_classes_has_its_own_sum():
    result = fmscreen.min_accuracy(MAP, X, THREE, terms=6)
    for pair in result.pairs:
        rows = np.isin(THREE, pair.classes)
        sums, positive = dense_sums(pair.observable)[rows], THREE[rows] == pair.classes[1]
        assert pair.observable.correct == right_rows(pair.observable, sums, positive).sum()
    assert result.score > fmscreen.min_accuracy(MAP, X, THREE).score + 0.05


@pytest.mark.parametrize("spec", [MAP, "zz:reps=1,scale=0.5", "proxy:qubits=3"])
def test_the_score_never_falls_with_more_terms(spec):
    scores = [fmscreen.min_accuracy(spec, X, Y, terms=k).score for k in (1, 2, 3, 5, 8, 16, 256)]
    assert scores == sorted(scores) and scores[-1] > scores[0]


def test_a_lower_bound_discards_nothing_and_a_discard_offers_it():
    plain = fmscreen.screen([MAP, "z:scale=0.01"], X, Y, threshold=0.95)
    assert {one.verdict for one in plain} == {"discard"} and "--terms" in " ".join(plain.notes)
    summed = fmscreen.screen([MAP, "z:scale=0.01"], X, Y, threshold=0.95, terms=8)
    assert summed[0].verdict == "keep" and not summed[0].exact
    assert fmscreen.min_accuracy(MAP, X, Y, threshold=0.999, terms=2).verdict == "unproven"


@pytest.mark.parametrize(
    "options",
    [{}, {"sample_weight": WEIGHTS[:60]}, {"groups": np.arange(60) // 2}],
    ids=["plain", "weights", "groups"],
)
def test_shuffled_labels_get_no_sum(options):
    rng, results = np.random.default_rng(1), []
    for _ in range(25):
        labels = rng.permutation(np.arange(30) % 2).repeat(2)
        labels = labels if "groups" in options else rng.permutation(labels)
        results.append(fmscreen.min_accuracy("zz", X[:60], labels, terms=16, **options))
    assert all(len(one.observable.terms) == 1 for one in results)
    assert sum(one.verdict == "keep" for one in results) <= 1


def test_covers_count_is_that_of_the_splits_that_a_solver_finds():
    points = np.column_stack([RNG.normal(size=(7, 2)), np.ones(7)])
    signs = [np.array([1, *rest]) for rest in itertools.product((1, -1), repeat=6)]
    solved = [
        linprog(np.zeros(3), -y[:, None] * points, -np.ones(7), bounds=(None, None)) for y in signs
    ]
    assert sum(one.success for one in solved) == splits(7, 2)


@pytest.mark.parametrize(("n_qubits", "n_terms", "most"), [(2, 2, None), (2, 4, None), (3, 2, 2)])
def test_the_shares_of_all_sets_of_axes_add_up_to_one_at_most(n_qubits, n_terms, most):
    space = PauliSpace(n_qubits)
    axes = [axis for axis in range(1, space.size) if space.weight(axis) <= (most or n_qubits)]
    sets = itertools.combinations(axes, n_terms)
    assert 1 / 32 < math.fsum(2.0 ** -bits_to_name(one, space, most) for one in sets) <= 1


def test_a_wide_circuit_at_low_weight():
    rows = np.hstack([X, RNG.uniform(0, np.pi, (len(X), 37))])
    result = fmscreen.min_accuracy(MAP, rows, Y, max_weight=1, terms=5)
    found = result.observable
    values = {
        f"{p}{q}": f(rows[:, q]) for q in range(40) for p, f in [("X", np.sin), ("Z", np.cos)]
    }
    sums = sum(c * values[axis] for axis, c in found.terms.items())
    assert found.correct == right_rows(found, sums, Y).sum() > 0.9 * len(X)


def test_a_noisy_map():
    import cirq

    circuit = fmscreen.feature_map(MAP).export("cirq", 3)
    noisy = fmscreen.feature_map(circuit, noise_model=cirq.depolarize(0.15))
    found = fmscreen.min_accuracy(noisy, X, Y, terms=6).observable
    shrunk = {axis: c * 0.8 ** len(axis.split()) for axis, c in found.terms.items()}
    sums = dense_sums(fmscreen.Observable(shrunk, 0, 0, 0, 0))
    assert found.correct == right_rows(found, sums, Y).sum() > 0.95 * len(X)


def test_a_claim_from_shots_holds_for_the_exact_values():
    result = fmscreen.min_accuracy(MAP, X, Y, terms=6, shots=200_000)
    found = result.observable
    sums = dense_sums(found)
    assert len(found.terms) > 1 and np.abs(sums - found.values).max() <= found.epsilon
    assert ((sums > found.threshold) == Y).sum() >= found.correct > result.certificate.correct


def test_values_within_their_rounding_certify_nothing():
    rows = 1 + 1e-15 * np.cos(X)
    result = fmscreen.min_accuracy(MAP, rows, Y, terms=8)
    assert result.score == 0.5 and result.verdict == "unproven"


@pytest.fixture(scope="module")
def saved():
    ranking = fmscreen.screen([MAP, "zz:reps=1"], X, Y, terms=6, holdout=0.25)
    return json.loads(ranking.to_json())


def test_a_saved_sum_verifies_and_is_tested_on_the_hold_out(saved):
    ranking, held = fmscreen.load(saved), saved["split"]["held_out"]
    found = ranking[0].observable
    assert ranking[0].holdout.correct == right_rows(found, dense_sums(found), Y)[held].sum()
    assert fmscreen.verify(saved, X, Y).ok and ranking.to_dict() == saved
    page = report.page(fmscreen.screen(MAP, X, Y, terms=6, holdout=0.25))
    assert all(axis in page for axis in found.terms)


@pytest.mark.parametrize(
    "change",
    [
        lambda one: one["observable"].update(correct=one["observable"]["correct"] - 1),
        lambda one: one["observable"].update(threshold=one["observable"]["threshold"] + 0.01),
        lambda one: one["observable"].update(epsilon=0.0),
        lambda one: one["observable"]["terms"].update({"Y0 Y1 Y2": 0.2}),
        lambda one: one.update(chance=one["chance"] - 0.01),
        lambda one: one.update(bits=3),
        lambda one: one.update(observable=None),
    ],
)
def test_a_changed_sum_fails(saved, change):
    saved = copy.deepcopy(saved)
    for holder in saved["candidates"][0], *saved["candidates"][0]["pairs"]:
        change(holder)
    assert [one.ok for one in fmscreen.verify(saved, X, Y)] == [False, True]


def test_a_resume_file_tells_numbers_of_terms_apart(tmp_path):
    path = tmp_path / "resume.jsonl"
    for terms in 1, 6, 6, 2:
        again = fmscreen.screen(MAP, X, Y, terms=terms, resume=path)[0]
        assert again == fmscreen.screen(MAP, X, Y, terms=terms)[0]
    assert len(path.read_text().splitlines()) == 1 + 3


def test_the_command_line(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_csv(rows=X, labels=Y)
    assert "--terms 16" in run(f"rank data.csv -m {MAP} -t 0.95 --confirm 0").stdout
    assert " terms" in run(f"rank data.csv -m {MAP} --terms 6 --confirm 0").stdout
    run(f"rank data.csv -m {MAP} --terms 6 --confirm 0 -o r.json")
    assert "1 verified" in run("verify r.json data.csv").stdout


@pytest.mark.parametrize("terms", [0, 2.5, 257, "4"])
def test_a_bad_number_of_terms_is_named(terms):
    with pytest.raises(fmscreen.InputError, match="terms"):
        fmscreen.min_accuracy(MAP, X, Y, terms=terms)
