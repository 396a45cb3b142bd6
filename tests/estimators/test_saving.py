"""An estimator comes back from JSON and from a pickle as it was."""

import copy
import json
import pickle

import numpy as np
import pandas as pd
import pytest
from qiskit.circuit.library import zz_feature_map

import fmscreen
from fmscreen import FeatureMapScreen, InputError, ScreenedSVC

from tests.stored.made_with import ANGLES, TABLE, Chain, Costly, Y

FRAME = pd.DataFrame(TABLE, columns=["a", "b", "kind"])
MODELS = {
    "table": (lambda: ScreenedSVC(["z", "amplitude"], preprocess=True, qubits=2), FRAME, Y),
    "two classes": (lambda: ScreenedSVC("zz:scale=0.3", scorer="balanced"), ANGLES, Y == "a"),
    "object labels": (lambda: ScreenedSVC("proxy:qubits=2"), ANGLES, Y.astype(object)),
    "qiskit": (lambda: ScreenedSVC([zz_feature_map(3)]), ANGLES, Y),
    "axes": (lambda: FeatureMapScreen(["iqp"], preprocess=True, top=2), FRAME, Y),
    "kernel": (lambda: FeatureMapScreen(Chain(), output="kernel", scorer=Costly()), ANGLES, Y),
}


def outputs(model, X):
    if isinstance(model, ScreenedSVC):
        return (
            model.predict(X).tolist(),
            model.predict(X).dtype,
            model.decision_function(X).tolist(),
        )
    return model.transform(X).tolist(), model.get_feature_names_out().tolist()


@pytest.mark.parametrize(("make", "X", "y"), MODELS.values(), ids=MODELS)
def test_it_gives_the_same_outputs(make, X, y, tmp_path):
    model = make().fit(X, y)
    model.save(tmp_path / "model.json")
    copies = [fmscreen.load(tmp_path / "model.json"), fmscreen.load(model.to_dict())]
    for other in (*copies, pickle.loads(pickle.dumps(model)), copy.deepcopy(model)):
        assert type(other) is type(model) and outputs(other, X) == outputs(model, X)
        assert other.ranking_ == model.ranking_ and other.result_ == model.result_
        assert vars(other).keys() == vars(model).keys()


def test_parameters_come_back_and_objects_are_asked_for_again():
    plain = ScreenedSVC(["z", "angle"], 0.5, scorer="balanced", confirm=1)
    assert fmscreen.load(plain.to_dict()).fit(ANGLES, Y).ranking_ == plain.fit(ANGLES, Y).ranking_
    loaded = fmscreen.load(ScreenedSVC("z", scorer=Costly()).fit(ANGLES, Y).to_dict())
    with pytest.raises(InputError, match=r"set_params\(scorer="):
        pickle.loads(pickle.dumps(loaded)).fit(ANGLES, Y)
    assert loaded.set_params(scorer=Costly()).fit(ANGLES, Y).result_.name == "z"


def test_a_map_that_json_cannot_hold_is_refused_and_pickles(tmp_path):
    model = ScreenedSVC(fmscreen.feature_map(lambda x: [np.cos(x[0]), np.sin(x[0])])).fit(ANGLES, Y)
    with pytest.raises(InputError, match="Pickle the estimator"):
        model.save(tmp_path / "model.json")
    assert not list(tmp_path.iterdir())
    assert outputs(pickle.loads(pickle.dumps(model)), ANGLES) == outputs(model, ANGLES)


class Extended(ScreenedSVC):
    def fit(self, X, y):
        self.rows_seen_ = len(X)
        return super().fit(X, y)


def test_a_subclass_keeps_its_own_attributes():
    other = pickle.loads(pickle.dumps(Extended("z").fit(ANGLES, Y)))
    assert type(other) is Extended and other.rows_seen_ == 60


def test_json_names_no_code_to_run(tmp_path):
    (tmp_path / "maps.py").write_text("raise SystemExit")
    saved = ScreenedSVC("z").fit(ANGLES, Y).to_dict()
    with pytest.raises(InputError, match="neither gates nor a registered name"):
        fmscreen.load(saved | {"map": {"spec": f"{tmp_path}/maps.py:z"}})


def test_a_later_format_or_a_damaged_one_is_refused():
    saved = ScreenedSVC([Chain()]).fit(ANGLES, Y).to_dict()
    with pytest.raises(InputError, match=r"format 2.*Upgrade"):
        fmscreen.load(saved | {"format": 2})
    for path, value in [
        (["estimator"], "Host"),
        (["map"], None),
        (["map", "circuit", "gates", 0, "angle"], 999),
        (["fit", "chosen"], "other"),
        (["fit", "training_rows"], [[1.0], [2.0, 3.0]]),
        (["fit", "classes", "dtype"], "nonsense"),
        (["fit", "svc", "support", 0], 10**6),
        (["fit", "svc", "n_support"], [1, 1]),
        (["fit", "svc", "intercept"], []),
        (["fit", "svc"], None),
    ]:
        damaged = holder = json.loads(json.dumps(saved))
        for key in path[:-1]:
            holder = holder[key]
        holder[path[-1]] = value
        with pytest.raises(InputError, match="not an intact"):
            fmscreen.load(damaged)


def test_a_ranking_is_saved_and_loaded(tmp_path):
    ranking = fmscreen.screen(["z", "angle"], FRAME, Y, preprocess=True, holdout=0.2)
    ranking.save(tmp_path / "ranking")
    assert fmscreen.load(tmp_path / "ranking") == ranking
