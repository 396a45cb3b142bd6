"""From a certified ranking to a decision: a map, how sure, its ties, and the classical rivals."""

from dataclasses import replace

import numpy as np

from fmscreen._base import blas
from fmscreen._base.faults import Named
from fmscreen.results.answer import NO_QSVM
from fmscreen.results.decision import Overlooked
from fmscreen.results.ranking import Ranking
from fmscreen.results.records import Result
from fmscreen.validation.classical import ClassicalModels, Rival
from fmscreen.validation.comparison import Judge
from fmscreen.validation.confirmation import Confirmer, Finals
from fmscreen.validation.contest import Contest
from fmscreen.validation.entrants import kernels_per_map
from fmscreen.validation.learning import beats_luck, has_learned
from fmscreen.validation.measures import Measure
from fmscreen.validation.measuring import Measurer
from fmscreen.validation.sample import Sample
from fmscreen.validation.tuning import FOLDS_SPREAD

STEPS_BESIDES_MAPS = 40  # about as many as the classical models take


def decide(ranking: Ranking, contest: Contest, measures: list[Named[Measure]]) -> Ranking:
    """The ranking's results must still hold their maps."""
    sample, options = contest.sample, ranking.options
    kernels = kernels_per_map(options.kernel) * len(ranking)
    contest.steps.expect(kernels * 3 // 2 + 2 * (options.confirm or 0) + STEPS_BESIDES_MAPS)
    with blas.one_thread():
        classical = ClassicalModels(contest)
        rbf = classical.rbf("RBF SVM", classical.columns)
        assert rbf.entrant is not None
        confirmer = Confirmer(contest, Measurer(sample, measures, rbf.entrant), options)
        finals = confirmer.confirm(ranking.results)
        ranking = _with_pick(replace(ranking, results=finals.results), finals, sample)
        rivals = classical.rivals(rbf, ranking.pick)
        contest.steps.finish()
    baselines = [*ranking.baselines, *classical.baselines(rivals)]
    ranking = replace(ranking, baselines=baselines, balanced_svms=sample.balanced)
    learned = has_learned(ranking)
    ranking = replace(ranking, learned=learned, ties=ranking.ties * learned)
    return _judged(ranking, finals, rivals, sample)


def caveats(ranking: Ranking, sample: Sample, measured: bool) -> list[str]:
    notes = []
    if len(sample.rows) < np.count_nonzero(sample.data.train.weights):
        notes.append(f"The SVMs were trained on a stratified sample of {len(sample.rows):,} rows.")
    if sample.balanced:
        notes.append("The SVMs' accuracies are balanced between the classes, as the score is.")
    if sample.problem.score:
        notes.append("The SVMs were tuned and chosen by the run's scorer, and not by accuracy.")
    if not ranking.design and any(r.confirmation and r.prepare == "select" for r in ranking):
        notes.append(
            "Columns that were chosen by the labels flatter each QSVM's cross-validation, but not "
            "the answer's accuracy."
        )
    if measured:
        notes.append("The QSVMs' kernels were simulated exactly, without shots or the device.")
    if lost := [(r.name, note) for r in ranking for note in r.notes if note.startswith(NO_QSVM)]:
        name, note = lost[0]
        notes.append(
            f"{len(lost)} of the maps gave no kernel, and could not be recommended. The first is "
            f"{name}: {note.removeprefix(NO_QSVM)}"
        )
    return notes


def _with_pick(ranking: Ranking, finals: Finals, sample: Sample) -> Ranking:
    """The race's winner, unless another finalist's QSVM is shown to be better."""
    judge = Judge(sample.problem, FOLDS_SPREAD)
    rights = {name: trial.cross_validated > 0 for name, trial in finals.finalists.items()}
    objectives = {name: sample.problem.objective(right) for name, right in rights.items()}

    def ties_with(name: str) -> list[str]:
        gaps = {other: judge.gap(rights[name], right) for other, right in rights.items()}
        return [other for other, (_, low, high) in gaps.items() if low <= 0 <= high]

    picked = overlooked = None
    if rights:
        picked = ties_with(max(objectives, key=objectives.__getitem__))[0]
        ties = list(dict.fromkeys([picked, *ties_with(picked)]))
        ranking = replace(ranking, picked=picked, ties=ties)
    if finals.outsider:
        name, trial = finals.outsider
        choices = next(result.choices for result in ranking if result.name == name)
        learned = beats_luck(trial.tuning, ranking, choices, sample.problem.score is not None)
        if learned and (picked is None or trial.tuning.objective > objectives[picked]):
            overlooked = Overlooked(name, trial.tuning.objective)
    return replace(ranking, overlooked=overlooked)


def _judged(ranking: Ranking, finals: Finals, rivals: list[Rival], sample: Sample) -> Ranking:
    """On the held-out rows if there are any, and else by nesting."""
    if (pick := ranking.pick) is None:
        return ranking
    right: np.ndarray | None = finals.nested
    judge = Judge(sample.problem, FOLDS_SPREAD, _count_preparations(pick, sample))
    others = {rival.name: rival.trial.nested for rival in rivals}
    if sample.held:
        right, judge = finals.finalists[pick.name].held, Judge(sample.held)
        others = {one.name: one.trial.held for one in rivals if one.trial.held is not None}
    if right is None:
        return ranking
    accuracy = judge.accuracy(right > 0, sample.held is not None, sample.balanced)
    advantage = judge.advantage(right > 0, {name: own > 0 for name, own in others.items()})
    return replace(ranking, accuracy=accuracy, advantage=advantage)


def _count_preparations(pick: Result, sample: Sample) -> int:
    """Those of which R_min, on all the rows, chose one."""
    assert pick.feature_map is not None
    return len(sample.data.features.ways_for(pick.feature_map))
