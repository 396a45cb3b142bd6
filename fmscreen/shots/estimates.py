"""What a run with shots would cost, found without spending any."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from fmscreen.arrays import Floats
from fmscreen.errors import InputError
from fmscreen.hosting.candidates import Candidate, candidates_of
from fmscreen.maps.sources import Source
from fmscreen.rows.study import Study
from fmscreen.search.driver import Search
from fmscreen.search.evaluation import failure, plan
from fmscreen.search.judging import Judge
from fmscreen.search.scoring import Task
from fmscreen.settings import Settings
from fmscreen.shots.grouping import group_axes
from fmscreen.shots.measured import MeasuredSource
from fmscreen.wording import printable, wrap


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


class Estimates(list[Estimate]):
    """An estimate for each candidate. It prints as a table."""

    def to_dicts(self) -> list[dict[str, Any]]:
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
        widths = [max(map(len, cells)) for cells in zip(titles, *names, strict=True)]
        lines = []
        for cells, group in [(titles, []), *names.items()]:
            lines.append("  ".join(map(str.rjust, cells, widths)))
            lines += [f"  for {printable(name)}" for name in group]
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


def dry_run(
    maps: Any,
    X: Any,
    y: Any,
    threshold: float | None = None,
    *,
    preprocess: bool = False,
    qubits: int | None = None,
    raw: bool = False,
    holdout: float | None = None,
    **options: Any,
) -> Estimates:
    """The circuits, shots and epsilon that `screen` would take with the same arguments."""
    for unused in ("confirm", "resume", "progress"):
        options.pop(unused, None)
    settings = Settings.of(threshold=threshold, **options)
    if not settings.measured:
        raise InputError("A dry run counts circuits and shots, so it needs `shots` or a `device`.")
    study = Study(
        X,
        y,
        preprocess=preprocess,
        qubits=qubits,
        raw=raw,
        holdout=holdout,
        random_state=settings.random_state,
        sample_weight=settings.sample_weight,
        positive=settings.positive,
    )
    candidates = candidates_of(maps, settings.host)
    return Estimates(_estimate(candidate, study, settings) for candidate in candidates)


def _estimate(candidate: Candidate, study: Study, settings: Settings) -> Estimate:
    tasks = study.train.tasks
    name, fmap, error = candidate
    try:
        if fmap is None:
            raise error or AssertionError
        source, searches = plan(fmap, study.features.for_map(fmap), tasks, settings)
        assert isinstance(source, MeasuredSource)
        first = _first_request(source, searches[0], tasks[0], settings)
    except Exception as raised:
        return Estimate(name, error=failure(name, fmap, raised).error)
    later = source.reserved - len(first)  # each of these may need a setting of its own
    n_settings = len(group_axes(source.space, first)) + later
    held = len(study.held.labels) * len(tasks) if study.held else 0  # a certified axis each
    return Estimate(
        name,
        source.space.n_qubits,
        source.reserved,
        n_settings * source.n_rows + held,
        source.shots,
        later + held > 0,
        source.radius,
        source.n_rows * (source.n_rows - 1) // 2,
    )


class _Asked(BaseException):
    """Carries a search's first request out of it."""


class _Listener(Source):
    """Stands in for a source until its first value is asked for."""

    def __init__(self, source: Source) -> None:
        super().__init__(source.space, source.n_rows)

    @property
    def block_length(self) -> int:
        return 1 << 20

    def values(self, axes: Sequence[int]) -> Floats:
        raise _Asked(list(axes))


def _first_request(source: Source, search: Search, task: Task, settings: Settings) -> list[int]:
    """The axes that the search asks for before it has seen any score."""
    judge = Judge(_Listener(source), task, settings.made_scorer, settings.scorer_name, 1)
    try:
        search.run(judge, 1)
    except _Asked as asked:
        return asked.args[0]
    return []
