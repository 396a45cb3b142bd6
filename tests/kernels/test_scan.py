"""The pruned scan against every axis and every threshold, at every vector level."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fmscreen
from fmscreen import Objective
from fmscreen.cuts import best_axes, best_cuts
from fmscreen.maps.states import StateSource

from tests.support import reference

SPECS = [
    "zz",
    "zz:reps=1,entanglement=linear",
    "z:reps=1",
    "angle",
    "angle:rotation=Y,scale=0.01",
    "efficient:gate=cx",
    "reupload:reps=3,scale=0.2",
    "pauli:paulis=Y+XZ",
]


def make_labels(rng, signal, kind):
    size = len(signal)
    if kind == "planted":
        positive = (signal > np.median(signal)) ^ (rng.random(size) < 0.1)
    elif kind == "sorted":
        positive = np.arange(size) >= size // 3
    else:
        positive = rng.random(size) < {"random": 0.5, "rare": 0.06, "single": 0}[kind]
    positive[0], positive[-1] = False, True
    return positive


def make_scoring(rng, positive, kind):
    """Keywords for fmscreen, and the same thing as weights and a clearance."""
    if kind == "balanced":
        shares = np.where(positive, (~positive).sum(), positive.sum())
        return {"scorer": "balanced"}, shares, 1e-9
    if kind == "margin":
        return {"scorer": "margin:gap=0.03"}, None, 0.03 + 1e-9
    if kind == "weighted":
        weights = rng.integers(0, 9, len(positive)) ** 2 / 4
        weights[[0, -1]] = 1
        return {"sample_weight": weights}, weights, 1e-9
    return {}, None, 1e-9


labelings = st.sampled_from(["planted", "random", "sorted", "rare", "single"])
scorings = st.sampled_from(["accuracy", "accuracy", "balanced", "margin", "weighted"])
seeds = st.integers(0, 2**32)


@settings(max_examples=70)
@given(seeds, st.sampled_from(SPECS), st.integers(1, 6), st.integers(2, 90), labelings, scorings)
def test_exact_scan_matches_the_reference(level, seed, spec, n_qubits, n_rows, labeling, scoring):
    rng = np.random.default_rng(seed)
    X = rng.uniform(0, np.pi, (n_rows, n_qubits))
    if seed % 3 == 0:  # ties, and duplicate rows with opposite labels
        X = X.round()[rng.integers(0, n_rows, n_rows)]
    positive = make_labels(rng, X[:, -1], labeling)
    options, weights, clearance = make_scoring(rng, positive, scoring)
    fmap, top = fmscreen.feature_map(spec), 1 + 4 * (seed % 2)
    result = fmscreen.min_accuracy(fmap, X, positive, top=top, **options)

    ranked = reference.ranked_axes(fmap.states(X), positive, weights, clearance)
    assert result.exact and result.axes_evaluated == 4**n_qubits
    assert (result.score, result.certificate.axis) == (pytest.approx(ranked[0][0]), ranked[0][1])
    labels = [label for _, label in ranked]
    assert result.pairs[0].top_axes == labels[: labels.index("I") if "I" in labels else top][:top]

    proof = result.certificate
    values = fmap.expectations(X, [proof.axis])[:, 0]
    distances = np.where(positive, 1, -1) * proof.sign * (values - proof.threshold)
    assert proof.correct == (distances > proof.epsilon).sum()
    assert result.r_min == proof.correct / n_rows


@pytest.mark.parametrize("scoring", ["accuracy", "balanced", "margin", "weighted"])
@pytest.mark.parametrize(
    ("spec", "n_qubits", "n_rows", "labeling"),
    [
        ("zz", 8, 70, "random"),
        ("angle", 7, 130, "rare"),
        ("reupload", 6, 1100, "planted"),
        ("iqp:scale=0.2", 6, 700, "random"),
        ("efficient:reps=3", 5, 4001, "random"),
        ("z", 5, 3000, "rare"),
        ("efficient:scale=0.25", 7, 400, "smooth"),
    ],
)
def test_pruning_agrees_with_scoring_every_axis(level, spec, n_qubits, n_rows, labeling, scoring):
    rng = np.random.default_rng(n_rows)
    X, fmap = rng.uniform(0, np.pi, (n_rows, n_qubits)), fmscreen.feature_map(spec)
    values = reference.all_expectations(fmap.states(X))
    if labeling == "smooth":  # many axes come close to the best, as on real data
        positive = X[:, 5] + X[:, 6] + rng.normal(0, 0.3, n_rows) > np.pi
    else:
        positive = make_labels(rng, values[-5], labeling)
    options, weights, clearance = make_scoring(rng, positive, scoring)
    weights = np.ones(n_rows) if weights is None else weights.astype(float)
    scores = best_cuts(values, Objective(positive, weights, clearance))[0]
    heft = [reference.weight_of(i, n_qubits) for i in range(len(scores))]
    order = np.lexsort((heft, -scores))[:20]
    expected = [reference.label_of(i, n_qubits) for i in order if scores[i] > scores[0]]
    for top, n_jobs in ((1, 1), (20, 3)):
        result = fmscreen.min_accuracy(fmap, X, positive, top=top, n_jobs=n_jobs, **options)
        assert result.score == pytest.approx(scores.max(), abs=1e-12)
        assert result.pairs[0].top_axes == expected[:top]


@pytest.mark.parametrize("size", [3e-7, 1e-8, 4e-9, 2e-10])
def test_a_signal_below_float32_resolution_is_found_if_it_clears_epsilon(level, size):
    rng = np.random.default_rng(0)
    positive, pauli = np.arange(60) % 2 == 0, reference.pauli_matrix("YZIXZXY")
    raw = rng.normal(size=(60, 256)).view(complex)
    up, down = (raw + sign * raw @ pauli.T for sign in (1, -1))
    up, down = (part / np.linalg.norm(part, axis=1, keepdims=True) for part in (up, down))
    value = np.where(positive, size, -size)[:, None]
    fmap = reference.GivenStates(np.sqrt((1 + value) / 2) * up + np.sqrt((1 - value) / 2) * down)
    result = fmscreen.min_accuracy(fmap, fmap.rows, positive)
    assert (result.r_min == 1) == (size > 1e-9)
    assert (result.certificate.axis == "Y0 Z1 X3 Z4 X5 Y6") == (size > 1e-9)


@settings(max_examples=100)
@given(seeds, st.integers(1, 150), st.integers(2, 300), labelings, scorings)
def test_ready_matrices_match_the_reference(level, seed, n_axes, n_rows, labeling, scoring):
    rng = np.random.default_rng(seed)
    values = [
        rng.normal(size=(n_axes, n_rows)),
        rng.integers(-2, 3, (n_axes, n_rows)).astype(float),
        rng.standard_cauchy((n_rows, n_axes)).T ** 5,
        1e6 + rng.integers(0, 99, (n_rows, n_axes)).T / 1024,
        rng.normal(size=(n_axes, n_rows)) * 10.0 ** rng.choice([-50, -9, 39, 300], (n_axes, 1)),
    ][seed % 5][:: 1 - seed % 2 * 2]
    positive = make_labels(rng, values[-1], labeling)
    _, weights, clearance = make_scoring(rng, positive, scoring)
    weights = np.ones(n_rows) if weights is None else weights.astype(float)
    expected = reference.axis_scores(values, positive, weights, clearance).round(12)
    objective = Objective(positive, weights, clearance)
    np.testing.assert_allclose(best_cuts(values, objective)[0], expected, rtol=0, atol=1e-11)
    better = expected > objective.baseline / objective.total + 1e-11
    order = [axis for axis in np.argsort(-expected, kind="stable") if better[axis]]
    assert [axis for _, axis, _, _ in best_axes(values, objective, 3)] == order[:3]


@pytest.mark.parametrize("labeling", ["planted", "random", "rare"])
@pytest.mark.parametrize("scoring", ["accuracy", "margin", "weighted"])
def test_tall_matrices_match_a_sorted_walk(level, labeling, scoring):
    rng = np.random.default_rng(4)
    matrix = rng.normal(size=(15_001, 37)) ** rng.choice([1, 1, 7], 37)
    matrix[:, ::5] = matrix[:, ::5].round() + 1e4
    positive = make_labels(rng, matrix[:, 33], labeling)
    _, weights, clearance = make_scoring(rng, positive, scoring)
    weights = np.ones(len(matrix)) if weights is None else weights
    scores = [reference.walked_score(axis, positive, weights, clearance) for axis in matrix.T]
    objective = Objective(positive, weights, clearance)
    np.testing.assert_allclose(best_cuts(matrix.T, objective)[0], scores, rtol=0, atol=1e-12)
    order = np.argsort(-np.round(scores, 12), kind="stable")[:4]
    expected = [
        axis for axis in order if scores[axis] > objective.baseline / objective.total + 1e-12
    ]
    for layout in (matrix.T, matrix.T.copy()):
        assert [axis for _, axis, _, _ in best_axes(layout, objective, 4)] == expected


class IgnoresItsInput(fmscreen.CircuitMap):
    def circuit(self, n_features):
        circuit = fmscreen.Circuit(n_features)
        for qubit, x in enumerate(fmscreen.Angle.inputs(n_features)):
            circuit.h(qubit)
            circuit.rotate("X", [qubit], x)
        return circuit


@pytest.mark.parametrize("n_qubits", [1, 3, 7])
def test_a_map_that_ignores_its_input_scores_the_majority_share(level, n_qubits):
    X = np.sort(np.random.default_rng(0).uniform(0, 6, (101, n_qubits)), axis=0)
    result = fmscreen.min_accuracy(IgnoresItsInput(), X, np.arange(101) >= 60)
    assert result.r_min == 60 / 101 and result.exact
    assert result.certificate == fmscreen.Certificate("I", 0.0, -1, 1e-9, 60, 0.0)


def test_zero_and_negative_zero_are_one_value():
    for seed in range(40):
        rng = np.random.default_rng(seed)
        values, positive = rng.normal(0, 0.7, (1, 300)).round(), rng.random(300) < 0.5
        values[0, :9] = -1e-12
        score = best_cuts(values, Objective(positive, np.ones(300), 0.0))[0]
        assert score == reference.axis_scores(values, positive, clearance=0)


def test_the_margin_is_the_widest_among_equal_cuts():
    result = fmscreen.min_accuracy("columns", [[0], [1], [2], [10]], ["a", "b", "a", "b"])
    assert (result.r_min, result.certificate.threshold, result.certificate.margin) == (0.75, 6, 4)


def test_a_row_must_clear_the_threshold_by_more_than_epsilon():
    scores = [
        fmscreen.min_accuracy("columns:epsilon=1", [[0], [gap]], [0, 1]) for gap in (2, 2.001)
    ]
    assert [result.r_min for result in scores] == [0.5, 1]


def test_chunked_rows_give_the_same_certificate():
    rng = np.random.default_rng(1)
    X, y = rng.uniform(0, 3, (301, 10)), rng.integers(0, 2, 301)
    whole, chunked = (
        fmscreen.min_accuracy("zz", X, y, "exhaustive:max_weight=2", memory=memory)
        for memory in (1 << 30, 1 << 20)
    )
    assert whole == chunked and whole.exact_within_weight and not whole.exact


def test_threads_that_start_together_simulate_the_states_once():
    calls, gate = [], threading.Barrier(4)

    def simulate(X):
        calls.append(time.sleep(0.05))
        return fmscreen.feature_map("zz").simulate(X)

    source = StateSource(simulate, np.ones((5, 4)), 4, 1 << 20)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda axis: (gate.wait(), source.values([axis])), range(4)))
    assert len(calls) == 1


def test_a_proxy_threshold_does_not_depend_on_what_other_threads_found():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(500, 200)), rng.random(500) < 0.5
    source = fmscreen.feature_map("proxy:qubits=4").source(X)
    scan, (part,) = source.scanner(Objective(y, np.ones(500), 1e-9), 9), source.parts(None, None)
    found = scan(part, fmscreen.Found(0.5, 0, 0, 0.0, 1))
    assert [scan(part, bar) for bar in found] == [found[:place] for place in range(9)]
