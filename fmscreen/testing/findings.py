"""What the checks report, and what they share."""

import contextlib
import io
import pickle
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import cloudpickle
import numpy as np

from fmscreen._base.arrays import Flags, Floats
from fmscreen._base.contracts import misspelling
from fmscreen._base.errors import FmscreenError, PluginError
from fmscreen._base.faults import describe
from fmscreen._base.public import public

ROWS = 24


@public("fmscreen.testing")
@dataclass(frozen=True)
class Finding:
    """One breach of the contract. The message says what to mend."""

    subject: str  # such as "sampler 'climb'"
    check: str  # such as "seeding"
    message: str

    def __str__(self) -> str:
        return f"{self.subject}, {self.check}: {self.message}"


def demand(holds: object, remedy: str) -> None:
    if not holds:
        raise PluginError(remedy)


def run_checks(subject: str, checks: Mapping[str, Callable[[], object]]) -> list[Finding]:
    """Run the checks in order. The others build on the first, so they stop if it fails."""
    findings, printed = [], io.StringIO()
    for place, (check, run) in enumerate(checks.items()):
        try:
            with contextlib.redirect_stdout(printed):
                run()
        except (Exception, SystemExit) as error:
            message = "It raised " * (not isinstance(error, FmscreenError)) + describe(error)
            findings.append(Finding(subject, check, message))
            if place == 0:
                break
    if printed.getvalue():
        remedy = f"It printed {printed.getvalue()[:40]!r}. Results go to stdout, so use logging."
        findings.append(Finding(subject, "silence", remedy))
    return findings


def demand_spelling(thing: object, optional: list[str]) -> None:
    """A misspelt optional method is never called, and nothing else would show it."""
    slip = misspelling(type(thing), optional)
    demand(not slip, slip)


def name_of(given: object) -> str:
    if isinstance(given, str):
        return given
    return getattr(given, "name", "") or getattr(given, "__name__", type(given).__name__)


def shipped[T](thing: T) -> T:
    """A copy as another process would get it."""
    try:
        return pickle.loads(cloudpickle.dumps(thing))
    except Exception as error:
        raise PluginError(
            f"It cannot be pickled ({error}), so it cannot go to joblib or Dask workers. Make "
            "locks, files and connections when they are used, or drop them in __getstate__."
        ) from error


def sample_rows(n_features: int) -> Floats:
    """Distinct rows in (0, 1), which suits angles as well as arccos and its like."""
    return np.random.default_rng(0).uniform(0.05, 0.95, (ROWS, n_features))


def sample_labels(seed: int = 0) -> Flags:
    """Two classes of unequal size."""
    return np.random.default_rng(seed).permutation(ROWS) < ROWS * 5 // 12


def every_cut(values: Floats, positive: Flags, clearance: float) -> Flags:
    """For each threshold and sign worth trying on one axis, which rows count."""
    low, high = np.meshgrid(values, values)
    thresholds = np.unique((low + high) / 2)[:, None]
    distances = (values - thresholds) * np.where(positive, 1, -1)
    counted = [distances > clearance, -distances > clearance, np.array([positive, ~positive])]
    return np.unique(np.concatenate(counted), axis=0)
