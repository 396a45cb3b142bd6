"""What `fmscreen design` does: check everything cheap first, read, search, then write."""

import click

from fmscreen.api.designing import design
from fmscreen.cli import inputs, keywords, writing
from fmscreen.cli.exits import INTERRUPTED
from fmscreen.cli.progress import DESIGNING, Bar
from fmscreen.cli.terminal import working
from fmscreen.run.candidates import candidates_of


def run(ctx: click.Context) -> int:
    """The exit code."""
    params = ctx.params
    output, form, specs, read = keywords.checked_flags(params)
    with working():
        options, host = keywords.of_flags(params)
        inputs.checked_setup(options, host)
        options |= inputs.given(params, "depth", "two_qubit_gates", "designer", "budget")
        if params["coupling"] is not None:
            options["coupling"] = params["coupling"].replace(",", "+").replace(" ", "")
        options["maps"] = candidates_of(specs, host) if specs else None
        dataset = inputs.read_data(params["data"], read, params["test"])
        options |= keywords.of_dataset(params, dataset)
        ranking = design(dataset.table, dataset.labels, progress=Bar(0, DESIGNING).show, **options)
    code = writing.finish(ctx, ranking, dataset, read, form, output)
    return INTERRUPTED if ranking.design and ranking.design.stopped else code
