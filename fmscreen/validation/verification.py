"""Checks a saved ranking against the data. No code that the result names is ever run."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from fmscreen._base.errors import InputError, PluginError
from fmscreen._base.faults import describe
from fmscreen._base.files import read_whole
from fmscreen._base.plain import Json
from fmscreen._base.public import public
from fmscreen.data import Table, as_table
from fmscreen.data.convert import TableLike
from fmscreen.host.host import Host, Plugins, host_for
from fmscreen.maps.base import FeatureMap
from fmscreen.options import RankingOptions, Settings
from fmscreen.results.ranking import Ranking, parse_json
from fmscreen.results.records import Result
from fmscreen.run.candidates import candidates_of, is_file
from fmscreen.run.rebuilding import map_of
from fmscreen.run.split_data import SplitData
from fmscreen.search.scoring import CheckedScorer, Scorer
from fmscreen.validation.differences import same_labels
from fmscreen.validation.learning import has_learned
from fmscreen.validation.recount import Audit, failure_problems
from fmscreen.validation.retraining import Retraining

Saved = Ranking | Json | str | bytes | os.PathLike[str]

WHOLE = "(ranking)"  # the name of a finding that concerns no one candidate


@dataclass(frozen=True)
class CandidateCheck:
    """What `verify` found for one candidate. It is true only if it is `ok`.

    The status is "unverified" where the map or the scorer must be passed again, and "no claim"
    for a candidate that failed in the run itself.
    """

    name: str
    status: Literal["verified", "failed", "unverified", "no claim"]
    problems: list[str] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return self.status in ("verified", "no claim")

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        return f"{self.name}: {self.status}. {' '.join(self.problems)}".rstrip()


class Verification(list[CandidateCheck]):
    """A finding for each candidate, and one for any fault in the rest. True if all are `ok`."""

    @property
    def ok(self) -> bool:
        return all(self)

    def __bool__(self) -> bool:
        return self.ok


@public()
def verify(
    saved: Saved,
    X: TableLike,
    y: ArrayLike,
    maps: object = None,
    *,
    scorer: str | Scorer | None = None,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    test: tuple[Any, ...] | None = None,
    plugins: Plugins = (),
    host: Host | None = None,
) -> Verification:
    """Rebuild each map of a ranking, compute its certified axes on X and y, and count again.

    `saved` is a Ranking, its dict, its JSON text, or a path. Pass again, as they were passed to
    `screen`, whatever text cannot safely rebuild: `maps` from files or Python objects, a `scorer`
    object, `plugins`, `sample_weight`, `groups` and `test`.
    """
    plain = _as_dict(saved)
    ranking, host = Ranking.from_dict(plain), host_for(plugins, host)
    options = ranking.options
    if ranking.data.weights_digest and sample_weight is None:
        raise InputError("This ranking used sample weights. Pass them again as `sample_weight`.")
    if ranking.split and ranking.split.test_digest and test is None:
        raise InputError("This ranking used test rows. Pass them again as `test` (--test FILE).")
    passed_scorer = CheckedScorer.of(host.named("scorer", scorer)) if scorer else None
    none = maps is None or (isinstance(maps, list | tuple | dict) and not maps)
    passed = [] if none else candidates_of(maps, host)
    given = {name: fmap for name, fmap, *_ in passed if fmap is not None}
    try:
        data = _same_data(ranking, X, y, sample_weight=sample_weight, groups=groups, test=test)
    except InputError as error:
        return Verification(CandidateCheck(r.name, "failed", [str(error)]) for r in ranking)
    try:  # only a name that a plugin registered; nothing is imported for it
        checked = passed_scorer or CheckedScorer.of(host.named("scorer", options.scorer))
    except (InputError, PluginError) as error:
        remedy = f"{error} Pass the scorer, or its plugin, again."
        return Verification(CandidateCheck(r.name, "unverified", [remedy]) for r in ranking)
    audit = Audit(data, options, checked, ranking.revision, ranking.design is not None)
    retraining = Retraining(ranking, audit, host)
    checks, listed, rebuilt = Verification(), set[str](), list[Result]()
    for place, result in enumerate(ranking):
        problems = list(_listing_problems(ranking, place, listed))
        check, fmap = _check(result, problems, retraining, given)
        checks.append(check)
        if check.ok:
            rebuilt.append(replace(result, feature_map=fmap))
        listed.add(result.name)
    checks += (
        CandidateCheck(name, "failed", ["It was screened, but is missing from the candidates."])
        for name in sorted(options.maps.keys() - listed)
    )
    retrained = retraining.whole_problems(rebuilt if checks.ok else None)
    if problems := [*_whole_problems(plain, ranking), *retrained]:
        checks.append(CandidateCheck(WHOLE, "failed", problems))
    return checks


def _as_dict(saved: Saved) -> Json:
    if isinstance(saved, Ranking):
        return saved.to_dict()
    if isinstance(saved, os.PathLike) or (isinstance(saved, str) and "{" not in saved[:20]):
        saved = read_whole(saved)
    return parse_json(saved) if isinstance(saved, str | bytes) else saved


def _same_data(ranking: Ranking, X: TableLike, y: ArrayLike, **given: Any) -> SplitData:
    """The run's rows, split and prepared afresh. Raises unless they are the rows of the run."""
    options = ranking.options
    if not options.preprocess and isinstance(X, Table):  # for a run on an array
        X = np.column_stack([column.values for column in X.columns])
    elif options.preprocess and ranking.revision == 1:  # other rules chose its columns
        table, names = as_table(X), ranking.data.features
        if {*names} <= {*table.names}:
            X = Table(tuple(column for column in table.columns if column.name in names))
    settings = Settings(
        **vars(options.only(RankingOptions)),
        random_state=options.random_state,
        positive=options.positive,
        copies=options.copies,
        shots=options.shots or (1 if options.device else None),  # any shots mean one preparation
        **given,
    )
    data = SplitData(X, y, settings)
    now, then = data.summary, ranking.data
    shapes = [(one.rows, len(one.features), len(one.classes)) for one in (then, now)]
    if shapes[0] != shapes[1]:
        words = ["{:,} rows, {:,} features and {} classes".format(*shape) for shape in shapes]
        raise InputError(f"The data differs: the run had {words[0]}, and this has {words[1]}.")
    if now.digest != then.digest:
        raise InputError("The data differs from the run's, in a value, a label or the rows' order.")
    if not same_labels(now.classes, then.classes):
        raise InputError("The classes that the result lists are not those of the data.")
    if now.weights_digest != then.weights_digest:
        raise InputError("The sample weights differ from the run's.")
    if now.groups_digest != then.groups_digest:
        raise InputError("The groups differ from the run's. Pass the same ones as `groups`.")
    if data.split != ranking.split:
        source = "the run was given" if given["test"] else "the seed and the fraction give"
        raise InputError(f"The held-out rows are not those that {source}.")
    return data


def _listing_problems(ranking: Ranking, place: int, listed: set[str]) -> Iterator[str]:
    result, options = ranking[place], ranking.options
    if result.name not in options.maps:
        yield "No map of this name was screened."
    elif options.maps[result.name] != result.spec:
        yield f"Its spec is {result.spec!r}, but {options.maps[result.name]!r} was screened."
    if (result.circuit is None) != (ranking.design is None) and result.verdict != "error":
        yield "A map has its gates in the result if, and only if, the ranking's maps were designed."
    elif (
        ranking.design
        and result.circuit
        and not ranking.design.limits.allow(result.circuit.rebuild())
    ):
        yield "It is outside the limits of its design."
    if result.name in listed:
        yield "It is listed twice."
    if place and result.order < ranking[place - 1].order:
        yield f"It is out of order: it ranks above {ranking[place - 1].name}."
    if place + 1 < len(ranking) and ranking[place + 1].order < result.order:
        yield f"It is out of order: it ranks below {ranking[place + 1].name}."


def _check(
    result: Result, problems: list[str], retraining: Retraining, given: dict[str, FeatureMap]
) -> tuple[CandidateCheck, FeatureMap | None]:
    ranking, audit = retraining.ranking, retraining.audit
    if result.verdict == "error":
        problems += failure_problems(result)
        return CandidateCheck(result.name, "failed" if problems else "no claim", problems), None
    try:
        fmap = map_of(result, given, retraining.host)
    except (InputError, PluginError) as error:
        causes = [*problems, str(error)]
        return CandidateCheck(result.name, "failed" if problems else "unverified", causes), None
    try:
        if result.n_features and (result.spec is None or is_file(result.spec)):
            audit.data.features.keep_width(fmap, result.n_features)
        problems += audit.problems(result, fmap)
        problems += _preprocessing_problems(result, fmap, ranking, audit.data)
        problems += retraining.confirmation_problems(replace(result, feature_map=fmap))
    except Exception as error:
        problems.append(f"It cannot be counted again: {describe(error)}")
    return CandidateCheck(result.name, "failed" if problems else "verified", problems), fmap


def _preprocessing_problems(
    result: Result, fmap: FeatureMap, ranking: Ranking, data: SplitData
) -> Iterator[str]:
    """The saved preprocessing is never used for the count, but an export would rely on it."""
    if not ranking.options.preprocess:
        return
    saved, fitted = (
        ranking.preprocessor(result.name),
        data.features.preprocessor_for(fmap, result.prepare),
    )
    if saved is None or not (
        [(e.fill, e.levels) for e in saved.encoders]
        == [(e.fill, e.levels) for e in fitted.encoders]
        and (saved.nonzero, saved.prepare) == (fitted.nonzero, fitted.prepare)
        and saved.steps.keys() == fitted.steps.keys()
        and all(
            step.shape == saved.steps[name].shape and np.allclose(step, saved.steps[name], 1e-6)
            for name, step in fitted.steps.items()
        )
    ):
        yield "Its saved preprocessing is not what the data gives."


def _whole_problems(plain: Json, ranking: Ranking) -> Iterator[str]:
    if ranking.design and not ranking.split:
        yield "Its maps were designed, but no rows were held out to judge them."
    if ranking.revision > 1 and not ranking.design:
        ranking = replace(ranking, learned=has_learned(ranking))
        if plain.get("learned") != ranking.learned:
            yield "Whether anything was learned does not follow from its figures."
    if sum(result.measured is not None for result in ranking) > (ranking.options.certify or 0):
        yield "More of its maps were measured than its bounds allow for."
    best = ranking.recommended
    if plain.get("recommended") != (name := best.name if best else None):
        yield f"It recommends {plain.get('recommended')!r}, but its figures point to {name!r}."
