"""No advice from noise, a choice by the run's own scorer, and a confirmation that ends."""

import re
import tracemalloc

import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.metrics import f1_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.svm import SVC
from threadpoolctl import threadpool_info, threadpool_limits

import fmscreen
from fmscreen import report, screen, verify
from fmscreen._base import blas
from fmscreen.cli import table
from fmscreen.data import splitting
from fmscreen.validation import forest, qsvm, race

RNG = np.random.default_rng(0)
X = RNG.uniform(0, 3, (200, 3))
MAPS = ["angle", "iqp:scale=0.5", "reupload", "z:scale=0.5"]


def test_noise_gets_no_recommendation_but_seldom():
    rankings = [screen(MAPS, X[:80], RNG.permutation(80) % 2, confirm=4) for _ in range(30)]
    assert sum(ranking.recommended is not None for ranking in rankings) <= 2
    ranking = next(one for one in rankings if one.recommended is None)
    text = " ".join(ranking.notes)
    assert "Nothing was learned" in text and "Try more" in text and "Use " not in text
    assert (
        ranking.to_dict()["recommended"] is None
        and verify(ranking, X[:80], np.arange(80)).ok is False
    )
    assert "Nothing was learned" in report.page(ranking) and "qsvm_accuracy" in ranking.to_frame()


def test_a_signal_that_never_beats_the_majority_gets_none_and_a_rare_class_does():
    labels = RNG.random(200) < np.where(X[:, 0] > 1.5, 0.4, 0.02)
    assert screen(MAPS, X, labels, confirm=4).recommended is None
    rows = np.vstack([X / 2, X[:10] / 10 + 2.7])
    assert (
        screen(MAPS, rows, np.arange(210) >= 200, confirm=4).recommended.confirmation.accuracy == 1
    )


@pytest.mark.parametrize("fast", [False, True])
def test_a_threshold_that_the_majority_reaches_needs_chance_too(fast):
    rare = np.arange(200) < 10
    ranking = screen(MAPS, X, rare, 0.9, fast=fast, confirm=2)
    assert [result.verdict for result in ranking] == ["unproven"] * 4 and verify(
        ranking, X, rare
    ).ok
    assert "says nothing of a map" in " ".join(ranking.notes)
    assert screen(["angle"], X, X[:, 0] > 2.8, 0.9, fast=fast).kept


class F1(fmscreen.Scorer):
    def score(self, counted, task):
        hits = np.sum(counted & task.positive)
        return 2 * hits / (2 * hits + np.sum(~counted))

    def cuts(self, values, task, epsilon):
        best = []
        for axis in values:
            edges = np.quantile(axis, np.linspace(0.02, 0.98, 12)) + 1e-6
            rules = [(edge, sign) for edge in edges for sign in (1, -1)]
            sides = np.where(task.positive, 1, -1)
            best.append(
                max((self.score(sides * s * (axis - e) > epsilon, task), e, s) for e, s in rules)
            )
        return np.array(best).T


def test_confirmation_goes_by_the_runs_scorer():
    rows = RNG.uniform(0, 3, (400, 2))
    labels = (RNG.random(400) < np.where(rows[:, 0] > 2, 0.35, 0.01)).astype(int)
    model = fmscreen.ScreenedSVC(MAPS[:2], scorer=F1()).fit(rows, labels)
    found, kernel = model.result_.confirmation, model.feature_map_.kernel(rows)
    machine = SVC(kernel="precomputed", C=found.C, class_weight="balanced")
    folds = PredefinedSplit(splitting.assign_folds(labels, 5, 0))
    assert found.rebalanced and model.ranking_.recommended
    assert found.score == pytest.approx(
        f1_score(labels, cross_val_predict(machine, kernel, labels, cv=folds)), abs=0.01
    )
    assert f1_score(labels, model.predict(rows)) > 0.4 and model.ranking_.baselines[-1].score > 0.4
    assert verify(model.ranking_, rows, labels, scorer=F1()).ok


def test_figures_shown_together_measure_the_same_thing():
    rows, labels = make_blobs([60, 20, 20, 20, 20, 20], 3, random_state=0)
    ranking = screen(MAPS, rows, labels, prepare="pca", confirm=4)
    simple, trained = "\n".join(table.render(ranking, None)).split("Baselines on the same")[1:]
    assert "pair by pair" in simple and "SVM " not in simple.partition("Confirmed")[0]
    assert re.search(r"majority class +0.3750", trained) and "0.5000" not in trained


def test_the_reports_summary_gives_the_recommended_maps_own_score():
    labels = np.sin(X[:, 0] + X[:, 1]) + np.cos(X[:, 2]) > 0
    ranking = screen(
        ["angle:scale=0.05", "z:reps=3", "iqp:scale=0.5", "reupload"], X, labels, confirm=4
    )
    assert ranking.recommended is not ranking[0]
    summary = report.page(ranking).partition('class="summary"')[2].partition("</section>")[0]
    assert (
        f"{ranking.recommended.score:.3f}" in summary and f"{ranking[0].score:.3f}" not in summary
    )


def test_a_fit_that_would_not_end_is_bounded():
    rows = RNG.normal(size=(300, 4)) * [1, 1, 1, 300]
    with qsvm.bounded_fits():
        model = qsvm.fit(rows @ rows.T, np.arange(300) % 2, 100.0)
    assert model.fit_status_ == 1 and model.n_iter_.max() == 300 * qsvm.STEPS_PER_ROW


@pytest.mark.parametrize(("n_rows", "width"), [(2500, 2), (300, 12)])
def test_confirmation_keeps_to_memory(n_rows, width):
    rows, memory = RNG.uniform(0, 1, (n_rows, width)), 16 << 20
    options = {"max_weight": 1, "holdout": 0.3, "memory": memory}
    screen(["angle"], X, X[:, 0] > 1, confirm=1)  # so that no import is counted
    peaks = []
    tracemalloc.start()
    ranking = screen(
        MAPS[:2],
        rows,
        rows[:, 0] > 0.5,
        confirm=2,
        **options,
        confirm_progress=lambda done, _: (
            peaks.append(tracemalloc.get_traced_memory()[1]) if done else tracemalloc.reset_peak()
        ),
    )
    tracemalloc.stop()
    assert max(peaks) < memory and ranking.recommended.confirmation.holdout_accuracy > 0.85


def test_confirmation_shows_progress_and_is_resumed(tmp_path, monkeypatch):
    labels, steps = X[:, 0] > 1.5, []
    options = {"confirm": 2, "holdout": 0.25, "resume": tmp_path / "file"}
    first = screen(MAPS, X, labels, confirm_progress=lambda *step: steps.append(step), **options)
    done, (total,) = [done for done, _ in steps], {total for _, total in steps}
    assert done == sorted(done) and done[:9] == [*range(9)] and done.index(total) == len(done) - 1
    other = screen(MAPS, X, labels, **options | {"random_state": 1})
    assert other == screen(MAPS, X, labels, **options | {"random_state": 1, "resume": None})
    nested = screen(MAPS, X, labels, **options | {"holdout": None})
    for module, name in (qsvm, "tune"), (race, "pairwise_losses"), (forest, "Forest"):
        monkeypatch.delattr(module, name)
    assert screen(MAPS, X, labels, **options) == first
    assert screen(MAPS, X, labels, **options | {"holdout": None}) == nested


def test_confirmation_holds_blas_to_one_thread_and_gives_the_rest_back():
    def counts():
        return sorted(one["num_threads"] for one in threadpool_info() if one["user_api"] == "blas")

    seen = []
    with threadpool_limits(2):
        before = counts()  # Aer brings a BLAS that only ever has one thread
        assert 2 in before
        screen(MAPS, X, X[:, 0] > 1, confirm=2, confirm_progress=lambda *_: seen.append(counts()))
        assert set(seen[-1]) == {1} and counts() == before
        first, second = blas.one_thread(), blas.one_thread()  # two runs that overlap
        first.__enter__(), second.__enter__(), first.__exit__(None, None, None)
        assert set(counts()) == {1}
        second.__exit__(None, None, None)
        assert counts() == before
