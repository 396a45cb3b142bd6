"""Observables from states or shots, with NumPy alone. Exported scripts hold a copy of this file."""

import csv
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

MOST_SIMULATED_QUBITS = 26
SHOTS_PER_SETTING = 4096  # without a budget
JOB_ROWS, JOB_SHOTS = 300, 3_000_000

Axes = dict[str, dict[int, str]]  # each one's Pauli, by qubit


def axes_in(observables: list[dict[str, Any]]) -> Axes:
    labels = (label for observable in observables for label in observable["terms"])
    return {label: {int(part[1:]): part[0] for part in label.split()} for label in labels}


def exact_values(
    state_of: Callable[[np.ndarray], np.ndarray], rows: np.ndarray, axes: Axes, settings: list[str]
) -> dict[str, np.ndarray]:
    """Each axis's expectation on each row. Qubit 0 is the lowest bit of a state's index."""
    if max(map(len, settings), default=0) > MOST_SIMULATED_QUBITS:
        raise ValueError("The circuit is too wide for state vectors. Pass a device that holds it.")
    values = {label: np.empty(len(rows)) for label in axes}
    for place, row in enumerate(rows if axes else ()):
        state = state_of(row)
        for label, paulis in axes.items():
            turned = state
            for qubit, pauli in paulis.items():
                pairs = turned.reshape(-1, 2, 1 << qubit)
                factors = {"X": [[1], [1]], "Y": [[-1j], [1j]], "Z": [[1], [-1]]}[pauli]
                turned = (pairs if pauli == "Z" else pairs[:, ::-1]) * np.array(factors)
            values[label][place] = np.vdot(state, turned).real
    return values


def measured_values(
    sample: Callable[[np.ndarray, str, int], Any],
    rows: np.ndarray,
    axes: Axes,
    settings: list[str],
    shots: int | None,
) -> dict[str, np.ndarray]:
    """The same from `shots` for each row, which the settings share evenly."""
    if shots is not None and shots < len(settings):
        raise ValueError(f"A prediction has {len(settings)} settings, and each needs a shot.")
    means: dict[str, list[list[float]]] = {label: [] for label in axes}
    for bases in settings:
        each = shots // len(settings) if shots else SHOTS_PER_SETTING
        step = max(1, min(JOB_ROWS, JOB_SHOTS // each))
        own = [label for label in axes if all(bases[q] == p for q, p in axes[label].items())]
        for label in own:
            means[label].append([])
        for first in range(0, len(rows), step):
            for bits in sample(rows[first : first + step], bases, each):
                for label in own:
                    odd = np.asarray(bits, int)[:, list(axes[label])].sum(axis=1) % 2
                    means[label][-1].append(1 - 2 * odd.mean())
    return {label: np.mean(means[label], axis=0) for label in axes}


def decide(
    observables: list[dict[str, Any]], values: dict[str, np.ndarray], n_rows: int
) -> np.ndarray:
    sums = (
        sum((c * values[label] for label, c in one["terms"].items()), np.zeros(n_rows))
        for one in observables
    )
    return np.array([own - one["threshold"] for own, one in zip(sums, observables, strict=True)])


def main(predict: Callable[[Any], np.ndarray], names: list[str]) -> None:
    """Label a plain CSV file. It has a header if the columns that were fitted had names."""
    if len(sys.argv) != 2:
        sys.exit(f"Usage: python {sys.argv[0]} rows.csv")
    try:
        with open(sys.argv[1], encoding="utf-8-sig", newline="") as file:
            rows = [row for row in csv.reader(file) if row]
        if len(set(map(len, rows))) != 1:
            raise ValueError("The file needs rows, and all of one length.")
        named = not all(name.startswith("column ") for name in names)
        table = {name: cells for name, *cells in zip(*rows, strict=True)} if named else rows
        print(*predict(table), sep="\n")
    except (OSError, ValueError) as error:
        sys.exit(f"Error: {error}")
