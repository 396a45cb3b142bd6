"""The model in a saved ranking or estimator, for `export` and `predict`."""

from typing import Any, NamedTuple

from fmscreen._base.errors import InputError, suggest
from fmscreen._base.wording import counted
from fmscreen.cli import grids, inputs
from fmscreen.cli.options import Params
from fmscreen.exporting import Classifier
from fmscreen.host.host import Host
from fmscreen.maps.axes import PauliSpace
from fmscreen.maps.base import FeatureMap
from fmscreen.models.observables import PauliModel
from fmscreen.results.ranking import Ranking
from fmscreen.results.records import Result
from fmscreen.run.candidates import candidates_of
from fmscreen.run.rebuilding import map_of
from fmscreen.storage.loading import load


class Opened(NamedTuple):
    ranking: Ranking
    result: Result
    fmap: FeatureMap
    columns: list[str]  # of the table that was fitted
    classifier: Classifier | None  # unless it is an estimator that is no sum of axes
    about: str  # what decides, as a phrase
    estimator: Any = None


def open_model(path: str, params: Params, host: Host) -> Opened:
    """Only JSON is opened, since a pickle would run code."""
    saved = inputs.read_result(path)
    if not isinstance(saved, dict) or "estimator" not in saved:
        return _from_ranking(Ranking.from_dict(saved), params, host)
    estimator = load(saved, host=host)
    if not hasattr(estimator, "ranking_"):
        raise InputError("That estimator was saved before it was fitted.")
    if params["name"] or params["maps"]:
        raise InputError("An estimator holds its one map. Leave out --name and --map.")
    result, columns = estimator.result_, estimator.column_names_
    model = getattr(estimator, "model_", None)
    classifier = model and Classifier(model, estimator.classes_.tolist(), columns)
    about = f"the {type(estimator).__name__} on {result.name}"
    return Opened(
        estimator.ranking_, result, estimator.feature_map_, columns, classifier, about, estimator
    )


def _from_ranking(ranking: Ranking, params: Params, host: Host) -> Opened:
    result = _chosen(ranking, params["name"])
    specs = inputs.bind_files(grids.expand(params["maps"]), params)
    given = candidates_of(specs, host) if specs else []
    fmap = map_of(result, {one.name: one.require_map() for one in given}, host)
    certified = result.measured if result.measured and result.measured.pairs else result
    if not certified.pairs:
        raise InputError(f"The result holds no certificate for {result.name!r}.")
    space = PauliSpace(result.n_qubits) if result.n_qubits else None
    model = PauliModel.of([pair.claim for pair in certified.pairs], space)
    classes = [*dict.fromkeys(label for pair in certified.pairs for label in pair.classes)]
    columns = ranking.data.features
    about = (
        f"the certificate of {result.name} ({counted(len(model.axes), 'axis', 'axes')}, score "
        f"{certified.score:.3f} on its {'held-out' if ranking.design else 'training'} rows)"
    )
    return Opened(ranking, result, fmap, columns, Classifier(model, classes, columns), about)


def _chosen(ranking: Ranking, name: str | None) -> Result:
    """By default the best on a device, or else the pick, or else the first."""
    measured = [
        (one.measured.order, one.name) for one in ranking if one.measured and one.measured.pairs
    ]
    name = name or (min(measured)[1] if measured else (ranking.pick or ranking[0]).name)
    by_name = {result.name: result for result in ranking}
    if name not in by_name:
        raise InputError(f"The result has no map {name!r}. {suggest(name, by_name)}")
    if by_name[name].verdict == "error":
        raise InputError(f"{name!r} failed in that run. Choose another map with --name.")
    return by_name[name]
