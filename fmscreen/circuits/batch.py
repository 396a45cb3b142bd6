"""Rows that share one circuit."""

from typing import NamedTuple

from fmscreen._base.arrays import Complexes, Floats, Indices
from fmscreen._base.public import public
from fmscreen.circuits.circuit import Circuit


@public()
class Batch(NamedTuple):
    """Rows that share one circuit."""

    circuit: Circuit
    inputs: Floats  # what `Angle.inputs` read, a row each: X itself, or any table made from it
    rows: Indices | None = None  # which rows of X these are; None for all
    initial: Complexes | None = None  # normalised starting states, in place of |0...0>
