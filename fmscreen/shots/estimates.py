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
        usable = [estimate for estimate in self if estimate.error is None]
        table = [
            [
                "map",
                "qubits",
                "axes",
                "epsilon",
                "circuits",
                "shots",
                "kernel circuits",
                "kernel shots",
            ]
        ]
        table += [
            [e.name, str(e.n_qubits), f"{e.axes:,}", f"{e.epsilon:.3g}", *_costs([e])]
            for e in usable
        ]
        if len(usable) > 1:
            table.append(["total", "", "", "", *_costs(usable)])
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines = [
            "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])
            for name, *cells in table
        ]
        lines += [f"{e.name} cannot run: {e.error}" for e in self if e.error is not None]
        lines.append("No shots were spent. A kernel circuit is twice as deep as the map.")
        if any(estimate.at_most for estimate in usable):
            lines.append(
                "<= marks an upper bound: the scores decide which later axes are measured."
            )
        return "\n".join(lines)


def _costs(estimates: list[Estimate]) -> list[str]:
    mark = "<= " if any(estimate.at_most for estimate in estimates) else ""
    marks = {"circuits": mark, "total_shots": mark, "kernel_circuits": "", "kernel_shots": ""}
    return [f"{m}{sum(getattr(e, key) for e in estimates):,}" for key, m in marks.items()]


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
