"""How many axes, and how heavy, a search can afford: in time, and in its chance level."""

import bisect
import math
from collections.abc import Callable

from fmscreen import CHANCE_LEVEL, Job

REACHABLE_GAIN = 0.6  # chance should stay within this share of the way from the majority to 1
MOST_LISTED = 50_000


def heaviest(job: Job, allowed: Callable[[int], bool]) -> int:
    """The last weight in range before one is not `allowed`."""
    most = job.max_weight or getattr(job.space, "n_qubits", 1)
    return next((weight - 1 for weight in range(1, most + 1) if not allowed(weight)), most)


def chance_weight(job: Job) -> int:
    """The heaviest weight at which chance stays within `REACHABLE_GAIN`: 0.8, on even classes.

    On too few rows for that, it is 2 if a perfect score would still beat chance, and otherwise 1.
    """
    few, many = job.class_sizes

    def heaviest_under(gain: float) -> int:
        odds = _log_choose(few + many, few) - _log_choose(few + many, many + int(gain * few))
        most = odds + math.log(CHANCE_LEVEL / 2)
        return heaviest(job, lambda weight: math.log(job.space.count(weight)) <= most)

    return max(1, min(2, heaviest_under(1.0)), heaviest_under(REACHABLE_GAIN))


def listable(job: Job, seconds: float) -> int:
    """How many axes can be listed in about this time."""
    return bisect.bisect(range(1, MOST_LISTED + 1), seconds, key=job.list_seconds)


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
