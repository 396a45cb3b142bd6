"""A ranking's decision in words, for the first lines of any output."""

from typing import NamedTuple

from fmscreen._base.wording import counted
from fmscreen.maps.cost import Cost
from fmscreen.results.decision import CONFIDENCE, Accuracy, Advantage
from fmscreen.results.records import Confirmation
from fmscreen.results.text import score
from fmscreen.results.view import Ranked

NO_QSVM = "No QSVM was trained: "  # starts the note on a map that gave no kernel
_VERDICTS = {"quantum": "Quantum wins", "classical": "Classical wins", "tie": "A tie"}


class AnswerLine(NamedTuple):
    label: str
    text: str
    names: tuple[str, ...] = ()  # of maps, which follow the text


def answer(ranking: Ranked) -> list[AnswerLine]:
    """Empty if no QSVM was trained, or if the result is from before there was a decision."""
    pick, lines = ranking.pick if ranking.picked else None, []
    if pick and pick.confirmation:
        if ranking.learned:
            lines.append(AnswerLine("Use", "", (pick.name,)))
        else:
            text = "No map. Nothing was learned: no QSVM is shown to beat the majority class."
            lines.append(AnswerLine("Use", text))
        if accuracy := ranking.accuracy:
            label = "Score" if accuracy.measure == "score" else "Accuracy"
            lines.append(AnswerLine(label, _accuracy(accuracy)))
        if ranking.learned:
            lines.append(AnswerLine("Cost", _model(pick.cost, pick.confirmation)))
            lines.append(_ties(ranking))
        if ranking.advantage:
            lines.append(AnswerLine("Classical", _advantage(ranking.advantage)))
    if missed := ranking.overlooked:
        kept = pick and pick.confirmation
        against = f", against {score(kept.objective)}" if kept else ""
        text = (
            "The threshold turned away a map whose QSVM cross-validates at "
            f"{score(missed.objective)}{against}:"
        )
        lines.append(AnswerLine("Missed", text, (missed.name,)))
    return lines


def sentences(ranking: Ranked) -> list[str]:
    """The same, as notes."""
    return [
        f"Use {names[0]}."
        if label == "Use" and names
        else f"{label}: {text} {'; '.join(names)}".rstrip(". ") + "."
        for label, text, names in answer(ranking)
    ]


def other_notes(ranking: Ranked) -> list[str]:
    """For an output that shows the answer in a place of its own."""
    shown = sentences(ranking)
    return [note for note in ranking.notes if note not in shown]


def _accuracy(found: Accuracy) -> str:
    kind = ", balanced" * (found.measure == "balanced accuracy")
    basis = f"on {counted(found.rows, 'held-out row')}" if found.held_out else "by nested folds"
    interval = f"{CONFIDENCE:.0%} interval {score(found.low)} to {score(found.high)}"
    return f"{score(found.estimate)}{kind} ({interval}), {basis}."


def _model(cost: Cost | None, found: Confirmation) -> str:
    svm = f"C={found.C:.3g}"
    if found.gamma is not None:
        svm += f" on the projected kernel, with gamma={found.gamma:.3g}"
    return f"{cost or 'Not known, without a gate list'}. Train with {svm}."


def _ties(ranking: Ranked) -> AnswerLine:
    names = tuple(result.name for result in ranking.tied[1:])
    if not (others := sum(result.confirmation is not None for result in ranking) - 1):
        return AnswerLine("Ties", "No other map was trained.")
    if not names:
        return AnswerLine("Ties", "None: it can be told from every other finalist.")
    return AnswerLine("Ties", f"{len(names)} of {counted(others, 'other finalist')}:", names)


def _advantage(found: Advantage) -> str:
    return (
        f"{_VERDICTS[found.verdict]}. The best classical model, the {found.baseline}, gets "
        f"{score(found.rivals[found.baseline])}. The difference is {found.difference:+.3f} "
        f"({found.low:+.3f} to {found.high:+.3f}). This compares accuracy, and proves no speed-up."
    )
