import copy
import json

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_wine

import fmscreen
from fmscreen import InputError, Ranking, screen, verify
from fmscreen.data import as_table

MAPS = ["zz:reps=1,scale=0.1", "angle", "iqp:scale=0.5", "amplitude", "angle:rotation=Z"]
SCRIPT = """
import pathlib, fmscreen
pathlib.Path(__file__).with_name("ran").touch()
one = fmscreen.feature_map("z")
several = {"a": fmscreen.feature_map("z"), "b": fmscreen.feature_map("iqp")}
"""


@pytest.fixture(scope="module", params=["two classes", "three classes", "shots"])
def run(request):
    X, y = (load_wine if request.param == "three classes" else load_breast_cancer)(return_X_y=True)
    more = {"shots": 4000} if request.param == "shots" else {}
    X, y = X[:180], y[:180]
    ranking = screen(MAPS, X, y, preprocess=True, qubits=3, holdout=0.3, **more)
    return json.loads(ranking.to_json()), X, y


@pytest.fixture
def small():
    X = np.random.default_rng(0).uniform(0, 3, (60, 3))
    return X, X[:, 0] + 0.3 * X[:, 1] > 2


def faulted(findings):
    return {finding.name for finding in findings if not finding.ok}


def leaves(value, path=()):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(min(len(value), 3)):
            yield from leaves(value[key], (*path, key))
    else:
        yield path, value


def changed(saved, path, value):
    saved = holder = copy.deepcopy(saved)
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] = value
    return saved


def test_an_untouched_result_passes_in_every_form(run, tmp_path):
    saved, X, y = run
    text, path = json.dumps(saved), tmp_path / "result.json"
    path.write_text(text, encoding="utf-16")
    for form in (saved, text, text.encode(), path, str(path), Ranking.from_dict(saved)):
        findings = verify(form, X, y)
        assert [finding.status for finding in findings] == ["verified"] * len(MAPS)
        assert findings


def test_every_certified_figure_is_checked(run):
    saved, X, y = run
    uncertified = {"notes", "details", "top_axes", "sampler", "values", "coverage"}
    uncertified |= {"reach", "axes_evaluated"}  # these are bounded, not recounted
    name, tried = saved["candidates"][0]["name"], 0
    for path, value in leaves(saved["candidates"][0]):
        if uncertified & set(path) or value is None:
            continue
        if isinstance(value, str):
            other = {"verdict": "discard", "axis": "Y0 Y1 Y2"}.get(path[-1], "z:reps=3")
        elif isinstance(value, bool):
            other = not value
        elif isinstance(value, int):
            other = -value if path[-1] == "sign" else value + 1
        else:
            other = value / 2 if path[-1] == "epsilon" else value + 1e-4
        findings = verify(changed(saved, ("candidates", 0, *path), other), X, y)
        assert name in faulted(findings), path
        tried += 1
    assert tried > 40


@pytest.mark.parametrize(
    ("key", "change"),
    [
        ("threshold", lambda v: v + 1e-5),
        ("sign", lambda v: -v),
        ("sign", lambda v: 1000 * v),
        ("epsilon", lambda v: 0.99 * v),
        ("epsilon", lambda v: -1.0),
        ("correct", lambda v: v + 1),
        ("axis", lambda v: "Z7"),
    ],
)
def test_a_certificate_changed_in_every_copy_fails(run, key, change):
    saved, X, y = copy.deepcopy(run)
    best = saved["candidates"][0]
    for holder in (best, *best["pairs"]):
        holder["certificate"][key] = change(holder["certificate"][key])
    assert faulted(verify(saved, X, y)) == {best["name"]}


def test_other_data_fails_every_candidate(run):
    saved, X, y = run
    nudged, flipped = X.copy(), y.copy()
    nudged[5, 2] = np.nextafter(nudged[5, 2], 0)
    flipped[0] = 1 - flipped[0]
    for data in ((nudged, y), (X, flipped), (X[1:], y[1:]), (X[::-1], y[::-1]), (X[:, 1:], y)):
        findings = verify(saved, *data)
        assert faulted(findings) == set(MAPS) and not findings
        assert "data differs" in findings[0].problems[0]


def test_the_list_and_the_rest_are_checked(run):
    saved, X, y = run
    first, second, *rest = saved["candidates"]
    names = {first["name"], second["name"]}
    assert names <= faulted(verify(saved | {"candidates": [second, first, *rest]}, X, y))
    assert first["name"] in faulted(verify(saved | {"candidates": [second, *rest]}, X, y))
    assert first["name"] in faulted(verify(saved | {"candidates": [first, first, second]}, X, y))
    for path, value in [
        (("recommended",), "angle:rotation=Z"),
        (("baselines", 1, "score"), 0.5),
        (("split", "held_out", 0), 179),
        (("options", "threshold"), 1.0),
        (("learned",), not saved["learned"]),
        (("candidates", 0, "prepare"), "select"),
        (("candidates", 0, "choices"), 7),
        (("options", "random_state"), 1),
        (("data", "classes", 0), "other"),
        (("preprocessing", 0, "preprocessor", "steps", "low", 0), 0.5),
    ]:
        assert not verify(changed(saved, path, value), X, y), path


def test_the_svms_are_trained_again(small):
    saved = screen(MAPS[:2], *small, holdout=0.3, confirm=2).to_dict()
    assert verify(saved, *small)
    for path, value in [
        (("baselines", 3, "score"), 0.5),
        (("baselines", 2, "holdout_score"), 0.5),
        (("candidates", 0, "confirmation", "accuracy"), 0.5),
        (("candidates", 0, "confirmation", "holdout_accuracy"), 0.5),
        (("candidates", 0, "confirmation", "alignment"), 0.99),
    ]:
        assert not verify(changed(saved, path, value), *small), path


def test_measured_values_cannot_be_made_up(small):
    X, y = small
    saved = screen("z", X, np.roll(y, 1), shots=5000).to_dict()
    best = saved["candidates"][0]
    assert verify(saved, X, np.roll(y, 1))
    for holder in (best, best["pairs"][0]):
        holder["certificate"]["values"] = np.where(np.roll(y, 1), 1.0, -1.0).tolist()
        holder["certificate"] |= {"threshold": 0.0, "sign": 1, "correct": 60, "margin": 1.0}
        holder |= {"r_min": 1.0, "score": 1.0}
    best["verdict"] = "keep"
    assert verify(saved, X, np.roll(y, 1))[0].problems == [
        "It counts a row whose exact value lies on the wrong side."
    ]


@pytest.mark.parametrize(
    "options",
    [
        {"scorer": "balanced", "holdout": 0.5},
        {"scorer": "margin:gap=0.2", "holdout": 0.2},
        {"sampler": "conservative", "threshold": 0.9},
        {"sampler": "adaptive"},
        {"sampler": "pilot:pilot=10"},
        {"sampler": "guided:budget=20"},
        {"sampler": "exhaustive:max_weight=1"},
        {"fast": True, "threshold": 0.7, "top": 3},
        {"positive": False, "holdout": 0.3},
        {"preprocess": True, "raw": True},
        {"sample_weight": np.arange(60) % 4, "holdout": 0.3, "confirm": 2},
    ],
)
def test_honest_runs_verify(small, options):
    ranking = screen([*MAPS, "columns", "proxy:qubits=3", "z:order=1+0"], *small, **options)
    findings = verify(ranking.to_json(), *small, sample_weight=options.get("sample_weight"))
    assert [f.status for f in findings] == ["verified"] * 7 + ["no claim"], findings


def test_a_wide_circuit_verifies(small):
    ranking = screen("zz:reps=1,entanglement=linear,qubits=40", *small, max_weight=1, holdout=0.3)
    assert verify(ranking, *small)[0].status == "verified"


def test_a_table_verifies_a_run_on_an_array(small):
    X, y = small
    assert verify(screen("z", X, y * 1.0), as_table(X), y * 1)


def test_weights_are_needed_again(small):
    ranking = screen("z", *small, sample_weight=np.arange(60) + 1)
    with pytest.raises(InputError, match="sample weights"):
        verify(ranking, *small)
    assert not verify(ranking, *small, sample_weight=np.ones(60))


@pytest.mark.parametrize("member", ["one", "several"])
def test_a_file_runs_only_when_passed_again(small, tmp_path, monkeypatch, member):
    (tmp_path / "maps.py").write_text(SCRIPT)
    spec, marker = f"{tmp_path / 'maps.py'}:{member}", tmp_path / "ran"
    saved = screen(spec, *small).to_json()
    marker.unlink()
    findings = verify(saved, *small)
    assert {finding.status for finding in findings} == {"unverified"} and not findings
    assert not marker.exists()
    monkeypatch.chdir(tmp_path)
    assert verify(saved, *small, maps=[f"maps.py:{member}"])


def test_no_name_in_the_result_runs_code(small, tmp_path, monkeypatch):
    (tmp_path / "planted.py").write_text(SCRIPT)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    saved = screen("z", *small).to_dict()
    for name in ("planted.py:one", " planted.py:one ", "planted.py", "planted:one", "planted"):
        hostile = changed(saved, ("candidates", 0, "spec"), name)
        assert not verify(changed(hostile, ("options", "maps", "z"), name), *small)
        assert not verify(changed(saved, ("options", "scorer"), name), *small)
        for key in ("sampler", "device", "plugins"):
            verify(changed(saved, ("options", key), name), *small)
    assert not (tmp_path / "ran").exists()


def test_objects_must_be_passed_again(small):
    class Strict(fmscreen.Scorer):
        gap = 0.1

    own, other = fmscreen.feature_map("iqp"), fmscreen.feature_map("z")
    own.spec = None
    ranking = screen({"own": own, "named": "zz"}, *small, scorer=Strict())
    assert {f.status for f in verify(ranking, *small, {"own": own})} == {"unverified"}
    assert faulted(verify(ranking, *small, scorer=Strict())) == {"own"}
    assert faulted(verify(ranking, *small, {"own": other}, scorer=Strict())) == {"own"}
    assert verify(ranking, *small, {"own": own}, scorer=Strict())


def test_a_damaged_file_never_raises_anything_else(small):
    saved = screen("z", *small, preprocess=True, holdout=0.3).to_dict()
    for path, _ in leaves(saved):
        for value in (None, "text", [], -(10**400), float("nan")):
            try:
                findings = verify(changed(saved, path, value), *small)
            except InputError:
                continue
            if path[0] == "candidates" and path[-1] in ("threshold", "r_min", "score"):
                assert not findings, path


@pytest.mark.parametrize("text", ["", "{", "[]", "{}", '{"format": 1}', "[" * 100_000, "\xff"])
def test_what_is_no_result_gets_one_error(small, tmp_path, text):
    (tmp_path / "result.json").write_text(text, encoding="latin-1")
    with pytest.raises(InputError, match="not an intact fmscreen result"):
        verify(tmp_path / "result.json", *small)


def test_a_device_run_is_counted_from_its_values(small):
    primitives = pytest.importorskip("qiskit.primitives")
    X, y = (part[:16] for part in small)
    options = {"device": primitives.StatevectorSampler(), "shots": 400, "max_weight": 1}
    saved = screen("angle", X[:, :2], y, holdout=0.25, **options).to_dict()
    assert saved["candidates"][0]["certificate"]["axis"] != "I"
    assert verify(saved, X[:, :2], y)[0].status == "verified"
    for key in ("shots", "axis_budget"):
        assert not verify(changed(saved, ("candidates", 0, "details", key), 1), X[:, :2], y)


@pytest.mark.parametrize("options", [{}, {"shots": 500}])
def test_no_note_excuses_missing_holdout_figures(small, options):
    saved = screen("z", *small, holdout=0.3, **options).to_dict()
    (result,) = saved["candidates"]
    result["holdout"] = result["pairs"][0]["holdout"] = None
    result["notes"].append("The held-out rows failed: RuntimeError: too few rows")
    assert verify(saved, *small)[0].problems == ["Its hold-out figures are missing."]
