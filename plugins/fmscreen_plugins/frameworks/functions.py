"""Python functions of one row. What they are is seen from what they do when first called."""

import contextlib
import copy
import functools
import sys
from collections.abc import Callable, Mapping
from typing import Any

from fmscreen import Floats, InputError, describe, require
from fmscreen.circuits import Trainable
from fmscreen_plugins.frameworks import comes_from, pairs, widths
from fmscreen_plugins.frameworks.arguments import Arguments
from fmscreen_plugins.frameworks.binding import names_in, take
from fmscreen_plugins.frameworks.calls import Caller, module_of
from fmscreen_plugins.frameworks.forms import Form, Numbers
from fmscreen_plugins.frameworks.lowering import telling_rows
from fmscreen_plugins.frameworks.maps import FrameworkMap
from fmscreen_plugins.frameworks.native import LOCK, Native
from fmscreen_plugins.frameworks.routes import MIXED, Route
from fmscreen_plugins.frameworks.routing import Tabulated
from fmscreen_plugins.frameworks.tensors import JAX
from fmscreen_plugins.frameworks.tracing import no_caught_branches, traced_row
from fmscreen_plugins.frameworks.weights import filled, flat, given_or_drawn

_OPTIONS = "inputs", "weights", "weight_shapes", "seed", "noise_model", "wires", "n_features"


class FunctionMap(FrameworkMap):
    """A PennyLane function or QNode, or a function that returns a circuit or a state vector."""

    def __init__(self, function: Callable[..., Any], options: Mapping[str, Any]) -> None:
        inputs, weights, shapes, seed, noise, wires, n_features = take(
            options, "A function", *_OPTIONS
        )
        weights = given_or_drawn(weights, shapes, seed)
        self._arguments = arguments = Arguments(function, inputs, weights)
        super().__init__(function, noise, _labels(wires))
        self.name = arguments.name
        self._n_rows = 1 + arguments.is_kernel  # that the function takes at once
        self._widths: dict[int, int] = {}  # by the budget of qubits
        if n_features is not None:
            valid = str(n_features).isdecimal() and int(n_features) > 0
            require(valid, "n_features", n_features, "a whole number, 1 or more")
            self.n_features = int(n_features)
        if len(arguments.inputs) > self._n_rows:
            self.n_features = len(arguments.inputs)

    def _forget(self) -> None:
        super()._forget()
        self._caller = Caller(self._arguments, self._given_labels, self.noise)

    def recipe(self) -> tuple[object, dict[str, Any]]:
        arguments = self._arguments
        function = functools.partial(arguments.function, *arguments.leading, **arguments.keywords)
        # Later rows may use only some of the same qubits. An argument for them decides them itself.
        seen = [] if arguments.for_wires else [*self._seen_labels.values()]
        wires = self._given_labels or (seen[0] if len(seen) == 1 else None)
        inputs = None if arguments.is_kernel else arguments.inputs or None
        return function, {"inputs": inputs, "wires": wires, "n_features": self.n_features}

    def trainable(self, n_features: int) -> Trainable | None:
        """The function is traced once more, with formulas for its weights too."""
        arguments = self._arguments
        weights = {name: arguments.keywords[name] for name in arguments.weighted}
        plain, start = super().trainable(n_features), flat(weights)
        if plain is None or not len(start):
            return plain
        with self.guarded():
            freed, formulas = copy.copy(self), traced_row(n_features + len(start))[n_features:]
            freed._arguments = copy.copy(arguments)
            freed._arguments.keywords = arguments.keywords | filled(weights, formulas)
            freed._forget()
            freed._caller.forms = self._caller.forms
            route = freed._trace(n_features)
        if route is None or not route.batches:
            return None

        def bind(values: Floats) -> object:
            keywords = arguments.keywords | filled(weights, values)
            return functools.partial(arguments.function, *arguments.leading, **keywords)

        return Trainable(route.batches[0].circuit, start, bind)

    def features_for(self, qubits: int) -> int:
        with LOCK:
            if not self.n_features and qubits not in self._widths:
                caller = Caller(self._arguments, self._given_labels, self.noise)
                start = (
                    len(self._given_labels or range(qubits))
                    if self._arguments.for_wires
                    else qubits
                )
                self._widths[qubits] = widths.features_for(caller, start, self._n_rows)
            return self.n_features or self._widths[qubits]

    def check_width(self, rows: Floats) -> Floats:
        with LOCK:  # every call starts here, and what the function reads may have changed
            self._forget()
        return super().check_width(rows)

    def bind(self, row: Floats) -> Native:
        if not self._arguments.is_kernel:
            return self._caller.native(row)
        try:
            whole = self._caller.native(row, row)
        except Exception as error:
            pairs.refuse(self.name, f"cannot be made from two rows ({describe(error)})")
        return self._embedding(whole)

    def trace(self, n_features: int) -> Native:
        form = Form(self._caller.forms.get(n_features, Form()).shape)
        with _amplitudes_traced(), no_caught_branches():
            rows = [traced_row(n_features) for _ in range(self._n_rows)]
            native = self._embedding(self._caller.native_of(self._caller.made(rows, form)))
        if not native.traceable:
            raise InputError("Only a function of PennyLane's gates, or of fmscreen's, is traced.")
        return native

    def tabulate(self, X: Floats) -> Tabulated | None:
        caller, form = self._caller, self._caller.forms.get(X.shape[1], Form())
        if "pennylane" not in sys.modules or self.noise is not None:
            return None
        example = caller.made([form.converted(X[0])] * self._n_rows, form)
        vectorising = module_of("pennylane", "vectorising")
        if not isinstance(example, vectorising.Recorded):
            return None
        if (library := vectorising.library_in(example)) is None:
            return None
        if form.library != library:
            form = form._replace(numbers=Numbers.JAX if library == JAX else Numbers.TORCH_DOUBLE)
        with _amplitudes_traced():
            recorded, table, single = vectorising.vectorised(
                lambda row: caller.made([row] * self._n_rows, form), form.converted(X), example
            )
            native = self._embedding(caller.native_of(recorded))
        return Tabulated(native, table, single or form.numbers is Numbers.TORCH_SINGLE)

    def holds(self, route: Route, rows: Floats) -> bool:
        if route.kind != MIXED:
            return super().holds(route, rows)
        native = self.bind(rows[0])
        return native.mixed and native.labels == route.example.labels

    def _find_route(self, X: Floats) -> Route:
        route = super()._find_route(X)
        if self._arguments.is_kernel:
            rows = X[list(dict.fromkeys([*telling_rows(X, 2), 0, len(X) // 2, len(X) - 1]))[:3]]
            pairs.check_kernel(self._caller.native, rows, route.labels, self.name)
        if self._caller.forms.get(X.shape[1], Form()).numbers is Numbers.TORCH_SINGLE:
            return route._replace(single=True)
        return route

    def _traced_route(self, X: Floats) -> Route | None:
        if X.shape[1] not in self._caller.forms:
            with contextlib.suppress(Exception):  # binding row by row reports any real fault
                self.bind(X[0])  # which finds the form that the function takes
        return super()._traced_route(X)

    def _embedding(self, native: Native) -> Native:
        return pairs.embedding_of(native, self.name) if self._arguments.is_kernel else native


def _amplitudes_traced() -> contextlib.AbstractContextManager[None]:
    if "pennylane" in sys.modules:
        return module_of("pennylane", "internals").traced_amplitudes()
    return contextlib.nullcontext()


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
