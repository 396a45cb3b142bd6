"""Files that hold a matrix and its labels, and no column names: npz and libsvm."""

import re
from pathlib import Path

import numpy as np

from fmscreen._base.errors import InputError
from fmscreen._base.wording import listing
from fmscreen.data.convert import array_column, as_table
from fmscreen.data.labels import from_one_hot
from fmscreen.data.options import ReadOptions, check_size
from fmscreen.data.table import Table

# Comments, then a label and index:value pairs, on the first two lines that have any.
_PAIRS = rb"[-+\d.eE]+([ \t]+(qid|\d+):[-+\d.eE]+)+[ \t]*(#.*)?\r?\n"
_SKIPPED = rb"(?:[ \t]*(?:#.*|[-+\d.]+)?[ \t]*\r?\n)*+"
LIBSVM_ROWS = re.compile(_SKIPPED + _PAIRS + _SKIPPED + rb"(" + _PAIRS + rb"|[^\n]*\Z)")

_PART = re.compile(r"(?i)_?(train|test|val)(?:ing|id(?:ation)?)?_?")
_LABEL = re.compile(r"(?i)y|labels?|targets?|class(es)?")


def read_npz(
    path: Path, options: ReadOptions, scratch: Path, notes: list[str]
) -> tuple[Table, Table | None]:
    """The rows and, where the arrays' names say train and test, the test rows."""
    with np.load(path, allow_pickle=False) as archive:
        check_size(n_bytes=sum(entry.file_size for entry in archive.zip.infolist()))
        arrays = {name: archive[name] for name in archive.files}
    parts: dict[str, dict[str, np.ndarray]] = {}
    for name, array in arrays.items():
        if found := _PART.search(name):
            parts.setdefault(found[1].lower(), {})[name.replace(found[0], "", 1)] = array
    if "train" not in parts:
        return _table_of(arrays), None
    if "val" in parts:
        unused = [name for name in arrays if re.search("(?i)val", name)]
        notes.append(f"Left out the arrays {listing(unused)}.")
    labelled_test = len(parts.get("test", ())) > 1
    return _table_of(parts["train"]), _table_of(parts["test"]) if labelled_test else None


def _table_of(arrays: dict[str, np.ndarray]) -> Table:
    """One array of features, and the 1-D arrays of the same length as further columns."""
    arrays = {n: from_one_hot(a) if _LABEL.fullmatch(n) else a for n, a in arrays.items()}
    wide = [name for name, array in arrays.items() if array.ndim > 1 and array[:1].size > 1]
    matrices = wide or [name for name in arrays if name.lower() == "x"]
    if len(matrices) == 1:
        features = arrays.pop(matrices[0])
        rows = len(features)
        extra = {n: a.ravel() for n, a in arrays.items() if a.shape in ((rows,), (rows, 1))}
        if extra or not arrays:
            check_size(rows, features.size // max(rows, 1))
            table = as_table(features.reshape(rows, -1))
            return Table((*table.columns, *map(array_column, extra, extra.values(), strict=True)))
    raise InputError(
        "An npz file needs one 2-D array of features and a label for each of its rows, as "
        "numpy.savez(path, X=X, y=y) writes, or X_train, y_train, X_test and y_test."
    )


def read_libsvm(path: Path, options: ReadOptions, scratch: Path, notes: list[str]) -> Table:
    """Each feature is named by its index in the file."""
    from sklearn.datasets import load_svmlight_file

    with path.open("rb") as file:
        X, y = load_svmlight_file(file, zero_based=True)
    used = np.unique(X.indices)
    check_size(X.shape[0], len(used))
    columns = map(
        array_column, [f"feature {index}" for index in used], X[:, used].toarray().T, strict=True
    )
    return Table((*columns, array_column("label", y)))
