"""A Torch or JAX function's angles for all rows at once, by that library's own `vmap`.

`vmap` raises on a branch on data, so the gates that it records are those of every row.
"""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import pennylane as qml

from fmscreen import Angle, Floats
from fmscreen_plugins.frameworks.tensors import as_numpy, is_single, library_of
from fmscreen_plugins.frameworks.tracing import TracedRow
from fmscreen_plugins.pennylane.parameters import with_parameters
from fmscreen_plugins.pennylane.reader import Recorded


def vectorised(
    record: Callable[[Any], Recorded], rows: Any, example: Recorded
) -> tuple[Recorded, Floats, bool]:
    """`example` with inputs for its varying parameters, their table, and whether any is single."""
    places: list[int] = []

    def parameters(row: Any) -> list[Any]:
        values = _parameters(record(row))
        places.extend(place for place, value in enumerate(values) if library_of(value))
        return [values[place] for place in places]

    columns = [as_numpy(each) for each in sys.modules[str(library_of(rows))].vmap(parameters)(rows)]
    varying = {p: each for p, each in zip(places, columns, strict=True) if (each != each[0]).any()}
    table = np.hstack([each.reshape(len(rows), -1) for each in varying.values()])
    if np.iscomplexobj(table) and table.imag.any():
        raise ValueError("An input is not real.")
    inputs, values = iter(Angle.inputs(table.shape[1])), [*map(as_numpy, _parameters(example))]
    for place, each in varying.items():
        formulas = np.array([next(inputs) for _ in range(each[0].size)], object)
        values[place] = formulas.reshape(each.shape[1:]).view(TracedRow)[()]
    taken = iter(values)
    operations = [
        with_parameters(op, [next(taken) for _ in op.data]) if op.data else op
        for op in example.script.operations
    ]
    script = qml.tape.QuantumScript(operations, example.script.measurements)
    single = any(map(is_single, varying.values()))
    return Recorded(script, example.wires), np.ascontiguousarray(table.real, float), single


def library_in(recorded: Recorded) -> str | None:
    """The library that computed its parameters, if that is Torch or JAX."""
    return next(filter(None, map(library_of, _parameters(recorded))), None)


def _parameters(recorded: Recorded) -> list[Any]:
    return [value for op in recorded.script.operations for value in op.data]
