"""What `fmscreen rank` does: check everything cheap first, read, screen, then write."""

import json

import click

from fmscreen._base.errors import InputError, TooLargeError
from fmscreen.api import calls
from fmscreen.cli import formats, inputs, keywords, timing, writing
from fmscreen.cli.exits import FAILED
from fmscreen.cli.options import Params
from fmscreen.cli.progress import CONFIRMING, Bar
from fmscreen.cli.terminal import show, working
from fmscreen.options import Settings
from fmscreen.results.estimates import Estimates
from fmscreen.results.ranking import Ranking
from fmscreen.run.candidates import candidates_of


def run(ctx: click.Context) -> int:
    """The exit code."""
    params = ctx.params
    _check(params)
    output, form, specs, read = keywords.checked_flags(params)
    with working():
        options, host = keywords.of_flags(params)
        setup = inputs.checked_setup(options, host)
        if params["catalogue"] or not specs:
            specs = list(dict.fromkeys([*specs, *host.default_catalogue()]))
        candidates = candidates_of(specs, host)
        dataset = inputs.read_data(params["data"], read, params["test"])
        options |= keywords.of_dataset(params, dataset)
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
    return writing.finish(ctx, ranking, dataset, read, form, output)


def _check(params: Params) -> None:
    if (params["raw"] or params["prepare"] == "raw") and params["qubits"]:
        raise InputError("--raw passes every feature on, so --qubits would do nothing. Drop one.")
    if params["fast"] and params["threshold"] is None:
        raise InputError("--fast stops at the threshold, so it needs --threshold.")
    for name in ("dry_run", "delta", "certify"):
        if params[name] and not (params["shots"] or params["device"]):
            raise InputError(f"--{name.replace('_', '-')} needs --shots or --device.")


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
