"""For Optuna studies: a search space over the catalogue, and pruning before any training."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fmscreen._base import blas
from fmscreen._base.errors import MissingExtraError
from fmscreen._base.specs import format_spec, parse_spec, require
from fmscreen.api.calls import min_accuracy
from fmscreen.data.labels import as_labels, encode_labels
from fmscreen.data.splitting import choose
from fmscreen.host.host import Host, default_host
from fmscreen.results.records import Result
from fmscreen.run.candidates import feature_map
from fmscreen.validation import race, ridge

try:
    import optuna
except ImportError:
    raise MissingExtraError("fmscreen.optuna", "optuna") from None

SCORE = "fmscreen.score"  # the user attribute that holds a trial's certified score
LOSS = "fmscreen.loss"  # and, with a number of rows after it, its leave-one-out loss on so many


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
    share: float = race.SURVIVING,
    warmup: int = 2,
) -> float:
    """Raise `optuna.TrialPruned` unless the map's kernel is among the best so far.

    That is by leave-one-out kernel ridge, on growing samples: at each size it must be within the
    best `share` of the trials that got as far, once there are `warmup`. Returns its last loss.
    """
    require(0 < share <= 1, "share", share, "above 0, and at most 1")
    made = feature_map(fmap)
    rows = made.check(X)
    codes = encode_labels(as_labels(y, len(rows)))[1]
    sizes = race.sizes_of(len(rows))
    for size in sizes[:-1] or sizes:  # on all the rows, training itself is not much dearer
        chosen = choose(codes, size, 0)
        with blas.one_thread():
            kernel, own = made.kernel(rows[chosen]), codes[chosen]
            losses = ridge.pairwise_losses(kernel, own, np.ones(len(own)), None, race.RIDGE)
        loss, key = float(losses.mean()), f"{LOSS}.{size}"
        others = _others(trial, key)
        trial.set_user_attr(key, loss)
        if len(others) >= max(1, warmup) and loss > (bar := float(np.quantile(others, share))):
            raise optuna.TrialPruned(
                f"{made.name} loses {loss:.3f} on {size} rows, over {bar:.3f}."
            )
    return loss


def _others(trial: optuna.trial.BaseTrial, key: str) -> list[float]:
    study = getattr(trial, "study", None)  # a finished trial, replayed, has none
    trials = study.get_trials(deepcopy=False) if study else []
    return [one.user_attrs[key] for one in trials if key in one.user_attrs]
