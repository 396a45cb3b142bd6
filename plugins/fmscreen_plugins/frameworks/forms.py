"""The forms in which a function may want its row: which shape, and which kind of number."""

import enum
import sys
from typing import Any, NamedTuple

import numpy as np

from fmscreen import Floats
from fmscreen_plugins.frameworks.tensors import JAX, TORCH, as_numpy, each_leaf, library_of

LARGEST_WHOLE = 2**53
_WRONG_ARRAY = (TypeError, AttributeError, RuntimeError)  # as Torch answers an array of NumPy's


class RowShape(enum.Enum):
    VECTOR = enum.auto()
    BATCH = enum.auto()  # of one row, for x[:, i]
    SCALAR = enum.auto()  # where there is one column


class Numbers(enum.Enum):
    NUMPY = enum.auto()
    TORCH_DOUBLE = enum.auto()
    TORCH_SINGLE = enum.auto()
    JAX = enum.auto()
    WHOLE = enum.auto()  # NumPy's, with integers for whole numbers


_LIBRARIES = {Numbers.TORCH_DOUBLE: TORCH, Numbers.TORCH_SINGLE: TORCH, Numbers.JAX: JAX}


class Form(NamedTuple):
    shape: RowShape = RowShape.VECTOR
    numbers: Numbers = Numbers.NUMPY

    @property
    def library(self) -> str | None:
        return _LIBRARIES.get(self.numbers)

    def converted(self, rows: Floats) -> Any:
        """One row, or many, in this kind of number."""
        if self.numbers is Numbers.WHOLE:
            whole = _is_whole(rows)
            mixed = [int(v) if is_whole else v for v, is_whole in zip(rows, whole, strict=True)]
            return np.array(mixed, int if whole.all() else object)
        if self.library == TORCH:
            return sys.modules[TORCH].tensor(rows, dtype=self._torch_type)
        return sys.modules[JAX].numpy.asarray(rows) if self.library else rows.copy()

    def shaped(self, row: Any) -> Any:
        if self.shape is RowShape.VECTOR:
            return row
        return row[None] if self.shape is RowShape.BATCH else row[0]

    def weights(self, tree: Any) -> Any:
        """The other arguments, with their arrays in the row's library."""
        return each_leaf(self._weight, tree)

    def _weight(self, value: Any) -> Any:
        if self.library is None:
            return as_numpy(value)
        if isinstance(value, np.ndarray) and value.dtype.kind == "f":
            return self.converted(np.asarray(value))
        floating = self.library == library_of(value) == TORCH and value.is_floating_point()
        return value.to("cpu", self._torch_type) if floating else value

    @property
    def _torch_type(self) -> Any:
        torch = sys.modules[TORCH]
        return torch.float32 if self.numbers is Numbers.TORCH_SINGLE else torch.float64


def shapes_for(row: Floats, by_column: bool) -> list[RowShape]:
    if by_column:
        return [RowShape.VECTOR]
    return [shape for shape in RowShape if shape is not RowShape.SCALAR or len(row) == 1]


def numbers_after(error: Exception, row: Floats) -> list[Numbers]:
    """What else could mend an error on NumPy's floats.

    JAX takes an index past the end of a row, so it is tried only for a method that NumPy lacks.
    """
    could_help = {
        Numbers.WHOLE: _is_whole(row).any(),
        Numbers.TORCH_DOUBLE: TORCH in sys.modules and isinstance(error, _WRONG_ARRAY),
        Numbers.TORCH_SINGLE: TORCH in sys.modules and isinstance(error, _WRONG_ARRAY),
        Numbers.JAX: JAX in sys.modules and isinstance(error, AttributeError),
    }
    return [numbers for numbers in could_help if could_help[numbers]]


def _is_whole(row: Floats) -> Any:
    return (row == np.round(row)) & (np.abs(row) <= LARGEST_WHOLE)
