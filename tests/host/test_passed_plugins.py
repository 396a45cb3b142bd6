"""Plugins that are passed reach every call, and pluggy's wrappers run around the adapters."""

import copy
import importlib
import pickle
import runpy
import sys

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

import fmscreen
from fmscreen.exporting import export_file

X = np.random.default_rng(0).uniform(0, np.pi, (40, 2))
Y = X[:, 0] > 1.5
PLUGIN = """
import fmscreen

class Counting(fmscreen.Exporter):
    def convert(self, circuit, n_features): return len(circuit.gates)
    def bound(self, circuit, inputs, initial=None): return len(circuit.gates)

def mine(): return fmscreen.feature_map("angle:reps=3")

@fmscreen.hookimpl
def fmscreen_feature_maps(register): register("mine", mine)

@fmscreen.hookimpl
def fmscreen_exporters(register): register("counting", Counting)
"""


@pytest.fixture(params=["file", "module", "host"])
def passed(request, tmp_path, monkeypatch):
    (tmp_path / "passed_plugin.py").write_text(PLUGIN)
    monkeypatch.syspath_prepend(tmp_path)
    module = importlib.import_module("passed_plugin")
    yield {
        "file": {"plugins": [tmp_path / "passed_plugin.py"]},
        "module": {"plugins": [module]},
        "host": {"host": fmscreen.Host([module])},
    }[request.param]
    del sys.modules["passed_plugin"]


def test_maps_and_exporters_come_from_them(passed):
    assert fmscreen.feature_map("mine", **passed).export("counting", 2) == 6
    assert fmscreen.feature_map("angle").export("counting", 2, **passed) == 2
    assert fmscreen.screen("angle", X, Y, **passed)[0].feature_map.export("counting", 2) == 2
    with pytest.raises(fmscreen.InputError, match="no exporter 'counting'"):
        fmscreen.feature_map("angle").export("counting", 2)


def test_an_exported_script_loads_them(passed, tmp_path):
    export_file("mine", "counting", 2, path=tmp_path / "out.py", **passed)
    assert runpy.run_path(tmp_path / "out.py")["feature_map"] == 6


@pytest.mark.parametrize("kind", [fmscreen.ScreenedSVC, fmscreen.FeatureMapScreen])
def test_estimators_with_them_clone_and_pickle(kind, passed):
    model = kind(["mine"], **passed)
    for other in (clone(model), copy.deepcopy(model), pickle.loads(pickle.dumps(model))):
        assert other.fit(X, Y).result_.name == "mine"
    assert pickle.loads(pickle.dumps(model.fit(X, Y))).result_ == model.result_
    assert not hasattr(clone(model), "result_")


def test_cross_validation_with_them(passed):
    models = fmscreen.ScreenedSVC(["mine"], **passed), fmscreen.ScreenedSVC(["angle:reps=3"])
    ours, plain = (cross_val_score(model, X, Y, cv=2, error_score="raise") for model in models)
    assert ours.tolist() == plain.tolist()


class Knowing:
    @fmscreen.hookimpl
    def fmscreen_adapt(self, foreign):
        return fmscreen.feature_map("angle") if foreign == 1 else None


class Wrapping:
    @fmscreen.hookimpl(wrapper=True)
    def fmscreen_adapt(self, foreign):
        made = yield
        return made and fmscreen.feature_map(f"{made.spec}:reps={1 // foreign + 1}")


class WrappingTheOldWay:
    @fmscreen.hookimpl(hookwrapper=True)
    def fmscreen_adapt(self):
        (yield).force_result(fmscreen.feature_map("angle:reps=2"))


class Raising:
    @fmscreen.hookimpl
    def fmscreen_adapt(self):
        raise KeyError("mine")


@pytest.mark.parametrize("wrapper", [Wrapping, WrappingTheOldWay])
@pytest.mark.parametrize("others", [[], [Raising()]])
def test_a_wrapper_runs_around_the_adapters(wrapper, others):
    assert fmscreen.feature_map(1, plugins=[wrapper(), Knowing(), *others]).spec == "angle:reps=2"


def test_a_wrapper_that_raises_is_not_passed_over():
    class Zero:
        @fmscreen.hookimpl
        def fmscreen_adapt(self):
            return fmscreen.feature_map("angle")

    with pytest.raises(fmscreen.PluginError, match=r"'Wrapping' failed.*ZeroDivisionError"):
        fmscreen.feature_map(0, plugins=[Wrapping(), Zero()])
