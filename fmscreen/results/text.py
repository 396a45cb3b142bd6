"""Names and scores as a report shows them."""

import math
import numbers

from fmscreen._base.specs import require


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


def require_top(top: int | None) -> None:
    usable = top is None or (isinstance(top, numbers.Integral) and top >= 1)
    require(usable, "top", top, "a number of candidates, 1 or more, or None for all")
