"""Checks a saved ranking's baselines and QSVMs by making them again."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TypeVar

from fmscreen._base.errors import PluginError
from fmscreen.maps.base import FeatureMap
from fmscreen.results.records import Baseline, Confirmation, Result
from fmscreen.validation.baselines import simple_baselines
from fmscreen.validation.confirmation import Confirmer
from fmscreen.validation.differences import differences
from fmscreen.validation.recount import Audit
from fmscreen.validation.sample import Sample
from fmscreen.validation.steps import Steps

# The solver stops at a tolerance, so on another machine a row at the boundary may change sides.
SVM_TOLERANCE = 0.005
EVIDENCE_TOLERANCE = 0.3  # standard errors

Record = TypeVar("Record", Confirmation, Baseline)


def confirmation_problems(
    result: Result, fmap: FeatureMap, audit: Audit, balanced: bool
) -> Iterator[str]:
    if claimed := result.confirmation:
        found = _confirmer(audit, balanced).repeat(replace(result, feature_map=fmap))
        rough = (
            "accuracy",
            "std",
            "alignment",
            "ridge",
            "holdout_accuracy",
            "score",
            "holdout_score",
        )
        found = _forgive(
            claimed,
            _forgive(claimed, found, rough),
            ("evidence", "association"),
            EVIDENCE_TOLERANCE,
        )
        yield from differences(claimed, found, "Its QSVM's ")


def baseline_problems(claimed: list[Baseline], audit: Audit, balanced: bool) -> Iterator[str]:
    try:
        found = simple_baselines(audit.data, audit.scorer)
    except PluginError:
        found = []
    if any(one.cross_validated for one in claimed):
        found += _confirmer(audit, balanced).classical()
    if len(claimed) != len(found):
        yield f"It lists {len(claimed)} baselines, but should list {len(found)}."
    for one, other in zip(claimed, found, strict=False):
        if other.cross_validated:
            other = _forgive(one, other, ("score", "holdout_score"))
        yield from differences(one, other, f"The {other.name} baseline's ", skip=("detail",))


def _confirmer(audit: Audit, balanced: bool) -> Confirmer:
    options, first = audit.options, audit.revision == 1
    scorer = None if first or audit.scorer.is_accuracy else audit.scorer
    memory = 1 << 40 if first else options.memory  # it was not kept to then
    sample = Sample(audit.data, options.random_state, memory, balanced, scorer)
    return Confirmer(sample, Steps(), revision=audit.revision)


def _forgive(
    claimed: Record, found: Record, names: tuple[str, ...], tolerance: float = SVM_TOLERANCE
) -> Record:
    """`found`, taking the claimed value of each named figure that is close to it."""
    figures = ((name, getattr(claimed, name), getattr(found, name)) for name in names)
    close = {n: a for n, a, b in figures if None not in (a, b) and abs(a - b) <= tolerance}
    return replace(found, **close)
