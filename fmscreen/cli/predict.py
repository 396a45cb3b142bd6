"""`fmscreen predict`: its options. The work is in `labelling`, which loads only when it runs."""

import contextlib
from typing import Any

import click

from fmscreen.cli.exits import deadline_after_interrupt
from fmscreen.cli.options import COUNT, FILE, Command, choosing, extending, option, reading, section
from fmscreen.cli.startup import importing


@click.command(
    cls=Command,
    params=[
        click.Argument(["result"], metavar="RESULT.json", type=FILE),
        click.Argument(["data"], type=FILE),
        *section(
            "Predicting",
            *choosing(),
            option("--output -o", "FILE", "Write the labels to this CSV file.", type=FILE),
        ),
        *section(
            "Shots and devices",
            option("--shots", "N", "Measure, with N shots in all for each row.", type=COUNT),
            option("--device", "FILE.py:OBJECT", "The backend, sampler or device to measure on."),
            option("--resume", "FILE", "Save paid jobs here, and reuse what is there.", type=FILE),
            option(
                "--seed", "S", "For shots and generated data.", type=click.IntRange(0), default=0
            ),
        ),
        *reading("sample_weight", "group", "labels", "max_rows"),
        *extending(),
    ],
)
def predict(**params: Any) -> None:
    """Label the rows of DATA with a saved result or estimator.

    A result of `rank` predicts with a map's certificate: its best axis or, after --terms, its sum.
    DATA needs the columns that were fitted. Any others, such as a label, are ignored.
    """
    # A device's job must be cancelled first, however long that takes.
    with contextlib.nullcontext() if params["device"] else deadline_after_interrupt():
        with importing():
            from fmscreen.cli.labelling import run

        run(params)
