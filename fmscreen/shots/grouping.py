"""Packs Pauli axes that agree on every shared qubit into common measurement settings."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from fmscreen.axes import PauliSpace


class Setting(NamedTuple):
    """A basis for each qubit, and the places in the request of the axes that it measures."""

    bases: str
    members: list[int]


def group_axes(space: PauliSpace, axes: Sequence[int]) -> list[Setting]:
    """Heaviest first, each axis joins the first setting that has room for it."""
    factors = [space.factors(axis) for axis in axes]
    bases: list[list[str]] = []
    members: list[list[int]] = []
    # For a qubit and a Pauli: a bit for each setting that measures the qubit along another one.
    clashes: dict[tuple[int, str], int] = defaultdict(int)
    for place in sorted(range(len(axes)), key=lambda place: -len(factors[place])):
        closed = 0
        for factor in factors[place]:
            closed |= clashes[factor]
        first_open = ~closed & closed + 1
        index = first_open.bit_length() - 1
        if index == len(bases):
            bases.append(["Z"] * space.n_qubits)
            members.append([])
        members[index].append(place)
        for qubit, pauli in factors[place]:
            bases[index][qubit] = pauli
            for other in "XYZ".replace(pauli, ""):
                clashes[qubit, other] |= first_open
    return [Setting("".join(b), places) for b, places in zip(bases, members, strict=True)]
