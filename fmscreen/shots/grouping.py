"""Packs Pauli axes that agree on every shared qubit into common measurement settings."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fmscreen.maps.axes import PauliSpace

COVER_WORK = 100_000_000  # the slower packing is tried up to about a second of work
_CALL_WORK = 1000

type Factors = list[tuple[int, str]]


class Setting(NamedTuple):
    """A basis for each qubit, and the places in the request of the axes that it measures."""

    bases: str
    members: list[int]


def group_axes(space: PauliSpace, axes: Sequence[int]) -> list[Setting]:
    """Few settings that measure each axis once. The identity alone needs none."""
    if not any(axes):
        return []
    factors = [space.factors(axis) for axis in axes]
    settings = _first_fit(factors, space.n_qubits)
    if len(settings) * (sum(map(len, factors)) + _CALL_WORK * space.n_qubits) > COVER_WORK:
        return settings
    return min(settings, _greedy_cover(factors, space.n_qubits), key=len)


def _first_fit(factors: list[Factors], n_qubits: int) -> list[Setting]:
    """Heaviest first, each axis joins the first setting that has room for it."""
    bases: list[list[str]] = []
    members: list[list[int]] = []
    # For a qubit and a Pauli: a bit for each setting that measures the qubit along another one.
    clashes: dict[tuple[int, str], int] = defaultdict(int)
    for place in sorted(range(len(factors)), key=lambda place: -len(factors[place])):
        closed = 0
        for factor in factors[place]:
            closed |= clashes[factor]
        first_open = ~closed & closed + 1
        index = first_open.bit_length() - 1
        if index == len(bases):
            bases.append(["Z"] * n_qubits)
            members.append([])
        members[index].append(place)
        for qubit, pauli in factors[place]:
            bases[index][qubit] = pauli
            for other in "XYZ".replace(pauli, ""):
                clashes[qubit, other] |= first_open
    return [Setting("".join(b), places) for b, places in zip(bases, members, strict=True)]


def _greedy_cover(factors: list[Factors], n_qubits: int) -> list[Setting]:
    """Each qubit in turn takes the basis that lets a random completion cover the most new axes."""
    users: list[list[list[int]]] = [[[], [], []] for _ in range(n_qubits)]
    for place, own in enumerate(factors):
        for qubit, pauli in own:
            users[qubit]["ZXY".index(pauli)].append(place)
    places = [[np.array(some, np.intp) for some in by_pauli] for by_pauli in users]
    # Each axis's chance of being covered, kept from underflow so that every setting covers one.
    waiting = 3.0 ** -np.array([min(len(own), 600) for own in factors])
    settings: list[Setting] = []
    while waiting.any():
        chances, bases = waiting.copy(), ""
        for by_pauli in places:
            best = int(np.argmax([chances[some].sum() for some in by_pauli]))
            bases += "ZXY"[best]
            for choice, some in enumerate(by_pauli):
                chances[some] *= 3 if choice == best else 0
        settings.append(Setting(bases, np.flatnonzero(chances).tolist()))
        waiting[chances > 0] = 0
    return settings
