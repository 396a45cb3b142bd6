"""A `Screener` prepares rows once, and gives what `screen` gives."""

import dataclasses
import gc
import subprocess
import sys
import weakref

import numpy as np
import pytest

import fmscreen
from fmscreen import Screener
from fmscreen.data import Preprocessor
from fmscreen.run.candidates import candidates_of

RNG = np.random.default_rng(0)
X = RNG.normal(size=(80, 5))
Y = X[:, 0] + X[:, 1] > 0
MAPS = ["angle", "zz:scale=0.2", "amplitude"]


@pytest.mark.parametrize(
    "options", [{}, {"preprocess": True, "qubits": 3, "holdout": 0.25, "confirm": 2}]
)
def test_it_ranks_and_scores_as_screen_does(options):
    screener, ranking = Screener(X, Y, **options), fmscreen.screen(MAPS, X, Y, **options)
    for _ in range(2):
        assert screener.rank(MAPS).to_json() == ranking.to_json()
    for result in ranking:
        scored = screener.score(result.name)
        assert scored.certificate == result.certificate and scored.holdout is None


def test_preprocessing_is_fitted_once_for_any_number_of_maps(monkeypatch):
    fits, fit = [], Preprocessor.fit
    monkeypatch.setattr(Preprocessor, "fit", lambda *a, **k: fits.append(a) or fit(*a, **k))
    screener = Screener(X, Y, preprocess=True, qubits=3)
    for scale in range(1, 6):
        screener.score(f"zz:scale={scale}")
    assert len(fits) == 1


def test_it_keeps_no_map_and_ignores_later_changes_to_x():
    rows, fmap = X.copy(), fmscreen.feature_map("proxy:qubits=2")
    screener, expected = Screener(rows, Y, preprocess=True), Screener(X, Y, preprocess=True)
    rows[:] = 0
    assert screener.score(fmap).score == expected.score(fmap).score
    watch = weakref.ref(fmap)
    del fmap
    gc.collect()
    assert watch() is None


def test_score_raises_where_rank_records():
    screener = Screener(X, Y)
    assert "takes 2 features" in screener.rank(["zz:order=1+0"])[0].error
    with pytest.raises(fmscreen.InputError, match="takes 2 features"):
        screener.score("zz:order=1+0")


def test_settings_are_frozen_and_one_map_takes_no_ranking_options():
    with pytest.raises(dataclasses.FrozenInstanceError):
        Screener(X, Y).settings.threshold = 0.5
    for option in ("holdout", "preprocess", "resume"):
        with pytest.raises(TypeError, match="use `screen`"):
            fmscreen.min_accuracy("z", X, Y, **{option: None})


def test_equal_names_are_numbered_in_one_pass():
    class Name(str):
        uses = 0

        def __format__(self, spec):
            Name.uses += 1
            return str.__format__(self, spec)

    fmap = fmscreen.feature_map("z")
    fmap.name = Name("z")
    names = [one.name for one in candidates_of([fmap] * 500, fmscreen.Host())]
    assert names == ["z", *(f"z #{number}" for number in range(2, 501))] and Name.uses < 1000


def test_a_thread_can_screen_after_the_main_one_has_ended(tmp_path):

    code = """
import threading, time, numpy as np, fmscreen
def late():
    time.sleep(0.2)
    X = np.random.default_rng(0).uniform(0, 3, (200, 8))
    print([r.error for r in fmscreen.screen(["z", "zz"], X, X[:, 0] > 1.5, n_jobs=2)])
threading.Thread(target=late).start()
"""
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    assert (done.stdout, done.stderr) == ("[None, None]\n", "")
