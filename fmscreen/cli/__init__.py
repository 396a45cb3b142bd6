"""The command line: a thin layer over the library. Only click is imported until a command runs."""

import click

from fmscreen.cli.design import design
from fmscreen.cli.exits import MainGroup
from fmscreen.cli.export import export
from fmscreen.cli.plugins import plugins
from fmscreen.cli.predict import predict
from fmscreen.cli.rank import rank
from fmscreen.cli.verify import verify


@click.group(
    "fmscreen",
    cls=MainGroup,
    commands=[rank, design, verify, predict, export, plugins],
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="Try: fmscreen rank sklearn:breast_cancer --qubits 6",
)
@click.version_option(package_name="fmscreen")
def main() -> None:
    """Rank quantum feature maps by certified minimum accuracy, R_min."""
