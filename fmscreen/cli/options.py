"""Options that several commands share, in named sections, and their shell completion."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

import click

from fmscreen.cli import grids
from fmscreen.cli.terminal import note

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

    from fmscreen.host.host import Host, Kind

Completer = Callable[[click.Context, click.Parameter, str], list["CompletionItem"]]

Params = Mapping[str, Any]  # the values of a command's options, by name

FILE = click.Path(readable=False)  # completes as a path; whoever opens it names what is wrong
COUNT = click.IntRange(min=1)
TOP = 10  # maps in a table


class Option(click.Option):
    section = "Options"

    def get_help_extra(self, ctx: click.Context) -> Any:
        return {}  # a range is told when it is broken


class Command(click.Command):
    """Lists its options in sections, and takes several words after --map."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        return super().parse_args(ctx, args if ctx.resilient_parsing else grids.regroup(args))

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for option in self.get_params(ctx):
            if isinstance(option, click.Option) and (record := option.get_help_record(ctx)):
                sections.setdefault(getattr(option, "section", "Other"), []).append(record)
        for title, records in sections.items():
            with formatter.section(title):
                formatter.write_dl(records, col_max=24)


def option(flags: str, metavar: str | None, text: str, **settings: Any) -> Option:
    """An option with a value named `metavar` or, without one, a flag."""
    if metavar is None:
        settings["is_flag"] = True
    return Option(flags.split(), metavar=metavar, help=text, **settings)


def section(title: str, *options: Option) -> list[click.Parameter]:
    for one in options:
        one.section = title
    return list(options)


class Bytes(click.ParamType):
    name = "size"

    def convert(
        self, value: object, param: click.Parameter | None, ctx: click.Context | None
    ) -> int:
        size = re.fullmatch(r"(\d+(?:\.\d+)?) ?(?:([KMGT])I?)?B?", str(value).strip().upper())
        n_bytes = int(float(size[1]) * 1024 ** " KMGT".index(size[2] or " ")) if size else 0
        if n_bytes < 1 << 20:
            self.fail(f"{value!r} is not a size of 1M or more, such as 512M or 4G.", param, ctx)
        return n_bytes


def make_host(plugin: Iterable[str], no_plugins: bool) -> Host:
    """The host for a command. Installed plugins that failed to load are named."""
    from fmscreen.host.host import Host

    host = Host(list(plugin), installed=False if no_plugins else None)
    for problem in host.problems:
        note(problem)
    return host


def complete_spec(kind: Kind) -> Completer:
    """Completes a name, then its options' keys, and for a map a file."""

    def complete(ctx: click.Context, _: click.Parameter, typed: str) -> list[CompletionItem]:
        from click.shell_completion import CompletionItem

        from fmscreen._base.specs import parameters_of
        from fmscreen.host.host import default_host

        entries = default_host().entries[kind]
        name, colon, _options = typed.partition(":")
        words = list(entries)
        if colon and name in entries:
            stem = typed[: max(typed.rfind(","), len(name)) + 1]
            words = [f"{stem}{key}=" for key in parameters_of(entries[name].factory)]
        found = [CompletionItem(word) for word in words if word.startswith(typed)]
        return found or [CompletionItem(typed, type="file")] * (kind == "feature map")

    return complete


def reading(*without: str) -> list[click.Parameter]:
    """Each is the field of `ReadOptions` that has its name."""
    options = section(
        "Reading the data",
        option("--target", "COL", "The label column, by name or by index from 0."),
        option("--columns", "COLS", "Use exactly these features.", multiple=True),
        option("--drop", "COLS", "Leave out these columns.", multiple=True),
        option("--sample-weight", "COL", "A column that weights the rows."),
        option("--group", "COL", "A column that says which rows belong together, as of a subject."),
        option("--labels", "exact|tidy", "Whether NA, and each spelling, is a class of its own."),
        option("--max-rows", "N", "Take a stratified sample of N rows.", type=int),
        option("--header/--no-header", None, "Whether the first row holds names.", default=None),
        option("--separator", "CHAR", "One character, tab or space."),
        option("--decimal", "MARK", "The decimal mark: . or ,"),
        option("--skip-rows", "N", "Lines above the table.", type=int),
        option("--sheet", "NAME", "A workbook's sheet, by name or index."),
        option("--encoding", "NAME", "For a file that is not UTF-8, UTF-16 or cp1252."),
    )
    return [one for one in options if one.name not in without]


def binding() -> list[Option]:
    return [
        option("--inputs", "NAMES", "The parameters of your circuits that take the features."),
        option("--weights", "VALUES", "Fixed values for their other parameters."),
    ]


def choosing() -> list[Option]:
    """For the commands that take a map from a saved result."""
    return [
        option("--name", "NAME", "Which map of a result.  [default: its recommended or best]"),
        passed_again(),
        *binding(),
    ]


def passed_again() -> Option:
    return option(
        "--map -m maps",
        "FILE",
        "A circuit file or file.py:object that the run used. Repeatable.",
        multiple=True,
        type=FILE,
    )


def preparing() -> list[click.Parameter]:
    return section(
        "Preparing the features",
        option("--qubits", "N", "Reduce the features to N by PCA.  [default: 8]", type=COUNT),
        option("--raw", None, "Pass the features as they are: no scaling, no PCA."),
        option(
            "--prepare", "NAME", "pca, robust, soft, normal, select, unit or raw.  [default: auto]"
        ),
    )


def extending() -> list[click.Parameter]:
    return section(
        "Plugins",
        option("--plugin", "FILE.py", "Load this plugin too.", multiple=True, type=FILE),
        option("--no-plugins", None, "Load no installed plugin but fmscreen's own."),
    )
