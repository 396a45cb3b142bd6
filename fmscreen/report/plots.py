"""The report's plots, for Python. Each returns its Figure, and none uses pyplot."""

import io
import numbers
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fmscreen._base.errors import InputError, suggest
from fmscreen._base.specs import require
from fmscreen.report import drawing, evidence, plot_labels
from fmscreen.results import text
from fmscreen.results.ranking import Ranking
from fmscreen.results.records import Pair, Result

MOST_NAMED = 60
BESIDE = {"loc": "upper left", "bbox_to_anchor": (1, 1)}


class Plot(Figure):
    """A Figure that a notebook shows even if pyplot was never imported."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


def plot_ranking(ranking: Ranking, top: int | None = 20, ax: Axes | None = None) -> Figure:
    """The `top` scores (None: all) against the threshold, chance and the baselines.

    Up to 60 candidates are named; more are drawn by rank. Those that failed are left out.
    """
    text.require_top(top)
    shown = [result for result in ranking if result.score is not None][:top]
    if not shown:
        raise InputError("Every candidate failed, so there is no score to plot. See their `error`.")
    named = len(shown) <= MOST_NAMED
    ax = ax or _new_axes(10, max(2.6, 1 + 0.24 * len(shown)) if named else 4)
    entries = drawing.draw_ranking(ax, ranking, shown, named)
    if named:
        plot_labels.name_rows(ax, range(1, len(shown) + 1), [result.name for result in shown])
    plot_labels.legend(ax, entries, **BESIDE)
    return _figure_of(ax)


def plot_costs(ranking: Ranking, ax: Axes | None = None) -> Figure:
    """Certified scores and the QSVMs' accuracies against two-qubit gates, with the answer."""
    if not any(result.cost for result in ranking):
        raise InputError("No candidate has a gate list, so there is no cost to plot.")
    ax = ax or _new_axes(9, 4)
    plot_labels.legend(ax, drawing.draw_costs(ax, ranking), **BESIDE)
    return _figure_of(ax)


def plot_classes(
    ranking: Ranking,
    candidate: int | str | Result = 0,
    pair: Sequence[object] | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Two classes along a candidate's certified axis, with its threshold.

    `candidate` is a place in the ranking, a name or a result. With more than two classes, `pair`
    names two of them; by default it is the worst pair.
    """
    found = evidence.gather(ranking, *_choose(ranking, candidate, pair), n_axes=0)
    ax = ax or _new_axes(8, 4)
    plot_labels.legend(ax, drawing.draw_classes(ax, found), **BESIDE)
    plot_labels.write(ax.xaxis.label, f"value on {found.pair.claim.title}")
    return _titled(ax, found)


def plot_axis_scores(
    ranking: Ranking,
    candidate: int | str | Result = 0,
    pair: Sequence[object] | None = None,
    ax: Axes | None = None,
    n_axes: int = evidence.SAMPLED_AXES,
) -> Figure:
    """S(eta), the share of a candidate's axes that score eta or more, and its certified score.

    It is estimated from at most `n_axes`, drawn uniformly within the search's weight limit from
    the run's seed; from fewer where they are costly. The rest is as for `plot_classes`.
    """
    usable = isinstance(n_axes, numbers.Integral) and n_axes >= 1
    require(usable, "n_axes", n_axes, "a whole number, 1 or more")
    found = evidence.gather(ranking, *_choose(ranking, candidate, pair), n_axes=n_axes)
    if found.measured:
        raise InputError(evidence.MEASURED)
    ax = ax or _new_axes(6.4, 4)
    plot_labels.legend(ax, drawing.draw_axis_scores(ax, found))
    return _titled(ax, found)


def _choose(
    ranking: Ranking, candidate: int | str | Result, classes: Sequence[object] | None
) -> tuple[Result, Pair]:
    if isinstance(candidate, str):
        by_name = {result.name: result for result in ranking}
        if candidate not in by_name:
            raise InputError(f"There is no candidate {candidate!r}. {suggest(candidate, by_name)}")
        result = by_name[candidate]
    elif isinstance(candidate, Result):
        require(candidate in ranking, "candidate", candidate.name, "a result of this ranking")
        result = ranking[ranking.index(candidate)]
    else:
        placed = isinstance(candidate, numbers.Integral) and -len(ranking) <= candidate < len(
            ranking
        )
        require(placed, "candidate", candidate, f"a name, or a place from 0 to {len(ranking) - 1}")
        result = ranking[candidate]
    if result.worst_pair is None:
        raise InputError(f"{result.name!r} failed, so there is nothing to plot: {result.error}")
    if classes is None:
        return result, result.worst_pair
    for pair in result.pairs:
        if pair.classes in (list(classes), list(classes)[::-1]):
            return result, pair
    raise InputError(
        f"There is no pair {classes!r}. Name two classes, such as {result.pairs[0].classes!r}."
    )


def _new_axes(width: float, height: float) -> Axes:
    return Plot((width, height), layout="constrained").subplots()


def _titled(ax: Axes, found: evidence.Evidence) -> Figure:
    lines = [found.result.name]
    if len(found.result.pairs) > 1:
        lines.append(" vs ".join(map(str, found.pair.classes)))
    if not found.all_rows:
        lines.append(f"a sample of {len(found.values):,} of the {found.pair.rows:,} rows")
    plot_labels.write(ax.title, *lines)
    return _figure_of(ax)


def _figure_of(ax: Axes) -> Figure:
    return ax.figure.figure  # the whole figure, if the axes are in a subfigure
