"""How far a simulated expectation may be from the true one."""

import math

from fmscreen._base.errors import InputError
from fmscreen._base.public import public

LEAST_EPSILON = 1e-9
MOST_EPSILON = 1e-3
SINGLE_EPSILON = 1e-5  # for values that came in single precision
_UNIT = 2.0**-53


@public()
def simulation_epsilon(angle_sum: float, n_gates: int = 0) -> float:
    """Epsilon for a float64 simulation whose |angles| add up to at most `angle_sum` on any row.

    An angle that is off by d moves an expectation by at most d. Each angle is allowed eight
    roundings in its formula, and each gate 32 in its matrix and its products.
    """
    if not math.isfinite(angle_sum):
        raise InputError(
            "An angle is NaN or infinite on some row: X is too large, or outside the domain of "
            "the map's formula. Rescale X into that domain: prepare='unit' (--prepare unit) gives "
            "[0, 1], which suits arccos, arcsin and sqrt."
        )
    epsilon = max(LEAST_EPSILON, _UNIT * (8 * angle_sum + 32 * n_gates))
    if epsilon > MOST_EPSILON:
        raise InputError(
            f"The angles add up to {angle_sum:.2g} radians, too large for double precision to "
            "resolve. Rescale X, for example to [0, pi]."
        )
    return epsilon
