"""Parameterised Qiskit circuits as maps, from objects and from files."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from qiskit import QuantumCircuit, qpy

from fmscreen import Floats, InputError
from fmscreen_plugins.frameworks import load, need
from fmscreen_plugins.frameworks.binding import choose, take
from fmscreen_plugins.frameworks.parametric import ParametricMap
from fmscreen_plugins.frameworks.routes import MIXED, Route
from fmscreen_plugins.qiskit import internals
from fmscreen_plugins.qiskit.formulas import Formulas
from fmscreen_plugins.qiskit.reader import QiskitCircuit, aer_for


class QiskitMap(ParametricMap):
    def __init__(
        self, circuit: QuantumCircuit, options: Mapping[str, object], declared: Sequence[str] = ()
    ) -> None:
        """`declared` are the parameters' names in the order of their file, if it has one."""
        inputs, weights, seed, noise = take(
            options, "A Qiskit circuit", "inputs", "weights", "seed", "noise_model"
        )
        super().__init__(circuit, noise)
        self._circuit = self._untranslated = circuit.copy()
        self._parameters = list(self._circuit.parameters)
        vectors = {p.vector.name: len(p.vector) for p in self._parameters if hasattr(p, "vector")}
        names = [parameter.name for parameter in self._parameters]
        self._binding = choose(
            declared if {*declared} == {*names} else names, inputs, weights, seed, vectors
        )
        self.n_features = self._binding.n_features
        # Qiskit numbers unnamed circuits, and bound copies, by how many came before.
        base = internals.base_name(circuit)
        name = base if re.fullmatch(rf"{re.escape(base)}(-\d+)+", circuit.name) else circuit.name
        self.name = "qiskit" if re.fullmatch(r"circuit(-\d+)*", name) else name
        self._aer = None if noise is None else aer_for(noise)
        if self._aer:
            self._circuit = self._aer.translated_if_possible(self._circuit)

    def recipe(self) -> tuple[object, dict[str, Any]]:
        return self._untranslated, self._binding.options()

    def with_weights(self, weights: dict[str, float]) -> QuantumCircuit:
        return self._untranslated.assign_parameters(weights)

    def bind(self, row: Floats) -> QiskitCircuit:
        values = self._binding.values(row)
        given = {parameter: values[parameter.name] for parameter in self._parameters}
        try:
            bound = self._circuit.assign_parameters(given, strict=False)
        except (ArithmeticError, RuntimeError) as error:
            raise InputError(
                f"An angle has no value on some row ({error}): X is outside the domain of the "
                "map's formula. Rescale X into that domain, as prepare='unit' does for [0, 1]."
            ) from error
        return QiskitCircuit(bound, self._aer)

    def trace(self, n_features: int) -> QiskitCircuit:
        return QiskitCircuit(self._circuit, self._aer, Formulas(self._binding.angles()))

    def holds(self, route: Route, rows: Floats) -> bool:
        """Only angles differ between rows: each row checks those, and one checks the gates."""
        if route.kind == MIXED:
            return super().holds(route, rows)
        assert isinstance(route.example, QiskitCircuit)
        formulas = route.example.angle
        same = all(formulas.hold(row, self._binding.values(row.tolist())) for row in rows)
        return same and super().holds(route, rows[:1])


def read_file(path: Path, options: Mapping[str, Any]) -> list[QiskitMap]:
    """The maps in a QPY or OpenQASM 3 file."""
    binary = path.suffix.lower() == ".qpy"
    if not binary:
        need("qiskit_qasm3_import", "qiskit", f"Reading {path}")
    try:
        if binary:
            with path.open("rb") as file:
                circuits = [(circuit, ()) for circuit in qpy.load(file)]
        else:
            circuits = [load("qiskit", "qasm", "OpenQASM 3").read(path.read_text("utf-8-sig"))]
    except Exception as error:
        kind = "QPY" if binary else "OpenQASM 3"
        cause = str(error) or type(error).__name__
        raise InputError(f"Cannot read {path} as {kind}: {cause}") from error
    return [QiskitMap(circuit, options, declared) for circuit, declared in circuits]
