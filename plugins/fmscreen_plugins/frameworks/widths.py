"""How many features a function takes, found by trying rows of several widths."""

from collections.abc import Iterator

import numpy as np

from fmscreen_plugins.frameworks.calls import Caller
from fmscreen_plugins.frameworks.native import Native

MOST_TRIED = 64  # features, but for a whole vector of amplitudes
MOST_AMPLITUDES = 1 << 12
SMALL = 16  # a function may build a state as wide as its row before it fails


def features_for(caller: Caller, qubits: int, n_rows: int) -> int:
    """One for each wire of its device, or else of `qubits`, or the nearest number that it takes.

    `n_rows` is how many rows the function takes at once.
    """

    def fault(width: int) -> Exception | None:
        row = np.linspace(0.2, 0.8, width)
        try:
            with np.errstate(all="ignore"):
                made[width] = caller.native(*[row] * n_rows)
        except Exception as error:
            return error
        return None

    made: dict[int, Native] = {}
    if caller.device_wires is None:
        fault(qubits)  # a QNode inside the function shows itself
    wires = caller.device_wires
    start = len(wires) if wires else qubits
    amplitudes = [1 << start] if wires and 1 << start <= MOST_AMPLITUDES else []
    error = None
    for width in _nearest_first(start):
        if width > max(start, SMALL) and not (wires or isinstance(error, IndexError)):
            break
        if width in made or (error := fault(width)) is None:
            if not made[width].starts_from_amplitudes:
                return width
            return next((full for full in amplitudes if fault(full) is None), width)
    return next((full for full in amplitudes if fault(full) is None), start)


def _nearest_first(start: int) -> Iterator[int]:
    yield from range(start, 0, -1)
    yield from range(start + 1, MOST_TRIED + 1)
