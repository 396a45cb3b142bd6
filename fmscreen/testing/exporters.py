"""The contract of an exporter."""

import numpy as np

from fmscreen._base.errors import InputError
from fmscreen.circuits import Angle, Circuit, GateListMap
from fmscreen.host.host import Host, default_host
from fmscreen.maps.base import FeatureMap
from fmscreen.run.candidates import feature_map
from fmscreen.testing.findings import Finding, demand, name_of, run_checks, sample_rows
from fmscreen.testing.maps import ORDER, QUBITS, check_feature_map

EXPORTED = "reupload:reps=2"  # no two of its qubits are alike


def check_exporter(exporter: object, host: Host | None = None) -> list[Finding]:
    """Check a name or an `Exporter`.

    An export that a plugin can read back must be the same map. If the exporter has
    `reference(bound) -> state`, which runs what `bound` gave on its own library, every kind of
    gate is checked against that.
    """
    kit = _ExporterChecks(exporter, host or default_host())
    checks = {"export": kit.export, "round trip": kit.round_trip, "gates": kit.gates}
    findings = run_checks(f"exporter {name_of(exporter)!r}", checks)
    return findings + (check_feature_map(kit.read_back, kit.host) if kit.read_back else [])


class _ExporterChecks:
    def __init__(self, given: object, host: Host) -> None:
        self.given, self.host, self.X = given, host, sample_rows(QUBITS)
        self.read_back: FeatureMap | None = None

    def export(self) -> None:
        self.exporter = self.host.named("exporter", self.given).value
        self.original = feature_map(EXPORTED, self.host)
        self.exported = self.exporter.export(self.original, QUBITS)

    def round_trip(self) -> None:
        axes = range(4**QUBITS)
        try:
            back = self.host.adapt(self.exported)
            if not isinstance(back, FeatureMap):
                return
            values = back.expectations(self.X, axes)
        except InputError:  # as for a function that returns a circuit which no plugin knows
            return
        same = np.allclose(values, self.original.expectations(self.X, axes))
        demand(same, f"{EXPORTED!r} changed on its way out and back. {ORDER}")
        self.read_back = back

    def gates(self) -> None:
        if reference := getattr(self.exporter, "reference", None):
            circuit, row = _every_kind_of_gate(), self.X[0]
            theirs = np.ravel(reference(self.exporter.bound(circuit, row)))
            ours = GateListMap(circuit).states([row])[0]
            same = theirs.shape == ours.shape and np.isclose(abs(np.vdot(ours, theirs)), 1)
            demand(same, f"Its reference gives another state for {circuit}\n{ORDER}")


def _every_kind_of_gate() -> Circuit:
    circuit, x = Circuit(QUBITS), Angle.inputs(QUBITS)
    mixing = np.linalg.qr(sample_rows(4)[:4] + 1j * sample_rows(4)[4:8])[0]
    for qubit, pauli in enumerate("XYZ"):
        circuit.h(qubit)
        circuit.rotate("Y", [qubit], x[qubit])
        circuit.rotate(pauli, [qubit], np.sin(x[qubit]) + 0.5)
    circuit.rotate("XY", [2, 0], x[0] * x[1])
    circuit.rotate("Y", [1], x[2], controls=[2])
    circuit.phase([0, 2], x[1])
    circuit.phase([], x[0])
    circuit.cx(1, 0)
    circuit.cz(0, 2)
    circuit.swap(0, 1)
    circuit.unitary(mixing, [2, 0], controls=[1])
    return circuit
