"""Columns, labels and formats that could be taken for something else."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn.datasets import dump_svmlight_file

import fmscreen
from fmscreen import InputError
from fmscreen.data import Column, Preprocessor, ReadOptions, as_table, read_dataset, useful_columns

RNG = np.random.default_rng(0)
Y = np.repeat([0, 1], 30)
BASE = pd.DataFrame({"a": RNG.normal(size=60).round(3), "label": Y})


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def reader(frame, test=None, encoding="utf-8", header=True, **options):
        frame.to_csv("data.csv", index=False, encoding=encoding, header=header)
        if test is not None:
            test.to_csv("test.csv", index=False)
        return read_dataset(
            "data.csv", ReadOptions(**options), None if test is None else "test.csv"
        )

    return reader


def encoded(data):
    return Preprocessor.fit(data.table, raw=True).transform(data.table)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("has_id", np.arange(60) % 7 > 2),
        ("id_ratio", np.arange(60) * 7 % 20),
        ("store_id", np.arange(60) % 5),
        ("age", np.sort(RNG.integers(20, 50, 60))),
        ("mass", np.sort(RNG.normal(size=60))),
        ("income", RNG.choice(90000, 60, False)),
        ("time", RNG.exponential(size=60)),
    ],
)
def test_a_real_feature_is_kept(read, name, values):
    assert read(BASE.assign(**{name: values})).table.names == ["a", name]


@pytest.mark.parametrize("mark", ["yes", 1, 0])
def test_a_flag_has_two_values(read, mark):
    flag = encoded(read(BASE.assign(smoker=[mark if y else None for y in Y])))[:, 1]
    assert abs(np.corrcoef(flag, Y)[0, 1]) == pytest.approx(1)


def test_subjects_with_one_label_each_are_groups(read):
    frame = BASE.assign(patient_id=[f"p{row // 3}" for row in range(60)])
    data = read(frame)
    assert data.table.names == ["a"] and len(set(data.groups)) == 20
    assert read(frame, drop="patient_id").groups is None


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8", "utf-8-sig"])
@pytest.mark.parametrize("words", [("Zürich", "Genève"), ("€", "a"), ("plain", "naïve “x”")])
def test_excels_encodings_need_no_option(read, encoding, words):
    late = pd.concat([BASE.assign(city="Bern")] * 200 + [BASE.assign(city=words * 30)])
    for frame in BASE.assign(city=words * 30), late:
        assert {*words} <= {*read(frame, encoding=encoding).table.columns[1].categories}


@pytest.mark.parametrize(
    ("labels", "exact", "tidy"),
    [
        (["AS", "EU", "NA"] * 20, 3, 2),
        (["AS", "EU"] * 29 + ["NA"] * 2, 3, 2),
        (["mild", "severe", "n/a"] * 20, 3, 2),
        (["b", "B", "c", "C"] * 15, 4, 2),
    ],
)
def test_labels_that_could_mean_two_things_need_a_choice(read, labels, exact, tidy):
    frame = BASE.assign(label=labels)
    with pytest.raises(InputError, match="--labels exact or --labels tidy"):
        read(frame)
    whole = read(frame, labels="exact").labels
    assert list(whole) == labels and len(set(whole)) == exact
    assert len(set(read(frame, labels="tidy").labels)) == tidy


def test_slips_in_labels_need_none(read):
    labels = read(BASE.assign(label=["M", "B"] * 28 + ["m", "B", "NA", "B"])).labels
    assert (len(labels), set(labels)) == (59, {"M", "B"})


def test_a_label_that_may_stand_first_is_not_guessed(read):
    frame = pd.DataFrame(
        {"y": np.where(Y, "sick", "well"), "a": BASE.a, "grade": np.arange(60) % 3}
    )
    with pytest.raises(InputError, match=r"Likely: 'column 0', 'column 2'"):
        read(frame, header=False)
    assert read(frame[["grade", "a", "y"]], header=False).target == "column 2"


def test_a_named_index_in_parquet_is_no_feature(tmp_path):
    BASE.assign(when=RNG.normal(size=60)).set_index("when").to_parquet(tmp_path / "d.parquet")
    assert read_dataset(tmp_path / "d.parquet").table.names == ["a"]
    assert read_dataset(tmp_path / "d.parquet", ReadOptions(columns="when")).table.names == ["when"]


@pytest.mark.parametrize("name", ["d.libsvm", "d.txt", "d"])
def test_libsvm(tmp_path, name):
    X = RNG.normal(size=(60, 4)).round(3) * (RNG.random((60, 4)) > 0.4)
    dump_svmlight_file(X, 2 * Y - 1, str(tmp_path / name), zero_based=False, comment="made up")
    dump_svmlight_file(X[:, :2], 2 * Y - 1, str(tmp_path / "test"), zero_based=False)
    data = read_dataset(tmp_path / name, test=tmp_path / "test")
    np.testing.assert_allclose(encoded(data), X)
    np.testing.assert_array_equal(data.labels, 2 * Y - 1)
    held = np.array([column.values for column in data.test[0].columns]).T
    np.testing.assert_allclose(held, X * [1, 1, 0, 0])


@pytest.mark.parametrize("names", ["X_train y_train X_test y_test", "trainX trainY testX testY"])
def test_npz_with_train_and_test_arrays_and_one_hot_labels(tmp_path, names):
    X, y = RNG.normal(size=(60, 2, 2)), np.arange(60) % 3
    arrays = X[:45], np.eye(3)[y[:45]], X[45:], np.eye(3)[y[45:]]
    np.savez(tmp_path / "d.npz", **dict(zip(names.split(), arrays, strict=True)))
    data = read_dataset(tmp_path / "d.npz")
    np.testing.assert_array_equal(encoded(data), X[:45].reshape(45, 4))
    assert [*data.labels, *data.test[1]] == [*y]


def test_one_hot_labels_in_python():
    X, y = RNG.uniform(0, 3, (30, 2)), np.arange(30) % 2
    plain = fmscreen.min_accuracy("angle", X, y)
    assert fmscreen.min_accuracy("angle", X, np.eye(2)[y]) == plain
    named = fmscreen.min_accuracy("angle", X, pd.get_dummies(np.where(y, "yes", "no")))
    assert (named.r_min, named.pairs[0].classes) == (plain.r_min, ["no", "yes"])
    with pytest.raises(InputError, match="one label a row"):
        fmscreen.min_accuracy("angle", X, np.ones((30, 2)))


def test_arff_escapes_and_a_declared_na(tmp_path):
    rows = "".join(f"{row * 7 % 12}.5,{['NA', 'EU'][row % 2]}\n" for row in range(12))
    head = "@relation r\n@attribute 'a\\'s size' integer\n@attribute region {NA,EU}\n@data\n"
    (tmp_path / "d.arff").write_text(head + rows + "3,?\n")
    data = read_dataset(tmp_path / "d.arff")
    assert data.table.names == ["a's size"] and (encoded(data) % 1 == 0.5).all()
    assert list(data.labels) == ["NA", "EU"] * 6


def test_a_hidden_sheet_is_read_only_by_name(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "d.xlsx") as writer:
        BASE[::2].to_excel(writer, sheet_name="lookup", index=False)
        BASE.to_excel(writer, sheet_name="data", index=False)
    book = openpyxl.load_workbook(path)
    book.active, book["lookup"].sheet_state = 1, "hidden"
    book.save(path)
    assert [len(read_dataset(path, ReadOptions(sheet=s)).labels) for s in (None, "lookup")] == [
        60,
        30,
    ]


def test_test_rows_are_read_as_the_training_rows_are(read):
    train = BASE.assign(
        label=np.where(Y, "yes", "no"), colour=["red", "blue", "grey"] * 20, id=range(60)
    )
    test = pd.DataFrame({"colour": ["Red", "green"], "label": ["Yes", "no"], "a": [0.5, None]})
    table, labels, _ = (data := read(train, test)).test
    rows = Preprocessor.fit(data.table, raw=True).transform(table)
    assert list(labels) == ["yes", "no"] and rows[:, 1:].tolist() == [[0, 0, 1], [0, 0, 0]]
    for faulty, words in (
        (test.drop(columns="a"), "no column 'a'"),
        (test.assign(a="x"), "but text"),
    ):
        with pytest.raises(InputError, match=words):
            read(train, faulty)


def test_distinct_values_are_no_copy_of_a_label_that_never_repeats():
    rows = np.random.default_rng(0).normal(size=(24, 3))
    table, notes = useful_columns(as_table(rows[:, :2]), Column("y", rows[:, 2]))
    assert len(table.columns) == 2 and not notes


def test_na_among_a_features_codes_is_a_category(tmp_path):
    frame = BASE.assign(region=["EU", "NA", "SA", "EU"] * 15)
    frame.to_csv(path := tmp_path / "regions.csv", index=False)
    fitted = Preprocessor.fit(read_dataset(path).table, raw=True)
    encoded, names = fitted.encode(frame)
    assert np.array_equal(encoded[:, names.index("region=NA")], frame["region"] == "NA")
    tidy = read_dataset(path, ReadOptions(labels="tidy")).table
    assert tidy.columns[1].missing.sum() == 15
