"""Cirq circuits with symbols as maps, from objects and from JSON."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import cirq

from fmscreen import Floats, InputError
from fmscreen_plugins.cirq.reader import CirqCircuit, resolved, unrolled
from fmscreen_plugins.frameworks.binding import choose, take
from fmscreen_plugins.frameworks.parametric import ParametricMap

_TEXT_FIELDS = {"cirq_type", "name", "key", "tags", "path", "prefix", "repetition_ids"}


class CirqMap(ParametricMap):
    name = "cirq"

    def __init__(self, circuit: cirq.AbstractCircuit, options: Mapping[str, object]) -> None:
        inputs, weights, seed, noise = take(
            options, "A Cirq circuit", "inputs", "weights", "seed", "noise_model"
        )
        super().__init__(circuit, noise)
        self._circuit = unrolled(circuit)
        self._binding = choose(
            sorted(cirq.parameter_names(self._circuit)), inputs, weights, seed, {}
        )
        self.n_features = self._binding.n_features

    def recipe(self) -> tuple[object, dict[str, Any]]:
        return self._circuit, self._binding.options()

    def with_weights(self, weights: dict[str, float]) -> cirq.AbstractCircuit:
        return cirq.resolve_parameters(self.native, weights)

    def bind(self, row: Floats) -> CirqCircuit:
        return CirqCircuit(resolved(self._circuit, self._binding.values(row.tolist())), self.noise)

    def trace(self, n_features: int) -> CirqCircuit:
        return CirqCircuit(self._circuit, self.noise, self._binding.angles())


def read_file(path: Path, options: Mapping[str, Any]) -> Any:
    """The maps in a JSON file of one circuit, or of a list or a dict of them."""
    try:
        text = path.read_text("utf-8-sig")
        _refuse_formulas(json.loads(text))
        content = cirq.read_json(json_text=text)
    except Exception as error:
        raise InputError(f"Cannot read {path} as Cirq JSON: {error}") from error

    def adapted(circuit: Any) -> CirqMap:
        if not isinstance(circuit, cirq.AbstractCircuit):
            raise InputError(f"{path} holds a {type(circuit).__name__}, not a Cirq circuit.")
        return CirqMap(circuit, options)

    if isinstance(content, dict):
        return {name: adapted(circuit) for name, circuit in content.items()}
    return [adapted(circuit) for circuit in (content if isinstance(content, list) else [content])]


def _refuse_formulas(value: object, field: str = "", in_sympy: bool = False) -> None:
    """Sympy evaluates text as Python, so text may only stand where it is a name."""
    if isinstance(value, dict):
        for key, member in value.items():
            _refuse_formulas(member, key, str(value.get("cirq_type")).startswith("sympy."))
    elif isinstance(value, list):
        for member in value:
            _refuse_formulas(member, field, in_sympy)
    elif isinstance(value, str):
        harmless = field in _TEXT_FIELDS or (not in_sympy and re.fullmatch(r"\w*", value))
        if not harmless:
            raise ValueError(f"it has the text {value!r} for {field!r}, which could run as code.")
