"""Takes a run's measures of each confirmed kernel."""

import functools
import math
import numbers
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from fmscreen._base.arrays import Floats, read_only
from fmscreen._base.contracts import returned
from fmscreen._base.errors import FmscreenError
from fmscreen._base.faults import Named, describe
from fmscreen.host.host import Host
from fmscreen.validation.entrants import Entrant
from fmscreen.validation.measures import KernelSample, Measure
from fmscreen.validation.sample import Sample

MEASURED_ROWS = 400  # past this, measures are of a stratified sample


@dataclass(frozen=True)
class Measured:
    ridge: float
    alignment: float
    measures: dict[str, float]
    faults: list[str]


def measures_of(specs: Sequence[str] | None, host: Host) -> tuple[list[Named[Measure]], list[str]]:
    """With no specs, all that are registered, and a sentence for each that cannot be made."""
    made, faults = [], []
    for spec in host.entries["measure"] if specs is None else specs:
        try:
            made.append(checked_measure(host.named("measure", spec)))
        except FmscreenError as error:
            if specs is not None:
                raise
            faults.append(f"A measure was left out. {error}")
    return made, faults


def checked_measure(named: Named[Measure]) -> Named[Measure]:
    if not isinstance(named.value, Measure):
        raise named.fault(f"must be an fmscreen.Measure, not a {type(named.value).__name__}.")
    return named


def value_of(named: Named[Measure], sample: KernelSample) -> float | None:
    value: object = named.call(named.value.measure, sample)
    if value is None:
        return None
    if not isinstance(value, numbers.Real):
        raise named.fault(f"must give a number or None, {returned(value)}")
    if not math.isfinite(value):
        raise named.fault(f"must give a finite number or None, not {value}.")
    return float(value)


class Measurer:
    def __init__(self, sample: Sample, measures: list[Named[Measure]], classical: Entrant) -> None:
        self._rows, self._measures = sample.subset(MEASURED_ROWS), measures
        self._sample, self._classical = sample, classical
        self._spectrum = functools.cache(self._classical_spectrum)

    def identity(self, entrant: Entrant) -> tuple[object, ...] | None:
        """None if outside code takes part: it may depend on anything."""
        own, classical = entrant.identity, self._classical.identity
        if not (own and classical and all(one.built_in for one in self._measures)):
            return None
        return "measures", [one.name for one in self._measures], *own, *classical

    def measure(self, entrant: Entrant, whole: Callable[[], Floats]) -> Measured:
        """`whole` gives the entrant's kernel on all the sample's rows."""
        rows, problem = self._rows, self._sample.problem
        sample = KernelSample(
            read_only(whole()[np.ix_(rows, rows)]),
            read_only(problem.codes[rows]),
            read_only(self._sample.ridge_weights[rows]),
            self._spectrum,
            None if problem.units is None else read_only(problem.units[rows]),
            entrant.kind,
        )
        found, faults = {}, []
        for named in self._measures:
            try:
                if (value := value_of(named, sample)) is not None:
                    found[named.name] = float(f"{value:.9g}")
            except FmscreenError as error:
                faults.append(describe(error))
        return Measured(sample.ridge, round(sample.alignment, 9), found, faults)

    def _classical_spectrum(self) -> tuple[Floats, Floats]:
        values, vectors = np.linalg.eigh(self._classical.kernel(self._rows))
        return read_only(values.clip(0)), read_only(vectors)
