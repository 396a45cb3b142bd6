"""The marks of each plot. No user's name is drawn here: callers add titles and legends."""

import itertools
from collections.abc import Sequence
from operator import attrgetter
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter

from fmscreen._base.arrays import Floats
from fmscreen.report.evidence import Evidence
from fmscreen.results import text
from fmscreen.results.ranking import Ranking
from fmscreen.results.records import Result

Entries = list[tuple[Artist, str]]  # for a legend

INK, GREY, FAINT = "#1c2430", "#7b8594", "#e6e9ee"
BLUE, ORANGE, GREEN, RED, PURPLE = "#2166ac", "#e08214", "#14806b", "#c2372e", "#7a4fb0"
VERDICTS = {"keep": (GREEN, "o"), "unproven": (ORANGE, "s"), "discard": (GREY, "v")}
DASHES = ((0, (1, 2)), (0, (6, 2, 1, 2)))
STEPS = (1, 2, 5, 10)  # between ticks


def draw_ranking(ax: Axes, ranking: Ranking, shown: Sequence[Result], named: bool) -> Entries:
    """Score against rank. Ranks run down the side if they are to be `named`, else along."""
    ranks, entries = np.arange(1, len(shown) + 1), Entries()
    score_axis, rank_axis = (ax.xaxis, ax.yaxis) if named else (ax.yaxis, ax.xaxis)
    size = 6 if named else float(np.clip(38 / np.sqrt(len(shown) or 1), 2, 6))

    def mark(
        label: str, values: Sequence[float | None], at: np.ndarray = ranks, **style: Any
    ) -> None:
        scores = np.array(values, float)
        if not np.isnan(scores).all():
            points = (scores, at) if named else (at, scores)
            style = {"ls": "", "ms": size} | style
            entries.append((ax.plot(*points, **style)[0], label))

    def level(label: str, value: float, **style: Any) -> None:
        line = (ax.axvline if named else ax.axhline)(value, zorder=1.8, **style)
        entries.append((line, f"{label} {text.score(value)}"))
        ax.autoscale()  # a line within the old margin would not widen it

    for verdict, (colour, marker) in VERDICTS.items():
        scores = [result.score if result.verdict == verdict else None for result in shown]
        mark(verdict, scores, color=colour, marker=marker, mew=0, zorder=3)
    held_out = [result.holdout.score if result.holdout else None for result in shown]
    mark("held out", held_out, color=BLUE, marker="+", mew=0.9)
    confirmed = [r.confirmation.accuracy if r.confirmation else None for r in shown]
    mark(_qsvm_label(ranking), confirmed, color=PURPLE, marker="D", mfc="none", mew=1, ms=4.5)
    if (threshold := ranking.options.threshold) is not None:
        level("threshold", threshold, color=INK, lw=1.2)
    chances = [result.chance for result in shown for _ in range(2)]
    edges = (ranks[:, None] + [-0.5, 0.5]).ravel()
    levels = set(chances)
    mark(
        f"chance {text.score(*levels)}" if len(levels) == 1 else "chance",
        chances,
        edges,
        color=RED,
        ls="--",
        lw=1.2,
    )
    paired = any(len(result.pairs) > 1 for result in shown)  # the SVMs' figures are then multiclass
    for trained, colour in ((False, GREY), (True, PURPLE))[: 2 - paired]:
        baselines = [one for one in ranking.baselines if one.cross_validated == trained]
        baselines = sorted(baselines, key=lambda one: one.score)[-1:] if trained else baselines
        for baseline, dashes in zip(baselines, itertools.cycle(DASHES)):
            level(baseline.name, baseline.score, color=colour, lw=1.1, ls=dashes)

    score_axis.set_label_text("certified score")
    span = (0.5, max(1, len(shown)) + 0.5)
    if named:
        ax.set(ylim=span[::-1], xlim=_within_scores(ax.get_xlim()))
    else:
        ax.set(xlim=span, ylim=_within_scores(ax.get_ylim()), xlabel="rank")
        rank_axis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1, steps=STEPS))
    _tidy(ax)
    return entries


def draw_costs(ax: Axes, ranking: Ranking) -> Entries:
    """Accuracy against two-qubit gates or, for a design that has none, against qubits."""
    entries, pick = Entries(), ranking.recommended
    unentangled = not any(result.cost and result.cost.two_qubit_gates for result in ranking)
    by_qubits = unentangled and ranking.design is not None
    size_of = attrgetter("qubits" if by_qubits else "two_qubit_gates")

    def mark(label: str, points: Sequence[tuple[Result, float | None]], **style: Any) -> None:
        placed = [(size_of(r.cost), y) for r, y in points if r.cost and y is not None]
        if placed:
            entries.append((ax.plot(*zip(*placed, strict=True), ls="", **style)[0], label))

    if all(len(result.pairs) < 2 for result in ranking):  # or the scores are of another kind
        mark("certified", [(r, r.score) for r in ranking], color=GREY, marker="o", ms=3, mew=0)
    trained = [(r, r.confirmation.objective) for r in ranking if r.confirmation]
    mark(_qsvm_label(ranking), trained, color=PURPLE, marker="D", mfc="none", zorder=3)
    if pick and pick.cost and (found := ranking.accuracy):
        ax.vlines(size_of(pick.cost), found.low, found.high, color=GREEN, lw=1.6)
        mark("recommended, 95%", [(pick, found.estimate)], color=GREEN, marker="o", zorder=4)
    if rival := ranking.advantage:
        figure = rival.rivals[rival.baseline]
        line = ax.axhline(figure, color=INK, lw=1.1, ls=DASHES[1], zorder=1.8)
        entries.append((line, f"best classical {text.score(figure)}"))
        ax.autoscale()
    ax.set(xlabel="qubits" if by_qubits else "two-qubit gates", ylim=_within_scores(ax.get_ylim()))
    ax.set_ylabel(ranking.accuracy.measure if ranking.accuracy else "accuracy")
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1, steps=STEPS))
    _tidy(ax)
    return entries


def _qsvm_label(ranking: Ranking) -> str:
    return f"QSVM, {'held out' if ranking.design else 'cross-validated'}"


def draw_classes(ax: Axes, evidence: Evidence) -> Entries:
    """The later class above the line and the earlier one below, with the threshold between bins."""
    certificate, values, weights = evidence.pair.claim, evidence.values, evidence.weights
    cut, entries = certificate.threshold, Entries()
    counts = evidence.all_rows and np.ptp(weights) == 0
    heights = np.ones(len(values)) if counts else weights / weights.sum()
    edges = _bin_edges(values, cut)
    for side, colour, way in ((True, BLUE, 1), (False, ORANGE, -1)):
        rows = evidence.task.positive == side
        bins = np.digitize(values[rows], edges[1:-1])
        bars = way * np.bincount(bins, heights[rows], len(edges) - 1)
        patch = ax.stairs(bars, edges, fill=True, color=colour, lw=0, zorder=2)
        patch.sticky_edges.y.clear()
        entries.append((patch, str(evidence.pair.classes[side])))
        # The quarter of the plot in which this class is counted as right.
        right = (cut, edges[-1]) if way * certificate.sign > 0 else (edges[0], cut)
        reach = 1.08 * max(np.abs(bars).max(), 1e-9)
        ax.fill_between(right, 0, way * reach, color=colour, alpha=0.1, lw=0, zorder=1)
    ax.axhline(0, color=INK, lw=0.6, zorder=3)
    entries.append((ax.axvline(cut, color=INK, lw=1.2, zorder=3), f"threshold {cut:.4g}"))
    if certificate.epsilon > (edges[-1] - edges[0]) / 500:
        low, high = cut - certificate.epsilon, cut + certificate.epsilon
        band = ax.axvspan(low, high, color=INK, alpha=0.18, lw=0, zorder=2.5)
        entries.append((band, "within \N{GREEK SMALL LETTER EPSILON}: not counted"))
    ax.margins(0)
    rule = "sum" if len(certificate.terms) > 1 else "axis"
    ax.set(
        xlabel=f"value on the certified {rule}", ylabel="rows" if counts else "share of the score"
    )
    ax.xaxis.set_major_locator(MaxNLocator(5, steps=STEPS))
    ax.yaxis.set_major_locator(MaxNLocator(6, integer=bool(counts), steps=STEPS))
    style = "{:,.0f}" if counts else "{:.0%}"
    ax.yaxis.set_major_formatter(FuncFormatter(lambda height, _: style.format(abs(height))))
    _tidy(ax, grid=False)
    return entries


def draw_axis_scores(ax: Axes, evidence: Evidence) -> Entries:
    """S(eta), the share of the sampled axes that score eta or more."""
    pair, scores = evidence.pair, evidence.scores
    levels, first = np.unique(scores, return_index=True)
    shares, floor = 1 - first / len(scores), 0.5 / len(scores)
    x = [levels[0] - 0.02, *levels, levels[-1]]
    y = [1, *shares, floor / 2]
    ax.fill_between(x, y, floor / 2, step="pre", color=BLUE, alpha=0.12, lw=0)
    curve = ax.step(x, y, where="pre", color=BLUE, lw=1.5)[0]
    certified = ax.axvline(pair.score, color=GREEN, lw=1.6)
    entries: Entries = [(curve, f"{len(scores):,} axes")]
    entries.append((certified, f"certified {text.score(pair.score)}"))
    if pair.chance is not None:
        chance = ax.axvline(pair.chance, color=RED, lw=1.2, ls="--")
        entries.append((chance, f"chance {text.score(pair.chance)}"))
    ax.set(yscale="log", ylim=(floor, 1.4), xlim=(x[0], _within_scores(ax.get_xlim())[1]))
    ax.set(xlabel="axis score η", ylabel="S(η): axes scoring η or more")
    ax.yaxis.set_major_formatter(FuncFormatter(lambda share, _: f"{100 * share:g}%"))
    ax.yaxis.set_minor_formatter(NullFormatter())
    ax.xaxis.set_major_locator(MaxNLocator(6, steps=STEPS))
    _tidy(ax)
    return entries


def _bin_edges(values: Floats, cut: float) -> Floats:
    """Equal bins that span the values, with an edge at `cut` and room on both sides of it."""
    low, high = min(values.min(), cut), max(values.max(), cut)
    bins = np.clip(2 * np.sqrt(len(values)), 12, 48)
    width = (high / bins - low / bins) or 1 / bins
    return cut + width * np.arange(np.floor((low - cut) / width) - 1, (high - cut) // width + 3)


def _within_scores(limits: tuple[float, float]) -> tuple[float, float]:
    """Limits at least 0.1 apart, which go barely past a score of 1."""
    high = min(max(limits[1], sum(limits) / 2 + 0.05), 1.015)
    return min(limits[0], high - 0.1), high


def _tidy(ax: Axes, grid: bool = True) -> None:
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(GREY)
    ax.tick_params(which="both", color=GREY)
    ax.set_axisbelow(True)
    if grid:
        ax.grid(color=FAINT, lw=0.7)
