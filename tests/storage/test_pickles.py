"""Pickles of the first release are migrated, and later ones name only what is public."""

import io
import pickle
import sys

import joblib
import numpy as np
import pytest

import fmscreen
from fmscreen import report

from tests.stored import EXPECTED, FIRST_RELEASE, VERSIONED, holds
from tests.stored.made_with import ANGLES, TABLE, Y

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
MODELS = [name for name in EXPECTED if "." in name and name != "ranking.pkl"]
PUBLIC = {"fmscreen", "fmscreen.circuits", "fmscreen.data"}


def outputs(model, name):
    rows = (TABLE if name == "classifier.pkl" else ANGLES)[:4]
    return (getattr(model, "decision_function", None) or model.transform)(rows)


class Watching(pickle.Unpickler):
    """Refuses any name of fmscreen's that is not public, in nested pickles too."""

    def find_class(self, module, name):
        if (module, name) == ("_pickle", "loads"):
            return lambda content: Watching(io.BytesIO(content)).load()
        if module.startswith("fmscreen"):
            assert module in PUBLIC and name.split(".")[0] in sys.modules[module].__all__, name
        return super().find_class(module, name)


def repickled(thing):
    return Watching(io.BytesIO(pickle.dumps(thing))).load()


@pytest.mark.parametrize("name", MODELS)
def test_a_fitted_estimator_gives_what_it_gave(name):
    model = fmscreen.load(FIRST_RELEASE / name)
    for one in (model, repickled(model)):
        np.testing.assert_allclose(outputs(one, name), EXPECTED[name], atol=1e-10)


@pytest.mark.parametrize(
    "name", ["classifier.json", "classifier.pkl", "kernel.json", "kernel.pkl", "qiskit.json"]
)
def test_a_stored_versioned_form_gives_what_its_estimator_gave(name):
    path, original = VERSIONED / name, name.replace(".json", ".pkl")
    model = fmscreen.load(path) if path.suffix == ".json" else pickle.loads(path.read_bytes())
    np.testing.assert_allclose(outputs(model, original), EXPECTED[original], atol=1e-10)


def test_it_can_be_fitted_again():
    model = fmscreen.load(FIRST_RELEASE / "classifier.pkl")
    before = model.ranking_.to_dict()
    model.set_params(prepare="pca")
    assert model.fit(TABLE, Y).ranking_.to_dict()["recommended"] == before["recommended"]
    assert before["balanced_svms"]
    unfitted = fmscreen.load(FIRST_RELEASE / "unfitted.pkl")
    expected = fmscreen.ScreenedSVC(["angle"], 0.7, qubits=3, preprocess=True)
    assert type(unfitted) is type(expected) and unfitted.get_params() == expected.get_params()


def test_a_ranking_opens_whole_with_its_rows():
    ranking = fmscreen.load(FIRST_RELEASE / "ranking.pkl")
    stored_again = pickle.loads((VERSIONED / "ranking.pkl").read_bytes())
    for one in (ranking, repickled(ranking), stored_again):
        assert holds(EXPECTED["ranking.pkl"], one.to_dict())
        assert fmscreen.verify(one, TABLE, Y)
        assert report.plot_classes(one).axes


@pytest.mark.parametrize("compress", [0, 3, "gzip", "bz2", "xz", "lzma"])
def test_whatever_joblib_writes_opens(compress, tmp_path):
    model = fmscreen.ScreenedSVC("angle").fit(ANGLES, Y)
    joblib.dump({"model": model}, tmp_path / "model", compress=compress)
    loaded = fmscreen.load(tmp_path / "model")["model"]
    assert np.array_equal(loaded.decision_function(ANGLES), model.decision_function(ANGLES))


def test_a_file_named_json_is_never_unpickled(tmp_path):
    (tmp_path / "result.json").write_bytes(pickle.dumps([1]))
    with pytest.raises(fmscreen.InputError, match="not JSON"):
        fmscreen.load(tmp_path / "result.json")


@pytest.mark.parametrize("content", [b"", b"x,y\n1,2\n", b"a,b\n", b"\x80\x04\x95"])
def test_any_other_file_gets_one_error(content, tmp_path):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(fmscreen.InputError, match="Cannot open"):
        fmscreen.load(tmp_path / "file")


def test_every_public_class_pickles_by_its_public_name():
    from fmscreen import circuits, data, shots

    for module in (fmscreen, circuits, data, shots):
        classes = [one for name in module.__all__ if isinstance(one := getattr(module, name), type)]
        homes = {one.__module__ for one in classes if one is not fmscreen.Register}
        assert homes <= {"fmscreen", module.__name__}
