"""The default survives outliers, skew, idle columns, raw angles and a map with a narrow domain."""

import math

import numpy as np
import pennylane as qml
import pytest
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter
from scipy import stats

import fmscreen
from fmscreen import InputError, Screener, screen, verify
from fmscreen.data import Preprocessor
from fmscreen.run import execution

from tests.support.commands import ranked, run, write_csv

RNG = np.random.default_rng(0)
X = RNG.normal(size=(300, 4))
XOR = X[:, 0] * X[:, 1] > 0
WIDE = RNG.normal(size=(300, 20))
MAPS = ["angle", "z:reps=3,scale=0.25", "iqp:scale=0.5"]


def checked(maps, rows, labels, **options):
    ranking = screen(maps, rows, labels, preprocess=True, **options)
    assert verify(ranking.to_json(), rows, labels, [m for m in maps if not isinstance(m, str)]).ok
    return ranking


@pytest.mark.parametrize(
    "rows", [np.vstack([[500, 0, 0, 0], X[1:]]), np.exp(2 * X), -np.exp(3 * X) * 1e290]
)
def test_outliers_and_skew(rows):
    clean, found = checked(MAPS, X, XOR)[0], checked(MAPS, rows, XOR, holdout=0.2)[0]
    assert (clean.prepare, found.prepare, found.choices) == ("pca", "robust", 1)
    assert found.score > clean.score - 0.02 > screen(MAPS, rows, XOR, prepare="pca")[0].score + 0.1


def test_ranks_follow_the_true_ones_and_are_saved():
    rows = np.exp(3 * X)
    fitted = Preprocessor.fit(rows, prepare="robust")
    ranks = (stats.rankdata(rows, axis=0) - 1) / 299 * np.pi
    assert np.abs(fitted.transform(rows) - ranks).max() <= np.pi / 32
    assert Preprocessor.from_dict(fitted.to_dict()).transform([[1e99] * 4]).tolist() == [
        [np.pi] * 4
    ]


@pytest.mark.parametrize(
    ("labels", "columns"),
    [
        (WIDE[:, 13] > 0, [13]),
        (WIDE[:, 3] * WIDE[:, 17] > 0, [3, 17]),
        (abs(WIDE[:, 5]) > 0.7, [5]),
    ],
)
def test_a_few_good_columns_among_twenty(labels, columns):
    ranking = checked(MAPS, WIDE, labels, qubits=5, holdout=0.2, confirm=1)
    best = ranking[0]
    used = ranking.preprocessor(best.name).steps["components"].argmax(axis=1)
    assert best.prepare == "select" and {*columns} <= {*used} and best.holdout.accuracy > 0.9
    assert best.choices >= math.comb(20, len(used))


def test_columns_chosen_on_noise_are_counted_in_chance():
    rows, kept, blind = RNG.normal(size=(60, 400)), 0, 0
    for _ in range(40):
        labels = RNG.permutation(60) % 2
        (result,) = ranking = screen(["angle"], rows, labels, prepare="select", qubits=2)
        kept += result.verdict == "keep"
        blind += (
            fmscreen.min_accuracy("angle", ranking.prepare("angle", rows), labels).verdict == "keep"
        )
    assert kept <= 1 and blind >= 4


def test_angles_are_tried_as_they_are():
    rows = RNG.integers(0, 20, (200, 3)) * np.pi / 10
    parity = fmscreen.feature_map("zz").expectations(rows, "Z0 Z1 X2")[:, 0]
    labels = parity > np.median(parity) + 1e-6
    by_name = {result.name: result for result in checked(["zz", *MAPS], rows, labels)}
    assert (by_name["zz"].prepare, by_name["zz"].score, by_name["zz"].choices) == ("raw", 1, 2)
    assert screen(["zz"], rows, labels, prepare="pca")[0].score < 0.8
    assert Screener(rows, labels, preprocess=True).score("zz") == by_name["zz"]
    assert checked(["zz"], rows, labels, shots=100)[0].prepare == "pca"  # each try would cost shots


def arccos_circuit():
    circuit = QuantumCircuit(1)
    circuit.ry(Parameter("x").arccos(), 0)
    return circuit


@pytest.mark.filterwarnings("ignore:invalid value")
@pytest.mark.parametrize(
    ("fmap", "cause"),
    [
        (arccos_circuit(), "domain"),
        (lambda x: qml.RY(np.arccos(x[0]), 0), "domain"),
        (lambda x: qml.RY(math.acos(x[0]), 0), "range from -1 up to 1"),
    ],
)
def test_a_map_with_a_narrow_domain(fmap, cause):
    for rows, prepare in (np.tanh(X[:, :1]), "raw"), (X[:, :1], "unit"):
        (result,) = checked([fmap], rows, X[:, 0] > 0, holdout=0.3)
        assert (result.prepare, result.score) == (prepare, 1) and result.holdout.accuracy > 0.95
    error = screen([fmap], X[:, :1], X[:, 0] > 0, prepare="pca")[0].error
    assert cause in error and "[0, pi]" not in error


@pytest.mark.parametrize("rows", [X, WIDE])
def test_a_clean_table_is_scanned_once(rows, monkeypatch):
    calls, evaluate = [], execution.evaluate
    monkeypatch.setattr(execution, "evaluate", lambda *a: calls.append(a) or evaluate(*a))
    rows = rows + rows[:, :1]
    found = screen(MAPS, rows, rows[:, 0] > 0, preprocess=True, qubits=4)
    assert len(calls) == 3
    named = screen(MAPS, rows, rows[:, 0] > 0, prepare="pca", qubits=4)
    assert [r.certificate for r in found] == [r.certificate for r in named]


def test_the_choice_is_saved_resumed_and_exported(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_csv(
        rows=WIDE, labels=WIDE[:, 13] > 0, header=",".join([*map("f{}".format, range(20)), "label"])
    )
    saved = ranked("data.csv -m angle --resume jobs")
    assert (saved["options"]["prepare"], saved["candidates"][0]["prepare"]) == ("auto", "select")
    monkeypatch.delattr(execution, "evaluate")
    assert ranked("data.csv -m angle --resume jobs") == saved
    monkeypatch.undo()
    monkeypatch.chdir(tmp_path)
    assert "'f13'" in run("export angle data.csv").stderr
    assert "PCA" in run("export angle data.csv --prepare pca").stderr
    model = fmscreen.ScreenedSVC(["angle"], prepare="auto").fit(WIDE, WIDE[:, 13] > 0)
    model.save("model.json")
    assert fmscreen.load("model.json").score(WIDE, WIDE[:, 13] > 0) > 0.98
    with pytest.raises(InputError, match="one of auto, pca"):
        screen(MAPS, X, XOR, prepare="ranks")


@pytest.mark.parametrize(("telling", "scans"), [(3, 1), (2, 2)])
def test_chosen_columns_cost_no_second_scan_of_the_same_width(telling, scans, monkeypatch):
    rows, evaluate, calls = np.random.default_rng(5).normal(size=(400, 20)), execution.evaluate, []
    monkeypatch.setattr(execution, "evaluate", lambda *a: calls.append(a) or evaluate(*a))
    labels = rows[:, :telling].sum(axis=1) > 0
    (result,) = screen("angle", rows, labels, prepare="auto", qubits=3)
    assert (result.prepare, result.n_features, len(calls)) == ("select", telling, scans)


def test_products_that_pca_keeps_too_are_no_reason_to_choose_columns():
    rng = np.random.default_rng(6)
    hidden = rng.normal(size=(400, 2))
    rows = np.repeat(hidden, [7, 4], axis=1) + rng.normal(0, 0.1, (400, 11))
    ranking = screen(["angle", "z"], rows, hidden.prod(axis=1) > 0, prepare="auto", qubits=4)
    assert {result.prepare for result in ranking} == {"pca"}
