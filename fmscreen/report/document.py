"""A ranking as one HTML file, with no scripts and nothing to fetch."""

import base64
import io
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePath

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fmscreen._base.errors import InputError
from fmscreen.circuits import CircuitMap
from fmscreen.report import drawing, evidence, plot_labels
from fmscreen.results import markup, text
from fmscreen.results.ranking import Ranking
from fmscreen.results.records import Result

STYLE = {
    "font.size": 10,
    "svg.hashsalt": "fmscreen",  # or ids would be random
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.color", "ytick.color"), drawing.INK),
}
UNSHOWN_OPTIONS = ("maps", "memory", "top", "delta", "preprocess")
CIRCUIT_COLUMNS, CIRCUIT_LINES = 110, 200
_styling = threading.Lock()  # matplotlib's settings are shared between threads


@dataclass
class Card:
    """One of the top maps. `remark` says why a plot is missing."""

    rank: int
    result: Result
    found: evidence.Evidence | None = None
    classes: str | None = None
    axis_scores: str | None = None
    remark: str | None = None


def page(ranking: Ranking, top: int | None = 3) -> str:
    """The whole report, with plots for the `top` maps and for the recommended one.

    The same ranking gives the same text. Write it as UTF-8.
    """
    text.require_top(top)
    scored = [result for result in ranking if result.score is not None]
    recommended, last = ranking.recommended, top or len(scored)
    cards = [
        _card(ranking, rank, result)
        for rank, result in enumerate(scored, 1)
        if rank <= last or result is recommended
    ]

    def overview(ax: Axes) -> drawing.Entries:
        return drawing.draw_ranking(ax, ranking, scored, named=False)

    def costs(ax: Axes) -> drawing.Entries:
        return drawing.draw_costs(ax, ranking)

    costed = any(result.cost and result.confirmation for result in ranking)
    return markup.render(
        "report/page.html",
        ranking,
        title=PurePath(ranking.data.source or "Feature-map ranking").name,
        scored=scored,
        cards=cards,
        wide=scored and _image(overview, 9.6, 3.5, legend_columns=5),
        narrow=scored and _image(overview, 4.2, 4, legend_columns=2),
        costs=costed and (_image(costs, 9.6, 3.5, 5), _image(costs, 4.2, 4, 2)),
        circuit=recommended and _circuit_lines(recommended),
        options={
            key: "as given" if key == "cv" and isinstance(value, tuple) else value
            for key, value in vars(ranking.options).items()
            if key not in UNSHOWN_OPTIONS and value is not None and value is not False
        },
    )


def _circuit_lines(result: Result) -> list[str]:
    """None of a map without one gate list. A saved result has no map, and runs no code for one."""
    try:
        fmap = result.feature_map
        circuit = fmap.circuit(result.n_features or 0) if isinstance(fmap, CircuitMap) else None
    except Exception:  # a user's map may fail on a second run; the ranking still stands
        return []
    if circuit is None:
        return []
    lines = circuit.draw(CIRCUIT_COLUMNS).split("\n")
    more = [f"... and {len(lines) - CIRCUIT_LINES:,} more lines"] * (len(lines) > CIRCUIT_LINES)
    return lines[:CIRCUIT_LINES] + more


def _card(ranking: Ranking, rank: int, result: Result) -> Card:
    assert result.worst_pair
    try:
        found = evidence.gather(ranking, result, result.worst_pair)
    except Exception as error:  # a user's map may fail on a second run; the ranking still stands
        known = isinstance(error, InputError)
        return Card(rank, result, remark=str(error) if known else f"The map failed: {error!r}")
    card = Card(rank, result, found, _image(lambda ax: drawing.draw_classes(ax, found)[2:]))
    if found.measured:
        card.remark = evidence.MEASURED
    else:
        card.axis_scores = _image(lambda ax: drawing.draw_axis_scores(ax, found))
    return card


def _image(
    draw: Callable[[Axes], drawing.Entries],
    width: float = 4.4,
    height: float = 3.1,
    legend_columns: int = 3,
) -> str:
    """A plot as a data URL, the same whatever matplotlib style the user has set."""
    svg = io.BytesIO()
    with _styling, matplotlib.style.context(["default", STYLE]):
        ax = Figure((width, height), layout="constrained").subplots()
        placing = {"loc": "lower left", "bbox_to_anchor": (0, 1), "borderaxespad": 0}
        spacing = {"columnspacing": 1.1, "handlelength": 1.7, "handletextpad": 0.5}
        plot_labels.legend(ax, draw(ax), ncols=legend_columns, **placing, **spacing)
        ax.figure.figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"
