"""`fmscreen rank`: its options. The work is in `ranking_run`, which loads only when it runs."""

import contextlib
from typing import Any

import click

from fmscreen.cli.config import load_config
from fmscreen.cli.exits import deadline_after_interrupt
from fmscreen.cli.options import (
    COUNT,
    FILE,
    Bytes,
    Command,
    binding,
    complete_spec,
    extending,
    option,
    preparing,
    reading,
    section,
)
from fmscreen.cli.startup import importing

SHARE = click.FloatRange(0, 1, min_open=True, max_open=True)

_CANDIDATES = section(
    "Candidates",
    option(
        "--map -m maps",
        "SPEC",
        "A map such as zz:reps=2, a grid such as 'zz:reps=1|2,scale=0.5|1', a circuit file or "
        "file.py:object. Repeatable.  [default: the catalogue]",
        multiple=True,
        shell_complete=complete_spec("feature map"),
    ),
    option("--catalogue", None, "Screen the default catalogue as well as each --map."),
    *binding(),
)
_SCREENING = section(
    "Screening",
    option(
        "--threshold -t",
        "T",
        "Keep maps that score T or more.  [default: each map's chance level]",
        type=click.FloatRange(0, 1),
    ),
    option(
        "--sampler",
        "SPEC",
        "Which axes to score.  [default: auto]",
        shell_complete=complete_spec("sampler"),
    ),
    option(
        "--scorer",
        "SPEC",
        "What to score.  [default: accuracy]",
        shell_complete=complete_spec("scorer"),
    ),
    option("--terms", "K", "Certify sums of up to K axes.  [default: 1]", type=COUNT),
    option("--max-weight", "W", "Search only axes on at most W qubits.", type=COUNT),
    option("--fast", None, "Stop each search once it reaches --threshold."),
    option("--positive", "LABEL", "Set this class against the rest. Repeatable.", multiple=True),
    option("--holdout", "FRACTION", "Test each certificate on rows kept aside.", type=SHARE),
    option("--test", "FILE", "Test on the rows of this file instead.", type=FILE),
    option("--copies", "once|each", "How repeated rows count in bounds.  [default: once]"),
    option("--seed", "S", "For sampling, splits and shots.", type=click.IntRange(0), default=0),
)
_DECIDING = section(
    "Deciding",
    option(
        "--confirm",
        "K",
        "Train a QSVM for K finalists, and name one; 0 only ranks.  [default: 5]",
        type=click.IntRange(0),
    ),
    option(
        "--kernel",
        "KIND",
        "fidelity, projected or both.  [default: fidelity]",
        type=click.Choice(["fidelity", "projected", "both"]),
    ),
    option(
        "--svm-c C",
        "C",
        "A value to try for the QSVMs' C. Repeatable.  [default: 0.1, 1, 10 and 100]",
        type=float,
        multiple=True,
    ),
    option("--cv", "FOLDS", "For cross-validation.  [default: 5]", type=int),
    option(
        "--measure measures",
        "SPEC",
        "Take this measure of each finalist. Repeatable.  [default: every one]",
        multiple=True,
        shell_complete=complete_spec("measure"),
    ),
)
_DEVICES = section(
    "Shots and devices",
    option("--shots", "N", "Measure each circuit N times.", type=COUNT),
    option("--device", "FILE.py:OBJECT", "The backend, sampler or device to measure on."),
    option("--delta", "D", "The chance that a measured bound fails.  [default: 0.05]", type=SHARE),
    option("--certify", "N", "Screen by simulation, and measure only the N best.", type=COUNT),
    option("--dry-run", None, "Print the cost and the score to expect, and spend nothing."),
)
_OUTPUT = section(
    "Output",
    option(
        "--format",
        "table|json|csv",
        "[default: by the suffix of --output, or table]",
        type=click.Choice(["table", "json", "csv"], case_sensitive=False),
    ),
    option("--output -o", "FILE", "Write the result to this file.", type=FILE),
    option("--report", "FILE.html", "Also write a page with plots.", type=FILE),
    option("--top", "N", "Show the full tables, with the N best maps.", type=COUNT),
    option("--all show_all", None, "The same, with every map."),
)
_RUNNING = section(
    "Running",
    option(
        "--config",
        "FILE.toml",
        "Take DATA and options from this file; flags override it.",
        type=FILE,
        is_eager=True,
        callback=load_config,
    ),
    option(
        "--resume",
        "FILE",
        "Save finished maps and paid jobs here, and reuse what is there.",
        type=FILE,
    ),
    option("--jobs -j", "J", "Threads.  [default: every core]", type=int),
    option("--memory", "SIZE", "About the most that states may take, such as 4G.", type=Bytes()),
    option("--scheduler", "ADDRESS", "Run on the Dask cluster at this address."),
)


@click.command(
    cls=Command,
    params=[
        click.Argument(["data"], type=FILE),
        *_CANDIDATES,
        *_SCREENING,
        *_DECIDING,
        *reading(),
        *preparing(),
        *_DEVICES,
        *_OUTPUT,
        *_RUNNING,
        *extending(),
    ],
)
@click.pass_context
def rank(ctx: click.Context, **_: Any) -> None:
    """Rank feature maps by certified R_min on DATA, and say which to use.

    DATA is a CSV, TSV, Parquet, xlsx, ARFF, npz or libsvm file, - for standard input, or a bundled
    set such as sklearn:breast_cancer.
    """
    # A device's job must be cancelled first, however long that takes.
    with contextlib.nullcontext() if ctx.params["device"] else deadline_after_interrupt():
        with importing():
            from fmscreen.cli.ranking_run import run

        ctx.exit(run(ctx))
