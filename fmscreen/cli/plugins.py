"""`fmscreen plugins`: what is installed, and whether a plugin keeps the contract."""

import inspect
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from fmscreen._base.wording import printable, wrap
from fmscreen.cli.exits import FAILED
from fmscreen.cli.options import Command, extending, make_host, option, section
from fmscreen.cli.terminal import show, working

if TYPE_CHECKING:
    from fmscreen.host.host import Entry, Host


@click.command(
    cls=Command,
    params=[
        *section("Checking", option("--check", "NAME", "Test this plugin against the contract.")),
        *extending(),
    ],
)
@click.pass_context
def plugins(ctx: click.Context, check: str | None, plugin: tuple[str], no_plugins: bool) -> None:
    """List the maps, samplers, scorers, measures and designers, with their options."""
    with working():
        host = make_host(plugin, no_plugins)
        lines, passed = (list(_listing(host)), True) if check is None else _check(check, host)
    show("".join(f"{line}\n" for line in lines))
    ctx.exit(0 if passed else FAILED)


def _check(name: str, host: Host) -> tuple[list[str], bool]:
    from fmscreen.testing import check_plugin

    findings = check_plugin(name, host)
    verdict = f"fails {len(findings)} of the checks" if findings else "passes every check"
    lines = [line for finding in findings for line in wrap(finding, "- ")]
    return [*lines, *wrap(f"The plugin {name!r} {verdict}.")], not findings


def _listing(host: Host) -> Iterator[str]:
    for kind, entries in host.entries.items():
        yield click.style(f"{kind.capitalize()}s", bold=True)
        for entry in entries.values():
            yield from _describe(entry)
        yield ""
    yield from wrap(", ".join(host.plugins), "Plugins: ")


def _describe(entry: Entry) -> Iterator[str]:
    from fmscreen._base.specs import format_value, parameters_of

    yield f"  {click.style(printable(entry.name), fg='cyan')}  (from {printable(entry.plugin)})"
    yield from wrap(
        " ".join((entry.factory.__doc__ or "").strip().split("\n\n")[0].split()), " " * 6
    )
    options = [
        f"{key}={'...' if one.default is inspect.Parameter.empty else format_value(one.default)}"
        for key, one in parameters_of(entry.factory).items()
    ]
    yield from wrap(", ".join(options), "      options: ")
