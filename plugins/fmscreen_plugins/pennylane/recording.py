"""The gates that a function applies, itself or through a QNode. No user's device is run for it."""

import enum
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
import pennylane as qml

from fmscreen import Circuit, InputError
from fmscreen_plugins.frameworks import comes_from
from fmscreen_plugins.frameworks.internals import lent
from fmscreen_plugins.frameworks.native import Labels
from fmscreen_plugins.frameworks.tensors import as_numpy
from fmscreen_plugins.pennylane.reader import Recorded

MAX_REHEARSED_WIRES = 20  # past this, a stand-in for a QNode's state might not fit in memory

_call = qml.QNode.__call__


class QNodeRole(enum.Enum):
    """What the QNodes are to a function that calls them."""

    CIRCUIT = enum.auto()  # the function prepares the row for it
    HELPERS = enum.auto()  # they compute angles for the function's own gates


class _Reached(BaseException):
    """Carries a QNode's circuit out of the function that called it."""


class Recorder:
    def __init__(self, function: Callable[..., Any], name: str) -> None:
        self._function, self._name = function, name
        self._role: QNodeRole | None = None
        self.device_wires: Labels | None = None
        if isinstance(function, qml.QNode) and function.device.wires:
            self.device_wires = tuple(function.device.wires)

    def run(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> object:
        """A `Recorded` circuit, or else whatever the function returns."""
        if isinstance(self._function, qml.QNode):
            return self._circuit(self._function, *args, **kwargs)
        try:
            if self._role is None:
                return self._examine(args, kwargs)
            answer = self._stop if self._role is QNodeRole.CIRCUIT else _call
            with _answering(answer), qml.queuing.AnnotatedQueue() as queue:
                return _own_circuit(self._function(*args, **kwargs), queue)
        except _Reached as reached:
            return reached.args[0]

    def _examine(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> object:
        """Run the function to its end, with a stand-in for the result of each QNode."""
        calls: list[tuple[Recorded, Any, int]] = []

        def rehearse(qnode: qml.QNode, /, *args: Any, **kwargs: Any) -> Any:
            circuit = self._circuit(qnode, *args, **kwargs)
            if len(circuit.wires or circuit.script.wires) > MAX_REHEARSED_WIRES:
                raise _Reached(circuit)
            idle = qml.device("null.qubit", wires=circuit.wires)
            result = _call(qnode.update(device=idle, diff_method=None), *args, **kwargs)
            if [*map(type, circuit.script.measurements)] == [qml.measurements.StateMP]:
                # Unlike any other state, so that a change to it shows.
                marks = (1 + 1j) * np.arange(np.prod(result.shape)).reshape(result.shape)
                result = result + qml.math.convert_like(marks, result)
            calls.append((circuit, result, len(queue)))
            return result

        with _answering(rehearse), qml.queuing.AnnotatedQueue() as queue:
            returned = self._function(*args, **kwargs)
        if not calls:
            return _own_circuit(returned, queue)
        circuit, result, queued = calls[-1]
        if len(queue) > queued or _is_circuit(returned):
            self._role, self.device_wires = QNodeRole.HELPERS, None
            return self.run(args, kwargs)
        if len(calls) > 1:
            raise InputError(
                f"The function {self._name} calls {len(calls)} QNodes for one row, so it is "
                "unclear which is the map. Pass a function that calls one."
            )
        if _is_complex(returned) and not _same_numbers(returned, result):
            raise InputError(
                f"The function {self._name} makes another state out of its QNode's. Apply that "
                "step as gates, inside the QNode."
            )
        self._role = QNodeRole.CIRCUIT
        return circuit

    def _stop(self, qnode: qml.QNode, /, *args: Any, **kwargs: Any) -> None:
        raise _Reached(self._circuit(qnode, *args, **kwargs))

    def _circuit(self, qnode: qml.QNode, /, *args: Any, **kwargs: Any) -> Recorded:
        device = qnode.device
        if getattr(device, "readout_err", None) or getattr(device, "noise_model", None):
            raise InputError(
                "The QNode's device has noise of its own, which its circuit does not show. Write "
                "the noise as channels, or pass the device as `device` to sample it."
            )
        self.device_wires = tuple(device.wires) if device.wires else None
        script = qml.workflow.construct_tape(qnode, level="user")(*args, **kwargs)
        return Recorded(script, self.device_wires)


def _answering(answer: Callable[..., Any]) -> AbstractContextManager[None]:
    """Let `answer` take this thread's calls of any QNode."""
    thread = threading.get_ident()

    def call(qnode: qml.QNode, /, *args: Any, **kwargs: Any) -> Any:
        if threading.get_ident() != thread:
            return _call(qnode, *args, **kwargs)
        with qml.QueuingManager.stop_recording():
            return answer(qnode, *args, **kwargs)

    return lent(qml.QNode, "__call__", call)


def _own_circuit(returned: object, queue: qml.queuing.AnnotatedQueue) -> object:
    if isinstance(returned, qml.tape.QuantumScript):
        return Recorded(returned)
    if (len(queue) or returned is None) and not _is_circuit(returned):
        return Recorded(qml.tape.QuantumScript.from_queue(queue))
    return returned


def _is_circuit(returned: object) -> bool:
    return (
        isinstance(returned, Circuit | qml.tape.QuantumScript)
        or comes_from(returned, "qiskit", "QuantumCircuit")
        or comes_from(returned, "cirq", "AbstractCircuit")
    )


def _is_complex(value: object) -> bool:
    return hasattr(value, "dtype") and np.iscomplexobj(as_numpy(value))


def _same_numbers(first: object, second: object) -> bool:
    if not _is_complex(second):
        return False
    one, other = (np.ravel(as_numpy(value)) for value in (first, second))
    return one.shape == other.shape and np.allclose(one, other)
