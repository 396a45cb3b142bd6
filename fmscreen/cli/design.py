"""`fmscreen design`: its options. The work is in `design_run`, which loads only when it runs."""

from typing import Any

import click

from fmscreen.cli.options import (
    COUNT,
    FILE,
    Command,
    binding,
    complete_spec,
    extending,
    option,
    reading,
    section,
)
from fmscreen.cli.rank import SHARE, rank
from fmscreen.cli.startup import importing


def _of_rank(*names: str) -> list[click.Parameter]:
    """Options that mean the same in both commands."""
    return [one for one in rank.params if one.name in names]


_DESIGNING = section(
    "Designing",
    option("--qubits", "N", "The most qubits of a map.  [default: 8]", type=COUNT),
    option("--depth", "D", "The greatest depth.", type=COUNT),
    option("--two-qubit-gates", "G", "The most two-qubit gates.", type=click.IntRange(0)),
    option("--coupling", "EDGES", "The pairs that a gate may join, such as 0-1,1-2."),
    option(
        "--map -m maps",
        "SPEC",
        "A map to start from, as for rank. Repeatable.  [default: the catalogue]",
        multiple=True,
        shell_complete=complete_spec("feature map"),
    ),
    *binding(),
    option("--designer", "SPEC", "[default: staged]", shell_complete=complete_spec("designer")),
    option("--budget", "B", "The search's work, in glances.  [default: 4000]", type=COUNT),
    option("--front confirm", "K", "The most maps to return.  [default: 5]", type=COUNT),
    option("--holdout", "FRACTION", "The rows kept from the search.  [default: 0.25]", type=SHARE),
    option("--prepare", "NAME", "Use only this preparation of the table.  [default: auto]"),
)


@click.command(
    cls=Command,
    params=[
        click.Argument(["data"], type=FILE),
        *_DESIGNING,
        *_of_rank("sampler", "scorer", "terms", "max_weight", "positive", "test", "copies", "seed"),
        *reading(),
        *_of_rank("format", "output", "report", "top", "show_all"),
        *_of_rank("config", "resume", "jobs", "memory", "scheduler"),
        *extending(),
    ],
)
@click.pass_context
def design(ctx: click.Context, **_: Any) -> None:
    """Design feature maps for DATA, and judge them on rows that the search never saw.

    It lists the best map at each cost. Save the result with --output FILE.json, for export, verify
    and predict. Ctrl-C ends the search, and gives the best maps so far.
    """
    with importing():
        from fmscreen.cli.design_run import run

    ctx.exit(run(ctx))
