"""A source as features and labels, with a note for everything done on the way."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fmscreen._base.errors import InputError
from fmscreen._base.public import public
from fmscreen._base.wording import counted, listing
from fmscreen.data import splitting
from fmscreen.data.options import ReadOptions
from fmscreen.data.selection import find_index, find_indices, guess_target
from fmscreen.data.sources import Content, read_source
from fmscreen.data.spellings import labels_of, merge_spellings, with_codes_kept, with_gaps_decided
from fmscreen.data.stacking import stacked
from fmscreen.data.table import Column, Table
from fmscreen.data.usefulness import reasons_to_leave_out, subjects_in, without

_TOTAL = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.I)


@public("fmscreen.data")
@dataclass(frozen=True, eq=False)
class Dataset:
    table: Table
    labels: np.ndarray
    target: str
    notes: tuple[str, ...]
    weights: np.ndarray | None = None
    groups: np.ndarray | None = None
    test: tuple[Table, np.ndarray, np.ndarray | None] | None = None  # rows, labels and groups


class _Roles(NamedTuple):
    """The places of the columns, by what they are for."""

    target: int
    features: list[int]
    weight: int | None
    group: int | None


def read_dataset(
    source: str | os.PathLike[str],
    options: ReadOptions | None = None,
    test: str | os.PathLike[str] | None = None,
) -> Dataset:
    """Read a path, `-` (standard input) or `sklearn:NAME`, and any `test` rows in the same way."""
    options = options or ReadOptions()
    notes: list[str] = []
    content = read_source(os.fspath(source), options, notes)
    whole = _checked(content.table, notes)
    roles = _choose_columns(whole, options, content.declares_label, notes)
    in_test = np.zeros(len(whole), bool)
    if below := _test_rows(content, test, options, notes):
        whole, in_test = stacked(whole, below), np.r_[in_test, np.ones(len(below), bool)]
    label = with_gaps_decided(whole.columns[roles.target], options.labels)
    if not (labelled := _labelled_rows(label, in_test, notes)).all():
        whole, label, in_test = whole.take(labelled), label.take(labelled), in_test[labelled]
    labels, n_rows = labels_of(label, options.labels, notes), int(np.count_nonzero(~in_test))
    table = Table(tuple(whole.columns[place] for place in roles.features))
    group = None if roles.group is None else whole.columns[roles.group]
    if not options.columns:  # judged without the test rows
        reasons = reasons_to_leave_out(
            table.take(slice(n_rows)), Column(label.name, labels[:n_rows])
        )
        if group is None and (group := subjects_in(table, reasons)):
            notes.append(f"Took {group.name!r} as the groups; --group picks others, --drop none.")
        table, left_out = without(table, reasons)
        notes += left_out
    for column in table.columns:
        column.check()
    columns = [with_codes_kept(column, options.labels, notes) for column in table.columns]
    table = Table(tuple(merge_spellings(column, notes) for column in columns))
    groups = None if group is None else _groups(group, notes)
    rows: np.ndarray | slice = slice(n_rows)
    if options.max_rows is not None and options.max_rows < n_rows:
        rows = _stratified_rows(labels[rows], options.max_rows, options.seed)
        notes.append(f"Took a stratified sample of {options.max_rows:,} of the {n_rows:,} rows.")
    weights = None if roles.weight is None else _weights(whole.columns[roles.weight], n_rows)[rows]

    def part(rows: np.ndarray | slice) -> tuple[Table, np.ndarray, np.ndarray | None]:
        return table.take(rows), labels[rows], None if groups is None else groups[rows]

    (features, y, own_groups), held = part(rows), part(in_test) if in_test.any() else None
    notes += _encoding_notes(features)
    return Dataset(features, y, label.name, tuple(notes), weights, own_groups, held)


def _checked(whole: Table, notes: list[str]) -> Table:
    if not len(whole):
        raise InputError("The file has no data rows.")
    if len(whole.columns) < 2:
        raise InputError(
            "The file has one column, but a label and at least one feature are needed. "
            "If it has more, name what separates them with --separator."
        )
    return without_totals(whole, notes)


def _test_rows(
    content: Content, path: str | os.PathLike[str] | None, options: ReadOptions, notes: list[str]
) -> Table | None:
    if path is None:
        return content.test
    try:
        other = read_source(os.fspath(path), options, notes)
        table = _checked(other.test or other.table, notes)
    except InputError as error:
        raise InputError(f"In the test data: {error}") from error
    absent = [name for name in content.table.names if other.is_sparse and name not in table.names]
    return Table((*table.columns, *(Column(name, np.zeros(len(table))) for name in absent)))


def _choose_columns(whole: Table, options: ReadOptions, declared: bool, notes: list[str]) -> _Roles:
    names = whole.names
    others = {"--drop": find_indices(options.drop, names, "--drop")}
    for flag, key in ("--sample-weight", options.sample_weight), ("--group", options.group):
        others[flag] = [] if key is None else [find_index(key, names, flag)]
    taken = [place for places in others.values() for place in places]
    if options.target is None:
        target = guess_target(whole, taken, declared)
        notes.append(f"Took {names[target]!r} as the label; --target picks another.")
    else:
        target = find_index(options.target, names, "--target")
    wanted = find_indices(options.columns, names, "--columns")
    for flag, places in {"--columns": wanted, **others}.items():
        if target in places:
            raise InputError(f"{names[target]!r} is the label. Take it out of {flag}.")
    kept = [place for place in wanted or range(len(names)) if place not in (target, *taken)]
    if not kept:
        raise InputError("No feature column is left. Drop fewer columns with --drop.")
    return _Roles(
        target, kept, *(next(iter(others[f]), None) for f in ("--sample-weight", "--group"))
    )


def _weights(column: Column, n_rows: int) -> np.ndarray:
    values = column.values[:n_rows]
    wrong = (
        ~(np.isfinite(values) & (values >= 0))
        if column.categories is None
        else np.ones(n_rows, bool)
    )
    if wrong.any():
        raise InputError(
            f"--sample-weight {column.name!r} must hold a number, zero or more, in every row. "
            f"Data row {wrong.argmax() + 1} does not."
        )
    return values


def _groups(column: Column, notes: list[str]) -> np.ndarray:
    column = merge_spellings(column.as_written or column, notes)
    if column.missing.any():
        raise InputError(
            f"--group {column.name!r} must name a group in every row, the test rows too. Data row "
            f"{column.missing.argmax() + 1} has none."
        )
    return column.values


def _labelled_rows(label: Column, in_test: np.ndarray, notes: list[str]) -> np.ndarray:
    if label.fault:
        cause = label.fault.partition(" Correct")[0]
        raise InputError(f"{cause} It is the label: correct it, or remove the row.")
    missing = label.missing
    if missing[~in_test].all():
        raise InputError(f"The label column {label.name!r} is empty. Choose another with --target.")
    if in_test.any() and missing[in_test].all():
        raise InputError(f"The test data has no labels in {label.name!r}, so it can test nothing.")
    if missing.any():
        notes.append(f"Dropped {counted(int(missing.sum()), 'row')} without a label.")
    return ~missing


def imputation_notes(columns: Iterable[Column]) -> Iterator[str]:
    """One sentence, if these columns have gaps."""
    gaps = {column.name: int(np.count_nonzero(column.missing)) for column in columns}
    if gaps := {name: count for name, count in gaps.items() if count}:
        yield f"Imputed {counted(sum(gaps.values()), 'missing value')} in {listing(gaps)}."


def _encoding_notes(table: Table) -> Iterator[str]:
    flags = [column.name for column in table.columns if column.is_flag]
    yield from imputation_notes(column for column in table.columns if column.name not in flags)
    if flags:
        yield f"Took a blank for the other value in {listing(flags)}."
    if categorical := [c.name for c in table.columns if c.categories is not None]:
        yield f"Encoded the categories of {listing(categorical)}."


def without_totals(table: Table, notes: list[str]) -> Table:
    """Drop a spreadsheet's closing rows of sums or means."""
    for column in table.columns:
        code = column.values[-1]
        if column.categories and code >= 0 and len(table) > 5:
            word = column.categories[code]
            if _TOTAL.fullmatch(word) and np.count_nonzero(column.values == code) == 1:
                notes.append(f"Dropped the closing row {word!r}.")
                return without_totals(table.take(slice(-1)), notes)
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
