"""The plain sentences that go with a ranking: what its figures do and do not show."""

from fmscreen.results.context import Training
from fmscreen.results.ranking import Ranking
from fmscreen.results.records import Baseline, Result
from fmscreen.results.verdicts import mean_chance, verdict_of
from fmscreen.search.scoring import CHANCE_LEVEL
from fmscreen.validation.holdout import RISK

TIE = 1e-12


def conclusions(ranking: Ranking, training: Training) -> list[str]:
    best = ranking[0]
    if best.score is None:
        return []
    notes = [_against_chance(ranking, best.score, training)]
    if len(best.pairs) > 1:
        notes.append(
            f"With {len(ranking.data.classes)} classes, a score is the mean balanced score of "
            f"{len(best.pairs)} pairs, each with its own axis, and R_min is the worst pair's. "
            "Neither is a bound on multiclass accuracy."
        )
    if simple := [one for one in ranking.baselines if not one.cross_validated]:
        notes.append(_against_simple(best.score, simple, len(best.pairs) > 1))
    if ranking.split:
        notes.append(
            f"{ranking.split.holdout_rows:,} of the {ranking.data.rows:,} rows were held out "
            f"from preprocessing, ranking and training. With probability {1 - RISK:g} all their "
            "lower bounds hold at once, whichever map you pick."
        )
    if (recommended := ranking.recommended) is not None:
        notes += _about_recommended(recommended, ranking.baselines)
    elif ranking.options.confirm:
        notes.append(
            "No QSVM was trained: "
            + (
                "no map reached the threshold. Lower it, or leave it out."
                if ranking.options.threshold is not None and not ranking.kept
                else "no map gave a kernel."
            )
        )
    return notes


def _against_chance(ranking: Ranking, score: float, training: Training) -> str:
    """The best of K candidates had K tries, so its chance level is taken at 1% / K."""
    best, count, tasks = ranking[0], len(ranking), training.tasks
    level = CHANCE_LEVEL / count / len(tasks)
    chance = mean_chance([training.scorer.chance(task, best.reach, level) for task in tasks])
    subject = f"The best score, {score:.3f},"
    among = f" as the best of {count} maps" if count > 1 else ""
    if chance is None:
        return f"{subject} cannot be told from chance{among}: there is no chance level for it."
    if verdict_of(score, best.exact, chance, None) == "keep":
        return f"{subject} is better than chance{among}, for which it needs {chance:.3f}."
    return f"{subject} cannot be told from chance{among}: it would need {chance:.3f}."


def _against_simple(score: float, baselines: list[Baseline], paired: bool) -> str:
    majority, feature = baselines
    each = "pair by pair, " if paired else ""
    if score <= majority.score + TIE:
        return f"No map beats the baselines: {each}the majority class scores {majority.score:.3f}."
    named = feature.detail and len(feature.detail) <= 60
    rival = f"{each}the best single feature{f' ({feature.detail})' if named else ''}"
    figures = f"{rival} scores {feature.score:.3f}, and the majority class {majority.score:.3f}."
    if score <= feature.score + TIE:
        return f"No map beats the baselines: {figures}"
    return f"Baselines: {figures}"


def _about_recommended(result: Result, baselines: list[Baseline]) -> list[str]:
    found = result.confirmation
    assert found is not None
    held = found.holdout_accuracy
    notes = [
        f"Use {result.name}: its QSVM (C={found.C:.3g}) has the best cross-validated accuracy, "
        f"{found.accuracy:.3f}"
        + (
            ". Being the best of several, that figure is optimistic."
            if held is None
            else f", and {held:.3f} on the held-out rows."
        )
    ]
    if rivals := [one for one in baselines if one.cross_validated]:
        figures = " and ".join(f"the {one.name} {one.score:.3f}" for one in rivals)
        if found.accuracy <= max(one.score for one in rivals) + TIE:
            notes.append(f"No map beats the classical SVMs. Cross-validation gives {figures}.")
        else:
            notes.append(f"On the same folds, cross-validation gives {figures}.")
    return notes
