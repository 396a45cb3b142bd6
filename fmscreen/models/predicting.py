"""A model's decisions on new rows: computed, or measured with a budget of shots."""

import os
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from fmscreen._base.arrays import Floats
from fmscreen._base.errors import InputError
from fmscreen._base.public import public
from fmscreen.maps.base import FeatureMap
from fmscreen.models.margins import class_margins
from fmscreen.models.observables import PauliModel
from fmscreen.run.evaluation import source_of
from fmscreen.run.search_setup import SearchSetup
from fmscreen.shots.grouping import Setting
from fmscreen.shots.measured import MeasuredSource

PREDICTION_STREAM = 2  # of shots; screening and its hold-out have the first two


@public()
@dataclass(frozen=True, eq=False)
class Prediction:
    """An entry for each row. The errors are those of shot noise alone, and zero without shots."""

    labels: np.ndarray
    margins: Floats  # the label's decision against its closest rival
    errors: Floats  # the standard error of that margin
    doubts: Floats  # about the chance that endless shots would give another label
    shots: int  # spent on all the rows


class Decisions(NamedTuple):
    """(pairs, rows) arrays."""

    values: Floats
    errors: Floats
    shots: int = 0

    def prediction(self, model: PauliModel, classes: np.ndarray) -> Prediction:
        from scipy.special import ndtr

        codes = class_margins(self.values, model.n_classes).argmax(axis=1)
        first, second = np.array(model.pairs).T[:, :, None]
        leads = np.where(
            second == codes, self.values, np.where(first == codes, -self.values, np.inf)
        )
        closest = leads.argmin(axis=0), np.arange(len(codes))
        noisy = self.errors > 0
        doubts = (ndtr(-leads / np.where(noisy, self.errors, 1)) * noisy).sum(axis=0).clip(0, 1)
        return Prediction(classes[codes], leads[closest], self.errors[closest], doubts, self.shots)


def decide_rows(
    model: PauliModel,
    fmap: FeatureMap,
    X: Floats,
    setup: SearchSetup,
    resume: str | os.PathLike[str] | None = None,
) -> Decisions:
    """The setup's `shots` are for one row, and are shared evenly among the settings. A device
    without them takes its own default for each setting."""
    if not (setup.measured and model.axes):
        values = model.decisions(fmap.expectations(X, model.axes))
        return Decisions(values, np.zeros_like(values))
    if not (n_settings := len(model.settings)):
        raise InputError(f"The map {fmap.name!r} has no qubits to measure. Leave out `shots`.")
    if budget := setup.options.shots:
        if budget < n_settings:
            raise InputError(
                f"A prediction needs {n_settings} measurement settings, so `shots`, its budget, "
                f"must be {n_settings} or more, not {budget}."
            )
        setup = replace(setup, options=replace(setup.options, shots=budget // n_settings))
    with setup.spending(resume) as setup:
        source = source_of(fmap, X, setup, PREDICTION_STREAM)
        assert isinstance(source, MeasuredSource)
        axes = [source.space.parse(label) or 0 for label in model.axes]
        factors = [*map(source.space.factors, axes)]
        measures = np.array(
            [[all(bases[q] == p for q, p in own) for own in factors] for bases in model.settings]
        )
        if not measures.any(axis=0).all():
            raise InputError("The model's settings do not measure all its axes. Fit it again.")
        # An axis that several settings measure takes the mean of them all.
        shares = model.coefficients / measures.sum(axis=0)
        members = (np.flatnonzero(row).tolist() for row in measures)
        sums, variances = source.measure_sums(
            axes, [*map(Setting, model.settings, members, strict=True)], shares
        )
    spent = source.details.get("total_shots", source.shots * n_settings * len(X))
    return Decisions(sums - model.thresholds[:, None], np.sqrt(variances), spent)
