"""Chance levels where a certificate may have several terms. docs/terms.md has the proofs."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass

from fmscreen.data.labels import Task
from fmscreen.maps.axes import AxisSpace, PauliSpace
from fmscreen.search.scoring import CheckedScorer

SUMS_SHARE = 0.01  # of the level, for all sums together; single axes keep the rest
TILTS = 8  # ways to share a level among sets of axes, each leaning more to light ones


@dataclass(frozen=True)
class ChanceLevels:
    """Under chance, no rule on this task reaches its own level, but with probability `level`."""

    scorer: CheckedScorer
    task: Task
    level: float
    choices: int  # the preparations that the rows could have had
    with_sums: bool

    def of_axis(self, reach: int) -> float | None:
        n_axes = max(1, reach) * self.choices
        if not self.with_sums:
            return self.scorer.chance(self.task, n_axes, self.level)
        level = self.level * (1 - SUMS_SHARE)
        own = self.scorer.chance(self.task, n_axes, level)
        return own or self.scorer.chance_of_sum(self.task, 1, n_axes, level)

    def of_sum(self, n_terms: int, bits: int) -> float | None:
        """For two terms or more. The shares 1 / (k (k - 1)) add up to one, whatever k may reach."""
        level = self.level * SUMS_SHARE / (n_terms * (n_terms - 1))
        return self.scorer.chance_of_sum(self.task, n_terms, self.choices << bits, level)


def bits_to_name(axes: Sequence[int], space: AxisSpace, max_weight: int | None) -> int:
    """A length b for this set of axes, such that 2**-b adds up to at most 1 over all the sets of
    as many. It is shorter for light axes, of which there are few."""
    if not isinstance(space, PauliSpace):
        return (math.comb(space.size, len(axes)) - 1).bit_length()
    heaviest = min(max_weight or space.n_qubits, space.n_qubits)
    return _pauli_bits(space.n_qubits, heaviest, len(axes), sum(map(space.weight, axes)))


@functools.lru_cache(maxsize=4096)
def _pauli_bits(n_qubits: int, heaviest: int, n_terms: int, total_weight: int) -> int:
    """Tilt j gives an axis a share in proportion to 2**(-j * weight), and a set of k axes k! times
    the product of theirs."""
    counts = {w: math.comb(n_qubits, w) * 3**w for w in range(1, heaviest + 1)}
    sets = [math.comb(sum(counts.values()), n_terms)]
    for tilt in range(1, TILTS):
        total = sum(count << tilt * (heaviest - weight) for weight, count in counts.items())
        own = math.factorial(n_terms) << tilt * (heaviest * n_terms - total_weight)
        sets.append(-(-(total**n_terms) // own))
    return (TILTS * min(sets) - 1).bit_length()
