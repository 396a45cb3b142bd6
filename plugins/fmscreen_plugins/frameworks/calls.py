"""Calls a user's function on a row, in whichever form it takes, and sees what circuit it makes."""

import contextlib
import functools
import sys
from collections.abc import Iterator, Sequence
from typing import Any

import fmscreen
from fmscreen import Circuit, Floats, InputError
from fmscreen_plugins.frameworks import comes_from, load
from fmscreen_plugins.frameworks.arguments import Arguments
from fmscreen_plugins.frameworks.forms import Form, Numbers, numbers_after, shapes_for
from fmscreen_plugins.frameworks.frameless import OwnCircuit, StateVector
from fmscreen_plugins.frameworks.internals import lent
from fmscreen_plugins.frameworks.native import Labels, Native
from fmscreen_plugins.frameworks.tensors import JAX, TORCH

module_of = functools.cache(lambda framework, name="reader": load(framework, name, "This map"))


class Caller:
    """It holds what has been learnt about the function, and so serves one call of the user's."""

    def __init__(self, arguments: Arguments, wires: Labels | None, noise: object) -> None:
        self._arguments, self._wires, self._noise = arguments, wires, noise
        self.forms: dict[int, Form] = {}  # the last that worked, by the number of features
        self._fixed: dict[Numbers, Any] = {}
        self._aer: object = None
        self._recorder: Any = None

    @property
    def device_wires(self) -> Labels | None:
        """Those of the function's QNode. One inside the function is known once it has run."""
        if "pennylane" in sys.modules:
            return self._recording().device_wires
        return None

    def native(self, *rows: Floats) -> Native:
        """The circuit for one row, or for a kernel's two, in the first form that works."""
        width, faults = len(rows[0]), dict[Form, Exception]()
        for form in self._forms(rows[0], faults):
            try:
                native = self.native_of(self.made([*map(form.converted, rows)], form))
            except Exception as error:
                faults[form] = error
            else:
                self.forms[width] = form
                return native
        (tried, first), *others = faults.items()
        as_tensor = [e for form, e in others if (form.shape, form.library) == (tried.shape, TORCH)]
        if not as_tensor or tried.library:
            raise first
        causes = " Or: ".join(dict.fromkeys(map(fmscreen.describe, as_tensor)))
        raise InputError(
            f"The map {self._arguments.name!r} could not be run. {fmscreen.describe(first)}. "
            f"On a torch tensor: {causes}"
        ) from first

    def _forms(self, row: Floats, faults: dict[Form, Exception]) -> Iterator[Form]:
        """What to try next, given the faults so far. A shape that has worked is kept."""
        by_column = len(self._arguments.inputs) > 1 and not self._arguments.is_kernel
        if known := self.forms.get(len(row)):
            yield known
        for shape in [known.shape] if known else shapes_for(row, by_column):
            if Form(shape) != known:
                yield Form(shape)
            others = (Form(shape, numbers) for numbers in numbers_after(faults[Form(shape)], row))
            yield from (form for form in others if form != known)

    def made(self, rows: Sequence[Any], form: Form) -> Any:
        """What the function returns or records, for rows that are already converted."""
        arguments = self._arguments
        if form.numbers not in self._fixed:
            self._fixed[form.numbers] = form.weights((arguments.leading, arguments.keywords))
        wires = self._wires or (arguments.for_wires and self.device_wires) or range(len(rows[0]))
        args, kwargs = arguments.call(
            [*map(form.shaped, rows)], self._fixed[form.numbers], wires, bool(self._wires)
        )
        with _plainly(arguments.function):
            if "pennylane" not in sys.modules:
                made = arguments.function(*args, **kwargs)
                if "pennylane" not in sys.modules:  # or the function itself imported it
                    return made
            return self._recording().run(args, kwargs)

    def native_of(self, made: Any) -> Native:
        if "pennylane" in sys.modules and isinstance(made, module_of("pennylane").Recorded):
            return module_of("pennylane").Tape(made, self._noise)
        if comes_from(made, "qiskit", "QuantumCircuit"):
            if self._noise is not None and self._aer is None:
                self._aer = module_of("qiskit").aer_for(self._noise)
            return module_of("qiskit").from_bound(made, self._aer)
        if comes_from(made, "cirq", "AbstractCircuit"):
            return module_of("cirq").from_bound(made, self._noise)
        if isinstance(made, Circuit):
            return OwnCircuit(made, self._noise)
        return StateVector(made, self._arguments.name, self._noise)

    def _recording(self) -> Any:
        if self._recorder is None:
            kind = module_of("pennylane", "recording").Recorder
            self._recorder = kind(self._arguments.function, self._arguments.name)
        return self._recorder


@contextlib.contextmanager
def _plainly(function: Any) -> Iterator[None]:
    """With nothing compiled, which would hide the angles, and no module in training mode."""
    with contextlib.ExitStack() as undo:
        if JAX in sys.modules:
            undo.enter_context(sys.modules[JAX].disable_jit())
        if TORCH in sys.modules and comes_from(function, TORCH, "Module"):
            for module in function.modules():
                undo.enter_context(lent(module, "training", False))
        yield
