"""Writes a ranking: as a table, JSON or CSV, and as a report."""

import dataclasses
import sys

import click

from fmscreen import report
from fmscreen._base.files import write_whole
from fmscreen.cli import advice, formats, table
from fmscreen.cli.exits import FAILED
from fmscreen.cli.options import TOP
from fmscreen.cli.terminal import note, show, working
from fmscreen.data import Dataset, ReadOptions
from fmscreen.results.ranking import Ranking


def finish(
    ctx: click.Context,
    ranking: Ranking,
    dataset: Dataset,
    read: ReadOptions,
    form: str,
    output: str | None,
) -> int:
    """With how its data was read. Returns the exit code."""
    source, notes = ctx.params["data"], [*dataset.notes]
    summary = dataclasses.replace(
        ranking.data, source=source, target=dataset.target, read=read, notes=notes
    )
    _write(ctx, dataclasses.replace(ranking, data=summary), form, output)
    results = [*ranking, *(result.measured for result in ranking if result.measured)]
    return FAILED if any(result.verdict == "error" for result in results) else 0


def _write(ctx: click.Context, ranking: Ranking, form: str, output: str | None) -> None:
    params = ctx.params
    top = None if params["show_all"] else params["top"] or TOP
    saved = output if form == "json" else None
    asked = params["show_all"] or params["top"] or (params["confirm"] and not ranking.design)
    brief = not asked and bool(ranking.pick or ranking.overlooked)
    lines = [
        *(table.brief(ranking) if brief else table.render(ranking, top)),
        *advice.next_step(ctx, ranking, saved),
    ]
    text = summary = "".join(f"{line}\n" for line in lines)
    if form != "table":
        text = formats.as_csv(report.rows(ranking)) if form == "csv" else ranking.to_json() + "\n"
    # A file is for programs. A person at a terminal gets the table as well.
    shows_table = sys.stdout.isatty() if output else form == "table"
    if not shows_table:
        failures = (f"{r.name} failed: {r.error}" for r in ranking if r.verdict == "error")
        for sentence in (*ranking.notes, *failures):
            note(sentence)
    if output:
        write_whole(output, click.unstyle(text))
        note(f"Wrote {output}.")
    try:
        if shows_table or not output:
            show(summary if shows_table else text)
    except BrokenPipeError:
        _write_report(params["report"], ranking)
        raise
    _write_report(params["report"], ranking)


def _write_report(path: str | None, ranking: Ranking) -> None:
    if path:
        with working():
            write_whole(path, report.page(ranking))
        note(f"Wrote {path}.")
