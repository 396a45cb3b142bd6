"""The plain sentences that go with a ranking: what its figures do and do not show."""

from fmscreen.results.context import Training
from fmscreen.results.luck import chance_among
from fmscreen.results.ranking import Ranking
from fmscreen.results.records import Baseline, Result
from fmscreen.results.verdicts import is_vacuous, verdict_of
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
    if vacuous := is_vacuous(ranking.options.threshold, training.scorer, training.tasks):
        notes.append(
            f"The threshold of {ranking.options.threshold:g} says nothing of a map, since always "
            f"giving one answer scores {training.scorer.constant(training.tasks):.3f}. So a map "
            "was kept only if it is also better than chance, as one of so many. For a rare class, "
            "use the scorer 'balanced'."
        )
    if split := ranking.split:
        rows = f"{split.holdout_rows:,} " + (
            "test" if split.test_digest else f"of the {ranking.data.rows:,}"
        )
        notes.append(
            f"{rows} rows were held out from preprocessing, ranking and training. With probability "
            f"{1 - RISK:g} all their lower bounds hold at once, whichever map you pick."
        )
    if (confirmed := ranking.best_confirmed) is not None:
        about = _about_recommended if ranking.learned else _about_nothing_learned
        notes += about(confirmed, ranking)
    elif ranking.options.confirm:
        cause = "no map gave a kernel."
        if ranking.options.threshold is not None and not ranking.kept:
            cause = "no map reached the threshold. Lower it, or leave it out."
            cause = "no map was kept, so nothing was learned." if vacuous else cause
        notes.append(f"No QSVM was trained: {cause}")
    return notes


def _against_chance(ranking: Ranking, score: float, training: Training) -> str:
    best, count = ranking[0], len(ranking)
    chance = chance_among(best, count, training.tasks, training.scorer)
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


def _about_recommended(result: Result, ranking: Ranking) -> list[str]:
    found = result.confirmation
    assert found is not None
    measure, held = (
        ("accuracy", found.holdout_accuracy)
        if found.score is None
        else ("score", found.holdout_score)
    )
    notes = [
        f"Use {result.name}: its QSVM (C={found.C:.3g}) has the best cross-validated {measure}, "
        f"{found.objective:.3f}"
        + (
            ". Being the best of several, that figure is optimistic."
            if held is None
            else f", and {held:.3f} on the held-out rows."
        )
    ]
    if rivals := [one for one in ranking.baselines if one.cross_validated]:
        if found.objective <= max(one.score for one in rivals) + TIE:
            notes.append(
                f"No map beats the classical SVMs. Cross-validation gives {_figures(rivals)}."
            )
        else:
            notes.append(f"On the same folds, cross-validation gives {_figures(rivals)}.")
    return notes


def _about_nothing_learned(result: Result, ranking: Ranking) -> list[str]:
    assert result.confirmation is not None
    among = f" as the best of {len(ranking)} maps" if len(ranking) > 1 else ""
    rivals = [one for one in ranking.baselines if one.cross_validated]
    tries = ["more independent rows", "more telling features", "more qubits", "fewer candidates"]
    if not ranking.balanced_svms and result.confirmation.score is None:
        tries.append("the scorer 'balanced' if one class is rare")
    return [
        "Nothing was learned, so no map is recommended. The best QSVM cross-validates at "
        f"{result.confirmation.objective:.3f}, which{among} is not shown to beat always answering "
        f"the majority class. The same folds give {_figures(rivals)}.",
        f"Try {', '.join(tries[:-1])}, or {tries[-1]}.",
    ]


def _figures(rivals: list[Baseline]) -> str:
    *others, last = (f"the {one.name} {one.score:.3f}" for one in rivals)
    return f"{', '.join(others)} and {last}" if others else last
