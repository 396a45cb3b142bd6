"""An operation's parameters as NumPy's, for one circuit and not a batch of them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pennylane as qml
from pennylane.operation import Operator

from fmscreen import Angle, InputError
from fmscreen_plugins.frameworks.tensors import as_numpy

BATCH = "The function makes a batch of circuits from one row; make one."


def with_plain_parameters(op: Operator) -> Operator:
    if all(isinstance(value, float | int | Angle) for value in op.data):
        return op
    values = [as_numpy(value) for value in op.data]
    if op.batch_size == 1:
        each = zip(values, op.ndim_params, strict=True)
        values = [value[0] if np.ndim(value) > ndim else value for value, ndim in each]
    elif op.batch_size is not None:
        raise InputError(BATCH)
    unchanged = all(new is old for new, old in zip(values, op.data, strict=True))
    return op if unchanged else with_parameters(op, values)


def with_parameters(op: Operator, values: Sequence[Any]) -> Operator:
    with qml.QueuingManager.stop_recording():
        return qml.ops.functions.bind_new_parameters(op, values)
