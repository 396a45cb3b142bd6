"""The contract of a feature map."""

import functools
import itertools

import numpy as np

from fmscreen._base.arrays import Floats
from fmscreen.api.calls import min_accuracy
from fmscreen.host.host import Host, default_host
from fmscreen.maps.axes import PauliSpace
from fmscreen.maps.base import FeatureMap, StateMap, checked_source
from fmscreen.run.candidates import feature_map
from fmscreen.testing.findings import (
    ROWS,
    Finding,
    demand,
    every_cut,
    name_of,
    run_checks,
    sample_labels,
    sample_rows,
    shipped,
)

QUBITS = 3
MOST_AXES = 256  # compared one by one
ORDER = (
    "Qubit 0 is the lowest bit of a state's index. For states with qubit 0 as the highest bit, as "
    "np.kron, PennyLane and Cirq give, reshape each to [2] * n and transpose it."
)


def check_feature_map(fmap: object, host: Host | None = None) -> list[Finding]:
    """Check whatever `feature_map` takes.

    If the map has `reference(row, axis) -> float`, giving the expectation of an axis such as
    "X0 Z2" by its own library, the values and the qubit order are checked against that.
    """
    kit = _MapChecks(fmap, host or default_host())
    checks = {
        "shapes": kit.shapes,
        "qubit order": kit.qubit_order,
        "seeding": kit.seeding,
        "rows": kit.rows,
        "ties": kit.ties,
        "scan": kit.scan,
        "pickling": kit.pickling,
    }
    return run_checks(f"feature map {name_of(fmap)!r}", checks)


class _MapChecks:
    def __init__(self, given: object, host: Host) -> None:
        self.make = functools.partial(feature_map, given, host)

    def shapes(self) -> None:
        self.fmap = fmap = self.make()
        width = fmap.n_features or fmap.features_for(QUBITS) or QUBITS
        self.X = X = sample_rows(width)
        source = checked_source(fmap, X)
        demand(source.n_rows == ROWS, f"Its source has {source.n_rows} rows, and X has {ROWS}.")
        self.space = source.space
        self.axes = list(next(self.space.blocks(MOST_AXES)))
        source.reserve(len(self.axes))
        self.values = source.checked_values(self.axes).T
        self.tolerance = 2 * source.epsilon
        demand(np.isfinite(self.values).all(), "Its values are NaN or infinite on rows in (0, 1).")
        demand(self.tolerance >= 0, "Its epsilon must be zero or more.")

    def same(self, fmap: FeatureMap, X: Floats, expected: Floats) -> bool:
        return np.allclose(fmap.expectations(X, self.axes), expected, 0, self.tolerance)

    def qubit_order(self) -> None:
        space, fmap = self.space, self.fmap
        if not isinstance(space, PauliSpace):
            return
        if reference := getattr(fmap, "reference", None):
            # Every axis of weight 1, which come first, and a spread of the rest.
            light = 1 + 3 * space.n_qubits
            for place in {*range(1, light), *range(light, len(self.axes), 7)}:
                axis, got = space.label(self.axes[place]), self.values[0, place]
                wanted = reference(self.X[0], axis)
                demand(
                    abs(got - wanted) <= self.tolerance,
                    f"It gives {got:.6f} on {axis}, and its reference {wanted:.6f}. {ORDER}",
                )
        elif isinstance(fmap, StateMap) and 1 < space.n_qubits == self.X.shape[1]:
            mirrored = np.fliplr(np.eye(space.n_qubits, dtype=bool))
            demand(
                not np.array_equal(self.qubits_moved(space.n_qubits), mirrored),
                f"Feature 0 moves only the last qubit, and so on in reverse. {ORDER} If this is "
                "meant, give the map a method reference(row, axis) to check it against.",
            )

    def qubits_moved(self, n_qubits: int) -> np.ndarray:
        """Whether changing feature i changes qubit q's own state, as [i, q]."""
        axes = [f"{p}{q}" for q, p in itertools.product(range(n_qubits), "XYZ")]
        rows = np.vstack([self.X[0], np.where(np.eye(n_qubits), self.X[1], self.X[0])])
        bloch = self.fmap.expectations(rows, axes).reshape(len(rows), n_qubits, 3)
        return np.abs(bloch[1:] - bloch[0]).max(axis=2) > self.tolerance

    def seeding(self) -> None:
        demand(
            all(self.same(fmap, self.X, self.values) for fmap in (self.fmap, self.make())),
            "The same rows gave other values a second time. Take a `seed` option, and start a "
            "generator from it on each call.",
        )

    def rows(self) -> None:
        demand(
            all(self.same(self.fmap, self.X[some], self.values[some]) for some in ([5], [9, 2])),
            "A row's values depend on the rows beside it, so new rows could not be classified. "
            "Do not scale or fit on X inside the map.",
        )

    def ties(self) -> None:
        twins = self.fmap.expectations(np.vstack([self.X, self.X]), self.axes)
        gap = np.abs(twins[:ROWS] - twins[ROWS:]).max()
        demand(
            gap <= self.tolerance,
            f"Equal rows got values {gap:.2g} apart, so noise could pass for a separation. Remove "
            "the noise, or declare it in `epsilon`.",
        )

    def scan(self) -> None:
        """Whatever fast route the source has must find at least what its plain values show."""
        labels, limit = sample_labels(), None if self.space.size <= 4**8 else 1
        found = min_accuracy(self.fmap, self.X, labels, "exhaustive", n_jobs=1, max_weight=limit)
        columns = self.values.T[: self.space.count(limit)]
        best = max(every_cut(c, labels, self.tolerance / 2).mean(axis=1).max() for c in columns)
        demand(
            (found.r_min or 0) >= best - 1e-12,
            f"Its scan finds {found.r_min}, but its values reach {best}. Make `parts` cover every "
            "axis, and `scanner` agree with `values`.",
        )

    def pickling(self) -> None:
        demand(
            self.same(shipped(self.fmap), self.X, self.values),
            "A pickled copy gives other values. Keep all that decides them in its state.",
        )
