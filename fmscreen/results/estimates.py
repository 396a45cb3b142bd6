"""What a run with shots would cost."""

import dataclasses
from dataclasses import dataclass

from fmscreen._base.plain import Json
from fmscreen._base.public import public
from fmscreen._base.wording import aligned, counted, printable, wrap
from fmscreen.results.text import score

LOSS = 0.05  # of score to shot noise, past which the table warns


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
    depth: int | None = None  # these two are after routing, where the device has gates of its own
    two_qubit_gates: int | None = None
    # From simulation, where that is possible. Neither allows for the errors of a device's gates.
    ideal_score: float | None = None  # without shots
    predicted_score: float | None = None  # with them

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
        """The best first. Maps with equal figures share a row, with their names below it."""
        names: dict[tuple[str, ...], list[str]] = {}
        usable = [one for one in self if one.error is None]
        for one in sorted(usable, key=lambda one: -(one.predicted_score or 0)):
            mark = "<=" * one.at_most
            sizes = (one.n_qubits, one.depth, one.two_qubit_gates, one.axes)
            figures = (
                *("-" if size is None else f"{size:,}" for size in sizes),
                *(f"{one.epsilon:.3g}", f"{mark}{one.circuits:,}", f"{mark}{one.total_shots:,}"),
                *map(score, (one.ideal_score, one.predicted_score)),
            )
            names.setdefault(figures, []).append(one.name)
        titles = [
            "qubits",
            "depth",
            "2q",
            "axes",
            "epsilon",
            "circuits",
            "shots",
            "ideal",
            "predicted",
        ]
        lines, rows = [], aligned([titles, *names], ["right"] * len(titles))
        for row, group in zip(rows, [[], *names.values()], strict=True):
            lines += [row, *(f"  for {printable(name)}" for name in group)]
        sentences = [f"{one.name} cannot run: {one.error}" for one in self if one.error]
        circuits, shots, kernel_circuits, kernel_shots = (
            sum(getattr(one, cost) for one in usable)
            for cost in ("circuits", "total_shots", "kernel_circuits", "kernel_shots")
        )
        sentences += _warnings(usable)
        bound = "at most " * any(one.at_most for one in usable)
        sentences.append(
            f"In all, {bound}{circuits:,} circuits and {shots:,} shots. Full kernels would take "
            f"{kernel_circuits:,} circuits, each twice as deep, and {kernel_shots:,} shots. "
            "No shots were spent."
        )
        return "\n".join([*lines, "", *(line for one in sentences for line in wrap(one))])


def _warnings(estimates: list[Estimate]) -> list[str]:
    losses = [
        (one.ideal_score - one.predicted_score, one)
        for one in estimates
        if one.ideal_score is not None and one.predicted_score is not None
    ]
    sentences = ["The scores are simulated. A device's errors may lower them."] * bool(losses)
    if heavy := [one for loss, one in losses if loss > LOSS]:
        best = max(heavy, key=lambda one: one.ideal_score or 0)
        sentences.append(
            f"Shots cost {counted(len(heavy), 'map')} more than {LOSS:g}: {best.name} falls from "
            f"{score(best.ideal_score)} to {score(best.predicted_score)}. More shots would help."
        )
    return sentences
