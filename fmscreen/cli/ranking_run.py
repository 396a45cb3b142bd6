"""What `fmscreen rank` does: check everything cheap first, read, screen, then write."""

import dataclasses
import os
import sys
from collections.abc import Mapping
from typing import Any

import click

import fmscreen
from fmscreen.candidates import Candidate, candidates_of, is_file
from fmscreen.cli import advice, files, formats, inputs, progress, table
from fmscreen.cli.options import make_host
from fmscreen.cli.program import FAILED
from fmscreen.cli.rank import TOP
from fmscreen.cli.terminal import note, show, working
from fmscreen.data import Dataset
from fmscreen.data.table import counted
from fmscreen.errors import InputError
from fmscreen.ranking import Ranking
from fmscreen.settings import Settings

_SETTINGS = ("threshold", "sampler", "scorer", "max_weight", "fast", "positive", "memory")
_INPUT_ERRORS = ("InputError", "TooLargeError", "MissingExtraError")


def run(ctx: click.Context) -> int:
    """The exit code."""
    params = ctx.params
    output = None if params["output"] == "-" else params["output"]
    form, specs = formats.choose_format(params["format"], output), inputs.map_specs(params)
    _check_files(params, output, specs)
    if params["raw"] and params["qubits"]:
        raise InputError("--raw passes every feature on, so --qubits would do nothing. Drop one.")
    read = inputs.read_options(params)
    with working():
        options = inputs.given(params, *_SETTINGS, "shots", "device", "delta", "scheduler")
        host = make_host(params["plugin"], params["no_plugins"])
        options |= {"random_state": params["seed"], "n_jobs": params["jobs"], "host": host}
        settings = Settings.of(**options)
        if params["catalogue"] or not specs:
            specs = list(dict.fromkeys([*specs, *host.default_catalogue()]))
        candidates = candidates_of(specs, host)
        dataset = inputs.read_data(params["data"], read)
        options |= inputs.given(params, "qubits", "raw", "holdout")
        options |= {"preprocess": True, "sample_weight": dataset.weights}
        # Maps that are already made are passed on, so that users' files run only once.
        made = {one.name: one.feature_map for one in candidates}
        arguments = (specs if None in made.values() else made), dataset.table, dataset.labels
        _announce(candidates, dataset, params, settings)
        options |= inputs.given(params, "confirm", "resume")
        ranking = fmscreen.screen(*arguments, progress=progress.Bar(len(candidates)), **options)
    _refuse_if_none_could_run(ranking)
    ranking.data.setdefault("features", dataset.table.names)
    ranking.data |= {
        "source": params["data"],
        "target": dataset.target,
        "read": dataclasses.asdict(read),
        "notes": list(dataset.notes),
    }
    _write(ctx, ranking, form, output)
    return FAILED if any(result.verdict == "error" for result in ranking) else 0


def _check_files(params: Mapping[str, Any], output: str | None, specs: list[str]) -> None:
    named = [spec for spec in (*specs, params["device"]) if is_file(spec)]
    paths = [spec if os.path.exists(spec) else spec.partition(":")[0] for spec in named]
    source = "/dev/stdin" if params["data"] == "-" else params["data"]
    files.check_outputs(
        {"--resume": params["resume"], "--output": output, "--report": params["report"]},
        [source, params["config"], *params["plugin"], *paths],
    )


def _announce(
    candidates: list[Candidate], dataset: Dataset, params: Mapping[str, Any], settings: Settings
) -> None:
    if params["shots"] or params["device"]:
        return
    n_classes = 2 if params["positive"] else len(set(dataset.labels.tolist()))
    seconds = progress.estimate_seconds(
        candidates, dataset.table, n_classes, params["qubits"], params["raw"], settings
    )
    if seconds is not None:
        sizes = f"{counted(len(candidates), 'map')} on {counted(len(dataset.table), 'row')}"
        hint = " --max-rows or --qubits can shorten it." * (seconds > 60)
        note(f"Screening {sizes}. Estimated time: about {progress.duration(seconds)}.{hint}")


def _refuse_if_none_could_run(ranking: Ranking) -> None:
    """Where every map fails for one fault of the input, that is the run's one message."""
    kinds = {r.details.get("exception") if r.verdict == "error" else None for r in ranking}
    one_cause = len({result.error for result in ranking}) == 1
    if kinds == {"TooLargeError"} or (one_cause and kinds.issubset(_INPUT_ERRORS)):
        raise InputError(ranking[0].error)


def _write(ctx: click.Context, ranking: Ranking, form: str, output: str | None) -> None:
    params = ctx.params
    top = None if params["show_all"] else params["top"] or TOP
    lines = [*table.render(ranking, top), *advice.next_step(ctx, ranking)]
    text = summary = "".join(f"{line}\n" for line in lines)
    if form != "table":
        text = formats.as_csv(ranking) if form == "csv" else ranking.to_json() + "\n"
    # A file is for programs. A person at a terminal gets the table as well.
    shows_table = sys.stdout.isatty() if output else form == "table"
    if not shows_table:
        failures = (f"{r.name} failed: {r.error}" for r in ranking if r.verdict == "error")
        for sentence in (*ranking.notes, *failures):
            note(sentence)
    if output:
        files.write_whole(output, click.unstyle(text))
        note(f"Wrote {output}.")
    try:
        if shows_table or not output:
            show(summary if shows_table else text)
    finally:  # the report is written even if the reader of standard output has gone
        if params["report"]:
            from fmscreen.report import page

            with working():
                files.write_whole(params["report"], page(ranking))
            note(f"Wrote {params['report']}.")
