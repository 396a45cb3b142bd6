"""A row of formulas, which a function can be run on once for all rows."""

import contextlib
import sys
from collections.abc import Iterator
from types import FrameType
from typing import Any

import numpy as np

from fmscreen import Angle
from fmscreen.circuits import TracingError


class TracedRow(np.ndarray):
    """An array of `Angle`, on which NumPy's functions build formulas."""

    def __array_ufunc__(self, ufunc: Any, method: Any, *operands: Any, **options: Any) -> Any:  # type: ignore[override]
        arrays = [np.asarray(operand, dtype=object) for operand in operands]
        if "out" in options:
            options["out"] = tuple(np.asarray(target) for target in options["out"])
        if method == "__call__" and ufunc is not np.matmul:

            def apply(*values: Any) -> Any:
                traced = any(isinstance(value, Angle) for value in values)
                return Angle.apply(ufunc.__name__, *values) if traced else ufunc(*values)

            result = np.frompyfunc(apply, len(arrays), 1)(*arrays, **options)
        else:
            result = getattr(ufunc, method)(*arrays, **options)
        return result.view(TracedRow) if isinstance(result, np.ndarray) else result


def traced_row(n_features: int) -> TracedRow:
    return np.array(Angle.inputs(n_features), object).view(TracedRow)


@contextlib.contextmanager
def no_caught_branches() -> Iterator[None]:
    """Raise if code asked for an angle's value, even if it caught the error and went on."""
    raised: list[BaseException] = []

    def watch(frame: FrameType, event: str, detail: Any) -> Any:
        if event == "exception" and isinstance(detail[1], TracingError):
            raised.append(detail[1])
        return watch if frame.f_code.co_filename == Angle.apply.__code__.co_filename else None

    previous = sys.gettrace()
    sys.settrace(watch)
    try:
        yield
    finally:
        sys.settrace(previous)
    if raised:
        raise raised[0]
