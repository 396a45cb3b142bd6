"""What a run with shots would cost."""

import dataclasses
from dataclasses import dataclass

from fmscreen._base.plain import Json
from fmscreen._base.public import public
from fmscreen._base.wording import aligned, printable, wrap


@public()
@dataclass(frozen=True)
class Estimate:
    """One candidate's cost. With `at_most`, later scores decide how much of it is spent."""

    name: str
    n_qubits: int = 0
    axes: int = 0  # the budget M
    circuits: int = 0
    shots: int = 0  # for each circuit
    at_most: bool = False
    epsilon: float | None = None
    kernel_circuits: int = 0  # one for each two rows, and twice as deep
    error: str | None = None

    @property
    def total_shots(self) -> int:
        return self.circuits * self.shots

    @property
    def kernel_shots(self) -> int:
        return self.kernel_circuits * self.shots


@public()
class Estimates(list[Estimate]):
    """An estimate for each candidate. It prints as a table."""

    def to_dicts(self) -> list[Json]:
        return [
            dataclasses.asdict(e) | {"total_shots": e.total_shots, "kernel_shots": e.kernel_shots}
            for e in self
        ]

    def __str__(self) -> str:
        """Maps of equal cost share a row, with their names below it."""
        names: dict[tuple[str, ...], list[str]] = {}
        usable = [one for one in self if one.error is None]
        for one in usable:
            mark = "<=" * one.at_most
            costs = f"{mark}{one.circuits:,}", f"{mark}{one.total_shots:,}", f"{one.kernel_shots:,}"
            figures = str(one.n_qubits), f"{one.axes:,}", f"{one.epsilon:.3g}", *costs
            names.setdefault(figures, []).append(one.name)
        titles = "qubits", "axes", "epsilon", "circuits", "shots", "kernel shots"
        lines, rows = [], aligned([titles, *names], ["right"] * len(titles))
        for row, group in zip(rows, [[], *names.values()], strict=True):
            lines += [row, *(f"  for {printable(name)}" for name in group)]
        sentences = [f"{one.name} cannot run: {one.error}" for one in self if one.error]
        circuits, shots, kernel_circuits, kernel_shots = (
            sum(getattr(one, cost) for one in usable)
            for cost in ("circuits", "total_shots", "kernel_circuits", "kernel_shots")
        )
        bound = "at most " * any(one.at_most for one in usable)
        sentences.append(
            f"In all, {bound}{circuits:,} circuits and {shots:,} shots. Full kernels would take "
            f"{kernel_circuits:,} circuits, each twice as deep, and {kernel_shots:,} shots. "
            "No shots were spent."
        )
        return "\n".join([*lines, "", *(line for one in sentences for line in wrap(one))])
