"""Which qubits a layer entangles."""

import itertools
from typing import Literal

from fmscreen import InputError, require

Edges = tuple[tuple[int, ...], ...]
Entanglement = (
    Literal["full", "linear", "reverse_linear", "circular", "pairwise", "sca", "heavy_hex"] | Edges
)
HEX_ROW = 15  # qubits in each long row of a heavy-hex lattice


def blocks(
    layout: Entanglement, n_qubits: int, size: int = 2, rep: int = 0
) -> list[tuple[int, ...]]:
    """Groups of `size` qubits, in the order applied. All but heavy_hex are Qiskit's layouts."""
    if size > n_qubits:
        return []
    if size > 1 and not isinstance(layout, str):
        if size > 2:
            raise InputError(f"An edge joins two qubits, and a word of this map needs {size}.")
        return list(layout)
    if layout == "full" or size == 1:
        found = list(itertools.combinations(range(n_qubits), size))
        return _shifted(found, rep) if layout == "sca" else found
    if size > 2 and layout in ("pairwise", "heavy_hex"):
        raise InputError(f"The {layout} layout joins two qubits at a time, not {size}.")
    line = [tuple(range(first, first + size)) for first in range(n_qubits - size + 1)]
    if layout in ("circular", "sca") and size < n_qubits:
        closing = [tuple(q % n_qubits for q in range(i, i + size)) for i in range(1 - size, 0)]
        line = closing + line
    if layout == "sca":
        return _shifted(line, rep)
    if layout == "pairwise":
        return line[::2] + line[1::2]
    if layout == "heavy_hex":
        return _heavy_hex(n_qubits)
    return line[::-1] if layout == "reverse_linear" else line


def distinct(edges: Edges, option: str) -> Edges:
    """Each edge once, as it first stands. A coupling map lists most in both directions."""
    found: dict[frozenset[int], tuple[int, ...]] = {}
    for edge in edges:
        pair = len(edge) == len({*edge}) == 2 and min(edge) >= 0
        require(pair, f"Each edge of {option}", edge, "two different qubits, as in 0-1+1-2")
        found.setdefault(frozenset(edge), edge)
    return tuple(found.values())


def _shifted(groups: list[tuple[int, ...]], rep: int) -> list[tuple[int, ...]]:
    """Each repetition starts one group earlier, and every other one swaps roles."""
    split = -rep % len(groups)
    return [group[::-1] if rep % 2 else group for group in groups[split:] + groups[:split]]


def _heavy_hex(n_qubits: int) -> list[tuple[int, ...]]:
    """Rows of qubits, with a bridge qubit to the next row at every fourth, alternately offset."""
    edges: list[tuple[int, ...]] = []
    first = 0
    for row in itertools.count():
        if first >= n_qubits:
            break
        edges += itertools.pairwise(range(first, first + HEX_ROW))
        columns = range(2 * (row % 2), HEX_ROW, 4)
        following = first + HEX_ROW + len(columns)
        for bridge, column in enumerate(columns, first + HEX_ROW):
            edges += [(first + column, bridge), (bridge, following + column)]
        first = following
    return [edge for edge in edges if max(edge) < n_qubits]
