"""A framework's circuit as a feature map, on the fastest route that is the same map."""

import contextlib
import functools
import importlib.metadata
import pickle
from abc import abstractmethod
from collections.abc import Iterator
from typing import Any

import cloudpickle
import numpy as np

import fmscreen
from fmscreen import Batch, Circuit, Complexes, Floats, InputError, Source, StateMap, TooLargeError
from fmscreen_plugins.frameworks.amplitudes import normalised
from fmscreen_plugins.frameworks.densities import DensityMap
from fmscreen_plugins.frameworks.labels import common_labels
from fmscreen_plugins.frameworks.lowering import agrees, batches_of, telling_rows, written
from fmscreen_plugins.frameworks.native import LOCK, Labels, Native
from fmscreen_plugins.frameworks.noisy import NoisyTrace
from fmscreen_plugins.frameworks.plans import BY_ROW, MIXED, SIMULATED, TRACED, UNSTEADY, Plan
from fmscreen_plugins.frameworks.writer import UnlowerableError, same_states

MAX_STATE_BYTES = 8 << 30
MAX_DROPPING_QUBITS = 13  # a wider circuit keeps the ancillas of its routing, as its last qubits

_version = functools.cache(importlib.metadata.version)


class FrameworkMap(fmscreen.CircuitMap):
    """Subclasses give `bind`, and `trace` if one circuit can stand for every row."""

    checked_rows = 3

    def __init__(self, native: Any, noise: Any = None, labels: Labels | None = None) -> None:
        self.native, self.noise = native, noise
        self._given_labels = labels
        self._seen_labels: dict[int, Labels] = {}  # by the number of features
        self._forget()

    def _forget(self) -> None:
        self._traces: dict[int, Plan | None] = {}
        self._latest: tuple[Floats, Plan] | None = None

    def __copy__(self) -> "FrameworkMap":
        return _rebuilt(type(self), vars(self))

    def __reduce__(self) -> tuple[Any, ...]:
        state = {k: v for k, v in vars(self).items() if k not in ("_traces", "_latest")}
        return _unpickled, (type(self), cloudpickle.dumps(state))

    @abstractmethod
    def bind(self, row: Floats) -> Native:
        """The framework's circuit for one row."""

    @abstractmethod
    def trace(self, n_features: int) -> Native:
        """One circuit whose angles are formulas. It raises if there is none."""

    def holds(self, plan: Plan, rows: Floats) -> bool:
        """Whether a traced circuit is what the framework makes of these rows."""
        if plan.route == MIXED:  # its gates are checked once it is known to fit in memory
            return True
        some = plan.on_rows(rows)
        return some is not None and all(
            self._agrees(some.batches[0], place, row, plan.labels) for place, row in enumerate(rows)
        )

    def plan(self, X: Floats) -> Plan:
        with self.guarded():
            if self._latest is None or not np.array_equal(self._latest[0], X):
                rows = X.copy()
                self._latest = rows, self._traced_plan(rows) or self._plan_by_row(rows)
            return self._latest[1]

    def circuit(self, n_features: int) -> Circuit | None:
        with self.guarded():
            if n_features not in self._traces:
                # These rows may be outside the map's domain. The user's are checked in any case.
                with contextlib.suppress(InputError), np.errstate(all="ignore"):
                    self._traced_plan(np.random.default_rng(0).uniform(0.1, 0.9, (3, n_features)))
            plan = self._traces[n_features]
            return plan.batches[0].circuit if plan and plan.batches and not plan.prepared else None

    def lower(self, X: Floats) -> list[Batch]:
        plan = self._pure_plan(X)
        if plan.route == SIMULATED:
            return [Batch(Circuit(len(plan.labels)), X, initial=self._simulated(X, plan)[0])]
        return plan.batches

    def n_qubits(self, X: Floats) -> int:
        plan = self.plan(X)
        dropping = len(plan.labels) <= MAX_DROPPING_QUBITS
        return len(plan.labels) - plan.example.ancillas * dropping

    def simulate(self, X: Floats) -> tuple[Complexes, float]:
        plan = self._pure_plan(X)
        states, epsilon = self._simulated(X, plan) if not plan.batches else super().simulate(X)
        size = 1 << self.n_qubits(X)
        if size < states.shape[1] and np.linalg.norm(states[:, size:], axis=1).max() > epsilon:
            raise InputError(
                f"The map {self.name!r} leaves qubits outside its layout excited. Pass the "
                "circuit as it was before transpiling."
            )
        return np.ascontiguousarray(states[:, :size]), epsilon

    def source(self, X: Floats, *memory: Any, **options: Any) -> Source:
        route = self.plan(X).route
        if route == MIXED:
            return DensityMap(self, X).source(X, *memory, **options)
        if route == SIMULATED:
            return StateMap.source(self, X, *memory, **options)
        return super().source(X, *memory, **options)

    def kernel(self, X: Any, Y: Any = None) -> Floats:
        sides = [self.check(X)] + ([] if Y is None else [self.check(Y, "Y")])
        if any(self.plan(rows).route == MIXED for rows in reversed(sides)):
            return DensityMap(self, *sides).kernel(*sides)
        return super().kernel(*sides)

    def fingerprint(self, X: Floats) -> bytes:
        if self.plan(X).route == MIXED:
            return DensityMap(self, X).fingerprint(X) or b""
        return super().fingerprint(X) + bytes([self.plan(X).example.ancillas])

    def details(self, X: Floats) -> dict[str, Any]:
        plan = self.plan(X)
        versions = {name: _version(name) for name in plan.example.libraries}
        details = {"framework": plan.example.framework, "versions": versions}
        if plan.route == SIMULATED:
            return details | {"route": SIMULATED, "reason": plan.reason}
        return details | ({"lowering": plan.route} if plan.batches else {})

    @contextlib.contextmanager
    def guarded(self) -> Iterator[None]:
        with LOCK:
            try:
                yield
            except (InputError, fmscreen.PluginError):
                raise
            except Exception as error:
                cause = f"{type(error).__name__}: {error}"
                raise InputError(f"The map {self.name!r} could not be run. {cause}") from error

    def _pure_plan(self, X: Floats) -> Plan:
        plan = self.plan(X)
        if plan.route == MIXED:
            raise InputError(
                f"The map {self.name!r} has noise, a reset or a mid-circuit measurement, so it "
                "has no state vectors or gate list. Use `expectations` or `kernel`."
            )
        return plan

    def _traced_plan(self, X: Floats) -> Plan | None:
        width = X.shape[1]
        if width not in self._traces:
            self._traces[width] = self._trace(width)
        trace = self._traces[width]
        if trace is None or (plan := trace.on_rows(X)) is None:
            return None
        if not self.holds(plan, X[telling_rows(X, self.checked_rows)]):
            self._traces[width] = None
            return None
        return plan

    def _trace(self, width: int) -> Plan | None:
        try:
            native = self.trace(width)
            labels = self._labels([native], width)
            if native.mixed:
                return Plan(MIXED, native, labels, [], noisy=NoisyTrace(native, labels))
            writer = written(native, labels)
        except Exception:  # binding row by row is next, and reports any real fault
            return None
        batch = Batch(writer.circuit, np.empty((0, width)))
        return Plan(TRACED, native, labels, [batch], prepared=writer.prepared)

    def _plan_by_row(self, X: Floats) -> Plan:
        natives = list(self.bind_each(X))
        labels = self._labels(natives, X.shape[1])
        example = next((native for native in natives if native.labels), natives[0])
        if mixed := [native for native in natives if native.mixed]:
            return Plan(MIXED, mixed[0], labels, [])
        checked = telling_rows(X, self.checked_rows)
        try:
            batches = batches_of(natives, labels)
            for batch in batches:
                rows = list(range(len(X)) if batch.rows is None else batch.rows)
                chosen = {*checked} & {*rows} or rows[: len(batches) <= 8]
                if not all(self._agrees(batch, rows.index(r), X[r], labels) for r in chosen):
                    raise UnlowerableError("its gate list gave another state than the framework")
            return Plan(BY_ROW, example, labels, batches)
        except UnlowerableError as error:
            plan = Plan(SIMULATED, example, labels, [], str(error))
        self._require_room(plan, 4)
        first = np.array([normalised(natives[row].state(labels)) for row in checked])
        if not same_states(first, *self._simulated(X[checked], plan)):
            raise InputError(UNSTEADY.format(self.name))
        return plan

    def bind_each(self, X: Floats) -> Iterator[Native]:
        for row in X:
            fmscreen.checkpoint()
            yield self.bind(row.copy())

    def _agrees(self, batch: Batch, place: int, row: Floats, labels: Labels) -> bool:
        native = self.bind(row.copy())
        try:
            fits = not native.mixed and {*native.labels} <= {*labels}
            return fits and agrees(batch, place, native, labels)
        except UnlowerableError:
            return False

    def _labels(self, natives: list[Native], width: int) -> Labels:
        known = self._given_labels or self._seen_labels.get(width, ())
        labels = common_labels(self.name, natives, known, bool(self._given_labels))
        self._seen_labels[width] = labels
        return labels

    def _require_room(self, plan: Plan, n_rows: int) -> None:
        if 16 * n_rows << len(plan.labels) > MAX_STATE_BYTES:
            raise TooLargeError(
                f"The map {self.name!r} has no gate list ({plan.reason}), and states of "
                f"{len(plan.labels)} qubits do not fit in memory. Use fewer qubits, or "
                "standard gates."
            )

    def _simulated(self, X: Floats, plan: Plan) -> tuple[Complexes, float]:
        self._require_room(plan, len(X))
        states, epsilon = np.empty((len(X), 1 << len(plan.labels)), complex), 0.0
        with self.guarded():
            for row, native in enumerate(self.bind_each(X)):
                epsilon = max(epsilon, fmscreen.simulation_epsilon(*native.size()))
                states[row] = normalised(native.state(plan.labels))
        return states, epsilon


def _rebuilt(kind: type[FrameworkMap], state: dict[str, Any]) -> FrameworkMap:
    fmap = kind.__new__(kind)
    vars(fmap).update(state, _seen_labels=dict(state["_seen_labels"]))
    fmap._forget()
    return fmap


def _unpickled(kind: type[FrameworkMap], state: bytes) -> FrameworkMap:
    return _rebuilt(kind, pickle.loads(state))
