"""The plain sentences that go with a ranking: what its figures do and do not show."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from fmscreen._base.wording import counted
from fmscreen.results.answer import sentences
from fmscreen.results.context import Training
from fmscreen.results.luck import standing_among
from fmscreen.results.origin import DesignRun
from fmscreen.results.ranking import Ranking
from fmscreen.results.records import Baseline
from fmscreen.results.verdicts import is_vacuous
from fmscreen.validation.holdout import RISK

TIE = 1e-12


class Conclusion(NamedTuple):
    text: str
    is_caution: bool = True  # whether even a summary must show it


def concluded(ranking: Ranking) -> Ranking:
    """With its answer and these sentences among its notes."""
    assert ranking.training is not None
    found = _conclusions(ranking, ranking.training)
    return replace(
        ranking,
        notes=[*sentences(ranking), *ranking.notes, *(one.text for one in found)],
        cautions=ranking.cautions + [one.text for one in found if one.is_caution],
    )


def _conclusions(ranking: Ranking, training: Training) -> list[Conclusion]:
    best = ranking[0]
    if best.score is None:
        return []
    if ranking.design:
        notes = [*_designed(ranking, ranking.design)]
    else:
        notes = [Conclusion(_against_chance(ranking, best.score, training), is_caution=False)]
    if len(best.pairs) > 1:
        rule = "sum of axes" if best.observable else "axis"
        text = (
            f"With {len(ranking.data.classes)} classes, a score is the mean balanced score of "
            f"{len(best.pairs)} pairs, each with its own {rule}, and R_min is the worst pair's. "
            "Neither is a bound on multiclass accuracy."
        )
        notes.append(Conclusion(text, is_caution=False))
    if simple := [one for one in ranking.baselines if not one.cross_validated]:
        text = _against_simple(best.score, simple, len(best.pairs) > 1)
        notes.append(Conclusion(text, is_caution=False))
    if vacuous := is_vacuous(ranking.options.threshold, training.scorer, training.tasks):
        text = (
            f"The threshold of {ranking.options.threshold:g} says nothing of a map, since always "
            f"giving one answer scores {training.scorer.constant(training.tasks):.3f}. So a map "
            "was kept only if it is also better than chance, as one of so many. For a rare class, "
            "use the scorer 'balanced'."
        )
        notes.append(Conclusion(text))
    notes += map(Conclusion, _measured(ranking))
    if discarded := sum(result.verdict == "discard" for result in ranking):
        text = (
            f"One axis can miss what several see. To try sums of axes on the {discarded:,} "
            "discarded, add --terms 16 (terms=16)."
        )
        notes += [Conclusion(text)] * training.scorer.additive
    if split := ranking.split:
        rows = f"{split.holdout_rows:,} " + (
            "test" if split.test_digest else f"of the {ranking.data.rows:,}"
        )
        text = (
            f"{rows} rows were held out from preprocessing, ranking and training. With probability "
            f"{1 - RISK:g} all their lower bounds hold at once, whichever map you pick."
        )
        notes.append(Conclusion(text))
    if ranking.pick and not ranking.learned:
        notes.append(Conclusion(_what_to_try(ranking)))
    elif ranking.options.confirm and ranking.options.threshold is not None and not ranking.kept:
        cause = "no map reached the threshold. Lower it, or leave it out."
        cause = "no map was kept, so nothing was learned." if vacuous else cause
        notes.append(Conclusion(f"Nothing is recommended: {cause}"))
    return notes


def _designed(ranking: Ranking, run: DesignRun) -> Iterator[Conclusion]:
    if run.stopped:
        yield Conclusion(
            f"The search was interrupted at {run.spent:,} of its budget of {run.budget:,}. These "
            "are the best maps so far."
        )
    yield Conclusion(
        f"The search scored {counted(run.sketches, 'circuit')} on the training rows, so its maps "
        "have seen those labels. R_min and any pair's own score are of those rows. Every other "
        "figure is of the held-out rows, and the pick was made without them."
    )


def _measured(ranking: Ranking) -> list[str]:
    if not ranking.options.certify:
        return []
    found = sorted((one.measured for one in ranking if one.measured), key=lambda one: one.order)
    notes = [f"{one.name} could not be measured: {one.error}" for one in found if one.error]
    if not found:
        notes.append("Nothing was measured: no map has an axis that so few shots could certify.")
    elif (best := found[0]).score is not None:
        notes.append(
            f"The ranking is simulated, and {counted(len(found) - len(notes), 'map')} then got "
            f"fresh shots. Of those, {best.name} certifies most: {best.score:.3f}, with "
            f"probability {1 - ranking.options.delta:g}."
        )
    return notes


def _against_chance(ranking: Ranking, score: float, training: Training) -> str:
    best, count = ranking[0], len(ranking)
    standing = standing_among(best, count, training.tasks, training.scorer)
    chance, subject = standing.chance, f"The best score, {score:.3f},"
    if standing.score < score - TIE:
        subject = f"With fewer terms the best map scores {standing.score:.3f}, which"
    among = f" as the best of {count} maps" if count > 1 else ""
    if chance is None:
        return f"{subject} cannot be told from chance{among}: there is no chance level for it."
    if standing.beats_chance:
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


def _what_to_try(ranking: Ranking) -> str:
    tries = ["more independent rows", "more telling features", "more qubits"]
    tries.append("a larger hold-out" if ranking.design else "fewer candidates")
    scored = any(one.confirmation and one.confirmation.score is not None for one in ranking)
    if not (ranking.balanced_svms or scored):
        tries.append("the scorer 'balanced' if one class is rare")
    return f"Try {', '.join(tries[:-1])}, or {tries[-1]}."
