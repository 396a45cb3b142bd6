"""The contract of a measure."""

import math

import numpy as np

from fmscreen._base.arrays import Floats, Indices, read_only
from fmscreen._base.faults import Named
from fmscreen.host.host import Host, default_host
from fmscreen.maps.similarity import KERNEL_KINDS, KernelKind, gaussian
from fmscreen.testing.findings import (
    ROWS,
    Finding,
    demand,
    name_of,
    run_checks,
    sample_labels,
    sample_rows,
)
from fmscreen.validation.measures import KernelSample, Measure
from fmscreen.validation.measuring import checked_measure, value_of


def check_measure(measure: object, host: Host | None = None) -> list[Finding]:
    """Check a spec or a `Measure`."""
    kit = _MeasureChecks(measure, host or default_host())
    checks = {
        "shapes": kit.shapes,
        "seeding": kit.seeding,
        "order": kit.order,
        "extremes": kit.extremes,
    }
    return run_checks(f"measure {name_of(measure)!r}", checks)


class _MeasureChecks:
    named: Named[Measure]

    def __init__(self, given: object, host: Host) -> None:
        self.given, self.host, self.X = given, host, sample_rows(3)

    def value(
        self,
        kernel: Floats | None = None,
        rows: Indices | None = None,
        kind: KernelKind = "fidelity",
        n_classes: int = 2,
    ) -> float | None:
        rows = np.arange(ROWS) if rows is None else rows
        codes = sample_labels().astype(np.intp) if n_classes == 2 else np.arange(ROWS) % n_classes
        X = self.X[rows]
        kernel = gaussian(X, X, 4.0) if kernel is None else kernel
        values, vectors = np.linalg.eigh(gaussian(X, X, 1.0))
        spectrum = read_only(values.clip(0)), read_only(vectors)
        arrays = read_only(kernel), read_only(codes[rows]), read_only(np.ones(len(rows)))
        return value_of(self.named, KernelSample(*arrays, lambda: spectrum, kind=kind))

    def shapes(self) -> None:
        self.named = checked_measure(self.host.named("measure", self.given))
        self.first = self.value()
        for kind in KERNEL_KINDS:
            self.value(kind=kind, n_classes=3)

    def seeding(self) -> None:
        demand(
            self.value() == self.first,
            "The same kernel got another value a second time. Use no randomness and keep no state.",
        )

    def order(self) -> None:
        other, first = self.value(rows=np.random.default_rng(1).permutation(ROWS)), self.first
        demand(
            other == first or (other and first and math.isclose(other, first, rel_tol=1e-6)),
            f"It gives {first}, and {other} for the same rows in another order. Treat rows alike.",
        )

    def extremes(self) -> None:
        """A map that ignores its rows, and one that is wholly concentrated."""
        for kernel in np.ones((ROWS, ROWS)), np.eye(ROWS):
            self.value(kernel)
