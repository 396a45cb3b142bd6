"""For Optuna studies: a search space over the catalogue, and pruning by R_min before training."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fmscreen._base.errors import MissingExtraError
from fmscreen._base.specs import format_spec, parse_spec, require
from fmscreen.api.calls import min_accuracy
from fmscreen.host.host import Host, default_host
from fmscreen.results.records import Result

try:
    import optuna
except ImportError:
    raise MissingExtraError("fmscreen.optuna", "optuna") from None

SCORE = "fmscreen.score"  # the user attribute that holds a trial's certified score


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
        study = getattr(trial, "study", None)  # a finished trial, replayed, has none
        trials = study.get_trials(deepcopy=False) if study else []
        others = [one.user_attrs[SCORE] for one in trials if SCORE in one.user_attrs]
        bar = float(np.quantile(others, quantile)) if len(others) >= max(1, warmup) else 0.0
        pruned = score < bar
    else:
        bar, pruned = threshold, result.verdict != "keep"
    trial.set_user_attr(SCORE, score)
    if pruned:
        raise optuna.TrialPruned(f"{result.name} scores {score:.3f}, below {bar:.3f}.")
    return result
