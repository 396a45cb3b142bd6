"""How long a large run will take, said before it starts."""

import numpy as np

from fmscreen._base import threads
from fmscreen._base.wording import counted
from fmscreen.circuits.routes import CONES
from fmscreen.cli.terminal import note
from fmscreen.data import Dataset, Table
from fmscreen.data.labels import Task
from fmscreen.maps.states import MAX_QUBITS
from fmscreen.options import Settings
from fmscreen.run.candidates import Candidate
from fmscreen.run.evaluation import plan
from fmscreen.run.features import DEFAULT_QUBITS, Features
from fmscreen.run.search_setup import SearchSetup

LARGE_VALUES = 2e10  # rows x axes x candidates, under which a run is over in seconds
LARGE_ROWS = 50_000
SECONDS_PER_ROW = 1e-6  # preparing a row, recounting it and finding the chance level
SECONDS_PER_AMPLITUDE = 2e-8  # simulating a circuit of the catalogue's usual depth


def announce(
    candidates: list[Candidate], dataset: Dataset, settings: Settings, setup: SearchSetup
) -> None:
    """Say how long a large run will take. A device's time cannot be known."""
    setup = setup.simulated() if settings.certify else setup
    if setup.device is not None:
        return
    n_classes = 2 if settings.positive else len(np.unique(dataset.labels))
    estimate = _estimate(candidates, dataset.table, n_classes, settings, setup)
    if estimate is not None:
        seconds, partial = estimate
        sizes = f"{counted(len(candidates), 'map')} on {counted(len(dataset.table), 'row')}"
        hint = " --max-rows or --qubits can shorten it." * (seconds > 60)
        about = "up to about" if partial else "about"  # a partial search may stop early
        note(f"Screening {sizes}. Estimated time: {about} {duration(seconds)}.{hint}")


def _estimate(
    candidates: list[Candidate],
    table: Table,
    n_classes: int,
    settings: Settings,
    setup: SearchSetup,
) -> tuple[float, bool] | None:
    """A rough wall time for a large run, from sizes alone, and whether a search is partial."""
    maps, n_rows = [one.feature_map for one in candidates if one.feature_map], len(table)
    qubits, raw = settings.qubits, settings.preparation == "raw"
    width = len(table.columns) if raw else min(len(table.columns), qubits or DEFAULT_QUBITS)
    if n_rows < LARGE_ROWS and len(maps) * n_rows * 4 ** min(width, 40) < LARGE_VALUES:
        return None
    features = Features(
        table.take(slice(None, None, max(1, n_rows // 1000))), qubits, "raw" if raw else "pca"
    )
    costs, partial = [], False
    for fmap in maps[:: max(1, len(maps) // 4)]:
        try:
            row = features.for_map(fmap)[0]
            task = Task(np.arange(n_rows) % 2 == 1, np.ones(n_rows))
            X = np.broadcast_to(row, (n_rows, len(row)))
            source, (search,) = plan(fmap, X, [task], setup)
        except Exception:  # the run itself reports what is wrong with the candidate
            continue
        scan = source.scan_seconds(None, search.ledger.max_weight)
        if search.budget < search.ledger.size:
            scan, partial = min(scan, source.list_seconds(search.budget)), True
        n_qubits = getattr(source.space, "n_qubits", 0)
        amplitudes = 0 if source.details.get("route") == CONES else 1 << min(n_qubits, MAX_QUBITS)
        rest = n_rows * (SECONDS_PER_ROW + amplitudes * SECONDS_PER_AMPLITUDE)
        costs.append(scan * max(1, n_classes - 1) + rest)  # each row is in that many pairs
    if not costs:
        return None
    return len(maps) * sum(costs) / len(costs) / threads.count_jobs(settings.n_jobs), partial


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    return f"{seconds / 60:.0f} min" if seconds < 90 * 60 else f"{seconds / 3600:.1f} h"
