"""A ranking or a dry run as text for 80 columns. A name is never cut, so that it can be pasted."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import click

from fmscreen._base.wording import WIDTH, aligned, counted, printable, wrap
from fmscreen.cli.options import TOP
from fmscreen.results.answer import NO_QSVM, answer, other_notes
from fmscreen.results.ranking import Ranking
from fmscreen.results.records import Result

GAP = "  "
MOST_ERRORS = 5
LABELS = 11  # columns, before the text of the answer
BRIEF_NAMES = 4  # of maps that tie
_CONFIRMATION = {
    "QSVM": "objective",
    "+/-": "std",
    "ridge": "ridge",
    "alignment": "alignment",
    "held-out": "holdout_objective",
}
COLOURS = {"keep": "green", "unproven": "yellow", "error": "red"}


class TableColumn(NamedTuple):
    title: str
    cell: Callable[[Result], str]


def render(ranking: Ranking, top: int | None) -> list[str]:
    """The lines of the table, with styles, for the `top` maps or for all."""
    scored = [result for result in ranking if result.verdict != "error"]
    shown = [(place, r) for place, r in enumerate(scored, 1) if top is None or place <= top]
    columns = _columns([result for _, result in shown])
    hidden = scored[len(shown) :]
    return _joined(
        _answer(ranking, most_names=None),
        _heading(ranking),
        _rows(shown, columns, worst_pairs=True) + _rest(hidden) if shown else [],
        _baselines(ranking, cross_validated=False),
        _certified(scored),
        _front(ranking) if ranking.design else _confirmed(scored),
        _measures(scored),
        _baselines(ranking, cross_validated=True),
        _errors(ranking, top is None),
        _closing([result for _, result in shown], other_notes(ranking)),
    )


def brief(ranking: Ranking) -> list[str]:
    """One screen: the answer, the top map and the pick, and what must not be missed."""
    scored = [result for result in ranking if result.verdict != "error"]
    few, pick = len(scored) <= TOP, ranking.recommended
    shown = [(place, r) for place, r in enumerate(scored, 1) if few or place == 1 or r is pick]
    results = [result for _, result in shown]
    rest = _rest([result for result in scored if not any(result is one for one in results)])
    return _joined(
        _answer(ranking, BRIEF_NAMES),
        _heading(ranking) + (_front(ranking) or _rows(shown, _columns(results)) + rest),
        _certified(scored),
        _errors(ranking, show_all=False),
        _closing(results, ranking.cautions),
    )


def _joined(*blocks: list[str]) -> list[str]:
    return [line for block in blocks if block for line in (*block, "")][:-1]


def _answer(ranking: Ranking, most_names: int | None) -> list[str]:
    lines = []
    for label, text, names in answer(ranking):
        if len(shown := names[:most_names]) < len(names):
            text = f"{text.removesuffix(':')}, such as:"
        own = wrap(text, " " * LABELS) + [" " * LABELS + printable(name) for name in shown]
        first = click.style(own[0][LABELS:], bold=True) if label == "Use" else own[0][LABELS:]
        lines += [click.style(label, bold=True) + " " * (LABELS - len(label)) + first, *own[1:]]
    return lines


def _heading(ranking: Ranking) -> list[str]:
    data, threshold = ranking.data, ranking.options.threshold
    sizes = counted(data.rows, "row"), counted(len(data.features), "feature")
    goal = "their chance level" if threshold is None else f"the threshold {threshold:g}"
    if threshold is not None and any(
        r.verdict == "unproven" and (r.score or 0) >= threshold for r in ranking
    ):
        goal += " and chance"
    target = "" if data.target is None else f" of {data.target!r}"
    return [
        *wrap(f"{', '.join(sizes)}, {len(data.classes)} classes{target}."),
        *wrap(f"Kept {len(ranking.kept)} of {counted(len(ranking), 'map')}, against {goal}."),
    ]


def _columns(results: list[Result]) -> list[TableColumn]:
    columns = [TableColumn("R_min", lambda r: _number(r.r_min))]
    if any(len(r.pairs) > 1 or _number(r.score) != _number(r.r_min) for r in results):
        columns.insert(0, TableColumn("score", lambda r: _number(r.score)))
    columns += [
        TableColumn("chance", lambda r: _number(r.chance)),
        TableColumn("verdict", lambda r: r.verdict),
        TableColumn("search", _search),
    ]
    if any(result.holdout for result in results):
        if columns[0].title == "score" and not results[0].circuit:  # or it is that score
            columns += [_figure("held score", "holdout", "score")]
        columns += [_figure("held-out", "holdout", "accuracy")]
        columns += [_figure("bound", "holdout", "lower_bound")]
    if len({result.prepare for result in results}) > 1:
        columns.append(TableColumn("prepare", lambda r: r.prepare or "-"))
    return [*columns, TableColumn("axis", lambda r: r.claim.title if r.claim else "-")]


def _figure(title: str, part: str, field: str) -> TableColumn:
    """A number from a part of the result that may be missing."""
    return TableColumn(title, lambda result: _number(getattr(getattr(result, part), field, None)))


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:.4f}"


def _search(result: Result) -> str:
    if result.r_min_is_exact:
        return "exact"
    if result.certificate and result.certificate.delta is not None:
        return "shots"
    return f"weight<={result.max_weight}" if result.exact_within_weight else "partial"


def _rows(
    shown: Sequence[tuple[int, Result]], columns: list[TableColumn], worst_pairs: bool = False
) -> list[str]:
    """One line a map where all fit; otherwise its name, with its figures below."""
    grid = [["#", *(column.title for column in columns), "map"]]
    for place, result in shown:
        cells = (printable(column.cell(result)) for column in columns)
        grid.append([str(place), *cells, printable(result.name)])
    whole = aligned(grid, ["right", *["left"] * (len(columns) + 1)])
    one_line = max(map(len, whole)) <= WIDTH
    # A mark stands where the last figure starts, which may have to wrap.
    heads = aligned([[*row[1:-2], "|"] for row in grid], ["left"] * len(columns))
    indent = " " * max(len(row[0]) for row in grid) + GAP
    lines = []
    for place, owner in enumerate([None, *(result for _, result in shown)]):
        (number, *_, last, name), own = grid[place], [whole[place]]
        if not one_line:
            first = indent + heads[place].removesuffix("|")
            own = [f"{number}{GAP}".rjust(len(indent)) + name]
            own += wrap(last, first, " " * min(len(first), WIDTH - 20))
        lines += _styled(own, owner, one_line)
        if owner and worst_pairs:
            lines += _worst_pair(owner, indent)
    return lines


def _styled(lines: list[str], result: Result | None, one_line: bool) -> list[str]:
    if result is None:
        return [click.style(line, dim=True) for line in lines]
    verdict = click.style(result.verdict, fg=COLOURS.get(result.verdict))
    if one_line:
        return [lines[0].replace(result.verdict, verdict, 1)]
    name, figures, *more = lines
    return [click.style(name, bold=True), figures.replace(result.verdict, verdict, 1), *more]


def _worst_pair(result: Result, indent: str) -> list[str]:
    if len(result.pairs) < 2 or (worst := result.worst_pair) is None:
        return []
    return wrap(f"worst pair: {_versus(worst.classes)}, score {worst.score:.4f}", indent)


def _versus(classes: Sequence[object]) -> str:
    return " against ".join(map(repr, classes))


def _rest(hidden: list[Result]) -> list[str]:
    counts = Counter(result.verdict for result in hidden)
    verdicts = ", ".join(f"{count} {verdict}" for verdict, count in counts.items())
    return wrap(f"... and {len(hidden)} more: {verdicts}. --all lists them.") if hidden else []


def _certified(scored: list[Result]) -> list[str]:
    """The maps that were measured after a simulated screening, the best first."""
    found = [(place, r.measured) for place, r in enumerate(scored, 1) if r.measured]
    found = sorted((one for one in found if not one[1].error), key=lambda one: one[1].order)
    columns = [one for one in _columns([r for _, r in found]) if one.title != "search"]
    columns.insert(-1, _figure("epsilon", "claim", "epsilon"))
    return ["Certified with fresh shots:", *_rows(found, columns)] if found else []


def _confirmed(scored: list[Result]) -> list[str]:
    """Every map that a QSVM was trained on, the most accurate first."""
    trained = [(place, r) for place, r in enumerate(scored, 1) if r.confirmation]
    if not trained:
        return []
    columns = [_figure(title, "confirmation", field) for title, field in _CONFIRMATION.items()]
    columns = [c for c in columns if any(c.cell(result) != "-" for _, result in trained)]
    columns.append(TableColumn("C", lambda r: f"{r.confirmation and r.confirmation.C:g}"))
    if any(r.confirmation and r.confirmation.gamma for _, r in trained):
        columns.append(_figure("gamma", "confirmation", "gamma"))
    columns += _COSTS
    trained.sort(
        key=lambda pair: (columns[0].cell(pair[1]), columns[2].cell(pair[1])), reverse=True
    )
    return ["Confirmed with a cross-validated QSVM:", *_rows(trained, columns)]


def _front(ranking: Ranking) -> list[str]:
    """Designed maps, as the search ordered them."""
    if not ranking.design:
        return []
    places = {r.name: (place, r) for place, r in enumerate(ranking, 1) if r.confirmation}
    columns = [
        _figure("QSVM", "confirmation", "objective"),
        *_COSTS,
        TableColumn("score", lambda r: _number(r.score)),
        TableColumn("verdict", lambda r: r.verdict),
    ]
    shown = [places[name] for name in ranking.design.losses if name in places]
    return ["The front of accuracy against cost, on the held-out rows:", *_rows(shown, columns)]


def _cost(title: str, field: str) -> TableColumn:
    return TableColumn(title, lambda result: str(getattr(result.cost, field, "-")))


_COSTS = _cost("qubits", "qubits"), _cost("depth", "depth"), _cost("2q", "two_qubit_gates")


def _measures(scored: list[Result]) -> list[str]:
    """Those that the table of QSVMs does not show."""
    measured = [(place, r) for place, r in enumerate(scored, 1) if r.measures]
    names = dict.fromkeys(name for _, result in measured for name in result.measures)

    def column(name: str) -> TableColumn:
        return TableColumn(name, lambda r: f"{r.measures[name]:.4g}" if name in r.measures else "-")

    columns = [column(name) for name in names if name not in _CONFIRMATION]
    return ["Measures of their kernels:", *_rows(measured, columns)] if columns else []


def _baselines(ranking: Ranking, cross_validated: bool) -> list[str]:
    """Each kind stands below the figures that measure the same thing."""
    baselines = [one for one in ranking.baselines if one.cross_validated == cross_validated]
    if not baselines:
        return []
    scores = aligned([(b.name, _number(b.score)) for b in baselines], ["left", "left"])
    paired = any(len(result.pairs) > 1 for result in ranking)
    basis = "folds" if cross_validated else "rows, pair by pair" if paired else "rows"
    if ranking.design:
        basis = "held-out rows" + ", pair by pair" * (paired and not cross_validated)
    lines = [f"Baselines on the same {basis}:"]
    for one, start in zip(baselines, scores, strict=True):
        held = [] if one.holdout_score is None else [f"held-out {one.holdout_score:.4f}"]
        remarks = [] if ranking.design else [*held, *["cross-validated"] * one.cross_validated]
        remarks += filter(None, [one.detail])
        lines += wrap(", ".join(remarks), f"{GAP}{start}{GAP}") or [f"{GAP}{start}"]
    return lines


def _errors(ranking: Ranking, show_all: bool) -> list[str]:
    """Maps that failed for one reason are listed together."""
    names: dict[str | None, list[str]] = {}
    for result in (one for one in ranking if one.verdict == "error"):
        names.setdefault(result.error, []).append(result.name)
    most, lines = None if show_all else MOST_ERRORS, []
    for error, group in list(names.items())[:most]:
        label = click.style("error", fg=COLOURS["error"])
        lines += [f"{label}{GAP}{printable(name)}" for name in group[:most]]
        if more := len(group) - len(group[:most]):
            lines.append(f"{label}{GAP}... and {more} more")
        lines += wrap(error, " " * 7)
    if more := sum(map(len, list(names.values())[len(list(names)[:most]) :])):
        lines.append(f"... and {counted(more, 'more error')}. --all lists them.")
    return lines


def _closing(shown: list[Result], notes: list[str]) -> list[str]:
    sentences = []
    if any(not result.r_min_is_exact for result in shown):
        sentences.append("Where the search is not exact, R_min is a lower bound.")
    if any(result.observable for result in shown):
        sentences.append("The score is a lower bound: other sums of axes may do better.")
    if shown and shown[0].coverage:
        sentences.append(str(shown[0].coverage))
    sentences += [sentence for result in shown for sentence in result.notes]
    # The ranking has one note for all the maps that gave no kernel.
    sentences = [sentence for sentence in sentences if not sentence.startswith(NO_QSVM)]
    sentences += notes
    return [line for sentence in dict.fromkeys(sentences) for line in wrap(sentence, "- ")]
