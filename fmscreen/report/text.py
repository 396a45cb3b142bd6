"""Users' names and numbers, made fit to show."""

import math
import numbers
import re
from decimal import Decimal

from fmscreen.specs import require

# Control characters, lone surrogates, non-characters, and marks that reorder the text after them.
_UNSHOWABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def escaped(character: str) -> str:
    return character.encode("unicode_escape").decode()


def visible(name: object) -> str:
    """A name with each character that cannot be shown written as its escape."""
    return _UNSHOWABLE.sub(lambda match: escaped(match[0]), str(name))


def shortened(text: str, most: int) -> str:
    """At most so many characters. The middle goes, since specs differ at either end."""
    half = (most - 1) // 2
    return text if len(text) <= most else f"{text[:half]}…{text[half + 1 - most :]}"


def score(value: float | None) -> str:
    """Three decimals. Only a perfect score reads 1.000."""
    if value is None:
        return "\N{EN DASH}"
    return f"{min(value, 0.999) if value < 1 - 1e-12 else value:.3f}"


def bound(value: float | None) -> str:
    """A lower bound, rounded down so that it stays one."""
    return score(value and math.floor(value * 1000) / 1000)


def number(count: int) -> str:
    """A whole number of any size."""
    return f"{count:,}" if count < 10**12 else f"{Decimal(count):.1e}"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{number(count)} {noun if count == 1 else plural or noun + 's'}"


def require_top(top: int | None) -> None:
    usable = top is None or (isinstance(top, numbers.Integral) and top >= 1)
    require(usable, "top", top, "a number of candidates, 1 or more, or None for all")
