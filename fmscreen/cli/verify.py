"""`fmscreen verify`: recounts a saved result's certificates on the data."""

from collections import Counter
from typing import TYPE_CHECKING, Any

import click

from fmscreen._base.wording import printable, wrap
from fmscreen.cli import grids
from fmscreen.cli.exits import FAILED, deadline_after_interrupt
from fmscreen.cli.options import (
    FILE,
    Command,
    binding,
    extending,
    make_host,
    option,
    passed_again,
    reading,
    section,
)
from fmscreen.cli.startup import importing
from fmscreen.cli.terminal import show, status, working

if TYPE_CHECKING:
    from fmscreen.validation.verification import Verification

COLOURS = {"verified": "green", "failed": "red", "unverified": "yellow"}


@click.command(
    cls=Command,
    params=[
        click.Argument(["result"], metavar="RESULT.json", type=FILE),
        click.Argument(["data"], type=FILE),
        *section(
            "Verifying",
            passed_again(),
            *binding(),
            option("--test", "FILE", "The file of test rows that the run used.", type=FILE),
            option("--all show_all", None, "List the maps that pass as well."),
        ),
        *reading(),
        *extending(),
    ],
)
@click.pass_context
@deadline_after_interrupt()
def verify(ctx: click.Context, **params: Any) -> None:
    """Recount every certificate of a saved result on DATA.

    DATA is read as it was for `rank`, unless options say otherwise. A file that the result names
    is never opened: pass it again with --map or --plugin.
    """
    with importing():
        from fmscreen.cli import inputs
        from fmscreen.results.ranking import Ranking
        from fmscreen.validation import verification

    saved = inputs.read_result(params["result"])
    ranking = Ranking.from_dict(saved)
    read = inputs.read_options(params, inputs.as_it_was_read(ranking))
    maps = inputs.bind_files(grids.expand(params["maps"]), params)
    with working():
        host = make_host(params["plugin"], params["no_plugins"])
        dataset = inputs.read_data(params["data"], read, params["test"])
        status("Recounting...")
        findings = verification.verify(
            saved,
            dataset.table,
            dataset.labels,
            maps,
            sample_weight=dataset.weights,
            groups=dataset.groups,
            test=None if ranking.options.holdout else dataset.test,
            host=host,
        )
    show("".join(f"{line}\n" for line in _lines(findings, params["show_all"])))
    ctx.exit(0 if findings.ok else FAILED)


def _lines(findings: Verification, show_all: bool) -> list[str]:
    """Every map at fault by name. Those with the same problems are listed together."""
    names: dict[tuple[str, ...], list[str]] = {}
    for finding in findings:
        if show_all or not finding.ok:
            names.setdefault((finding.status, *finding.problems), []).append(finding.name)
    lines = []
    for (outcome, *problems), group in names.items():
        label = click.style(outcome, fg=COLOURS.get(outcome))
        lines += [f"{label}  {printable(name)}" for name in group]
        lines += [line for problem in problems for line in wrap(problem, "    ")]
    counts = Counter(finding.status for finding in findings)
    summary = ", ".join(f"{count} {outcome}" for outcome, count in counts.items())
    return [*lines, f"The result {'holds' if findings.ok else 'was not verified'}: {summary}."]
