"""Finds the fastest route for some rows that is the same map as the framework's own."""

import contextlib
from abc import abstractmethod
from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np

import fmscreen
from fmscreen import Batch, Complexes, Floats, InputError, TooLargeError
from fmscreen_plugins.frameworks.amplitudes import normalised
from fmscreen_plugins.frameworks.labels import common_labels
from fmscreen_plugins.frameworks.lowering import agrees, batches_of, telling_rows, written
from fmscreen_plugins.frameworks.native import LOCK, Labels, Native
from fmscreen_plugins.frameworks.noisy import NoisyTrace
from fmscreen_plugins.frameworks.routes import (
    BY_ROW,
    MIXED,
    SIMULATED,
    TRACED,
    UNSTEADY,
    VECTORISED,
    Route,
)
from fmscreen_plugins.frameworks.writer import UnlowerableError, same_states

MAX_STATE_BYTES = 8 << 30
FEWEST_VECTORISED = 8  # rows; fewer are quicker one by one


class Tabulated(NamedTuple):
    native: Native  # one circuit, whose angles are the columns of `table`
    table: Floats
    single: bool  # whether they were computed in single precision


class RoutedMap(fmscreen.CircuitMap):
    """Subclasses give `bind`, and `trace` if one circuit can stand for every row."""

    checked_rows = 3

    def __init__(self, native: object, noise: Any = None, labels: Labels | None = None) -> None:
        self.native, self.noise = native, noise
        self._given_labels = labels
        self._seen_labels: dict[int, Labels] = {}  # by the number of features
        self._forget()

    def _forget(self) -> None:
        self._traces: dict[int, Route | None] = {}
        self._latest: tuple[Floats, Route] | None = None

    def __copy__(self) -> Self:
        other = object.__new__(type(self))
        vars(other).update(vars(self), _seen_labels=dict(self._seen_labels))
        other._forget()
        return other

    @abstractmethod
    def bind(self, row: Floats) -> Native:
        """The framework's circuit for one row."""

    @abstractmethod
    def trace(self, n_features: int) -> Native:
        """One circuit whose angles are formulas. It raises if there is none."""

    def tabulate(self, X: Floats) -> Tabulated | None:
        """Every row's angles at once, where `trace` fails. It raises or gives None if it cannot."""
        return None

    def holds(self, route: Route, rows: Floats) -> bool:
        """Whether a traced circuit is what the framework makes of these rows."""
        if route.kind == MIXED:  # its gates are checked once it is known to fit in memory
            return True
        some = route.on_rows(rows)
        return some is not None and all(
            self._agrees(some.batches[0], place, row, route.labels)
            for place, row in enumerate(rows)
        )

    def route(self, X: Floats) -> Route:
        with self.guarded():
            if self._latest is None or not np.array_equal(self._latest[0], X):
                rows = X.copy()
                self._latest = rows, self._find_route(rows)
            return self._latest[1]

    def bind_each(self, X: Floats) -> Iterator[Native]:
        for row in X:
            fmscreen.checkpoint()
            yield self.bind(row.copy())

    @contextlib.contextmanager
    def guarded(self) -> Iterator[None]:
        with LOCK:
            try:
                yield
            except InputError, fmscreen.PluginError:
                raise
            except Exception as error:
                cause = fmscreen.describe(error)
                raise InputError(f"The map {self.name!r} could not be run. {cause}") from error

    def _find_route(self, X: Floats) -> Route:
        return self._traced_route(X) or self._vectorised_route(X) or self._route_by_row(X)

    def _traced_route(self, X: Floats) -> Route | None:
        width = X.shape[1]
        if width not in self._traces:
            self._traces[width] = self._trace(width)
        trace = self._traces[width]
        if trace is None or (route := trace.on_rows(X)) is None:
            return None
        if not self.holds(route, X[telling_rows(X, self.checked_rows)]):
            self._traces[width] = None
            return None
        return route

    def _trace(self, width: int) -> Route | None:
        try:
            native = self.trace(width)
            labels = self._labels([native], width, traced=True)
            if native.mixed:
                return Route(MIXED, native, labels, [], noisy=NoisyTrace(native, labels))
            writer = written(native, labels)
        except Exception:  # binding row by row is next, and reports any real fault
            return None
        batch = Batch(writer.circuit, np.empty((0, width)))
        return Route(TRACED, native, labels, [batch], prepared=writer.prepared)

    def _vectorised_route(self, X: Floats) -> Route | None:
        try:
            if len(X) < FEWEST_VECTORISED or (made := self.tabulate(X)) is None:
                return None
            labels = self._labels([made.native], X.shape[1], traced=True)
            writer = written(made.native, labels)
        except Exception:  # as for a trace
            return None
        batches = [Batch(writer.circuit, made.table)]
        whole = Route(
            VECTORISED, made.native, labels, batches, "", None, writer.prepared, made.single
        )
        if made.native.mixed or (route := whole.on_rows(made.table)) is None:
            return None
        slack = route.single_epsilon()
        rows = telling_rows(X, self.checked_rows)
        same = all(self._agrees(route.batches[0], row, X[row], labels, slack) for row in rows)
        return route if same else None

    def _route_by_row(self, X: Floats) -> Route:
        natives = list(self.bind_each(X))
        labels = self._labels(natives, X.shape[1])
        example = next((native for native in natives if native.labels), natives[0])
        single = len({native.single_parameters() for native in natives}) > 1
        if mixed := [native for native in natives if native.mixed]:
            return Route(MIXED, mixed[0], labels, [], single=single)
        checked = telling_rows(X, self.checked_rows)
        try:
            batches = batches_of(natives, labels)
            for batch in batches:
                rows = list(range(len(X)) if batch.rows is None else batch.rows)
                chosen = {*checked} & {*rows} or rows[: len(batches) <= 8]
                if not all(self._agrees(batch, rows.index(r), X[r], labels) for r in chosen):
                    raise UnlowerableError("its gate list gave another state than the framework")
            return Route(BY_ROW, example, labels, batches, single=single)
        except UnlowerableError as error:
            route = Route(SIMULATED, example, labels, [], str(error), single=single)
        self._require_room(route, 4)
        first = np.array([normalised(natives[row].state(labels)) for row in checked])
        if not same_states(first, *self._simulated(X[checked], route)):
            raise InputError(UNSTEADY.format(self.name))
        return route

    def _agrees(
        self, batch: Batch, place: int, row: Floats, labels: Labels, slack: float = 0.0
    ) -> bool:
        native = self.bind(row.copy())
        try:
            fits = not native.mixed and {*native.labels} <= {*labels}
            return fits and agrees(batch, place, native, labels, slack)
        except UnlowerableError:
            return False

    def _labels(self, natives: list[Native], width: int, traced: bool = False) -> Labels:
        known = self._given_labels or self._seen_labels.get(width, ())
        labels = common_labels(self.name, natives, known, bool(self._given_labels))
        if len(natives) > 1 or traced:  # one row alone says too little of the others
            self._seen_labels[width] = labels
        return labels

    def _require_room(self, route: Route, n_rows: int) -> None:
        if 16 * n_rows << len(route.labels) > MAX_STATE_BYTES:
            raise TooLargeError(
                f"The map {self.name!r} has no gate list ({route.reason}), and states of "
                f"{len(route.labels)} qubits do not fit in memory. Use fewer qubits, or "
                "standard gates."
            )

    def _simulated(self, X: Floats, route: Route) -> tuple[Complexes, float]:
        self._require_room(route, len(X))
        states, epsilon = np.empty((len(X), 1 << len(route.labels)), complex), 0.0
        with self.guarded():
            for row, native in enumerate(self.bind_each(X)):
                epsilon = max(epsilon, native.epsilon())
                states[row] = normalised(native.state(route.labels))
        return states, epsilon
