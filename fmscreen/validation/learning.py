"""Whether the best QSVM has learned anything, allowing for all that it was chosen from."""

from statistics import NormalDist

from fmscreen.results.ranking import Ranking
from fmscreen.results.records import Confirmation
from fmscreen.validation.entrants import kernels_per_map
from fmscreen.validation.tuning import C_VALUES, FOLDS_SPREAD, Tuning

RISK = 0.05  # of a recommendation where no model beats the majority class
# Models that have found the same signal err on the same rows, and so count as few tries.
# benchmarks/probabilities.py tries this where the signal is real and yet never beats the majority.
DISTINCT_MODELS = 16


def has_learned(ranking: Ranking) -> bool:
    best = ranking.best_confirmed
    if best is None or (found := best.confirmation) is None:
        return False
    return beats_luck(found, ranking, best.choices, scored=found.score is not None)


def beats_luck(found: Confirmation | Tuning, ranking: Ranking, choices: int, scored: bool) -> bool:
    """Its predictions must follow the labels, by a union bound over the maps, their preparations
    and their SVMs. And they must beat the majority class."""
    options = ranking.options
    kernels = len(ranking) * choices * kernels_per_map(options.kernel)
    tries = kernels * len(options.C or C_VALUES) * (1 + scored)
    follows = (found.association or 0) >= FOLDS_SPREAD * _standard_errors(tries)
    return follows and (found.evidence or 0) >= _standard_errors(min(tries, DISTINCT_MODELS))


def _standard_errors(tries: int) -> float:
    return -NormalDist().inv_cdf(RISK / min(tries, 10**300))
