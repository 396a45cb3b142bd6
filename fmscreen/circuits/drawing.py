"""Gates as text: a line for each, or a diagram with a wire for each qubit."""

from collections.abc import Sequence

from fmscreen.circuits.gates import Gate, Phase, Rotation, qubits_under

WIRE, CROSSING, LINK, CONTROL = "─", "┼", "│", "●"
LONGEST = 64  # characters of a gate in a diagram


class Diagram(str):
    """Text that a prompt or a notebook shows as it is, without quotes."""

    __repr__ = str.__str__


def gate_line(gate: Gate) -> str:
    where = f"on {', '.join(map(str, gate.qubits))}" if gate.qubits else "as a global phase"
    controls = qubits_under(gate)[len(gate.qubits) :]
    return f"{_title(gate)} {where}" + f" if {', '.join(map(str, controls))}" * bool(controls)


def diagram(n_qubits: int, gates: Sequence[Gate], width: int) -> Diagram:
    """Global phases are left out."""
    margin = len(f"{n_qubits - 1}: ")
    heads = [("" if row % 2 else f"{row // 2}: ").rjust(margin) for row in range(2 * n_qubits - 1)]
    folds = [heads]
    for column in _columns(n_qubits, gates):
        size = max(map(len, column.values())) + 2
        if folds[-1] is not heads and len(folds[-1][0]) + size > width:
            folds.append(heads)
        folds[-1] = [
            line + column.get(row, "").center(size, " " if row % 2 else WIRE)
            for row, line in enumerate(folds[-1])
        ]
    return Diagram("\n\n".join("\n".join(map(str.rstrip, lines)) for lines in folds))


def _columns(n_qubits: int, gates: Sequence[Gate]) -> list[dict[int, str]]:
    """The marks in each column, by row. Wires are the even rows."""
    columns: list[dict[int, str]] = []
    free = [0] * n_qubits  # each wire's first empty column
    for gate in gates:
        if not (qubits := qubits_under(gate)):
            continue
        low, high = min(qubits), max(qubits)
        place = max(free[low : high + 1])
        free[low : high + 1] = [place + 1] * (high + 1 - low)
        if place == len(columns):
            columns.append({})
        marks = columns[place]
        marks.update({row: LINK if row % 2 else CROSSING for row in range(2 * low, 2 * high)})
        marks.update({2 * qubit: CONTROL for qubit in qubits})
        for qubit, mark in zip(gate.qubits, _marks(gate), strict=True):
            marks[2 * qubit] = mark if len(mark) <= LONGEST else f"{mark[: LONGEST - 4]}...)"
    return columns


def _marks(gate: Gate) -> list[str]:
    """What stands on each of its qubits. The first holds the angle."""
    others = len(gate.qubits) - 1
    if isinstance(gate, Phase):
        return [_title(gate), *[CONTROL] * others]
    if isinstance(gate, Rotation):
        return [f"R{p}({gate.angle:.4g})" for p in gate.paulis[:1]] + list(gate.paulis[1:])
    if gate.name or not others:
        return [_title(gate)] * len(gate.qubits)
    return [f"U:{bit}" for bit in range(len(gate.qubits))]


def _title(gate: Gate) -> str:
    if isinstance(gate, Rotation):
        return f"R{gate.paulis}({gate.angle:.4g})"
    return f"P({gate.angle:.4g})" if isinstance(gate, Phase) else gate.name.upper() or "U"
