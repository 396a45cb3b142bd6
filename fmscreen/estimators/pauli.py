"""A classifier that is a sum of a few Pauli terms, and so takes few circuits to run."""

import functools
import os
from dataclasses import KW_ONLY, dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.utils.validation import check_is_fitted

from fmscreen._base.arrays import Floats
from fmscreen._base.errors import InputError
from fmscreen._base.plain import Json
from fmscreen._base.public import public
from fmscreen._base.specs import require
from fmscreen.data.convert import TableLike
from fmscreen.data.splitting import choose
from fmscreen.estimators import calibration
from fmscreen.estimators.training import Lesson, TrainingEstimator
from fmscreen.exporting import Classifier, export_file
from fmscreen.models import distilling
from fmscreen.models.margins import class_margins
from fmscreen.models.predicting import Decisions, Prediction, decide_rows
from fmscreen.options import SearchOptions, Settings
from fmscreen.results.records import Result
from fmscreen.run.search_setup import SearchSetup

TEACHER_ROWS = 5000  # past this, the QSVM is trained on a stratified sample
SAVING = 10  # support vectors for each setting, by default
FEWEST_SETTINGS = 2
FAITHFUL = 0.98  # an agreement with its QSVM, at which no other map is tried


@public()
@dataclass(repr=False, eq=False)
class PauliClassifier(TrainingEstimator):
    """Screens `maps` as `ScreenedSVC` does, and distils the QSVM into at most `terms` Pauli terms.

    One prediction takes a circuit for each of `settings_`: at most `max_settings`, or by default
    a tenth of the QSVM's support vectors. `shots` is the budget of one prediction, and `device`
    is where it runs. With neither, values are exact. Fitting always simulates, and spends nothing.
    """

    _: KW_ONLY
    terms: int = 32
    max_settings: int | None = None
    _essential = "model_"

    def fit(
        self,
        X: TableLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        X, y = self._checked_pair(X, y, sample_weight)
        options = self._fitting_options()
        lesson, _ = self._screened(X, y, sample_weight, groups)
        if len(lesson.used) > TEACHER_ROWS:
            some = choose(lesson.codes, TEACHER_ROWS, self.ranking_.options.random_state)
            lesson = lesson.take(some)
        best, faults = None, []
        for result in self._candidates():
            try:
                found = self._distilled(result, lesson, options)
            except InputError as fault:
                faults.append(fault)
                continue
            if best is None or found[0] > best[0]:
                best = (*found, result)
            if found[1].agreement >= FAITHFUL:
                break
        if best is None:
            raise faults[0]
        _, (self.model_, self.agreement_), self._slope, result = best
        self._adopt(result, X)
        return self

    @property
    def settings_(self) -> list[str]:
        """What one prediction measures: a basis for each qubit, from qubit 0."""
        check_is_fitted(self, "model_")
        return list(self.model_.settings)

    def predict(self, X: TableLike) -> np.ndarray:
        return self.predict_with_uncertainty(X).labels

    def predict_with_uncertainty(self, X: TableLike) -> Prediction:
        """The labels, with how far shot noise could have moved each. The rows are measured once."""
        return self._decisions(X).prediction(self.model_, self.classes_)

    def decision_function(self, X: TableLike) -> Floats:
        """With more than two classes, each one's worst decision against another."""
        margins = class_margins(self._decisions(X).values, len(self.classes_))
        return margins[:, 1] if len(self.classes_) == 2 else margins

    def predict_proba(self, X: TableLike) -> Floats:
        """On the scale of the QSVM, which was calibrated on left-out folds."""
        margins = class_margins(self._decisions(X).values, len(self.classes_))
        return softmax((self._slope or 0) * margins, axis=1)

    def export(self, framework: str, path: str | os.PathLike[str]) -> None:
        """Write the whole model as a .py file, which needs only the framework and NumPy."""
        check_is_fitted(self, "model_")
        if os.path.splitext(path)[1].lower() != ".py":
            raise InputError(f"Only a .py file can hold a model, and not {os.fspath(path)!r}.")
        self._require_parameters("plugins", "host")
        export_file(
            self.feature_map_,
            framework,
            self.result_.n_features,
            self.ranking_.preprocessor(self.result_.name),
            os.fspath(path),
            self.host,
            plugins=self.plugins,
            classifier=Classifier(self.model_, self.classes_.tolist(), self.column_names_),
        )

    def _screening_options(self) -> Json:
        """Only a threshold has a use for certificates on several axes."""
        terms = 1 if self.threshold is None else self.terms
        return super()._screening_options() | {"shots": None, "device": None, "terms": terms}

    def _fitting_options(self) -> SearchOptions:
        require(
            self.certify is None, "certify", self.certify, "left out: only predictions take shots"
        )
        most = self.max_settings
        whole = most is None or (isinstance(most, int | np.integer) and most >= 1)
        require(whole, "max_settings", most, "a whole number, 1 or more")
        names = "terms", "shots", "max_weight", "memory", "random_state"
        return SearchOptions(**{name: getattr(self, name) for name in names})

    def _candidates(self) -> list[Result]:
        """The chosen map, and then the other finalists by their QSVMs."""
        first = next(one for one in self.ranking_ if one.name == self.result_.name)
        others = [one for one in self.ranking_ if one.confirmation and one is not first]
        others.sort(key=lambda one: -one.confirmation.objective if one.confirmation else 0)
        return [first, *others]

    def _distilled(
        self, result: Result, lesson: Lesson, options: SearchOptions
    ) -> tuple[float, distilling.Distilled, float]:
        """The accuracy to hope for, the model, and the slope of its probabilities."""
        svc, rows, slope = self._train(lesson, self._adopt(result, lesson.X))

        def teacher(X: Floats) -> Floats:
            decide = functools.partial(calibration.pair_decisions, svc)
            return self._on_kernel(lambda kernel: decide(kernel).T, X, svc, rows).T

        most = self.max_settings or max(FEWEST_SETTINGS, len(svc.support_) // SAVING)
        found = distilling.distil(
            self.feature_map_, rows, teacher, len(self.classes_), most, options
        )
        objective = result.confirmation.objective if result.confirmation else 1.0
        # About half of the rows on which it leaves its teacher are rows that it loses.
        return objective - (1 - found.agreement) / 2, found, slope / distilling.STEEPNESS

    def _decisions(self, X: TableLike) -> Decisions:
        rows = self._rows(X)
        self._require_parameters("device")
        names = ("shots", "device", "memory", "random_state")
        given = {name: getattr(self, name) for name in names}
        if self.device is not None:
            self._require_parameters("plugins", "host")
            given |= {"plugins": self.plugins, "host": self.host}
        setup = SearchSetup.of(Settings(**given))
        return decide_rows(self.model_, self.feature_map_, rows, setup, self.resume)
