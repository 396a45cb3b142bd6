"""Judges designed maps. They have seen the training labels, so every figure is of held-out rows."""

from collections.abc import Mapping
from dataclasses import replace

from fmscreen._base import blas
from fmscreen._base.arrays import Flags
from fmscreen._base.errors import InputError
from fmscreen._base.faults import Named
from fmscreen.data.labels import Task
from fmscreen.results.ranking import Ranking
from fmscreen.results.records import Baseline, Confirmation, Result
from fmscreen.results.verdicts import mean_chance, verdict_of
from fmscreen.run.evaluation import NO_CHANCE
from fmscreen.search.scoring import CHANCE_LEVEL, CheckedScorer
from fmscreen.validation.classical import ClassicalModels
from fmscreen.validation.comparison import Judge
from fmscreen.validation.contest import Contest
from fmscreen.validation.entrants import Entrant, Inputs, entrants_of
from fmscreen.validation.machines import designed_patience
from fmscreen.validation.measures import Measure
from fmscreen.validation.measuring import MEASURED_ROWS, Measurer


def on_unseen_rows(result: Result, tasks: list[Task], scorer: CheckedScorer) -> Result:
    """The score, the chance level and the verdict of its certificates on the held-out `tasks`.

    Each was fixed before those rows were read, so it is one try, however long the search was.
    """
    if result.holdout is None:
        return result
    chance = mean_chance([scorer.chance(task, 1, CHANCE_LEVEL / len(tasks)) for task in tasks])
    return replace(
        result,
        score=result.holdout.score,
        chance=chance,
        verdict=verdict_of(result.holdout.score, False, chance, None),
        exact=False,
        pairs=[replace(pair, chance=None) for pair in result.pairs],
        notes=[note for note in result.notes if note != NO_CHANCE],
    )


def held_baselines(baselines: list[Baseline]) -> list[Baseline]:
    """So that each compares with the designed maps' figures."""
    return [replace(one, score=one.holdout_score or 0.0) for one in baselines]


def decide_designed(
    ranking: Ranking,
    contest: Contest,
    measures: list[Named[Measure]],
    values: Mapping[str, float],
    picked: str,
) -> Ranking:
    """The search has chosen the pick, and the `values` of C by name. Nothing is chosen here."""
    sample, rights = contest.sample, dict[str, Flags]()
    held, unseen = sample.held, sample.of_held_rows(MEASURED_ROWS)
    assert held is not None

    def on_held_rows(entrant: Entrant) -> Entrant:
        return replace(entrant, inputs=Inputs(lambda _: entrant.inputs.held[unseen.rows], False))

    def confirmed(result: Result) -> Result:
        if result.holdout is None:
            return result
        (entrant,), C = entrants_of(result, sample, "fidelity"), values[result.name]
        patience, scored = designed_patience(len(sample.rows)), held.score is not None
        right = contest.tested(entrant, entrant.kernel(), sample.ridge_weights, C, patience)
        rights[result.name], own = right, on_held_rows(entrant)
        measured = measurer.measure(own, own.kernel)
        accuracy, score = held.accuracy(right), held.objective(right) if scored else None
        found = Confirmation(
            *(accuracy, 0.0, C, measured.alignment, measured.ridge, len(right), 1),
            holdout_accuracy=accuracy,
            score=score,
            holdout_score=score,
            rebalanced=scored,
        )
        notes = result.notes + measured.faults
        return replace(result, confirmation=found, measures=measured.measures, notes=notes)

    with blas.one_thread():
        classical = ClassicalModels(contest)
        rbf = classical.rbf("RBF SVM", classical.columns)
        assert rbf.entrant is not None
        measurer = Measurer(unseen, measures, on_held_rows(rbf.entrant))
        ranking = replace(ranking, results=[*map(confirmed, ranking)], picked=picked)
        if picked not in rights:
            raise InputError(f"The search's best map, {picked!r}, could not be tested.")
        rivals = classical.rivals(rbf, ranking.pick)
    judge, right = Judge(held), rights[picked]
    accuracy = judge.accuracy(right, True, sample.balanced)
    learned = accuracy.low > held.objective(held.codes == held.majority)
    gaps = {name: judge.gap(right, rights[name]) for name in [picked, *rights]}
    others = {one.name: one.trial.held > 0 for one in rivals if one.trial.held is not None}
    return replace(
        ranking,
        baselines=[*ranking.baselines, *held_baselines(classical.baselines(rivals))],
        balanced_svms=sample.balanced,
        learned=learned,
        ties=[name for name, (_, low, high) in gaps.items() if learned and low <= 0 <= high],
        accuracy=accuracy,
        advantage=judge.advantage(right, others),
    )
