"""Files as people save them give the values that were put in."""

import gzip
import io
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from fmscreen._base.errors import InputError, TooLargeError
from fmscreen.data import ReadOptions, options, read_dataset

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "length": RNG.normal(5, 2, 24).round(2),
        "mass": RNG.integers(100, 900, 24),
        "colour": ["red", "blue", "vért"] * 8,
        "label": ["cat"] * 12 + ["dog"] * 12,
    }
)
FRAME.loc[5, "length"] = np.nan
CLEAN = FRAME.to_csv(index=False, lineterminator="\n")
HEADER, _, BODY = CLEAN.partition("\n")
LINES = CLEAN.splitlines()


def kept_values(data):
    """The values that were kept, whatever their names or the way of saving."""
    numbers = [column.values.tolist() for column in data.table.columns if not column.categories]
    gaps = [column.missing.tolist() for column in data.table.columns]
    columns = [column for column in data.table.columns if column.categories]
    words = [[column.categories[code] for code in column.present] for column in columns]
    return repr((numbers, gaps, words, data.labels.tolist()))


@pytest.fixture
def read(tmp_path):
    def read(text, name="data.csv", **given):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_dataset(str(path), ReadOptions(**given))

    return read


def assert_is_frame(data):
    length, mass, colour = data.table.columns
    np.testing.assert_array_equal(length.values, FRAME.length)
    np.testing.assert_array_equal(mass.values, FRAME.mass)
    assert [colour.categories[code] for code in colour.values] == list(FRAME.colour)
    assert list(data.labels) == list(FRAME.label)


def inserted(line, at=8):
    return "\n".join([*LINES[:at], line, *LINES[at:]])


EUROPEAN = FRAME.to_csv(index=False, sep=";", decimal=",")
SAVES = {
    "headerless": BODY,
    "bom crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "bom headerless": "\ufeff" + BODY,
    "cr": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 7),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "european": EUROPEAN,
    "european headerless": EUROPEAN.partition("\n")[2],
    "european with title": "Animals, 2024;;;\n;;;\n" + EUROPEAN,
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "spaces after commas": FRAME.to_csv(index=False, header=False, na_rep="?").replace(",", ", "),
    "aligned": FRAME.to_string(index=False),
    "doubled tabs": BODY.replace("\n,", "\n?,").replace(",", "\t").replace("\t", "\t\t", 2),
    "title": "Animals\n\n" + CLEAN,
    "padded details": "Animals,,,\nRows:,24,,\n,,,\n" + CLEAN,
    "title without header": "|1x3 validator\n" + BODY,
    "sep line": "sep=;\n" + EUROPEAN,
    "group names": "size,,looks,\n" + CLEAN,
    "blank rows": "\n" + inserted("  \n") + "\n\n,,,\n",
    "trailing commas": CLEAN.replace("\n", ",\n"),
    "trailing comma in header": HEADER + ",\n" + BODY,
    "trailing comma in rows": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "pandas index": FRAME.to_csv(),
    "pandas default names": FRAME.set_axis([0, 1, 2, "label"], axis=1).to_csv(index=False),
    "years as names": "2019,2020,colour,label\n" + BODY,
    "R row names": FRAME.to_csv(sep=" ", index_label=False, na_rep="NA", quoting=2),
    "id and counter": FRAME.assign(PassengerId=FRAME.mass * 7, n=range(24)).to_csv(index=False),
    "text and constant": FRAME.assign(who=[f"x {i}" for i in range(24)], k=1).to_csv(index=False),
    "label spellings": CLEAN.replace("cat", " CAT ", 1).replace("dog", "dog.", 1),
    "category spellings": CLEAN.replace("red", "RED", 1).replace("blue", "blue.", 1),
    "totals": CLEAN + "120.5,9000,,Total\n5.1,400,Mean,\n",
    "line break in text": "Title\n" + FRAME.assign(k="a\nb").to_csv(index=False),
    "unlabelled row": inserted("1.5,200,red,"),
    "decomposed accent": CLEAN.replace("é", "e\u0301", 1),
}


@pytest.mark.parametrize("save", SAVES)
def test_a_messy_save_reads_as_the_clean_one(read, save):
    data = read(SAVES[save])
    assert_is_frame(data)
    assert kept_values(data) == kept_values(read(CLEAN))


def test_the_digest_follows_values_categories_and_labels(read):
    changes = [("", ""), (str(FRAME.mass[3]), "1"), ("red", "blue"), ("cat", "dog")]
    assert len({kept_values(read(CLEAN.replace(*change, 1))) for change in changes}) == 4


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        (HEADER, "no data rows"),
        (inserted("oops,200,red,cat"), "row 8, column 'length': 'oops'"),
        (inserted("inf,200,red,cat"), "row 8, column 'length' is infinite"),
        (inserted('1.5,"1,200",red,cat'), "row 8, column 'mass'.*thousands"),
        (inserted("1.5,200,cat"), "Line 9 .*3 fields"),
        (inserted("1,5,200,red,cat"), "Line 9 .*5 fields"),
        (inserted('1.5,200,red,"cat'), "Line 9 opens a quote"),
        (inserted('1,2,"red,cat\n1,2,red,cat\n1,2,red",cat'), "Line 9 opens a quote"),
        (FRAME.assign(mass=FRAME.mass.astype(str) + " g").to_csv(), "'mass'.*without units"),
        (inserted(HEADER), "row 8.*not a number"),
        ("oops,200,red,cat\n" + BODY, "--header or --no-header"),
        ("a;label\n" + "1,234;x\n2,500;y\n" * 4, "--decimal"),
        ("oops,a\n" + "1.5,a\n2.5,b\n" * 4, "--header or --no-header"),
        ("x,label\noops,a\n" + "1.5,a\n2.5,b\n" * 4, "row 1, column 'x'"),
        (CLEAN + BODY * 40 + '1,2,"red,cat\n1,2,red",cat\n1,2,"a,b\n1,2,a,b\n",c', "opens a quote"),
        (CLEAN.encode("utf-16-le").replace("é".encode("utf-16-le"), b"e\0"), "--encoding"),
        (CLEAN.replace("label", "kind"), "--target.*Likely: 'kind', 'colour'"),
        ("a\n1\n2\n3\n", "one column"),
        (
            "".join(f"{i % 3},{i * i % 41}.5,{i * 37 % 101}.25\n" for i in range(40)),
            "last column looks continuous.*Likely: 'column 0'",
        ),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else None,
)
def test_bad_or_ambiguous_files_name_the_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_options_settle_what_the_file_cannot(read):
    assert_is_frame(read(CLEAN.encode("utf-16"), encoding="utf-16"))
    assert_is_frame(read(CLEAN.replace(",", ":"), separator=":"))
    assert_is_frame(read("1,2,3,4\n" + CLEAN, skip_rows=1))
    assert_is_frame(read("9,7,b,c\n" + BODY, header=True, target=-1))
    assert read("a;label\n" + "1,234;x\n2,500;y\n", decimal=",").table.columns[0].values[1] == 2.5
    assert read(inserted("oops,200,red,cat"), drop=["LENGTH"]).table.names == ["mass", "colour"]


def test_a_gzipped_file_reads_as_the_plain_one(read):
    packed = gzip.compress(CLEAN.encode())
    assert kept_values(read(packed, "data.csv.gz")) == kept_values(read(CLEAN))
    for damaged in (packed[:-20], packed[:20] + bytes(40) + packed[60:], CLEAN):
        with pytest.raises(InputError, match="Cannot"):
            read(damaged, "data.csv.gz")


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("record", np.cumsum(RNG.integers(1, 5000, 24))),
        ("record", np.arange(24, 0, -1) * 10),
        ("subject", np.arange(24) // 2),
        ("Unnamed: 0", RNG.normal(size=24)),
        ("barks", FRAME.label == "dog"),
        ("patient", RNG.choice(90000, 24, False)),
        ("q", np.r_[RNG.choice(9000, 12, False), 20000 + RNG.choice(9000, 12, False)]),
        ("time", 0.25 + np.arange(24) / 2),
        ("elapsed", 0.25 + np.arange(24) / 2),
        ("timestamp", np.cumsum(RNG.exponential(size=24))),
        ("label_code", [7] * 12 + [3] * 12),
        ("className", FRAME.label.str.upper()),
    ],
)
def test_a_column_that_gives_the_label_away_is_left_out(read, name, values):
    text = FRAME.assign(**{name: values}).to_csv(index=False)
    data = read(text)
    assert kept_values(data) == kept_values(read(CLEAN))
    assert any(note.startswith("Left out") for note in data.notes)
    assert len(read(text, columns=[-1]).table.columns) == 1


def test_a_telling_feature_is_kept(read):
    sorted_by_it = FRAME.sort_values("mass").assign(barks=FRAME.index > 12)
    assert read(sorted_by_it.to_csv(index=False)).table.names == [*FRAME.columns[:3], "barks"]


def test_columns_by_name_or_index(read):
    data = read(FRAME.to_csv(), target="COLOUR", columns=["0,mass", -1])
    assert (data.target, data.table.names) == ("colour", ["Unnamed: 0", "mass", "label"])
    with pytest.raises(InputError, match="Did you mean 'label'"):
        read(CLEAN, target="lable")
    with pytest.raises(InputError, match="from 0 to 3"):
        read(CLEAN, drop=[4])
    with pytest.raises(InputError, match="is the label"):
        read(CLEAN, columns=["mass", "label"])


def test_each_thing_done_has_a_note(read):
    text = "Title\n" + FRAME.to_csv() + "24,1,2,red,\n"
    notes = "\n".join(read(text).notes)
    for part in ("Skipped 1 row", "Dropped 1 row", "'Unnamed: 0'", "1 missing value", "'colour'"):
        assert part in notes


@pytest.mark.parametrize("header", ["", "buying,doors,verdict\n"])
def test_a_table_of_categories_keeps_its_first_row(read, header):
    rows = [f"{a},{b},{c}" for a in ("high", "low") for b in ("2", "4", "more") for c in "uv"] * 2
    data = read(header + "\n".join(rows), target=-1)
    assert len(data.table) == 24
    assert data.table.columns[1].categories == ("2", "4", "more")


@pytest.mark.parametrize("separator", ";\t|")
def test_decimal_commas_in_every_column_are_not_separators(read, separator):
    data = read("1,5;2,5;0,5\n3,25;4,5;1,5\n".replace(";", separator) * 6)
    assert [column.values[1] for column in data.table.columns] == [3.25, 4.5]


def test_sample_weights_follow_their_rows_and_are_no_feature(read):
    data = read(inserted("1.5,200,red,"), sample_weight="mass")
    assert data.table.names == ["length", "colour"]
    assert data.weights.tolist() == list(FRAME.mass)
    sample = read(CLEAN, sample_weight="mass", max_rows=8)
    assert sample.weights.tolist() == read(CLEAN, max_rows=8).table.columns[1].values.tolist()
    for column, row in (("length", 6), ("colour", 1)):
        with pytest.raises(InputError, match=f"zero or more.*row {row} "):
            read(CLEAN, sample_weight=column)


def test_case_tells_short_codes_apart(read):
    column = read("gene,label\n" + "AA,x\nAa,y\naa,x\n" * 3).table.columns[0]
    assert column.values.tolist() == [0, 1, 2] * 3


def test_numeric_labels_stay_numbers(read):
    assert read("0.5,10\n0.1,2.0\n0.7,2\n").labels.tolist() == [10, 2, 2]


@pytest.mark.parametrize("separator", ",;")
def test_surprises_far_down_a_file(read, separator):
    def text(cell):
        rows = [f"{i % 97}.5,{i % 2}" for i in range(3000)]
        rows[2500] = f"{cell},1"
        joined = "\n".join(rows)
        return joined if separator == "," else joined.replace(",", ";").replace(".", ",")

    expected = np.arange(3000) % 97 + 0.5
    expected[2500] = np.nan
    np.testing.assert_array_equal(read(text(" n/a")).table.columns[0].values, expected)
    with pytest.raises(InputError, match="row 2501, column 'column 0'"):
        read(text("twelve"))


def test_a_sample_is_stratified_and_seeded(read):
    text = "\n".join(f"{i / 7},{'a' if i < 700 else 'b' if i < 999 else 'c'}" for i in range(1000))
    data = read(text, max_rows=100)
    assert np.unique(data.labels, return_counts=True)[1].tolist() == [70, 29, 1]
    assert (data.table.columns[0].values[data.labels == "a"] < 100).all()
    assert (
        kept_values(data)
        == kept_values(read(text, max_rows=100))
        != kept_values(read(text, max_rows=100, seed=1))
    )


@pytest.mark.skipif(os.name == "nt", reason="these file names are not allowed")
@pytest.mark.parametrize("name", ["d*.csv", "it's [1].csv", "label=x/d.csv", "é.CSV"])
def test_a_path_is_only_a_path(read, name):
    read("9,9,9,9\n" * 5 + "1,1,1,1", "decoy.csv")
    assert_is_frame(read(CLEAN.replace("mass", '"m\'""; --"'), name))


def saved(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


ARFF = (
    "% animals\n@RELATION a\n@attribute 'length' integer\n@attribute mass real [0, 999]\n"
    "@attribute colour {red, blue, vért}\n@attribute kind {dog,cat}\n@data\n"
) + FRAME.to_csv(index=False, header=False, na_rep="?")
FORMATS = {
    "csv": lambda: CLEAN.encode(),
    "parquet": lambda: saved(FRAME.set_axis(FRAME.mass.to_numpy()).to_parquet),
    "xlsx": lambda: saved(lambda file: FRAME.to_excel(file, startrow=2, startcol=1)),
    "arff": ARFF.encode,
    "npz": lambda: saved(
        lambda file: np.savez(file, X=FRAME.iloc[:, :3].to_numpy(str), y=FRAME.label.to_numpy(str))
    ),
}


@pytest.mark.parametrize("kind", FORMATS)
def test_every_format_from_a_file_and_a_pipe(read, monkeypatch, kind):
    content = FORMATS[kind]()
    assert_is_frame(read(content, f"data.{kind}"))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert kept_values(read_dataset("-")) == kept_values(read(CLEAN))


@pytest.mark.parametrize("kind", ["parquet", "xlsx", "arff", "npz"])
def test_a_damaged_file_is_an_input_error(read, kind):
    with pytest.raises(InputError, match="Cannot read"):
        read(FORMATS[kind]()[:90], f"data.{kind}")


def test_a_workbook_with_two_sheets_needs_a_choice(read):
    def write(file):
        with pd.ExcelWriter(file) as book:
            FRAME.head(3).to_excel(book, sheet_name="Draft")
            FRAME.to_excel(book, sheet_name="Final")

    with pytest.raises(InputError, match="--sheet"):
        read(saved(write), "data.xlsx")
    assert_is_frame(read(saved(write), "data.xlsx", sheet="final"))


def test_built_in_data_sets():
    from sklearn.datasets import load_digits

    digits = read_dataset("sklearn:digits")
    np.testing.assert_array_equal(digits.labels, load_digits().target)
    assert len(digits.table.columns) == np.count_nonzero(load_digits().data.std(axis=0))
    assert len(read_dataset("sklearn:circles").table) == 200
    with pytest.raises(InputError, match="Did you mean 'iris'"):
        read_dataset("sklearn:irs")


def test_missing_paths(tmp_path):
    (tmp_path / "data.csv").write_text("")
    with pytest.raises(InputError, match=r"Did you mean 'data\.csv'"):
        read_dataset(tmp_path / "dta.csv")
    with pytest.raises(InputError, match="Cannot read"):
        read_dataset(tmp_path)


@pytest.mark.parametrize("limit", ["MAX_ROWS", "MAX_COLUMNS", "MAX_CELLS", "MAX_BYTES"])
def test_limits(read, monkeypatch, limit):
    monkeypatch.setattr(options, limit, 3)
    with pytest.raises(TooLargeError, match="limit is 3"):
        read(CLEAN)


def test_a_csv_needs_neither_pandas_nor_sklearn(tmp_path):
    (tmp_path / "a.csv").write_bytes(CLEAN.encode())
    code = (
        "import sys; from fmscreen.data import *; t = read_dataset('a.csv').table; "
        "Preprocessor.fit(t, 2).transform(t); assert not {'pandas', 'sklearn'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
