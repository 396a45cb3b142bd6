"""Which map, how sure, at what cost, and against the classical models."""

import json

import numpy as np
import pytest
from scipy import stats
from sklearn.svm import SVC

import fmscreen
from fmscreen import InputError, Ranking, report, screen, verify
from fmscreen.validation import race
from fmscreen.validation.comparison import Judge
from fmscreen.validation.entrants import FidelityEntrant
from fmscreen.validation.tuning import Problem
from fmscreen_plugins.catalogue.defaults import DEFAULTS

from tests.support.commands import run, write_csv

RNG = np.random.default_rng(0)
X = RNG.uniform(0, 3, (150, 3))
CURVED = (np.sin(2 * X[:, 0]) + np.cos(2 * X[:, 1]) + RNG.normal(0, 0.3, 150) > 0) * 1
MAPS = ["angle", "iqp:scale=0.5", "reupload", "z:scale=0.5", "zz", "angle:scale=0.05"]


def ad_hoc(n_rows):
    """The sign of a fixed observable on ZZ states, with a gap."""
    rng = np.random.default_rng(1)
    rows = rng.uniform(0, 2 * np.pi, (8 * n_rows, 3))
    turn = stats.unitary_group.rvs(8, random_state=1)
    values = np.abs(fmscreen.feature_map("zz").states(rows) @ turn) ** 2 @ ([1, -1] * 4)
    clear = np.flatnonzero(np.abs(values) > 0.3)[:n_rows]
    return rows[clear], values[clear] > 0


@pytest.fixture(scope="module")
def decided():
    return screen(MAPS, X, CURVED, confirm=4)


def test_ad_hoc_data_is_a_quantum_win_from_the_first_line_of_one_screen(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows, labels = ad_hoc(150)
    write_csv(rows=rows, labels=labels)
    lines = run("rank data.csv --report page.html").stdout.splitlines()
    assert lines[0].split() == ["Use", "zz:reps=2,entanglement=full,scale=1"]
    assert len(lines) <= 24 and max(map(len, lines)) <= 80
    text = " ".join(" ".join(lines).split())
    assert "Classical Quantum wins." in text and "proves no speed-up" in text
    page = (tmp_path / "page.html").read_text()
    assert (
        page.index("Quantum wins") < page.index("<img") < page.index("RZ(") < page.index("Ranking<")
    )


def test_classical_wins_where_no_map_sees_the_signal_and_else_it_is_a_tie(decided):
    lost = screen(["angle:scale=0.01"], X, CURVED, confirm=1).advantage
    assert lost.verdict == "classical" and lost.low < lost.difference < lost.high < 0
    tie, rivals = decided.advantage, decided.advantage.rivals
    assert tie.verdict == "tie" and len(rivals) == 4 and tie.baseline == max(rivals, key=rivals.get)
    assert tie.difference == pytest.approx(decided.accuracy.estimate - rivals[tie.baseline])


@pytest.mark.parametrize(("width", "options"), [(3, {}), (25, {"prepare": "select", "qubits": 3})])
def test_on_noise_the_accuracy_is_not_inflated_and_nothing_wins(width, options):
    rng, labels = np.random.default_rng(2), np.arange(80) % 2
    rankings = [
        screen(
            DEFAULTS[::5], rng.uniform(0, 3, (80, width)), labels, confirm=5, measures=(), **options
        )
        for _ in range(12)
    ]
    assert np.mean([one.best_confirmed.confirmation.accuracy for one in rankings]) > 0.57
    assert np.mean([one.accuracy.estimate for one in rankings]) == pytest.approx(0.5, abs=0.04)
    assert sum(one.accuracy.low > 0.5 for one in rankings) <= 1
    assert all(one.advantage.verdict != "quantum" for one in rankings)
    assert all(one.tied == [] for one in rankings if not one.learned)


def test_a_folds_labels_do_not_reach_its_own_race(monkeypatch):
    monkeypatch.setattr(race, "FEWEST_ROWS", 20)
    monkeypatch.setattr("fmscreen.validation.sample.Sample.subset", lambda _, size: np.arange(size))
    folds, orders, real = np.arange(150) % 5, [], race.race

    def watched(lanes, *others):
        found = real(lanes, *others)
        if isinstance(lanes[0].entrants[0], FidelityEntrant):
            orders.append([[one.name for one in lane] for lane in found])
        return found

    monkeypatch.setattr(race, "race", watched)
    for labels in CURVED, np.where(folds == 3, 1 - CURVED, CURVED):
        screen(DEFAULTS[::3], X, labels, confirm=2, cv=folds, measures=())
    before, after = orders
    assert before[2 + 3] == after[2 + 3] and before[2] != after[2]


def test_with_held_out_rows_the_answer_is_counted_on_them():
    ranking = screen(MAPS, X, CURVED, confirm=3, holdout=0.4)
    held, pick = np.isin(np.arange(150), ranking.split.held_out), ranking.recommended
    kernel = pick.feature_map.kernel(X, X[~held])
    svc = SVC(kernel="precomputed", C=pick.confirmation.C).fit(kernel[~held], CURVED[~held])
    hits = int(np.sum(svc.predict(kernel[held]) == CURVED[held]))
    found, expected = ranking.accuracy, stats.binomtest(hits, 60).proportion_ci()
    assert (found.estimate, found.low, found.high) == pytest.approx((hits / 60, *expected))
    assert found.held_out and found.rows == 60
    assert ranking.advantage.rivals == {b.name: b.holdout_score for b in ranking.baselines[2:]}


def test_a_group_counts_once_in_an_interval_and_a_comparison():
    right, other, codes = np.arange(40) < 30, np.arange(40) < 18, np.arange(40) % 2
    once = Judge(Problem(codes, np.ones(40)))
    often = Judge(Problem(codes.repeat(5), np.ones(200), np.arange(200) // 5))
    assert often.interval(right.repeat(5)) == pytest.approx(once.interval(right))
    assert often.gap(right.repeat(5), other.repeat(5)) == pytest.approx(once.gap(right, other))
    assert once.gap(right, other)[1] == pytest.approx((12 - 1.959964 * 14**0.5) / 40)
    assert once.advantage(right, {"weak": other}).verdict == "quantum"
    assert once.advantage(right, {"weak": other, "equal": right}).verdict == "tie"


def test_of_equal_kernels_the_cheapest_is_recommended():
    dear = fmscreen.feature_map("angle").circuit(3)
    dear.cx(0, 1)
    ranking = screen({"a dear one": dear, "cheap": "angle", "poor": "zz"}, X, CURVED, confirm=3)
    assert [one.name for one in ranking.tied] == ["cheap", "a dear one"]
    assert ranking.to_dict()["tied"] == ["cheap", "a dear one"]


def test_any_map_can_be_recommended_and_the_top_one_is_always_trained():
    ranking = screen(DEFAULTS[::2], X, CURVED, confirm=2, measures=())
    assert {r.name for r in ranking if r.confirmation} >= {ranking[0].name}
    rows, labels = ad_hoc(100)
    far = screen(DEFAULTS, rows, labels, confirm=1, measures=())
    assert far.recommended.name == "zz:reps=2,entanglement=full,scale=1"
    assert [r for r in far if r.confirmation] == [far.recommended]


def test_the_seed_does_not_move_the_pick():
    picks = {screen(DEFAULTS[::4], X, CURVED, confirm=5, random_state=s).picked for s in range(4)}
    assert len(picks) == 1


def test_a_threshold_limits_the_choice_and_the_best_discarded_map_is_named():
    rows, labels = ad_hoc(150)
    parity = fmscreen.Circuit(3)
    parity.rotate("Y", [0], fmscreen.Angle.inputs(4)[3])
    hinted = np.c_[rows, np.where(np.arange(150) % 9 == 0, ~labels, labels)]
    maps = {"hint": parity, "zz": lambda x: fmscreen.feature_map("zz").states([x[:3]])[0]}
    ranking = screen(maps, hinted, labels, 0.88, confirm=2)
    assert [r.verdict for r in ranking] == ["keep", "discard"] and not ranking[1].confirmation
    assert ranking.recommended.name == "hint" and ranking.overlooked.name == "zz"
    assert ranking.overlooked.objective > 0.93 > ranking.accuracy.estimate
    assert any(note.startswith("Missed") and note.endswith("zz.") for note in ranking.notes)
    assert screen(maps, hinted, labels, 1.0, confirm=2).overlooked.name == "zz"
    assert screen(maps, hinted, labels, confirm=2).overlooked is None
    assert screen(MAPS, X, np.arange(150) % 2, 0.9, confirm=2).overlooked is None


@pytest.mark.parametrize("kernel", ["projected", "both"])
def test_the_projected_kernel_is_confirmed_as_it_is_defined(kernel):
    folds = np.arange(150) % 3
    ranking = screen(
        ["angle:scale=0.1", "columns"], X, CURVED, confirm=2, kernel=kernel, cv=folds, C=10
    )
    found, right = ranking.recommended.confirmation, 0
    gram = ranking.recommended.feature_map.kernel(X, kind="projected", gamma=found.gamma)
    for out in (folds == fold for fold in range(3)):
        svc = SVC(kernel="precomputed", C=10).fit(gram[~out][:, ~out], CURVED[~out])
        right += np.sum(svc.predict(gram[out][:, ~out]) == CURVED[out])
    assert (found.kernel, found.C, found.folds) == ("projected", 10, 3)
    assert found.accuracy == pytest.approx(right / 150) and verify(ranking, X, CURVED).ok
    assert any("could not be recommended" in one for one in ranking.cautions) == (kernel != "both")


def test_the_answer_is_saved_and_does_not_depend_on_threads(decided):
    assert Ranking.from_json(decided.to_json()) == decided
    assert screen(MAPS, X, CURVED, confirm=4, n_jobs=1) == decided
    row = next(row for row in report.rows(decided) if row["recommended"])
    assert row["tied"] and row["measure_shots"] == decided.recommended.measures["shots"]
    assert row["two_qubit_gates"] == decided.recommended.cost.two_qubit_gates
    assert report.plot_costs(decided).axes[0].get_xlabel() == "two-qubit gates"


@pytest.mark.parametrize(
    "forge",
    [
        lambda saved: saved["accuracy"].update(low=0.95),
        lambda saved: saved["advantage"].update(verdict="quantum"),
        lambda saved: saved["advantage"]["rivals"].update({"RBF SVM": 0.5}),
        lambda saved: saved.update(tied=[saved["recommended"], "angle:scale=0.05"]),
        lambda saved: saved.update(overlooked={"name": "zz", "objective": 1.0}),
        lambda saved: saved["candidates"][0]["measures"].update(concentration=0.5),
        lambda saved: saved["candidates"][0]["cost"].update(depth=77),
    ],
)
def test_verify_checks_the_answer(decided, forge):
    saved = json.loads(decided.to_json())
    forge(saved)
    assert not verify(saved, X, CURVED).ok


def test_rows_that_allow_no_folds_still_get_their_ranking():
    ranking = screen(MAPS, X, CURVED, groups=np.zeros(150), confirm=2)
    assert ranking[0].score and ranking.pick is None and "no folds" in " ".join(ranking.cautions)
    assert verify(ranking, X, CURVED, groups=np.zeros(150)).ok


@pytest.mark.parametrize(
    "options",
    [{"kernel": "rbf"}, {"C": 0}, {"C": []}, {"C": "1"}, {"cv": 1}, {"cv": 2.5}, {"cv": [0, 1]}],
)
def test_bad_options_are_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        screen("z", X, CURVED, confirm=1, **options)
