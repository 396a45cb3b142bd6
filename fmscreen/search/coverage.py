"""What uniform sampling guarantees: the paper's Theorem 3 and Corollary 1."""

import math
from fractions import Fraction

from fmscreen._base.public import public
from fmscreen._base.specs import require

MOST_TERMS = 10**6


@public()
def coverage_probability(p: float, t: int, d: int) -> float:
    """Theorem 3, exactly: the chance that t distinct axes of d include one of the best p * d."""
    _check(p, t)
    require(t <= d, "t", t, f"at most d = {d}")
    share = Fraction(p) * d
    good = math.floor(share * (1 + Fraction(1, 2**51)))  # 0.29 * 100 is 29, despite round-off
    if t > d - good:
        return 1.0
    few, many = sorted((t, good))  # the formula is symmetric in the two
    if few > MOST_TERMS:  # the terms then barely differ, or the chance rounds to 1 anyway
        return -math.expm1(few * math.log1p(-(many / (d - few // 2))))
    return -math.expm1(math.fsum(math.log1p(-(many / (d - i))) for i in range(few)))


@public()
def coverage_bound(p: float, t: int) -> float:
    """Theorem 3's lower bound on that chance, for any d: 1 - (1 - p) ** t."""
    _check(p, t)
    return float(t > 0) if p == 1 else -math.expm1(t * math.log1p(-p))


@public()
def sample_size(p: float, delta: float) -> int:
    """Corollary 1: enough axes to meet one of the best share p, with probability 1 - delta."""
    require(0 < p <= 1, "p", p, "above 0 and at most 1")
    require(0 < delta < 1, "delta", delta, "between 0 and 1")
    return math.ceil(-math.log(delta) / p)


def _check(p: float, t: int) -> None:
    require(0 <= p <= 1, "p", p, "from 0 to 1")
    require(t >= 0, "t", t, "zero or more")
