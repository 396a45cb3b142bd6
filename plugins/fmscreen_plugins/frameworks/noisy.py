"""A traced noisy circuit on the built-in simulator, and the check that it is the same map."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from fmscreen import Floats
from fmscreen.circuits import NoisyProgram
from fmscreen_plugins.frameworks.lowering import same_gates, unlowerable_on_error
from fmscreen_plugins.frameworks.native import Labels, Native
from fmscreen_plugins.frameworks.writer import UnlowerableError, Writer

MAX_QUBITS_WITH_ANCILLAS = 12  # the memory cap counts only the qubits that are kept


class NoisyTrace:
    """It is lowered on first use, so that a map too wide for memory is refused before any work."""

    def __init__(self, traced: Native, labels: Labels) -> None:
        self._traced, self._labels = traced, labels
        self._fault = ""

    @cached_property
    def _writer(self) -> Writer:
        with unlowerable_on_error():
            writer = self._traced.noisy_steps(self._labels)
        if writer.circuit.n_qubits > max(len(self._labels), MAX_QUBITS_WITH_ANCILLAS):
            raise UnlowerableError(f"it takes {writer.circuit.n_qubits} qubits with its ancillas")
        return writer

    @cached_property
    def program(self) -> NoisyProgram:
        writer = self._writer
        n_qubits = writer.circuit.n_qubits
        with unlowerable_on_error():
            return NoisyProgram(writer.steps(), n_qubits, len(self._labels), writer.initial)

    def fault(self, rows: Floats, bind: Callable[[Floats], Native]) -> str:
        """Why `program` cannot stand for the framework on such rows; nothing if it can.

        The first row is compared with the framework's own density matrix. So is any other for
        which the framework does not build the very same gates and channels.
        """
        try:
            for place, row in enumerate(() if self._fault else rows):
                native = bind(row.copy())
                if not (place and self._same_steps(row, native)):
                    self._compare_densities(row, native)
        except UnlowerableError as error:
            self._fault = str(error)
        return self._fault

    def _same_steps(self, row: Floats, native: Native) -> bool:
        with unlowerable_on_error():
            ours, theirs = self._writer, native.noisy_steps(self._labels)
        channels = [
            [(place, channel.qubits, channel.matrix.tobytes()) for place, channel in each.channels]
            for each in (ours, theirs)
        ]
        return (
            channels[0] == channels[1]
            and not (ours.prepared or theirs.prepared)
            and same_gates(ours.circuit.gates, list(row), theirs)
        )

    def _compare_densities(self, row: Floats, native: Native) -> None:
        (gap,), epsilon = self.program.run(row[None])
        with unlowerable_on_error():
            gap -= native.densities([native], self._labels)[0]
        # This bounds the gap in every Pauli value.
        if not np.linalg.norm(gap) * np.sqrt(len(gap)) <= epsilon / 2:
            raise UnlowerableError("its gate list gave another density matrix than the framework")
