"""Checks a saved ranking's baselines, QSVMs and decision by making them again."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from fmscreen._base import blas
from fmscreen._base.errors import FmscreenError, PluginError
from fmscreen.host.host import Host
from fmscreen.results.ranking import Ranking
from fmscreen.results.records import Baseline, Result
from fmscreen.validation import earlier
from fmscreen.validation.baselines import simple_baselines
from fmscreen.validation.confirmation import confirmed_alone
from fmscreen.validation.contest import Contest
from fmscreen.validation.deciding import decide
from fmscreen.validation.differences import differences
from fmscreen.validation.measuring import measures_of
from fmscreen.validation.recount import Audit
from fmscreen.validation.sample import Sample
from fmscreen.validation.steps import Steps
from fmscreen.validation.unseen import decide_designed, held_baselines

# The solver stops at a tolerance, so on another machine a row at the boundary may change sides.
SVM_TOLERANCE = 0.005
EVIDENCE_TOLERANCE = 0.3  # standard errors
MEASURE_TOLERANCE = 1e-5  # relative


_ROUGH = dict.fromkeys(
    (
        *("accuracy", "std", "alignment", "ridge", "score", "holdout_accuracy", "holdout_score"),
        *("estimate", "low", "high", "difference", "objective"),
    ),
    SVM_TOLERANCE,
) | dict.fromkeys(("evidence", "association"), EVIDENCE_TOLERANCE)


@dataclass(frozen=True)
class Retraining:
    ranking: Ranking
    audit: Audit
    host: Host

    @cached_property
    def _sample(self) -> Sample:
        audit, first = self.audit, self.audit.revision == 1
        options = replace(audit.options, memory=1 << 40) if first else audit.options  # no cap then
        scorer = None if first else audit.scorer
        return Sample(audit.data, options, scorer, self.ranking.balanced_svms)

    def confirmation_problems(self, result: Result) -> Iterator[str]:
        """Of a result that holds its map."""
        if (claimed := result.confirmation) is None or self.audit.designed:  # see `whole_problems`
            return
        with blas.one_thread():
            if (revision := self.audit.revision) < 3:
                found = earlier.earlier_confirmation(result, self._sample, revision)
            else:
                found = confirmed_alone(result, Contest(self._sample, Steps()), self.audit.options)
        yield from differences(claimed, _forgive(claimed, found), "Its QSVM's ")

    def whole_problems(self, rebuilt: list[Result] | None) -> Iterator[str]:
        """`rebuilt` are the results with their maps, if every one is at hand."""
        ranking, audit = self.ranking, self.audit
        try:
            found = simple_baselines(audit.data, audit.scorer)
        except PluginError:
            found = []
        found = held_baselines(found) if audit.designed else found
        trained = [one for one in ranking.baselines if one.cross_validated]
        if audit.revision < 3:
            found += earlier.earlier_baselines(self._sample, audit.revision) if trained else []
        elif rebuilt is None:  # some map's own finding says what is missing
            found += trained
        else:
            again = self._decided(rebuilt)
            found += again.baselines
            yield from _decision_problems(ranking, again)
        yield from _baseline_problems(ranking.baselines, found)

    def _decided(self, results: list[Result]) -> Ranking:
        bare = [replace(result, confirmation=None, measures={}) for result in results]
        ranking = Ranking(bare, self.ranking.data, self.ranking.options)
        if not (ranking.options.confirm and any(result.score is not None for result in bare)):
            return ranking
        # Those of a plugin that is not here are passed over.
        claimed = dict.fromkeys(name for result in results for name in result.measures)
        known = [one for one in claimed if one.partition(":")[0] in self.host.entries["measure"]]
        try:
            contest, measures = Contest(self._sample, Steps()), measures_of(known, self.host)[0]
            if not (design := self.ranking.design):
                return decide(ranking, contest, measures)
            values = {one.name: one.confirmation.C if one.confirmation else 1.0 for one in results}
            return decide_designed(
                ranking, contest, measures, values, next(iter(design.losses), "")
            )
        except FmscreenError:  # as it did in the run, which then claims nothing
            return ranking


def _decision_problems(claimed: Ranking, found: Ranking) -> Iterator[str]:
    designed = claimed.design is not None
    for ours, theirs in zip(claimed, found, strict=True):
        if bool(ours.confirmation) != bool(theirs.confirmation):
            yield f"{ours.name} should {'not ' * bool(ours.confirmation)}be a finalist."
        elif designed and ours.confirmation:
            again = _forgive(ours.confirmation, theirs.confirmation)
            yield from differences(ours.confirmation, again, f"For {ours.name}, the QSVM's ")
        for name in sorted(ours.measures.keys() & theirs.measures.keys()):
            value, true = ours.measures[name], theirs.measures[name]
            if abs(value - true) > MEASURE_TOLERANCE * abs(true) + 1e-9:
                yield f"The measure {name} of {ours.name} is {value!r}, but should be {true!r}."
    for name in "picked", "ties", "accuracy", "advantage", "overlooked", *["learned"] * designed:
        ours, theirs = getattr(claimed, name), getattr(found, name)
        if ours and theirs and not isinstance(ours, str | list | bool):
            yield from differences(ours, _forgive(ours, theirs), f"Its {name}'s ")
        elif ours != theirs:
            yield f"Its {name} is {ours!r:.80}, but should be {theirs!r:.80}."


def _baseline_problems(claimed: list[Baseline], found: list[Baseline]) -> Iterator[str]:
    if len(claimed) != len(found):
        yield f"It lists {len(claimed)} baselines, but should list {len(found)}."
    for one, other in zip(claimed, found, strict=False):
        other = _forgive(one, other) if other.cross_validated else other
        yield from differences(one, other, f"The {other.name} baseline's ", skip=("detail",))


def _forgive[T](claimed: T, found: T) -> T:
    """`found`, taking the claimed value of each rough figure that is close to it."""
    ours, theirs = vars(claimed), vars(found)
    close: dict[str, Any] = {
        name: ours[name]
        for name in _ROUGH.keys() & ours.keys()
        if None not in (ours[name], theirs[name]) and abs(ours[name] - theirs[name]) <= _ROUGH[name]
    }
    if (rivals := ours.get("rivals")) and rivals.keys() == theirs["rivals"].keys():
        gaps = (abs(figure - theirs["rivals"][name]) for name, figure in rivals.items())
        close |= {"rivals": rivals} if max(gaps) <= SVM_TOLERANCE else {}
    return replace(found, **close)  # type: ignore[type-var]
