"""Text for a terminal. Names from users' files are shown as text, and never act as escapes."""

import contextlib
import os
import shlex
import sys
from collections.abc import Iterable, Iterator

import click

from fmscreen._base.wording import WIDTH, printable

_CLEAR_LINE = "\r\x1b[K"


def command_lines(groups: Iterable[Iterable[object]]) -> list[str]:
    """A quoted shell command, continued over lines only between its `groups` of words."""
    lines: list[str] = []
    for group in groups:
        words = " ".join(_quote(str(word)) for word in group)
        if lines and len(lines[-1]) + len(words) + 3 <= WIDTH:
            lines[-1] += f" {words}"
        else:
            lines.append(f"    {words}" if lines else f"  {words}")
    return [f"{line} \\" for line in lines[:-1]] + lines[-1:]


def _quote(word: str) -> str:
    if word.isprintable():
        return shlex.quote(word)
    plain = (
        chr(b) if 32 <= b < 127 and b not in b"'\\" else f"\\x{b:02x}" for b in os.fsencode(word)
    )
    return f"$'{''.join(plain)}'"


def show(text: str) -> None:
    """Write to standard output. Styles reach only a terminal, and not under NO_COLOR."""
    plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    click.echo(text, nl=False, color=False if plain else None)


def note(text: object) -> None:
    """Write one line to standard error, over any status line."""
    click.echo(_CLEAR_LINE * is_live() + printable(text), err=True)


def status(text: str) -> None:
    """Replace the status line, which only a terminal has."""
    if is_live():
        click.echo(_CLEAR_LINE + text, err=True, nl=False)


def is_live() -> bool:
    return sys.stderr is not None and sys.stderr.isatty() and os.environ.get("TERM") != "dumb"


@contextlib.contextmanager
def working() -> Iterator[None]:
    """While users' code and plugins run, whatever they print goes to standard error."""
    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield
    finally:
        status("")
