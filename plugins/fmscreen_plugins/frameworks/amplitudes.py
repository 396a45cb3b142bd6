"""The states that a circuit starts from: constants, or columns of the row itself."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fmscreen import NORM_TOLERANCE, Angle, Complexes, Floats, InputError
from fmscreen.circuits import AngleLike

LARGEST_NORM = 1e150  # past this or its inverse, squares overflow or lose digits


def normalised(state: ArrayLike) -> Complexes:
    """A state without the slack that frameworks allow in its norm."""
    vector = np.asarray(state, complex)
    norm = np.linalg.norm(vector)
    if not abs(norm - 1) <= NORM_TOLERANCE:
        raise InputError(
            f"A row's state has norm {norm:.7g}, not 1. Normalise the amplitudes that the circuit "
            "prepares, and drop rows that are all zeros."
        )
    return vector / norm


class Amplitudes(NamedTuple):
    """The state of some qubits. qubits[0] is the lowest bit of its index."""

    qubits: Sequence[int]
    constants: Complexes
    columns: dict[int, int]  # the column that stands at an index, in place of the constant
    rescaled: bool  # whether the framework normalises it

    @staticmethod
    def read(
        state: ArrayLike | Sequence[AngleLike], qubits: Sequence[int], rescaled: bool
    ) -> Amplitudes:
        """Any other formula raises: normalising could magnify its round-off without limit."""
        values = np.array(state)
        columns = {
            index: value.operands[0]
            for index, value in enumerate(values if values.dtype == object else ())
            if isinstance(value, Angle) and value.operation == "input"
        }
        values[list(columns)] = 0
        constants = values.astype(complex) if columns else normalised(values)
        return Amplitudes(qubits, constants, columns, rescaled)

    def on_rows(self, X: Floats) -> Complexes | None:
        """Each row's state; None if one's norm is such that the framework must judge it."""
        states = np.tile(self.constants, (len(X), 1))
        states[:, list(self.columns)] = X[:, list(self.columns.values())]
        parts = states.view(float)
        norms = np.sqrt(np.einsum("ij,ij->i", parts, parts))
        most = LARGEST_NORM if self.rescaled else 1 + NORM_TOLERANCE
        if not ((1 / most <= norms) & (norms <= most)).all():
            return None
        parts /= norms[:, None]
        return states


def product_states(factors: Sequence[Amplitudes], n_qubits: int, X: Floats) -> Complexes | None:
    """Each row's state of all the qubits, the others being |0>; None as for `on_rows`."""
    order = [qubit for factor in factors for qubit in reversed(factor.qubits)]
    idle = sorted(set(range(n_qubits)) - set(order))
    product = np.eye(1, 1 << len(idle), dtype=complex)
    for factor in reversed(factors):
        if (states := factor.on_rows(X)) is None:
            return None
        product = (states[:, :, None] * product[:, None]).reshape(len(X), -1)
    axes = 1 + np.argsort(order + idle)[::-1]
    return product.reshape(-1, *[2] * n_qubits).transpose(0, *axes).reshape(len(X), -1)
