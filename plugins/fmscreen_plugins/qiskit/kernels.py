"""Qiskit Machine Learning's kernels, as the maps of their circuits."""

from collections.abc import Mapping
from typing import Any

from fmscreen import InputError
from fmscreen_plugins.frameworks.binding import is_random, numbers_in
from fmscreen_plugins.qiskit.maps import QiskitMap


def kernel_map(kernel: Any, options: Mapping[str, Any]) -> QiskitMap:
    """Columns bind as they do in the kernel: in the circuit's order, past what is trained."""
    circuit, training = kernel.feature_map, list(getattr(kernel, "training_parameters", ()))
    chosen = {key: value for key, value in options.items() if value is not None}
    if training and "weights" not in chosen:
        values = list(kernel.parameter_values)
        if any(value is None for value in values):
            raise InputError(
                f"The {type(kernel).__name__} has training parameters with no values. Train it, "
                "call its assign_training_parameters, or give weights=[...]."
            )
        chosen["weights"] = values
    weights = chosen.get("weights")
    if training and not (isinstance(weights, Mapping) or is_random(weights, chosen.get("seed"))):
        numbers = numbers_in(chosen["weights"])
        if len(numbers) == len(training):  # in the kernel's order, which need not be by name
            chosen["weights"] = {p.name: n for p, n in zip(training, numbers, strict=True)}
    inputs = [parameter.name for parameter in circuit.parameters if parameter not in training]
    return QiskitMap(circuit, {"inputs": inputs or None} | chosen)
