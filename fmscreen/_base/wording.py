"""Users' names and counts, made fit to show in a message, a terminal or a page."""

import re
import textwrap
from collections.abc import Iterable, Sequence

WIDTH = 80
# Control characters, lone surrogates, non-characters, and marks that reorder the text after them.
_UNSHOWABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def escaped(character: str) -> str:
    return character.encode("unicode_escape").decode()


def printable(text: object) -> str:
    """One line, with each character that cannot be shown written as its escape."""
    return _UNSHOWABLE.sub(lambda match: escaped(match[0]), str(text))


def wrap(text: object, first: str = "", rest: str | None = None) -> list[str]:
    """Lines that fit the width. A long word stays whole, so that it can be pasted."""
    return textwrap.wrap(
        printable(text),
        WIDTH,
        initial_indent=first,
        subsequent_indent=" " * len(first) if rest is None else rest,
        break_long_words=False,
        break_on_hyphens=False,
    )


def number(count: int) -> str:
    """A whole number of any size."""
    from decimal import Decimal

    return f"{count:,}" if count < 10**12 else f"{Decimal(count):.1e}"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{number(count)} {noun if count == 1 else plural or noun + 's'}"


def listing(names: Iterable[str], most: int = 6) -> str:
    """The first few names, quoted, for a one-line message."""
    quoted = [repr(name[:40]) for name in names]
    more = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + more


def aligned(rows: Iterable[Sequence[str]], alignments: Sequence[str]) -> list[str]:
    """A line for each row, in columns that are each aligned "left" or "right"."""
    from tabulate import tabulate

    return tabulate(rows, tablefmt="plain", disable_numparse=True, colalign=alignments).split("\n")
