"""What `fmscreen rank` does: check everything cheap first, read, screen, then write."""

import dataclasses
import json
import sys
from typing import Any

import click

from fmscreen import report
from fmscreen._base.errors import InputError, TooLargeError
from fmscreen._base.files import write_whole
from fmscreen.api import calls
from fmscreen.cli import advice, files, formats, grids, inputs, table, timing
from fmscreen.cli.exits import FAILED
from fmscreen.cli.options import TOP, Params, make_host
from fmscreen.cli.progress import CONFIRMING, Bar
from fmscreen.cli.terminal import note, show, working
from fmscreen.data.cells import number_text, to_number
from fmscreen.host.host import Host
from fmscreen.options import FINALISTS, Settings
from fmscreen.results.estimates import Estimates
from fmscreen.results.ranking import Ranking
from fmscreen.run.candidates import candidates_of

_OTHER_MEANING = ("top", "sample_weight", "device", "test")  # as a flag than as a setting


def run(ctx: click.Context) -> int:
    """The exit code."""
    params = ctx.params
    output = None if params["output"] == "-" else params["output"]
    form = formats.choose_format(params["format"], output)
    specs = inputs.bind_files(grids.expand(params["maps"]), params)
    read = inputs.read_options(params)
    _check(params, output, specs)
    with working():
        options, host = _keywords(params)
        setup = inputs.checked_setup(options, host)
        if params["catalogue"] or not specs:
            specs = list(dict.fromkeys([*specs, *host.default_catalogue()]))
        candidates = candidates_of(specs, host)
        dataset = inputs.read_data(params["data"], read, params["test"])
        if params["positive"] and dataset.labels.dtype.kind in "if":
            options["positive"] = tuple(map(_as_in_data, params["positive"]))
        options |= {"sample_weight": dataset.weights, "groups": dataset.groups}
        if not params["holdout"]:
            options["test"] = dataset.test
        arguments = candidates, dataset.table, dataset.labels
        if params["dry_run"]:
            estimates = calls.dry_run(*arguments, **options)
        else:
            timing.announce(candidates, dataset, Settings.of(options), setup)
            ranking = calls.screen(
                *arguments,
                progress=Bar(len(candidates)),
                confirm_progress=Bar(0, CONFIRMING).show,
                **options,
            )
    if params["dry_run"]:
        return _write_estimates(estimates, form)
    _refuse_if_none_could_run(ranking)
    summary = dataclasses.replace(
        ranking.data,
        source=params["data"],
        target=dataset.target,
        read=read,
        notes=[*dataset.notes],
    )
    _write(ctx, dataclasses.replace(ranking, data=summary), form, output)
    results = [*ranking, *(result.measured for result in ranking if result.measured)]
    return FAILED if any(result.verdict == "error" for result in results) else 0


def _check(params: Params, output: str | None, specs: list[str]) -> None:
    if (params["raw"] or params["prepare"] == "raw") and params["qubits"]:
        raise InputError("--raw passes every feature on, so --qubits would do nothing. Drop one.")
    if params["test"] and params["holdout"]:
        raise InputError("--test gives the rows to test on, so --holdout is not needed. Drop one.")
    if params["fast"] and params["threshold"] is None:
        raise InputError("--fast stops at the threshold, so it needs --threshold.")
    for name in ("dry_run", "delta", "certify"):
        if params[name] and not (params["shots"] or params["device"]):
            raise InputError(f"--{name.replace('_', '-')} needs --shots or --device.")
    source = "/dev/stdin" if params["data"] == "-" else params["data"]
    files.check_outputs(
        {"--resume": params["resume"], "--output": output, "--report": params["report"]},
        [
            source,
            params["config"],
            params["test"],
            *params["plugin"],
            *map(inputs.path_in, [*specs, params["device"]]),
        ],
    )


def _keywords(params: Params) -> tuple[dict[str, Any], Host]:
    """The keywords for `screen`, and its host."""
    names = (one.name for one in dataclasses.fields(Settings) if one.name not in _OTHER_MEANING)
    host = make_host(params["plugin"], params["no_plugins"])
    options = inputs.given(params, *names)
    options.update(random_state=params["seed"], n_jobs=params["jobs"], host=host, preprocess=True)
    options["confirm"] = FINALISTS if params["confirm"] is None else params["confirm"]
    if params["device"]:
        options["device"] = inputs.load_device(params["device"])
    return options, host


def _as_in_data(label: str) -> str:
    """`+1` and `1.0` name the class 1, as they do in the file."""
    number = to_number(label)
    return label if number is None else number_text(number)


def _refuse_if_none_could_run(ranking: Ranking) -> None:
    """Where every map fails for one fault of the input, that is the run's one message."""
    kinds = {result.error_class or Exception for result in ranking}
    one_cause = len({result.error for result in ranking}) == 1
    if all(issubclass(kind, InputError if one_cause else TooLargeError) for kind in kinds):
        raise InputError(ranking[0].error)


def _write_estimates(estimates: Estimates, form: str) -> int:
    """To standard output only: a dry run must not replace the result of a real one."""
    if form == "table":
        show(f"{estimates}\n")
    elif form == "csv":
        show(formats.as_csv(estimates.to_dicts()))
    else:
        show(json.dumps({"format": 1, "estimates": estimates.to_dicts()}, indent=2) + "\n")
    return FAILED if any(estimate.error for estimate in estimates) else 0


def _write(ctx: click.Context, ranking: Ranking, form: str, output: str | None) -> None:
    params = ctx.params
    top = None if params["show_all"] else params["top"] or TOP
    saved = output if form == "json" else None
    asked = params["show_all"] or params["top"] or params["confirm"]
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
