"""The HTML templates, in which every value is escaped, and the table that a notebook shows."""

import functools
from typing import TYPE_CHECKING

from fmscreen._base import wording
from fmscreen.results import answer, text
from fmscreen.results.view import Ranked

if TYPE_CHECKING:
    import jinja2


def table_html(ranking: Ranked, top: int | None = 20) -> str:
    """The `top` candidates (None: all) as an HTML table, with the baselines and the notes."""
    text.require_top(top)
    return render("results/notebook.html", ranking, top=top)


def render(template: str, ranking: Ranked, **values: object) -> str:
    return (
        _environment()
        .get_template(template)
        .render(
            ranking=ranking,
            ranked=list(enumerate(ranking, 1)),
            threshold=ranking.options.threshold,
            recommended=ranking.recommended,
            confirmed=ranking.best_confirmed,
            answer=answer.answer(ranking),
            notes=answer.other_notes(ranking),
            paired=any(len(result.pairs) > 1 for result in ranking),
            held_out=any(result.holdout for result in ranking),
            **values,
        )
    )


@functools.cache
def _environment() -> jinja2.Environment:
    import jinja2
    from markupsafe import Markup

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("fmscreen", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: value if isinstance(value, Markup) else wording.printable(value),
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        score=text.score,
        bound=text.bound,
        number=wording.number,
        counted=wording.counted,
        g="{:.4g}".format,
        name=_name,
    )
    return environment


def _name(name: object) -> str:
    """A user's name, which may wrap after a spec's separators and keeps its direction to itself."""
    from markupsafe import Markup

    whole = shown = Markup.escape(wording.printable(name))
    for separator in ",:":
        shown = shown.replace(separator, Markup(f"{separator}<wbr>"))
    return Markup('<bdi title="{}">{}</bdi>').format(whole, shown)  # whole, for a search by grep
