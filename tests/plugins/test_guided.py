import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.preprocessing import minmax_scale

import fmscreen
from fmscreen import PauliSpace, min_accuracy
from fmscreen.run.evaluation import plan
from fmscreen_plugins.guided.moves import axes_of, letters_of, trim

from tests.support.searches import SPEC, Recording, data, setup_of

LINEAR, DENSE = "zz:entanglement=linear", "zz:entanglement=full"


def planned(spec, n_rows, n_features, **options):
    """The source and the search, before anything is computed."""
    X = data(n_rows, n_features)[0]
    task = fmscreen.Task(np.arange(len(X)) % 2 == 1, np.ones(len(X)))
    source, (search,) = plan(fmscreen.feature_map(spec), X, [task], setup_of(**options))
    return source, search


@given(st.integers(1, 150), st.integers(1, 5), st.randoms(use_true_random=False))
def test_letters_round_trip_and_trim_to_a_weight(n_qubits, max_weight, rng):
    space = PauliSpace(n_qubits)
    axes = [rng.randrange(space.size) for _ in range(5)]
    letters = letters_of(axes, n_qubits)
    assert axes_of(letters) == axes
    assert space.factors(axes[0]) == [(q, "IXYZ"[d]) for q, d in enumerate(letters[0]) if d]
    trim(np.random.default_rng(0), letters, max_weight)
    for axis, trimmed in zip(axes, axes_of(letters), strict=True):
        assert space.weight(trimmed) == min(max_weight, space.weight(axis))
        assert set(space.factors(trimmed)) <= set(space.factors(axis))


def test_with_a_hundredth_of_the_axes_guided_nearly_reaches_the_exact_result():
    X, y = load_digits(return_X_y=True)
    rows = np.isin(y, (2, 6))
    X, y = minmax_scale(PCA(8, svd_solver="full").fit_transform(X[rows]), (0, np.pi)), y[rows]
    families = ("z", LINEAR, DENSE, "iqp:reps=2", "efficient", "reupload:reps=3")
    samplers = ("exhaustive", "guided:budget=655", "adaptive:batch=655,budget=655")
    exact, guided, uniform = np.mean(
        [
            [
                min_accuracy(f"{family}{',' if ':' in family else ':'}scale={scale}", X, y, s).r_min
                for s in samplers
            ]
            for family in families
            for scale in (0.1, 0.25, 0.5, 1)
        ],
        axis=0,
    )
    assert exact - guided < min(0.01, (exact - uniform) / 4)


@pytest.mark.parametrize("budget", [9, 17, 18, 19, 100, 1000, 4095])
def test_guided_spends_its_budget_exactly_and_starts_light(budget):
    fmap = Recording(SPEC)
    result = min_accuracy(fmap, *data(40, 6), f"guided:budget={budget}")
    assert len(set(fmap.axes)) == len(fmap.axes) == result.axes_evaluated == budget
    assert {PauliSpace(6).weight(axis) for axis in fmap.axes[:18]} == {1}
    assert result.reach == 4**6  # scores chose the axes, so chance allows for them all


def test_guided_asks_a_source_that_simulates_again_for_few_batches():
    X, y = data(200, 10)
    chunked, resident = Recording(DENSE), Recording(DENSE)
    min_accuracy(chunked, X, y, "guided:budget=150", memory=1 << 20)
    min_accuracy(resident, X, y, "guided:budget=150")
    assert len(chunked.requests) <= 7 < len(resident.requests)


def test_a_budget_too_slow_to_list_goes_on_whole_rows(monkeypatch):
    monkeypatch.setattr("fmscreen_plugins.samplers.LONG_SECONDS", 0.005)
    X, y = data(100, 9)
    fmap = Recording(SPEC)
    result = min_accuracy(fmap, X, y, "guided:budget=40000")
    assert len(fmap.axes) < 1000 and 38_000 < result.axes_evaluated <= 40_000
    assert result.r_min <= min_accuracy(SPEC, X, y, "exhaustive").r_min
    assert result == min_accuracy(Recording(SPEC), X, y, "guided:budget=40000", n_jobs=3, top=1)


@pytest.mark.parametrize(("n_rows", "n_qubits"), [(238, 12), (3814, 10), (59, 13), (14, 14)])
@pytest.mark.parametrize("spec", [LINEAR, DENSE, "proxy:qubits={}"])
def test_auto_is_exact_up_to_four_billion_values(spec, n_rows, n_qubits):
    search = planned(spec.format(n_qubits), n_rows, n_qubits)[1]
    assert (search.sampler.name, search.budget) == ("exhaustive", 4**n_qubits)


@pytest.mark.parametrize("n_rows", [30, 60, 100, 200, 2000])
@pytest.mark.parametrize(("spec", "n_qubits"), [(DENSE, 16), (DENSE, 20), (LINEAR, 24), ("z", 150)])
def test_auto_keeps_chance_within_reach(spec, n_qubits, n_rows):
    search = planned(spec, n_rows, n_qubits)[1]
    task = fmscreen.Task(np.arange(n_rows) % 2 == 0, np.ones(n_rows))
    chance = setup_of().scorer.chance(task, search.reach, 0.01)
    assert chance is not None and (chance <= 0.8 or search.ledger.max_weight <= 2)


@pytest.mark.parametrize(
    ("spec", "n_qubits"),
    [(DENSE, 14), (LINEAR, 16), (LINEAR, 26), (LINEAR, 100), ("z", 150), ("proxy:qubits=40", 5)],
)
def test_auto_finds_a_planted_axis_past_the_exact_range(monkeypatch, spec, n_qubits):
    monkeypatch.setattr("fmscreen_plugins.samplers.EXACT_SECONDS", 0.2)
    monkeypatch.setattr("fmscreen_plugins.samplers.STAGE_SECONDS", 0.2)
    monkeypatch.setattr("fmscreen_plugins.samplers.LONG_SECONDS", 0.5)
    X, fmap = data(160, n_qubits)[0], fmscreen.feature_map(spec)
    values = X[:, 0] if "proxy" in spec else fmap.expectations(X, "Y3")[:, 0]
    result = min_accuracy(fmap, X, values > np.median(values))
    assert (result.sampler, result.verdict, result.exact) == ("guided", "keep", False)
    assert result.r_min > 0.9 if "proxy" in spec else result.certificate.axis == "Y3"
    assert not result.notes


def test_guided_builds_a_heavy_axis_from_light_ones_on_a_wide_circuit():
    X = np.random.default_rng(0).uniform(0, 1.4, (400, 60))
    fmap = fmscreen.feature_map("angle:rotation=Y")
    values = fmap.expectations(X, "Z7 Z20 Z33 Z50")[:, 0]
    result = min_accuracy(fmap, X, values > np.median(values), "guided:budget=3000,max_weight=4")
    assert (result.r_min, result.certificate.axis) == (1, "Z7 Z20 Z33 Z50")


def test_guided_keeps_to_axes_whose_cones_fit():
    result = min_accuracy("zz:entanglement=heavy_hex", *data(20, 120), "guided:budget=500")
    assert (result.max_weight, result.axes_evaluated) == (2, 500)


@pytest.mark.parametrize("n_qubits", [3, 8, 12, 110])
def test_auto_stays_within_the_budget_for_shots(n_qubits):
    X, y = data(60, n_qubits)
    source = planned(LINEAR, 60, n_qubits, shots=1000)[0]
    result = min_accuracy(LINEAR, X, y, shots=1000)
    assert 0 < result.axes_evaluated <= source.reserved <= source.default_budget
    assert result.max_weight == (None if n_qubits == 3 else 2)


def test_auto_allows_less_weight_where_one_class_is_rare():
    X, rows = np.random.default_rng(0).uniform(0, 3, (300, 40)), np.arange(300)
    spec, settings = "zz:reps=1,entanglement=linear", setup_of()
    tasks = [fmscreen.Task(rows % every == 0, np.ones(300)) for every in (2, 40)]
    even, rare = (plan(fmscreen.feature_map(spec), X, [t], settings)[1][0] for t in tasks)
    assert rare.ledger.max_weight == 2 < even.ledger.max_weight
