"""Which argument of a function takes the row. With two possible readings, the user must say."""

import functools
import inspect
import re
from annotationlib import Format
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NoReturn

import numpy as np

from fmscreen import InputError
from fmscreen_plugins.frameworks import comes_from
from fmscreen_plugins.frameworks.binding import names_in, numbers_in
from fmscreen_plugins.frameworks.tensors import as_numpy, each_leaf, snapshot

_WEIGHTS = re.compile(r"(?i)ws?|.*(weight|param).*|vars?|variables")
_ROW = re.compile(r"(?i)x[is\d]?|(x|input|feature|data)(s|_.*|point)?|datum|row|sample|point")
_ANGLES = ("theta", "thetas")  # as often the row as the weights, but never a second row
_REQUIRED = inspect.Parameter.empty
_WIRES, _COUNTS = "wires", ("n_wires", "num_wires", "n_qubits", "num_qubits")


class Arguments:
    """A function without its partials and compilers, and what each of its arguments gets."""

    def __init__(self, function: Any, inputs: Any, weights: Any) -> None:
        self.leading: tuple[Any, ...] = ()
        self.keywords: dict[str, Any] = {}
        self.weighted: list[str] = []  # the keywords that were given as weights
        self.function = self._unwrapped(function)
        self.name = getattr(self.function, "__name__", type(self.function).__name__).strip("<>")
        if _is_plain_layer(function) and inputs is None:
            inputs = function.input_arg
        self._signature = _signature_of(self.function)
        if isinstance(weights, Mapping):
            self.weighted += weights
            self.keywords, weights = self.keywords | snapshot(dict(weights)), None
        try:
            given = self._signature.bind_partial(*self.leading, **self.keywords).arguments
        except TypeError as error:
            raise InputError(f"The weights do not fit {self.name}: {error}.") from None
        parameters = self._signature.parameters.values()
        free = {p.name: p.default for p in parameters if _is_named(p) and p.name not in given}
        self.for_wires = [name for name in free if name in (_WIRES, *_COUNTS)]
        self._free = {name: free[name] for name in free if name not in self.for_wires}
        self._optional_wires = [name for name in self.for_wires if free[name] is not _REQUIRED]
        self.is_kernel = False  # whether `inputs` take a row each, and not a column each
        self.inputs = [] if inputs is None else self._checked(names_in(inputs))
        if weights is not None:
            self._fix(weights)
        self.inputs = self.inputs or self._evident_inputs(listed=weights is not None)
        if rest := [name for name in self._needed() if name not in self.inputs]:
            raise InputError(
                f"Give {self.name} its other arguments, as weights={{{rest[0]!r}: ...}}."
            )

    def call(
        self,
        rows: Sequence[Any],
        fixed: tuple[tuple[Any, ...], dict[str, Any]],
        wires: Sequence[Any],
        wires_chosen: bool,
    ) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """The arguments for one row, or a kernel's two. `fixed` is `leading` and `keywords`."""
        if not self.inputs:
            return (*fixed[0], *rows), fixed[1]
        call = self._signature.bind_partial(*fixed[0], **fixed[1])
        by_column = len(self.inputs) > len(rows)
        call.arguments.update(zip(self.inputs, rows[0] if by_column else rows, strict=True))
        for name in self.for_wires:
            if wires_chosen or name not in self._optional_wires:
                call.arguments[name] = list(wires) if name == _WIRES else len(wires)
        call.apply_defaults()
        return call.args, call.kwargs

    def _unwrapped(self, function: Any) -> Callable[..., Any]:
        while True:
            if isinstance(function, functools.partial):
                self.leading = (*function.args, *self.leading)
                self.keywords = function.keywords | self.keywords
                function = function.func
            elif _is_plain_layer(function):
                self.keywords = snapshot(function.qnode_weights) | self.keywords
                self.weighted += function.qnode_weights
                function = function.qnode
            elif _is_jax_transform(function):
                function = function.__wrapped__
            else:
                return function

    def _needed(self) -> list[str]:
        return [name for name, default in self._free.items() if default is _REQUIRED]

    def _open(self) -> list[str]:
        """The arguments that could be meant for the row: not those that are plainly settings."""
        return [
            name
            for name, default in self._free.items()
            if default is _REQUIRED or default is None or _names_row(name)
        ]

    def _checked(self, inputs: list[str]) -> list[str]:
        if not {*inputs} <= {*self._free} or len({*inputs}) < len(inputs):
            self._refuse()
        return inputs

    def _fix(self, weights: Any) -> None:
        """Give a list of weights to the one argument that can be meant."""
        open_, free = self._open(), [name for name in self._free if name not in self.inputs]
        rows = self.inputs or [name for name in open_ if _names_row(name) or len(open_) == 1]
        others = [name for name in free if name not in rows] if rows else []
        needed = [name for name in others if name in self._needed()]
        named = [name for name in free if _WEIGHTS.fullmatch(name)]
        takers = needed if self.inputs and needed else ["weights"] if "weights" in free else named
        takers = takers or needed or others
        if len(takers) != 1:
            self._refuse()
        numbers = np.array(numbers_in(weights))
        shaped = numbers.squeeze() if isinstance(weights, str) else each_leaf(as_numpy, weights)
        self.keywords = self.keywords | {takers[0]: numbers.reshape(np.shape(shaped))}
        self.weighted += takers
        del self._free[takers[0]]

    def _evident_inputs(self, listed: bool) -> list[str]:
        needed, open_ = self._needed(), self._open()
        if not (open_ or listed):  # every argument has a default
            open_ = [*self._free][:1]
        rows = [name for name in open_ if _names_row(name)]
        parameters = self._signature.parameters.values()
        if not open_ and any(one.kind is one.VAR_POSITIONAL for one in parameters):
            return []  # the row goes by position
        untrained = [name for name in needed if not (_WEIGHTS.fullmatch(name) or name in _ANGLES)]
        if len(untrained) == 2:
            self.is_kernel = True
            return untrained
        if len(needed) > 1 or not open_:
            self._refuse()
        first = (needed or open_)[0]
        if len(open_) == 1 or _names_row(first) or not (rows or _WEIGHTS.fullmatch(first)):
            return [first]
        if len(rows) != 1 or (needed and not _WEIGHTS.fullmatch(first)):
            self._refuse()
        return rows

    def _refuse(self) -> NoReturn:
        raise InputError(
            f"Say which argument of {self.name}{self._signature} takes the row, as inputs='x', "
            "and fix the others, as weights={'name': value}."
        )


def _names_row(name: str) -> bool:
    return bool(_ROW.fullmatch(name)) and not _WEIGHTS.fullmatch(name)


def _is_named(parameter: inspect.Parameter) -> bool:
    return parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)


def _signature_of(function: Any) -> inspect.Signature:
    """A wrapper's own, unless it only passes on whatever it gets."""
    if comes_from(function, "pennylane", "QNode"):
        function = function.func
    elif comes_from(function, "torch", "Module"):
        function = function.forward
    elif isinstance(function, type):  # a template, whose metaclass hides its arguments
        function = functools.partial(function.__init__, None)  # type: ignore[misc]
    # Its annotations may name what is imported only for a type checker.
    signature = functools.partial(inspect.signature, annotation_format=Format.FORWARDREF)
    own = signature(function, follow_wrapped=False)
    return own if any(map(_is_named, own.parameters.values())) else signature(function)


def _is_plain_layer(function: Any) -> bool:
    """Whether it is a TorchLayer that does no more than call its QNode."""
    is_layer = comes_from(function, "pennylane", "TorchLayer")
    return is_layer and _package_of(type(function).forward) == "pennylane"


def _is_jax_transform(function: object) -> bool:
    """`jit` and `vmap` change how a function runs, and not its circuit."""
    return hasattr(function, "__wrapped__") and _package_of(function) in ("jax", "jaxlib")


def _package_of(function: object) -> str:
    """Where its code is, which `__module__` does not say of a wrapper."""
    module = getattr(function, "__globals__", {}).get("__name__", type(function).__module__)
    return module.partition(".")[0]
