"""How long a run will take, and how far it has come."""

import time

import numpy as np

from fmscreen import parallel
from fmscreen.candidates import Candidate
from fmscreen.cli.terminal import note, status
from fmscreen.data import Dataset, Table
from fmscreen.data.table import counted
from fmscreen.evaluation import plan
from fmscreen.features import DEFAULT_QUBITS, Features
from fmscreen.results import Result
from fmscreen.settings import Settings

LARGE_VALUES = 2e10  # rows x axes x candidates, under which a run is over in seconds
LARGE_ROWS = 50_000
SECONDS_PER_ROW = 1e-6  # preparing a row, recounting it and finding the chance level
SECONDS_PER_AMPLITUDE = 2e-8  # simulating a circuit of the catalogue's usual depth
_BAR = 30


class Bar:
    """The `progress` argument of `screen`."""

    def __init__(self, total: int) -> None:
        self.start = time.monotonic()
        self(None, 0, total)

    def __call__(self, _: Result | None, done: int, total: int) -> None:
        filled, spent = _BAR * done // total, time.monotonic() - self.start
        tail = (
            f", about {duration(spent * (total - done) / done)} left" if done and spent > 2 else ""
        )
        bar = "#" * filled + "-" * (_BAR - filled)
        status(f"Screening [{bar}] {done}/{total}{tail}" if done < total else "Finishing...")


def announce(
    candidates: list[Candidate], dataset: Dataset, qubits: int | None, raw: bool, settings: Settings
) -> None:
    """Say how long a large run will take. A device's time cannot be known."""
    if settings.device is not None:
        return
    n_classes = 2 if settings.positive else len(np.unique(dataset.labels))
    seconds = _estimate_seconds(candidates, dataset.table, n_classes, qubits, raw, settings)
    if seconds is not None:
        sizes = f"{counted(len(candidates), 'map')} on {counted(len(dataset.table), 'row')}"
        hint = " --max-rows or --qubits can shorten it." * (seconds > 60)
        note(f"Screening {sizes}. Estimated time: about {duration(seconds)}.{hint}")


def _estimate_seconds(
    candidates: list[Candidate],
    table: Table,
    n_classes: int,
    qubits: int | None,
    raw: bool,
    settings: Settings,
) -> float | None:
    """A rough wall time for a large run, from sizes alone. None for a small one."""
    maps, n_rows = [one.feature_map for one in candidates if one.feature_map], len(table)
    width = len(table.columns) if raw else min(len(table.columns), qubits or DEFAULT_QUBITS)
    if n_rows < LARGE_ROWS and len(maps) * n_rows * 4 ** min(width, 40) < LARGE_VALUES:
        return None
    features = Features(table.take(slice(None, None, max(1, n_rows // 1000))), True, qubits, raw)
    costs = []
    for fmap in maps[:: max(1, len(maps) // 4)]:
        try:
            row = features.for_map(fmap)[0]
            source, (search,) = plan(fmap, np.broadcast_to(row, (n_rows, len(row))), 1, settings)
        except Exception:  # the run itself reports what is wrong with the candidate
            continue
        scan = source.scan_seconds(None, search.job.max_weight)
        if search.budget < search.job.size:
            scan = min(scan, source.list_seconds(search.budget))
        n_qubits = getattr(source.space, "n_qubits", 0)
        amplitudes = 1 << n_qubits if n_qubits <= 30 else 0  # wider circuits hold no states
        rest = n_rows * (SECONDS_PER_ROW + amplitudes * SECONDS_PER_AMPLITUDE)
        costs.append(scan * max(1, n_classes - 1) + rest)  # each row is in that many pairs
    if not costs:
        return None
    return len(maps) * sum(costs) / len(costs) / parallel.count_jobs(settings.n_jobs)


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    return f"{seconds / 60:.0f} min" if seconds < 90 * 60 else f"{seconds / 3600:.1f} h"
