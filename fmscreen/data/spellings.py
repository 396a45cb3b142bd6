"""Which spellings in a column of words mean the same, and which labels mean that there is none."""

import unicodedata
from dataclasses import replace

import numpy as np

from fmscreen._base.errors import InputError
from fmscreen._base.wording import counted, listing
from fmscreen.data.cells import text_column
from fmscreen.data.table import Column

SHORTEST_WORD = 3  # case tells shorter codes apart, as in the genotypes AA, Aa and aa
RARE = 0.1  # a share of the rows up to which a spelling is taken for a slip, or NA for a gap
_CHOOSE = "Say which with --labels exact or --labels tidy."


def with_gaps_decided(label: Column, reading: str | None) -> Column:
    """The label column with NA and its kin as classes, or as gaps."""
    written = label.as_written
    if written is None or reading == "tidy":
        return label
    if reading == "exact":
        return written
    doubtful = label.missing & ~written.missing
    if doubtful.mean() > RARE or _has_the_code_na(label):
        words = [(written.categories or ())[code] for code in np.unique(written.values[doubtful])]
        raise InputError(
            f"In {counted(int(doubtful.sum()), 'row')} the label is {listing(words)}, which could "
            f"be a class (exact) or mean that there is no label (tidy). {_CHOOSE}"
        )
    return label


def with_codes_kept(feature: Column, reading: str | None, notes: list[str]) -> Column:
    """Among codes such as EU and SA, NA is one too: a gap that is read so loses nothing."""
    if reading == "tidy" or len(feature.categories or ()) < 2 or not _has_the_code_na(feature):
        return feature
    notes.append(f"Read 'NA' in {feature.name!r} as a category; --labels tidy makes it a gap.")
    return feature.as_written or feature


def _has_the_code_na(column: Column) -> bool:
    if column.as_written is None or "NA" not in (column.as_written.categories or ()):
        return False
    return all(name.isupper() and 1 < len(name) < 5 for name in column.categories or ())


def labels_of(column: Column, reading: str | None, notes: list[str]) -> np.ndarray:
    """Numbers as numbers; each word in its commonest spelling, unless the reading is exact."""
    if column.categories is None:
        values = column.values
        whole = np.abs(values).max() < 2**53 and (values == np.floor(values)).all()
        return values.astype(np.int64) if whole else values
    names = column.categories
    declared = text_column(column.name, names)  # ARFF declares numbers as categories
    if declared.categories is None and not declared.missing.any():
        return labels_of(declared.take(column.values), reading, notes)
    longest = max(names, key=len)
    if len(longest) > 200:
        raise InputError(
            f"The label {longest[:40]!r}... is too long for a class name. Look for an unclosed "
            "quote, or choose another column with --target."
        )
    merged = column if reading == "exact" else merge_spellings(column, notes, shortest=0)
    for code in np.unique(column.values[merged.values != column.values]) if not reading else ():
        usual = merged.values[np.argmax(column.values == code)]
        share = np.mean(column.values[merged.values == usual] == code)
        if len(names[code]) < SHORTEST_WORD and share > RARE and names[code].lower() != "no":
            raise InputError(
                f"The labels {names[code]!r} and {names[usual]!r} could be two classes (exact) or "
                f"one (tidy). {_CHOOSE}"
            )
    return np.array(names)[merged.values]


def spelling_key(word: str, shortest: int) -> str | None:
    """The same for words that differ only in case, spacing or a final period; None if short."""
    key = " ".join(unicodedata.normalize("NFKC", word).casefold().split())
    return (key.removesuffix(".") or key) if len(key) >= shortest else None


def fitted_spelling(word: str, known: list[str], shortest: int) -> str:
    """The known word that this one is a spelling of, or else itself."""
    key = None if word in known else spelling_key(word, shortest)
    return next((one for one in known if key and spelling_key(one, shortest) == key), word)


def merge_spellings(column: Column, notes: list[str], shortest: int = SHORTEST_WORD) -> Column:
    """Give words with the same key their commonest spelling."""
    if column.categories is None:
        return column
    names = column.categories
    counts = np.bincount(column.present, minlength=len(names))
    commonest: dict[str, int] = {}
    merged = np.append(np.arange(len(names), dtype=np.int32), np.int32(-1))
    for code in np.argsort(-counts, kind="stable"):
        if (key := spelling_key(names[code], shortest)) is not None:
            merged[code] = commonest.setdefault(key, int(code))
    changes = [f"{names[a]!r} as {names[b]!r}" for a, b in enumerate(merged[:-1]) if a != b]
    if not changes:
        return column
    notes.append(f"Read {', '.join(changes[:4])}{', ...' * (len(changes) > 4)} in {column.name!r}.")
    return replace(column, values=merged[column.values])
