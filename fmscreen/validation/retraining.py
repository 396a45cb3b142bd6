"""Checks a saved ranking's baselines and QSVMs by making them again."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from fmscreen.errors import PluginError
from fmscreen.maps.base import FeatureMap
from fmscreen.results import Baseline, Result
from fmscreen.validation.baselines import simple_baselines
from fmscreen.validation.confirmation import Trial
from fmscreen.validation.recount import Audit, differences

# The solver stops at a tolerance, so on another machine a row at the boundary may change sides.
SVM_TOLERANCE = 0.005


def confirmation_problems(result: Result, fmap: FeatureMap, audit: Audit) -> Iterator[str]:
    if claimed := result.confirmation:
        found = Trial(audit.study, audit.settings).repeat(replace(result, feature_map=fmap))
        rough = ("accuracy", "std", "alignment", "ridge", "holdout_accuracy")
        yield from differences(claimed, _forgive(claimed, found, rough), "Its QSVM's ")


def baseline_problems(claimed: list[Baseline], audit: Audit) -> Iterator[str]:
    try:
        found = simple_baselines(audit.study, audit.scorer, audit.options.scorer)
    except PluginError:
        found = []
    if any(one.cross_validated for one in claimed):
        found += Trial(audit.study, audit.settings).classical()
    if len(claimed) != len(found):
        yield f"It lists {len(claimed)} baselines, but should list {len(found)}."
    for one, other in zip(claimed, found, strict=False):
        if other.cross_validated:
            other = _forgive(one, other, ("score", "holdout_score"))
        yield from differences(one, other, f"The {other.name} baseline's ", skip=("detail",))


def _forgive(claimed: Any, found: Any, names: tuple[str, ...]) -> Any:
    """`found`, taking the claimed value of each named figure that is close to it."""
    figures = ((name, getattr(claimed, name), getattr(found, name)) for name in names)
    close = {n: a for n, a, b in figures if None not in (a, b) and abs(a - b) <= SVM_TOLERANCE}
    return replace(found, **close)
