"""Python functions of one row. What they are is seen from what they do when first called."""

import contextlib
import copy
import functools
import inspect
import sys
from collections.abc import Callable, Iterator, Mapping
from types import FrameType
from typing import Any

import numpy as np

from fmscreen import Angle, Circuit, Floats, InputError, require
from fmscreen.circuits import TracingError
from fmscreen_plugins.frameworks import comes_from, load
from fmscreen_plugins.frameworks.binding import names_in, numbers_in, take
from fmscreen_plugins.frameworks.frameless import OwnCircuit, StateVector
from fmscreen_plugins.frameworks.maps import FrameworkMap
from fmscreen_plugins.frameworks.native import LOCK, Native
from fmscreen_plugins.frameworks.routes import MIXED, Route

_reader = functools.cache(lambda framework: load(framework, "reader", "This map"))


class TracedRow(np.ndarray):
    """An array of `Angle`, on which NumPy's functions build formulas."""

    def __array_ufunc__(self, ufunc: Any, method: Any, *operands: Any, **options: Any) -> Any:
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


class FunctionMap(FrameworkMap):
    """A PennyLane function or QNode, or a function that returns a circuit or a state vector."""

    def __init__(self, function: Callable[..., Any], options: Mapping[str, Any]) -> None:
        inputs, weights, noise, wires, n_features = take(
            options, "A function", "inputs", "weights", "noise_model", "wires", "n_features"
        )
        super().__init__(function, noise, _labels(wires))
        self._aer: object = None
        self._calls_no_qnode = False
        self._leading: tuple[Any, ...] = ()
        self._keywords: dict[str, Any] = {}
        while isinstance(function, functools.partial):
            self._leading = (*function.args, *self._leading)
            self._keywords = function.keywords | self._keywords
            function = function.func
        self._function = function
        self.name = getattr(function, "__name__", type(function).__name__).strip("<>")
        qnode = comes_from(function, "pennylane", "QNode")
        self._signature = inspect.signature(vars(function)["func"] if qnode else function)
        self._inputs = self._choose(inputs, weights)
        if n_features is not None:
            valid = str(n_features).isdecimal() and int(n_features) > 0
            require(valid, "n_features", n_features, "a whole number, 1 or more")
            self.n_features = int(n_features)
        if len(self._inputs) > 1:
            self.n_features = len(self._inputs)

    def _choose(self, inputs: Any, weights: Any) -> list[str]:
        """The arguments that take the row. The others get their weights."""
        if isinstance(weights, Mapping):
            self._keywords = self._keywords | copy.deepcopy(dict(weights))
        try:
            given = self._signature.bind_partial(*self._leading, **self._keywords).arguments
        except TypeError as error:
            raise InputError(f"The weights do not fit {self.name}: {error}.") from None
        free = [
            parameter
            for name, parameter in self._signature.parameters.items()
            if name not in given and parameter.kind.name not in ("VAR_POSITIONAL", "VAR_KEYWORD")
        ]
        names = [parameter.name for parameter in free]
        needed = [parameter.name for parameter in free if parameter.default is parameter.empty]
        chosen = needed or names[:1] if inputs is None else names_in(inputs)
        if (
            not {*chosen} <= {*names}
            or len({*chosen}) < len(chosen)
            or (inputs is None and len(chosen) != 1)
        ):
            raise InputError(
                f"Say which argument of {self.name}{self._signature} takes the row, as inputs='x', "
                "and fix the others, as weights={'name': value}."
            )
        rest = [name for name in needed if name not in chosen]
        if weights is not None and not isinstance(weights, Mapping):
            rest = rest or [name for name in names if name not in chosen]
            if len(rest) != 1:
                raise InputError(f"Give weights by name for {self.name}{self._signature}.")
            values = np.array(numbers_in(weights))
            shape = np.shape(values.squeeze() if isinstance(weights, str) else weights)
            self._keywords = self._keywords | {rest.pop(): values.reshape(shape)}
        if rest:
            raise InputError(
                f"Give {self.name} its other arguments, as weights={{{rest[0]!r}: ...}}."
            )
        return chosen

    def recipe(self) -> tuple[object, dict[str, Any]]:
        function = functools.partial(self._function, *self._leading, **self._keywords)
        seen = [*self._seen_labels.values()]  # later rows may use only some of the same qubits
        wires = self._given_labels or (seen[0] if len(seen) == 1 else None)
        return function, {"inputs": self._inputs, "wires": wires, "n_features": self.n_features}

    def check_width(self, rows: Floats) -> Floats:
        with LOCK:  # every call starts here, and what the function reads may have changed
            self._forget()
        return super().check_width(rows)

    def trace(self, n_features: int) -> Native:
        loaded = "pennylane" in sys.modules
        rows = _reader("pennylane").traced_amplitudes() if loaded else contextlib.nullcontext()
        with rows, _no_caught_branches():
            native = self.bind(np.array(Angle.inputs(n_features), object).view(TracedRow))
        if not native.traceable:
            raise InputError("Only a function of PennyLane's gates, or of fmscreen's, is traced.")
        return native

    def holds(self, route: Route, rows: Floats) -> bool:
        if route.kind != MIXED:
            return super().holds(route, rows)
        native = self.bind(rows[0].copy())
        return native.mixed and native.labels == route.example.labels

    def bind(self, row: Floats) -> Native:
        values = dict(zip(self._inputs, row if len(self._inputs) > 1 else [row], strict=True))
        call = self._signature.bind_partial(*self._leading, **self._keywords)
        call.arguments.update(values)
        call.apply_defaults()
        if comes_from(self._function, "pennylane", "QNode"):
            return _reader("pennylane").from_qnode(self._function, call, self.noise)
        recording = "pennylane" in sys.modules
        with _reader("pennylane").recording() if recording else contextlib.nullcontext() as queue:
            made = self._function(*call.args, **call.kwargs)
        if comes_from(made, "qiskit", "QuantumCircuit"):
            if self.noise is not None and self._aer is None:
                self._aer = _reader("qiskit").aer_for(self.noise)
            return _reader("qiskit").from_bound(made, self._aer)
        if comes_from(made, "cirq", "AbstractCircuit"):
            return _reader("cirq").from_bound(made, self.noise)
        if isinstance(made, Circuit):
            return OwnCircuit(made, self.noise)
        if not recording and "pennylane" in sys.modules:  # the function itself imported it
            return self.bind(row)
        if recording and hasattr(made, "__array__") and not self._calls_no_qnode:
            _reader("pennylane").refuse_inner_qnode(self._function, call, self.name)
            self._calls_no_qnode = True
        if recording and (
            len(queue or ()) or made is None or comes_from(made, "pennylane", "QuantumScript")
        ):
            return _reader("pennylane").from_queue(queue, made, self.noise)
        return StateVector(made, self.name, self.noise)


@contextlib.contextmanager
def _no_caught_branches() -> Iterator[None]:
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


def _labels(wires: object) -> Any:
    if wires is None:
        return None
    if isinstance(wires, str):
        wires = [int(name) if name.isdecimal() else name for name in names_in(wires)]
        wires = wires[0] if len(wires) == 1 and isinstance(wires[0], int) else wires
    given: Any = range(wires) if isinstance(wires, int) else wires
    labels = tuple(wire.x if comes_from(wire, "cirq", "LineQubit") else wire for wire in given)
    require(0 < len(labels) == len({*labels}), "wires", wires, "a count, or distinct labels")
    return labels
