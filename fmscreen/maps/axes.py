"""Axes as integers. Python's integers have no width, so a space can be far beyond 2**64."""

import itertools
import math
import operator
import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import FrozenInstanceError, dataclass
from typing import Any, NoReturn

import numpy as np

from fmscreen._base.errors import InputError
from fmscreen._base.public import public

CONSTANT = "I"  # the axis on which every row is 1
PAULIS = "IXYZ"


def set_bits(mask: int) -> list[int]:
    """The positions of the ones in `mask`, ascending."""
    bits = []
    while mask:
        bits.append((mask & -mask).bit_length() - 1)
        mask &= mask - 1
    return bits


@public()
@dataclass(frozen=True)
class AxisSpace:
    """Axes numbered from 0 and written "`noun` 7". Each has weight 1."""

    size: int
    noun: str = "axis"

    def label(self, axis: int) -> str:
        return f"{self.noun} {axis}"

    def parse(self, axis: str | int) -> int | None:
        """The index of an axis given by label or index. None is the constant axis."""
        index = self._parse_label(axis.strip()) if isinstance(axis, str) else operator.index(axis)
        if index is not None and not 0 <= index < self.size:
            raise InputError(f"There is no axis {axis!r}: indices run from 0 to {self.size - 1}.")
        return index

    def _parse_label(self, label: str) -> int | None:
        number = label.removeprefix(self.noun).strip()
        if label != CONSTANT and not number.isdecimal():
            raise InputError(f"{label!r} is not an axis here; write one like {self.label(0)!r}.")
        return None if label == CONSTANT else int(number)

    def weight(self, axis: int) -> int:
        return 1

    def weights(self) -> np.ndarray:
        """That of every axis in turn."""
        return np.ones(self.size, np.int8)

    def count(self, max_weight: int | None = None) -> int:
        """How many axes have at most this weight."""
        return 0 if max_weight == 0 else self.size

    def blocks(self, length: int, max_weight: int | None = None) -> Iterator[Sequence[int]]:
        """Those axes, `length` at a time, by weight and then by index."""
        stop = self.count(max_weight)
        return (range(first, min(first + length, stop)) for first in range(0, stop, length))

    def pick(self, rng: random.Random, max_weight: int | None = None) -> int:
        """One of those axes, uniformly."""
        return rng.randrange(self.size)


@public()
class PauliSpace(AxisSpace):
    """Pauli strings on `n_qubits`. Base-4 digit q of an index is I, X, Y or Z on qubit q."""

    n_qubits: int
    _low_bits: int

    def __init__(self, n_qubits: int) -> None:
        self.__dict__.update(size=4**n_qubits, n_qubits=n_qubits, _low_bits=4**n_qubits // 3)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise FrozenInstanceError(f"cannot assign to field {name!r}")  # samplers are given it

    def factors(self, axis: int) -> list[tuple[int, str]]:
        """The (qubit, Pauli) pairs of an axis, without the identities."""
        return [(bit // 2, PAULIS[axis >> bit & 3]) for bit in set_bits(self._support(axis))]

    def label(self, axis: int) -> str:
        return " ".join(f"{pauli}{qubit}" for qubit, pauli in self.factors(axis)) or CONSTANT

    def _parse_label(self, label: str) -> int:
        if label == CONSTANT:
            return 0
        if not re.fullmatch(r"([IXYZ][0-9]+\s*)+", label):
            raise InputError(f"{label!r} is not an axis; write one like 'X0 Z3'.")
        factors = {int(qubit): p for p, qubit in re.findall(r"([IXYZ])([0-9]+)", label)}
        if len(factors) < sum(map(label.count, PAULIS)):
            raise InputError(f"The axis {label!r} names a qubit twice.")
        if max(factors) >= self.n_qubits:
            raise InputError(
                f"The axis {label!r} needs qubit {max(factors)}, but the map's qubits are "
                f"0 to {self.n_qubits - 1}."
            )
        return sum(PAULIS.index(pauli) << 2 * qubit for qubit, pauli in factors.items())

    def weight(self, axis: int) -> int:
        return self._support(axis).bit_count()

    def weights(self) -> np.ndarray:
        weights = np.zeros(1, np.int8)
        for _ in range(self.n_qubits):
            weights = np.concatenate([weights, *[weights + 1] * 3])
        return weights

    def agree(self, axes: Any, other: int) -> Any:
        """Whether an axis, or each of an array, has the same Pauli as `other` wherever both act."""
        return (axes ^ other) & (self._support(axes) & self._support(other)) * 3 == 0

    def _support(self, axis: int) -> int:
        return (axis | axis >> 1) & self._low_bits

    def masks(self, axis: int) -> tuple[int, int]:
        """The X-mask (qubits with X or Y) and the Z-mask (those with Y or Z)."""
        factors = self.factors(axis)
        x, z = (sum(1 << q for q, pauli in factors if pauli != other) for other in "ZX")
        return x, z

    def index(self, x_mask: int, z_mask: int) -> int:
        """The inverse of `masks`."""
        return int(f"{x_mask ^ z_mask:b}", 4) | int(f"{z_mask:b}", 4) << 1

    def _counts(self, max_weight: int | None) -> list[int]:
        most = self.n_qubits if max_weight is None else min(max_weight, self.n_qubits)
        return [math.comb(self.n_qubits, weight) * 3**weight for weight in range(most + 1)]

    def count(self, max_weight: int | None = None) -> int:
        return self.size if max_weight is None else sum(self._counts(max_weight))

    def count_in_masks(self, masks: Sequence[int], max_weight: int | None = None) -> int:
        """How many axes of at most this weight have one of these X-masks."""
        if max_weight is None:
            return len(masks) << self.n_qubits
        return sum(
            math.comb(self.n_qubits - ones, more) << ones
            for ones in map(int.bit_count, masks)
            for more in range(min(max_weight, self.n_qubits) - ones + 1)
        )

    def blocks(self, length: int, max_weight: int | None = None) -> Iterator[Sequence[int]]:
        axes = itertools.chain.from_iterable(
            self._of_weight(weight, self.n_qubits)
            for weight in range(len(self._counts(max_weight)))
        )
        return iter(lambda: list(itertools.islice(axes, length)), [])

    def _of_weight(self, weight: int, n_qubits: int) -> Iterator[int]:
        if not weight:
            yield 0
        for top in range(weight - 1, n_qubits if weight else -1):
            for digit in (1, 2, 3):
                yield from map((digit << 2 * top).__or__, self._of_weight(weight - 1, top))

    def pick(self, rng: random.Random, max_weight: int | None = None) -> int:
        if max_weight is None:
            return rng.randrange(self.size)
        ends = list(itertools.accumulate(self._counts(max_weight)))
        place = rng.randrange(ends[-1])
        qubits = rng.sample(range(self.n_qubits), sum(end <= place for end in ends))
        return sum(rng.randint(1, 3) << 2 * qubit for qubit in qubits)
