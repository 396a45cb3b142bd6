"""What screening finds for one candidate."""

import math
from dataclasses import dataclass, field, fields, replace
from typing import Literal

from fmscreen._base.errors import FmscreenError, InputError
from fmscreen._base.plain import Json, from_plain, to_plain
from fmscreen._base.public import public
from fmscreen.circuits.maps import GateListMap
from fmscreen.circuits.saved import SavedCircuit
from fmscreen.data.labels import Label
from fmscreen.maps.base import FeatureMap
from fmscreen.maps.cost import Cost
from fmscreen.maps.similarity import KernelKind
from fmscreen.search.certificates import Certificate, Claim, Observable

Verdict = Literal["keep", "discard", "unproven", "error"]


@public()
@dataclass(frozen=True)
class Coverage:
    """With probability 1 - `delta`, at most a `share` of the axes beat the result."""

    t: int
    delta: float
    share: float
    max_weight: int | None = None  # if given, it speaks of the axes up to this weight only

    @classmethod
    def of(cls, t: int, delta: float, max_weight: int | None) -> Coverage:
        return cls(t, delta, min(1.0, -math.log(delta) / t), max_weight)

    def __str__(self) -> str:
        axes = "axes" if self.max_weight is None else f"axes up to weight {self.max_weight}"
        return (
            f"With probability {1 - self.delta:g}, at most {self.share:.3g} of the {axes} beat "
            f"this result (t = {self.t})."
        )


@public()
@dataclass(frozen=True)
class Holdout:
    """A certificate on rows that played no part in choosing it.

    Its true accuracy is at least `lower_bound`, except with probability `level`.
    """

    rows: int
    correct: int
    accuracy: float
    lower_bound: float  # one-sided Clopper-Pearson
    level: float  # 0.05, divided among the candidates and their pairs
    score: float  # the scorer's objective on these rows
    epsilon: float
    values: list[float] | None = field(default=None, repr=False)  # with shots, as measured
    units: int | None = None  # the groups, or distinct rows, if the bound counts those once each


@public()
@dataclass(frozen=True)
class Confirmation:
    """A tuned QSVM on the map's kernel. These figures are estimates, not certificates."""

    accuracy: float  # cross-validated, at the best C
    std: float  # of that accuracy, between folds
    C: float
    alignment: float  # centred kernel alignment with the labels
    ridge: float  # leave-one-out accuracy of kernel ridge
    rows: int
    folds: int
    holdout_accuracy: float | None = None
    # These two are set under a scorer that is no accuracy. The choice then goes by `score`.
    score: float | None = None
    holdout_score: float | None = None
    rebalanced: bool = False  # whether the classes were weighed equally to reach that score
    evidence: float | None = None  # standard errors by which it beats the majority class
    association: float | None = None  # and by which it beats predictions that ignore the labels
    kernel: KernelKind = "fidelity"
    gamma: float | None = None  # of a projected kernel

    @property
    def objective(self) -> float:
        return self.accuracy if self.score is None else self.score

    @property
    def holdout_objective(self) -> float | None:
        return self.holdout_accuracy if self.score is None else self.holdout_score


@public()
@dataclass(frozen=True)
class Baseline:
    """A classifier that needs no quantum map, on the same rows.

    Compare it with `Confirmation.objective` if it is `cross_validated`, else with `Result.score`.
    """

    name: str  # such as "majority", "single feature", "RBF SVM" or "tree ensemble"
    score: float
    cross_validated: bool = False
    holdout_score: float | None = None
    detail: str = ""  # the feature, or the tuned parameters


@public()
@dataclass(frozen=True)
class Pair:
    """The outcome for two classes. The later one of `classes` is y = +1."""

    classes: list[Label]
    rows: int
    r_min: float
    score: float
    chance: float | None
    certificate: Certificate
    top_axes: list[str]  # the best axes that beat the constant one, best first
    holdout: Holdout | None = None
    # With `terms`, the score, the chance level and the hold-out are the observable's.
    observable: Observable | None = None
    axis_score: float | None = None  # the score of `certificate` alone
    bits: int | None = None  # that `chance` allows for the choice of two terms or more

    @property
    def claim(self) -> Claim:
        """What the score rests on."""
        return self.observable or self.certificate


@public()
@dataclass(frozen=True)
class Result:
    """One candidate's outcome.

    With more than two classes, `score` and `chance` are means over `pairs`, and `r_min` and
    `certificate` are those of the pair with the worst axis. `observable` is the worst pair's. So is
    `holdout`, but for its `score`, a mean.
    """

    name: str
    verdict: Verdict
    r_min: float | None = None
    score: float | None = None
    exact: bool = False
    chance: float | None = None
    axes_evaluated: int = 0
    error: str | None = None
    certificate: Certificate | None = None
    observable: Observable | None = field(default=None, repr=False)  # with `terms`
    measured: Result | None = field(default=None, repr=False)  # with `certify`, on the device
    holdout: Holdout | None = field(default=None, repr=False)
    confirmation: Confirmation | None = field(default=None, repr=False)
    measures: dict[str, float] = field(default_factory=dict, repr=False)  # if it is confirmed
    pairs: list[Pair] = field(default_factory=list, repr=False)  # one, for two classes
    spec: str | None = field(default=None, repr=False)  # what rebuilds the map, if text can
    n_features: int | None = field(default=None, repr=False)
    n_qubits: int | None = field(default=None, repr=False)
    cost: Cost | None = field(default=None, repr=False)  # None without a gate list
    sampler: str | None = field(default=None, repr=False)  # the one that ran
    max_weight: int | None = field(default=None, repr=False)  # the search's limit, if it had one
    exact_within_weight: bool = field(default=False, repr=False)
    reach: int = field(default=0, repr=False)  # the axes that `chance` allows for
    prepare: str | None = field(default=None, repr=False)  # the preparation of its rows
    choices: int = field(default=1, repr=False)  # the preparations that `chance` allows for
    coverage: Coverage | None = field(default=None, repr=False)
    notes: list[str] = field(default_factory=list, repr=False)
    details: Json = field(default_factory=dict, repr=False)
    circuit: SavedCircuit | None = field(default=None, repr=False)  # a designed map's gates
    # These two are not saved. `error_class` is that of `error`, if it is one of fmscreen's own.
    feature_map: FeatureMap | None = field(default=None, repr=False, compare=False)
    error_class: type[FmscreenError] | None = field(default=None, repr=False, compare=False)

    @property
    def worst_pair(self) -> Pair | None:
        return min(self.pairs, key=lambda pair: pair.score, default=None)

    @property
    def claim(self) -> Claim | None:
        """What the worst pair's score rests on."""
        return self.observable or self.certificate

    @property
    def r_min_is_exact(self) -> bool:
        """As `exact`, which with `terms` is false, since the score is then a lower bound."""
        return self.exact_within_weight and self.max_weight is None

    @property
    def order(self) -> tuple[float, float, str]:
        """Sorts the best first: by score, then margin, then name. Errors come last."""
        if self.score is None or self.claim is None:
            return math.inf, 0.0, self.name
        return -self.score, -round(self.claim.margin, 6), self.name

    def __setstate__(self, state: Json) -> None:
        vars(self).update({"measures": {}} | state)  # a pickle may be older than that field

    def rebuilt(self, seen_labels: tuple[str, ...] = ()) -> Result:
        """With its `feature_map`, if that is a designed one. No code of the result's is run."""
        if self.circuit is None:
            return self
        try:
            fmap = GateListMap(self.circuit.rebuild(), self.circuit.n_features)
        except (ValueError, TypeError, LookupError) as error:
            raise damaged(f"the gates of {self.name!r} make no circuit ({error})") from None
        fmap.name, fmap.seen_labels = self.name, seen_labels
        return replace(self, feature_map=fmap)

    def to_dict(self) -> Json:
        plain = to_plain(replace(self, measured=None, **_UNSAVED))
        plain["measured"] = self.measured and self.measured.to_dict()
        return {key: value for key, value in plain.items() if key not in _UNSAVED}

    @classmethod
    def from_dict(cls, saved: Json) -> Result:
        try:
            result = from_plain(cls, saved)
        except ValueError as error:
            raise damaged(error) from None
        return result.rebuilt()


_UNSAVED: Json = {one.name: None for one in fields(Result) if not one.compare}


def damaged(fault: object) -> InputError:
    return InputError(
        f"This is not an intact fmscreen result: {fault}. Use a file as `fmscreen rank --format "
        "json` or `Ranking.to_json()` wrote it."
    )
