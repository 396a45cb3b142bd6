"""For Optuna studies: a search space over the catalogue, pruning, and a quick objective."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fmscreen._base import blas
from fmscreen._base.arrays import Floats, Indices
from fmscreen._base.errors import MissingExtraError
from fmscreen._base.specs import format_spec, parse_spec, require
from fmscreen.api.calls import min_accuracy
from fmscreen.data.labels import as_labels, encode_labels
from fmscreen.data.splitting import choose
from fmscreen.host.host import Host, default_host
from fmscreen.maps.base import FeatureMap
from fmscreen.results.records import Result
from fmscreen.run.candidates import feature_map
from fmscreen.validation import race
from fmscreen.validation.machines import Machines
from fmscreen.validation.ridge import pairwise_losses

try:
    import optuna
except ImportError:
    raise MissingExtraError("fmscreen.optuna", "optuna") from None

SCORE = "fmscreen.score"  # the user attribute that holds a trial's certified score
LOSS = "fmscreen.loss"  # and the one that holds its ridge loss
SAMPLE_SHARE = 4  # ridge takes one row in so many


def suggest_map(
    trial: optuna.trial.BaseTrial,
    name: str = "map",
    *,
    families: list[str] | None = None,
    scale: tuple[float, float] = (0.05, 2.0),
    host: Host | None = None,
) -> str:
    """A spec from the default catalogue's families, also kept as the user attribute `name`.

    Each option takes the values that it has in the catalogue, but `scale` is log-uniform.
    """
    space: dict[str, dict[str, dict[str, None]]] = {}
    for family, options in map(parse_spec, (host or default_host()).default_catalogue()):
        values = space.setdefault(family, {})
        for option, value in options.items():
            values.setdefault(option, {})[value] = None
    families = list(space if families is None else families)
    known = bool(families) and set(families) <= set(space)
    require(known, "families", families, f"a list of some of {', '.join(space)}")
    family = trial.suggest_categorical(name, families)
    chosen = {
        option: f"{trial.suggest_float(f'{name}.scale', *scale, log=True):.3g}"
        if option == "scale"
        else trial.suggest_categorical(f"{name}.{family}.{option}", list(values))
        for option, values in space[family].items()
    }
    spec = format_spec(family, chosen)
    trial.set_user_attr(name, spec)
    return spec


def prune_by_r_min(
    trial: optuna.trial.BaseTrial,
    fmap: object,
    X: ArrayLike,
    y: ArrayLike,
    threshold: float | None = None,
    *,
    quantile: float = 0.5,
    warmup: int = 5,
    **options: Any,
) -> Result:
    """Screen the trial's map, and raise `optuna.TrialPruned` if it is not worth training.

    It is pruned if it is not kept at `threshold`. With none, it is pruned if it scores below this
    `quantile` of the other trials, once there are `warmup` of them. `options` are `min_accuracy`'s.
    """
    require(0 <= quantile <= 1, "quantile", quantile, "from 0 to 1")
    result = min_accuracy(fmap, X, y, threshold=threshold, **options)
    score = result.score or 0.0
    if threshold is None:
        others = _others(trial, SCORE)
        bar = float(np.quantile(others, quantile)) if len(others) >= max(1, warmup) else 0.0
        pruned = score < bar
    else:
        bar, pruned = threshold, result.verdict != "keep"
    trial.set_user_attr(SCORE, score)
    if pruned:
        raise optuna.TrialPruned(f"{result.name} scores {score:.3f}, below {bar:.3f}.")
    return result


def prune_by_ridge(
    trial: optuna.trial.BaseTrial,
    fmap: object,
    X: ArrayLike,
    y: ArrayLike,
    *,
    share: float = 0.35,
    warmup: int = 2,
) -> float:
    """Raise `optuna.TrialPruned` unless the map is promising. Returns its loss.

    That is its leave-one-out ridge loss on a sample of the rows, as in the race of `confirm`. It
    must be within the best `share` of the other trials', once there are `warmup` of them.
    """
    require(0 < share <= 1, "share", share, "above 0, and at most 1")
    made, rows, codes = _checked(fmap, X, y)
    size = min(len(rows), race.MOST_ROWS, max(race.FEWEST_ROWS, len(rows) // SAMPLE_SHARE))
    some = choose(codes, size, 0)
    with blas.one_thread():
        kernel, weights = made.kernel(rows[some]), np.ones(np.count_nonzero(some))
        loss = float(pairwise_losses(kernel, codes[some], weights, None, race.RIDGE).mean())
    others = _others(trial, LOSS)
    trial.set_user_attr(LOSS, loss)
    if len(others) >= max(1, warmup) and loss > (bar := float(np.quantile(others, share))):
        raise optuna.TrialPruned(f"{made.name} has a loss of {loss:.3f}, over {bar:.3f}.")
    return loss


def cross_validated(fmap: object, X: ArrayLike, y: ArrayLike, C: float, cv: Any = None) -> float:
    """The mean of `cross_val_score` for an SVC on the map's kernel, by fmscreen's own solver."""
    from sklearn.model_selection import check_cv

    require(C > 0, "C", C, "above 0")
    made, rows, codes = _checked(fmap, X, y)
    splits, kernel = (
        list(check_cv(cv, codes, classifier=True).split(rows, codes)),
        made.kernel(rows),
    )
    weights = np.array([np.bincount(train, minlength=len(codes)) > 0 for train, _ in splits], float)
    rights = Machines(kernel, codes, weights, [C]).predict(kernel)[:, 0] == codes
    return float(np.mean([own[test].mean() for own, (_, test) in zip(rights, splits, strict=True)]))


def _checked(fmap: object, X: ArrayLike, y: ArrayLike) -> tuple[FeatureMap, Floats, Indices]:
    made = feature_map(fmap)
    rows = made.check(X)
    return made, rows, encode_labels(as_labels(y, len(rows)))[1]


def _others(trial: optuna.trial.BaseTrial, key: str) -> list[float]:
    study = getattr(trial, "study", None)  # a finished trial, replayed, has none
    trials = study.get_trials(deepcopy=False) if study else []
    return [one.user_attrs[key] for one in trials if key in one.user_attrs]
