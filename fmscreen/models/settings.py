"""Measurement settings that grow with a sum's terms, up to a limit."""

import functools
import operator

import numpy as np

from fmscreen._base.arrays import Flags
from fmscreen.maps.axes import PauliSpace


class SettingPlan:
    """A setting is held as the axis that has each basis which its members fix."""

    def __init__(self, space: PauliSpace, most: int) -> None:
        self._space, self._most = space, most
        self._members: list[list[int]] = []

    @property
    def is_full(self) -> bool:
        return len(self._members) >= self._most

    @property
    def bases(self) -> list[str]:
        """A qubit that no member reads is measured along Z."""
        fixed = (dict(self._space.factors(one)) for one in self._settings)
        qubits = range(self._space.n_qubits)
        return list(dict.fromkeys("".join(own.get(q, "Z") for q in qubits) for own in fixed))

    def follow(self, axes: list[int]) -> None:
        """Make it cover just these. A new one joins the setting in which it fixes the least."""
        kept = ([axis for axis in members if axis in axes] for members in self._members)
        self._members = [members for members in kept if members]
        for axis in axes:
            if not any(axis in members for members in self._members):
                costs = {
                    place: self._space.weight(axis | one) - self._space.weight(one)
                    for place, one in enumerate(self._settings)
                    if self._space.agree(axis, one)
                }
                if costs:
                    self._members[min(costs, key=costs.__getitem__)].append(axis)
                else:
                    self._members.append([axis])

    def shares(self, axes: np.ndarray) -> Flags:
        """Whether each of them could join a setting."""
        fitting = np.zeros(len(axes), bool)
        for one in self._settings:
            fitting |= self._space.agree(axes, one)
        return fitting

    @property
    def _settings(self) -> list[int]:
        return [functools.reduce(operator.or_, members) for members in self._members]
