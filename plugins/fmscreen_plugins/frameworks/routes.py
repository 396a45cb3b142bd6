"""The routes that a framework's map may take, and what each needs."""

import enum
from collections.abc import Sequence
from typing import NamedTuple

from fmscreen import SINGLE_EPSILON, Batch, Floats
from fmscreen_plugins.frameworks.amplitudes import Amplitudes, product_states
from fmscreen_plugins.frameworks.native import Labels, Native
from fmscreen_plugins.frameworks.noisy import NoisyTrace


class RouteKind(enum.Enum):
    """Each value is what a result's `details` say."""

    TRACED = "traced"
    VECTORISED = "vectorised"
    BY_ROW = "row by row"
    SIMULATED = "framework simulator"
    MIXED = "mixed"


TRACED, VECTORISED, BY_ROW, SIMULATED, MIXED = RouteKind
SINGLE_ROUNDING = 2.0**-22  # four roundings of an angle in single precision
UNSTEADY = (
    "The map {!r} gives different states for the same row. Draw any random weights once, outside "
    "the function."
)


class Route(NamedTuple):
    """How some rows are computed."""

    kind: RouteKind
    example: Native
    labels: Labels
    batches: list[Batch]
    reason: str = ""  # why there is no gate list
    noisy: NoisyTrace | None = None  # if one mixed circuit stands for every row
    prepared: Sequence[Amplitudes] = ()  # what a traced circuit starts from
    single: bool = False  # whether its angles were computed from the rows in single precision

    def single_epsilon(self) -> float:
        """Rounding in single precision follows the row, and must not pass for signal."""
        if not self.single:
            return 0.0
        sums = [float(abs(batch.inputs).sum(axis=1).max()) for batch in self.batches]
        return max(SINGLE_EPSILON, SINGLE_ROUNDING * max(sums, default=0))

    def on_rows(self, X: Floats) -> Route | None:
        """A traced route for these rows, unless it cannot tell the state that one starts from."""
        initial = None
        if (
            self.prepared
            and (initial := product_states(self.prepared, len(self.labels), X)) is None
        ):
            return None
        return self._replace(batches=[b._replace(inputs=X, initial=initial) for b in self.batches])
