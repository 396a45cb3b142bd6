"""Tables from memory and their preprocessing, against scikit-learn."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from fmscreen._base.errors import InputError
from fmscreen.data import Preprocessor, as_table, preprocess, useful_columns

ROWS = [[1.0, "a", "u"], [None, "b", "v"], [4.0, "c", "v"], [9.0, "b", None], [2.0, None, "v"]]


def normal(*shape):
    return np.random.default_rng(1).normal(size=shape)


@pytest.mark.parametrize(("rows", "features"), [(900, 7), (30, 80), (50, 3)])
def test_matches_scikit_learn_on_held_out_rows(monkeypatch, rows, features):
    monkeypatch.setattr(preprocess, "_BLOCK_CELLS", 1)
    X = normal(rows, features) @ normal(features, features) + 5
    X[::7, 1] = np.nan
    train = X[: rows * 2 // 3]
    reduce = [PCA(3, svd_solver="full")] * (features > 3)
    reference = make_pipeline(
        SimpleImputer(strategy="median"), StandardScaler(), *reduce, MinMaxScaler((0, np.pi))
    )
    result = Preprocessor.fit(train, 3).transform(X)
    np.testing.assert_allclose(result, reference.fit(train).transform(X), atol=1e-9)
    assert result.flags.c_contiguous and result.dtype == np.float64


def test_a_row_gives_the_same_bits_wherever_it_stands():
    X = normal(301, 23)
    fitted = Preprocessor.fit(X, 5)
    together = fitted.transform(X)
    assert together.min() == 0 and together.max() == np.pi
    for row in (0, 7, 300):
        np.testing.assert_array_equal(fitted.transform(X[[row]])[0], together[row])


@pytest.mark.parametrize("rows", [6, 200])
def test_rounding_noise_is_not_a_direction(rows):
    X = normal(rows, 2) @ normal(2, 9) + 1000
    assert Preprocessor.fit(X, 5).transform(X).shape == (rows, 2)


@pytest.mark.parametrize("scale", [1e-305, 1e-160, 1e160, 3e307])
def test_magnitude_does_not_matter(scale):
    X = normal(40, 5)
    expected = Preprocessor.fit(X, 3).transform(X)
    result = Preprocessor.fit(X * scale, 3).transform(X * scale)
    np.testing.assert_allclose(result, expected, atol=1e-9)


@pytest.mark.parametrize("width", [None, 1])
def test_constant_and_empty_columns_give_zeros(width):
    X = np.tile([0.1, np.nan, 0.0], (7, 1))
    assert not Preprocessor.fit(X, width).transform(X).any()


def test_imputing_and_encoding():
    fitted = Preprocessor.fit(ROWS, 2, raw=True)
    encoded, names = fitted.encode(ROWS)
    assert names == ["column 0", "column 1=a", "column 1=b", "column 1=c", "column 2=v"]
    expected = [[1, 1, 0, 0, 0], [3, 0, 1, 0, 1], [4, 0, 0, 1, 1], [9, 0, 1, 0, 1], [2, 0, 1, 0, 1]]
    assert encoded.tolist() == fitted.transform(ROWS).tolist() == expected
    assert fitted.transform([[None, "new", None]]).tolist() == [[3, 0, 0, 0, 1]]


def test_only_the_fitted_rows_count():
    table = as_table(ROWS)
    part, alone = Preprocessor.fit(table.take([0, 1, 3]), 2), [ROWS[i] for i in (0, 1, 3)]
    assert part.to_dict() == Preprocessor.fit(alone, 2).to_dict()


def test_later_rows_may_hold_only_numeric_categories():
    fitted = Preprocessor.fit([["2"], ["4"], ["more"]] * 3, raw=True)
    assert fitted.transform([[4]]).tolist() == [[0, 1, 0]]


@pytest.mark.parametrize("given", [{"width": 2}, {}, {"raw": True}])
def test_round_trips_are_exact(given):
    fitted = Preprocessor.fit(ROWS, **given)
    text = json.dumps(fitted.to_dict(), allow_nan=False)
    for copy in (Preprocessor.from_dict(json.loads(text)), pickle.loads(pickle.dumps(fitted))):
        np.testing.assert_array_equal(copy.transform(ROWS), fitted.transform(ROWS))
        assert copy.describe() == fitted.describe()
    with pytest.raises(InputError, match="damaged"):
        Preprocessor.from_dict({**json.loads(text), "steps": {"low": [0]}})


def test_frames_arrays_and_lists_agree():
    frame = pd.DataFrame(ROWS, columns=["p", "q", "r"])
    expected = Preprocessor.fit(ROWS, 2).transform(ROWS)
    for X in (frame, frame.convert_dtypes(), frame.astype({"q": "category"}), frame.to_numpy()):
        np.testing.assert_array_equal(Preprocessor.fit(X, 2).transform(X), expected)
    for X in (frame[["r", "p", "q"]].assign(extra=1), ROWS):
        np.testing.assert_array_equal(Preprocessor.fit(frame, 2).transform(X), expected)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ([[1, 2], [3, np.inf]], "row 2, column 'column 1' is infinite"),
        ([[1, "x"]], "row 1, column 'column 1'"),
        ([[1], [2]], "Give the 2 features"),
        (normal(3, 3), "Give the 2 features"),
        ([[1, 2], [3]], "equal length"),
        ([1, 2], "Reshape"),
        ([[1e308, 1e308]], "too far"),
    ],
)
def test_bad_rows(X, message):
    with pytest.raises(InputError, match=message):
        Preprocessor.fit(normal(9, 2) / 1e9).transform(X)


def test_useless_columns_are_left_out_and_others_kept():
    rng = np.random.default_rng(2)
    useful = {
        "acid": rng.normal(size=100),
        "income": np.sort(rng.choice(10**6, 100, replace=False)),
        "heat index": rng.integers(0, 20, 100),
        "paid": rng.integers(0, 2, 100),
        "town": rng.choice(list("abc"), 100),
    }
    useless = {
        "a": np.arange(100, 0, -1),
        "b": rng.permutation(125)[:100],
        "blocks": np.r_[101:151, 901:951],
        "c": 3.5,
        "d": np.nan,
        "e": [f"said {i}" for i in range(100)],
        "ticket": [f"PC {i}" if i % 4 == 0 else str(i * i) for i in range(100)],
        "day": pd.date_range("2020-01-01", periods=100),
        "patient_ID": rng.integers(0, 10**6, 100),
        "customerid": rng.choice(10**6, 100, replace=False),
    }
    table, notes = useful_columns(as_table(pd.DataFrame(useless | useful)))
    assert table.names == list(useful)
    assert all(repr(name) in " ".join(notes) for name in useless)
    assert Preprocessor.fit(table).transform(pd.DataFrame(useless | useful)).shape == (100, 7)
