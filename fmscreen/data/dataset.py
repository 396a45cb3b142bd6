"""A source as features and labels, with a note for everything done on the way."""

import os
import re
import unicodedata
from dataclasses import dataclass, replace

import numpy as np

from fmscreen._base.errors import InputError
from fmscreen._base.public import public
from fmscreen._base.wording import counted, listing
from fmscreen.data import splitting
from fmscreen.data.cells import text_column
from fmscreen.data.options import ReadOptions
from fmscreen.data.selection import find_index, find_indices, guess_target, useful_columns
from fmscreen.data.sources import read_source
from fmscreen.data.table import Column, Table

_TOTAL = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.I)


@public("fmscreen.data")
@dataclass(frozen=True, eq=False)
class Dataset:
    table: Table
    labels: np.ndarray
    target: str
    notes: tuple[str, ...]
    weights: np.ndarray | None = None


def read_dataset(source: str | os.PathLike[str], options: ReadOptions | None = None) -> Dataset:
    """Read a path, `-` (standard input) or `sklearn:NAME`."""
    options = options or ReadOptions()
    notes: list[str] = []
    whole, last_is_label = read_source(os.fspath(source), options, notes)
    if not len(whole):
        raise InputError("The file has no data rows.")
    if len(whole.columns) < 2:
        raise InputError(
            "The file has one column, but a label and at least one feature are needed. "
            "If it has more, name what separates them with --separator."
        )
    whole = _without_totals(whole, notes)
    target, features, weight = _choose_columns(whole, options, last_is_label, notes)
    table, label = _labelled_rows(features, target, notes)
    weights = None if weight is None else _weights(weight, ~target.missing)
    labels = _labels(label, notes)
    if not options.columns:
        table, left_out = useful_columns(table, Column(label.name, labels))
        notes += left_out
    for column in table.columns:
        column.check()
    # Case tells short codes apart, as in the genotypes AA, Aa and aa.
    table = Table(tuple(_merge_spellings(column, notes, shortest=3) for column in table.columns))
    if options.max_rows is not None and options.max_rows < len(labels):
        rows = _stratified_rows(labels, options.max_rows, options.seed)
        notes.append(f"Took a stratified sample of {len(rows):,} of the {len(labels):,} rows.")
        table, labels = table.take(rows), labels[rows]
        weights = None if weights is None else weights[rows]
    gaps = {c.name: n for c in table.columns if (n := int(np.count_nonzero(c.missing)))}
    if gaps:
        notes.append(f"Imputed {counted(sum(gaps.values()), 'missing value')} in {listing(gaps)}.")
    if categorical := [c.name for c in table.columns if c.categories is not None]:
        notes.append(f"Encoded the categories of {listing(categorical)}.")
    return Dataset(table, labels, target.name, tuple(notes), weights)


def _choose_columns(
    whole: Table, options: ReadOptions, last_is_label: bool, notes: list[str]
) -> tuple[Column, Table, Column | None]:
    """The label, the features and the sample weights."""
    names = whole.names
    dropped = find_indices(options.drop, names, "--drop")
    weight = []
    if options.sample_weight is not None:
        weight = [find_index(options.sample_weight, names, "--sample-weight")]
    if options.target is None:
        target = guess_target(whole, dropped + weight, last_is_label)
        notes.append(f"Took {names[target]!r} as the label; --target picks another.")
    else:
        target = find_index(options.target, names, "--target")
    wanted = find_indices(options.columns, names, "--columns")
    for flag, indices in (("--columns", wanted), ("--drop", dropped), ("--sample-weight", weight)):
        if target in indices:
            raise InputError(f"{names[target]!r} is the label. Take it out of {flag}.")
    kept = [i for i in wanted or range(len(names)) if i not in (target, *dropped, *weight)]
    if not kept:
        raise InputError("No feature column is left. Drop fewer columns with --drop.")
    features = Table(tuple(whole.columns[i] for i in kept))
    return whole.columns[target], features, whole.columns[weight[0]] if weight else None


def _weights(column: Column, used: np.ndarray) -> np.ndarray:
    column.check()
    wrong = used & ~(column.values >= 0) if column.categories is None else used
    if wrong.any():
        raise InputError(
            f"--sample-weight {column.name!r} must hold a number, zero or more, in every row. "
            f"Data row {wrong.argmax() + 1} does not."
        )
    return column.values[used]


def _labelled_rows(table: Table, label: Column, notes: list[str]) -> tuple[Table, Column]:
    if label.fault:
        cause = label.fault.partition(" Correct")[0]
        raise InputError(f"{cause} It is the label: correct it, or remove the row.")
    missing = label.missing
    if missing.all():
        raise InputError(f"The label column {label.name!r} is empty. Choose another with --target.")
    if not missing.any():
        return table, label
    notes.append(f"Dropped {counted(int(missing.sum()), 'row')} without a label.")
    return table.take(~missing), label.take(~missing)


def _labels(column: Column, notes: list[str]) -> np.ndarray:
    """Numbers as numbers; each word in its commonest spelling."""
    if column.categories is None:
        values = column.values
        whole = np.abs(values).max() < 2**53 and (values == np.floor(values)).all()
        return values.astype(np.int64) if whole else values
    names = column.categories
    declared = text_column(column.name, names)  # ARFF declares numbers as categories
    if declared.categories is None:
        return _labels(declared.take(column.values), notes)
    longest = max(names, key=len)
    if len(longest) > 200:
        raise InputError(
            f"The label {longest[:40]!r}... is too long for a class name. Look for an unclosed "
            "quote, or choose another column with --target."
        )
    return np.array(names)[_merge_spellings(column, notes, shortest=0).values]


def _merge_spellings(column: Column, notes: list[str], shortest: int) -> Column:
    """Give words that differ only in case, spacing or a final period their commonest spelling."""
    if column.categories is None:
        return column
    names = column.categories
    counts = np.bincount(column.present, minlength=len(names))
    commonest: dict[str, int] = {}
    merged = np.append(np.arange(len(names), dtype=np.int32), np.int32(-1))
    for code in np.argsort(-counts, kind="stable"):
        key = " ".join(unicodedata.normalize("NFKC", names[code]).casefold().split())
        if len(key) >= shortest:
            merged[code] = commonest.setdefault(key.removesuffix(".") or key, code)
    changes = [f"{names[a]!r} as {names[b]!r}" for a, b in enumerate(merged[:-1]) if a != b]
    if not changes:
        return column
    notes.append(f"Read {', '.join(changes[:4])}{', ...' * (len(changes) > 4)} in {column.name!r}.")
    return replace(column, values=merged[column.values])


def _without_totals(table: Table, notes: list[str]) -> Table:
    """Drop a spreadsheet's closing rows of sums or means."""
    for column in table.columns:
        code = column.values[-1]
        if column.categories and code >= 0 and len(table) > 5:
            word = column.categories[code]
            if _TOTAL.fullmatch(word) and np.count_nonzero(column.values == code) == 1:
                notes.append(f"Dropped the closing row {word!r}.")
                return _without_totals(table.take(slice(-1)), notes)
    return table


def _stratified_rows(labels: np.ndarray, size: int, seed: int) -> np.ndarray:
    """`size` rows in file order, with the classes in proportion and none of them lost."""
    _, codes, counts = np.unique(labels, return_inverse=True, return_counts=True)
    if size < len(counts):
        raise InputError(
            f"--max-rows {size} cannot hold all {len(counts):,} classes. Raise it, or check "
            "--target."
        )
    return np.flatnonzero(splitting.choose(codes, size, seed))
