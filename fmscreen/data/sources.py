"""From a path, standard input or a built-in name to a table of all its columns."""

import gzip
import json
import re
import sys
import tempfile
import zlib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from fmscreen._base.errors import InputError, suggest
from fmscreen.data.convert import array_column
from fmscreen.data.delimited import encoding_of, read_delimited, read_rows
from fmscreen.data.engine import connect, literal
from fmscreen.data.matrices import LIBSVM_ROWS, read_libsvm, read_npz
from fmscreen.data.options import ReadOptions, check_size
from fmscreen.data.selection import find_index
from fmscreen.data.table import Table, clean_names

_BUILT_IN = ("breast_cancer", "iris", "wine", "digits", "moons", "circles")
_SHEETS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")

Reader = Callable[[Path, ReadOptions, Path, list[str]], Table | tuple[Table, Table | None]]


class Content(NamedTuple):
    table: Table
    declares_label: bool = False  # whether its format has the label in the last column
    test: Table | None = None  # rows that the file itself sets aside
    is_sparse: bool = False  # whether a column that it lacks is all zeros


def read_source(source: str, options: ReadOptions, notes: list[str]) -> Content:
    if source.startswith("sklearn:"):
        return Content(_built_in(source.removeprefix("sklearn:"), options.seed), True)
    with tempfile.TemporaryDirectory(prefix="fmscreen-") as folder:
        try:
            path = _plain_file(source, Path(folder))
            kind, reader = _reader_for(path)
            made = reader(path, options, Path(folder), notes)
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
    table, test = (made, None) if isinstance(made, Table) else made
    check_size(len(table), len(table.columns))
    return Content(
        table, reader in (_read_arff, read_npz, read_libsvm), test, reader is read_libsvm
    )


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
        return "npz", read_npz
    if suffix in _SHEETS or (is_zip and suffix != ".zip"):
        return "a workbook", _read_workbook
    if suffix == ".arff" or re.search(rb"(?im)^@relation\s", start):
        return "ARFF", _read_arff
    if suffix in (".libsvm", ".svm", ".svmlight") or LIBSVM_ROWS.match(start):
        return "libsvm", read_libsvm
    if suffix in (".json", ".jsonl", ".npy", ".zip", ".tar", ".bz2", ".xz", ".pkl", ".mat"):
        raise InputError(
            f"{suffix} files are not read. Give CSV, Parquet, xlsx, ARFF, npz or libsvm."
        )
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
        saved = f"SELECT value FROM parquet_kv_metadata({literal(path)}) WHERE key = 'pandas'::BLOB"
        frames = [json.loads(value) for (value,) in connection.sql(saved).fetchall()]
        index = [name for frame in frames for name in frame.get("index_columns", ())]
        columns = map(array_column, clean_names(data.columns), arrays, strict=True)
        each = zip(columns, data.columns, strict=True)
        return Table(tuple(replace(column, is_index=name in index) for column, name in each))


def _read_workbook(path: Path, options: ReadOptions, scratch: Path, notes: list[str]) -> Table:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    check_size(n_bytes=20 * path.stat().st_size)  # sheets are compressed, and are read whole
    with path.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)
    names = [one.name for one in book.sheets_metadata if one.visible == SheetVisibleEnum.Visible]
    if options.sheet is not None or not names:
        names = book.sheet_names
        names = [names[find_index(options.sheet or 0, names, "--sheet", "sheet")]]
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

    encoding = encoding_of(path, options)
    try:
        text = path.read_text(encoding).removeprefix("\ufeff")
    except UnicodeError:
        raise InputError(f"The file is not {encoding} text. Set --encoding.") from None
    # The library knows no dates, and truncates the values of integer attributes.
    attribute = r"""(?im)^[ \t]*@attribute\s+('(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|\S+)[ \t]+"""
    text = re.sub(attribute + r"date\b.*$", r"@attribute \1 string", text)
    text = re.sub(attribute + r"(integer|real|numeric)\b.*$", r"@attribute \1 numeric", text)
    content = arff.loads(text)
    names, kinds = zip(*content["attributes"], strict=True)
    cells = np.array(content["data"], dtype=object).reshape(-1, len(names))
    names = tuple(re.sub(r"""\\(['"])""", r"\1", name) for name in names)
    nominal = [isinstance(kind, list) for kind in kinds]
    return Table(tuple(map(array_column, clean_names(names), cells.T, nominal, strict=True)))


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
    return Table(
        (*map(array_column, clean_names(names), X.T, strict=True), array_column("target", y))
    )
