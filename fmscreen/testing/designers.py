"""The contract of a designer."""

import numpy as np

from fmscreen._base import blas
from fmscreen._base.faults import Named
from fmscreen.designing.contract import Designer, checked_designer
from fmscreen.designing.material import Material
from fmscreen.designing.search import brief_of, drive
from fmscreen.designing.workshop import Workshop
from fmscreen.host.host import Host, default_host
from fmscreen.options import Limits, Settings
from fmscreen.run.split_data import SplitData
from fmscreen.testing.findings import (
    ROWS,
    Finding,
    demand,
    name_of,
    run_checks,
    sample_labels,
    sample_rows,
)

BUDGET = 600


def check_designer(designer: object, host: Host | None = None) -> list[Finding]:
    """Check a spec or a `Designer`."""
    kit = _DesignerChecks(designer, host or default_host())
    checks = {
        "shapes": kit.shapes,
        "seeding": kit.seeding,
        "limits": kit.limits,
        "extremes": kit.extremes,
    }
    return run_checks(f"designer {name_of(designer)!r}", checks)


class _DesignerChecks:
    named: Named[Designer]

    def __init__(self, given: object, host: Host) -> None:
        self.given, self.host = given, host

    def losses(self, limits: Limits, n_features: int = 3, n_classes: int = 2) -> list[float]:
        """Of all that it has trained, with no map to start from."""
        y = sample_labels() if n_classes == 2 else np.arange(ROWS) % n_classes
        data = SplitData(sample_rows(n_features), y, Settings(preprocess=True))
        workshop = Workshop(Material(data, "auto", False, 0), limits, BUDGET)
        with blas.one_thread():
            drive(self.named, brief_of(workshop, [], 0), workshop)
        return [one.loss for one in workshop.trained]

    def shapes(self) -> None:
        self.named = checked_designer(self.host.named("designer", self.given))
        self.first = self.losses(Limits(qubits=3))
        demand(
            self.first,
            f"With a budget of {BUDGET} it had no sketch trained, and a glance never joins the "
            "front. Give the best `steps`, and watch `brief.left()`.",
        )

    def seeding(self) -> None:
        demand(
            self.losses(Limits(qubits=3)) == self.first,
            "The same brief gave other sketches. Draw only from `brief.rng`, and keep no state.",
        )

    def limits(self) -> None:
        for limits in Limits(qubits=2, two_qubit_gates=0), Limits(qubits=3, coupling=((0, 2),)):
            demand(self.losses(limits), f"It had no sketch trained within {limits}.")

    def extremes(self) -> None:
        """One qubit, one feature and three classes."""
        self.losses(Limits(qubits=1), n_features=1, n_classes=3)
