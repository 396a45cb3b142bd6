"""From a path, standard input or a built-in name to a table of all its columns."""

import gzip
import re
import sys
import tempfile
import zlib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import IO

import numpy as np

from fmscreen._base.errors import InputError, suggest
from fmscreen.data.convert import array_column, as_table
from fmscreen.data.delimited import read_delimited, read_rows
from fmscreen.data.engine import connect, literal
from fmscreen.data.options import ReadOptions, check_size
from fmscreen.data.selection import find_index
from fmscreen.data.table import Table, clean_names, position_names

_BUILT_IN = ("breast_cancer", "iris", "wine", "digits", "moons", "circles")
_SHEETS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")

Reader = Callable[[Path, ReadOptions, Path, list[str]], Table]


def read_source(source: str, options: ReadOptions, notes: list[str]) -> tuple[Table, bool]:
    """The table, and whether its format has the label in the last column by convention."""
    if source.startswith("sklearn:"):
        return _built_in(source.removeprefix("sklearn:"), options.seed), True
    with tempfile.TemporaryDirectory(prefix="fmscreen-") as folder:
        try:
            path = _plain_file(source, Path(folder))
            kind, reader = _reader_for(path)
            table = reader(path, options, Path(folder), notes)
        except InputError:
            raise
        except OSError as error:
            raise InputError(f"Cannot read {source!r}: {error.strerror or error}.") from None
        except Exception as error:  # each library has its own errors for a damaged file
            if reader is read_delimited or isinstance(error, MemoryError):
                raise
            cause = str(error).partition("\n")[0]
            raise InputError(
                f"Cannot read {source!r} as {kind}: {cause}. Save it again, or as CSV."
            ) from error
    check_size(len(table), len(table.columns))
    headerless = table.names == position_names(len(table.columns))
    return table, headerless or kind in ("ARFF", "npz")


def _plain_file(source: str, scratch: Path) -> Path:
    """A regular file whose path DuckDB cannot take for a pattern or a URL."""
    if source == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError("Nothing is piped to standard input. Pipe a table or give a path.")
        return _copy(sys.stdin.buffer, scratch / "input")
    path = Path(source).expanduser().absolute()
    if "://" in source and not path.exists():
        raise InputError(f"{source!r} is a URL. Download the file and give its path.")
    if not path.exists():
        near = [p.name for p in path.parent.iterdir()] if path.parent.is_dir() else []
        hint = suggest(path.name, near)
        hint = hint if hint.startswith("Did") else "Give a path, - or sklearn:NAME."
        raise InputError(f"There is no file {source!r}. {hint}")
    check_size(n_bytes=path.stat().st_size)
    if path.suffix.lower() == ".gz":
        try:
            with gzip.open(path) as packed:
                return _copy(packed, scratch / _plain_name(path.with_suffix("")))
        except (EOFError, zlib.error) as error:
            raise InputError(f"Cannot unpack {source!r}: {error}.") from None
    if path.is_file() and not re.search(r"[*?\[\\\ud800-\udfff]", path.as_posix()):
        return path
    with path.open("rb") as file:
        return _copy(file, scratch / _plain_name(path))


def _plain_name(path: Path) -> str:
    return "input" + re.sub(r"[^.a-zA-Z]", "", path.suffix)


def _copy(stream: IO[bytes] | gzip.GzipFile, path: Path) -> Path:
    with path.open("wb") as file:
        while block := stream.read(1 << 20):
            file.write(block)
            check_size(n_bytes=file.tell())
    return path


def _reader_for(path: Path) -> tuple[str, Reader]:
    """By extension or, as standard input has none, by the format's own signature."""
    suffix = path.suffix.lower()
    with path.open("rb") as file:
        start = file.read(1 << 16)
    if suffix in (".parquet", ".pq") or start.startswith(b"PAR1\x15"):
        return "Parquet", _read_parquet
    is_zip = start.startswith(b"PK\x03\x04")
    if suffix == ".npz" or (is_zip and b".npy" in start[:300]):
        return "npz", _read_npz
    if suffix in _SHEETS or (is_zip and suffix != ".zip"):
        return "a workbook", _read_workbook
    if suffix == ".arff" or re.search(rb"(?im)^@relation\s", start):
        return "ARFF", _read_arff
    if suffix in (".json", ".jsonl", ".npy", ".zip", ".tar", ".bz2", ".xz", ".pkl", ".mat"):
        raise InputError(f"{suffix} files are not read. Give CSV, Parquet, xlsx, ARFF or npz.")
    return "text", read_delimited


def _read_parquet(path: Path, options: ReadOptions, scratch: Path, notes: list[str]) -> Table:
    with connect(scratch) as connection:
        data = connection.sql(f"FROM read_parquet({literal(path)}, hive_partitioning=false)")
        check_size(data.count("*").fetchall()[0][0], len(data.columns))
        is_number = re.compile(r"u?(tiny|small|big|huge)?int(eger)?|float|double|decimal").fullmatch
        select = ", ".join(
            f"#{i + 1}::{'DOUBLE' if is_number(kind.id) else 'VARCHAR'} AS c{i}"
            for i, kind in enumerate(data.types)
        )
        arrays = data.project(select).fetchnumpy().values()
        return Table(tuple(map(array_column, clean_names(data.columns), arrays)))


def _read_workbook(path: Path, options: ReadOptions, scratch: Path, notes: list[str]) -> Table:
    from python_calamine import CalamineWorkbook

    check_size(n_bytes=20 * path.stat().st_size)  # sheets are compressed, and are read whole
    with path.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)
    names = book.sheet_names
    if options.sheet is not None:
        names = [names[find_index(options.sheet, names, "--sheet", "sheet")]]
    sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
    tables = [name for name in names if sheets[name].height > 2 and sheets[name].width > 1]
    filled = tables or [name for name in names if sheets[name].height] or names[:1]
    if len(filled) > 1:
        raise InputError(
            f"The workbook has tables on several sheets: {', '.join(map(repr, filled))}. "
            "Choose one with --sheet."
        )
    if len(names) > 1:
        notes.append(f"Read the sheet {filled[0]!r}.")
    sheet = sheets[filled[0]]
    check_size(sheet.height, sheet.width)
    cells = sheet.to_python(skip_empty_area=options.skip_rows is None)
    rows = [
        [repr(c).removesuffix(".0") if isinstance(c, float) else str(c) for c in row]
        for row in cells
    ]
    # Cells that hold numbers arrive with a point, whatever the workbook's language.
    has_fractions = any(isinstance(c, float) and c % 1 for row in cells for c in row)
    return read_rows(
        rows, replace(options, decimal=".") if has_fractions else options, scratch, notes
    )


def _read_arff(path: Path, options: ReadOptions, scratch: Path, notes: list[str]) -> Table:
    import arff

    try:
        text = path.read_text(options.encoding).removeprefix("\ufeff")
    except UnicodeError:
        raise InputError(f"The file is not {options.encoding} text. Set --encoding.") from None
    # The library knows no dates, and truncates the values of integer attributes.
    attribute = r"""(?im)^[ \t]*@attribute\s+('[^']*'|"[^"]*"|\S+)[ \t]+"""
    text = re.sub(attribute + r"date\b.*$", r"@attribute \1 string", text)
    text = re.sub(attribute + r"(integer|real|numeric)\b.*$", r"@attribute \1 numeric", text)
    content = arff.loads(text)
    names, kinds = zip(*content["attributes"], strict=True)
    cells = np.array(content["data"], dtype=object).reshape(-1, len(names))
    nominal = [isinstance(kind, list) for kind in kinds]
    return Table(tuple(map(array_column, clean_names(names), cells.T, nominal)))


def _read_npz(path: Path, options: ReadOptions, scratch: Path, notes: list[str]) -> Table:
    """One 2-D array of features, and the 1-D arrays of the same length as further columns."""
    with np.load(path, allow_pickle=False) as archive:
        check_size(n_bytes=sum(entry.file_size for entry in archive.zip.infolist()))
        arrays = {name: archive[name] for name in archive.files}
    wide = [name for name, array in arrays.items() if array.ndim == 2 and array.shape[1] > 1]
    matrices = wide or [name for name in arrays if name.lower() == "x"]
    if len(matrices) == 1:
        features = arrays.pop(matrices[0])
        rows = len(features)
        extra = {n: a.ravel() for n, a in arrays.items() if a.shape in ((rows,), (rows, 1))}
        if extra or not arrays:
            check_size(rows, features.size // max(rows, 1))
            table = as_table(features.reshape(rows, -1))
            return Table((*table.columns, *map(array_column, extra, extra.values())))
    raise InputError(
        "An npz file needs one 2-D array of features and a label for each of its rows, "
        "as numpy.savez(path, X=X, y=y) writes."
    )


def _built_in(name: str, seed: int) -> Table:
    key = name.lower().replace("-", "_")
    if key not in _BUILT_IN:
        raise InputError(f"There is no built-in data set {name!r}. {suggest(key, _BUILT_IN)}")
    from sklearn import datasets

    if key in ("moons", "circles"):
        shape = {"factor": 0.5} if key == "circles" else {}
        make = getattr(datasets, f"make_{key}")
        X, y = make(n_samples=200, noise=0.1, random_state=seed % 2**32, **shape)
        names = ["x0", "x1"]
    else:
        bunch = getattr(datasets, f"load_{key}")()
        X, y, names = bunch.data, bunch.target_names[bunch.target], bunch.feature_names
    return Table((*map(array_column, clean_names(names), X.T), array_column("target", y)))
