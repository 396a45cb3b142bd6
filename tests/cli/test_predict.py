"""`fmscreen predict`."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fmscreen

from tests.support.commands import X, Y, refusal, run, write_csv

FRAME = pd.DataFrame(X, columns=["a", "b", "c"])


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_csv()


def predicted(options):
    return pd.read_csv(io.StringIO(run(f"predict {options}").stdout))


def saved(options="data.csv -m zz:reps=1"):
    run(f"rank {options} --confirm 0 -o r.json")
    return fmscreen.load("r.json")[0]


@pytest.mark.parametrize("options", ["-m zz", "-m angle --terms 3", "-m columns", "-m amplitude"])
def test_it_gets_the_rows_right_that_were_certified(options):
    result = saved(f"data.csv {options}")
    found = predicted("r.json data.csv")
    assert found["row"].tolist() == list(range(1, 61))
    assert (found["label"] == Y).sum() == result.claim.correct


def test_columns_are_matched_however_the_file_has_them():
    saved()
    expected = predicted("r.json data.csv")
    files = {
        "": FRAME.to_csv(index=False) + ",,\n,,\n",
        " ": FRAME.iloc[:, ::-1].assign(note="x").rename(columns=str.upper).to_csv(),
        "--decimal ,": FRAME.to_csv(index=False, sep=";", decimal=","),
        "--no-header": FRAME.to_csv(index=False, header=False),
        "--drop 0": FRAME.to_csv(header=False),
    }
    for options, text in files.items():
        Path("new.csv").write_text(text)
        assert predicted(f"r.json new.csv {options}").equals(expected)
    assert "--drop" in refusal("predict r.json new.csv")
    FRAME[:1].to_csv("one.csv", index=False)
    assert predicted("r.json one.csv").equals(expected[:1])
    FRAME.assign(b=np.nan).to_csv("new.csv")
    assert "Imputed 60 missing values in 'b'" in run("predict r.json new.csv").stderr
    FRAME[["a", "c"]].to_csv("new.csv")
    assert "no column 'b'" in refusal("predict r.json new.csv")


def test_without_names_a_label_must_be_where_it_was():
    FRAME.assign(label=Y).to_csv("bare.csv", index=False, header=False)
    saved("bare.csv -m zz")
    FRAME.to_csv("new.csv", index=False)
    assert predicted("r.json bare.csv").equals(predicted("r.json new.csv"))
    FRAME.to_csv("numbered.csv", header=False)
    assert "cannot be matched" in refusal("predict r.json numbered.csv")


def test_categories_keep_their_fitted_spelling_and_labels_stay_text():
    seas = np.array(["north", "south", "west"] * 20)
    FRAME.assign(sea=seas, label=np.where(seas == "west", "=1+1", "no")).to_csv(
        "t.csv", index=False
    )
    saved("t.csv -m angle --columns a,sea")
    FRAME[:3].assign(sea=["North", "WEST.", "east"]).to_csv("new.csv", index=False)
    outcome = run("predict r.json new.csv")
    assert [line.split(",")[1] for line in outcome.stdout.split()[1:3]] == ["no", "'=1+1"]
    assert "read 'east' as none of" in outcome.stderr


def test_shots_and_a_device_give_each_rows_doubt():
    saved()
    Path("d.py").write_text("from qiskit.primitives import StatevectorSampler as S\nd = S(seed=1)")
    exact = predicted("r.json data.csv")
    for options in "--shots 500", "--shots 500 --device d.py:d --resume jobs.jsonl":
        found = predicted(f"r.json data.csv {options}")
        sure = found["doubt"] < 1e-3
        assert 10 < sure.sum() < 60 and found["label"][sure].equals(exact["label"][sure])


@pytest.mark.parametrize("kind", [fmscreen.ScreenedSVC, fmscreen.PauliClassifier])
@pytest.mark.parametrize(("table", "preprocess"), [(FRAME, False), (FRAME, True), (X, True)])
def test_a_saved_estimator(kind, table, preprocess):
    model = kind("zz:reps=1,scale=0.25", preprocess=preprocess).fit(table, Y)
    model.save("model.json")
    run("predict model.json data.csv --drop label -o labels.csv")
    assert pd.read_csv("labels.csv")["label"].tolist() == model.predict(table).tolist()


def test_a_map_from_a_file_is_passed_again():
    run("export zz:reps=1 --features 3 -o m.qpy")
    result = saved("data.csv -m m.qpy:scale=0.5")
    assert "never opened" in refusal("predict r.json data.csv --map m.qpy")
    found = predicted("r.json data.csv --map m.qpy:scale=0.5")
    assert (found["label"] == Y).sum() == result.claim.correct


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("r.json data.csv -o data.csv", "overwrite"),
        ("r.json data.csv -o labels.xlsx", "writes CSV"),
        ("data.csv r.json", "not JSON"),
        ("r.json data.csv --name zzz", "no map"),
        ("screen.json data.csv --drop label", "no classifier"),
    ],
)
def test_a_slip_gets_one_message(options, message):
    saved()
    fmscreen.FeatureMapScreen("z").fit(X, Y).save("screen.json")
    assert message in refusal(f"predict {options}")
