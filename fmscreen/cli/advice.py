"""The next command to run."""

from collections.abc import Iterator

import click
from click.core import ParameterSource

from fmscreen.candidates import is_file
from fmscreen.circuits import CircuitMap
from fmscreen.cli.config import key_of
from fmscreen.cli.export import export
from fmscreen.cli.terminal import command_lines, wrap
from fmscreen.ranking import Ranking

CONFIRM = 10
CONFIRM_ROWS = 2000  # a kernel grows with the square of the rows
# These change nothing in the result, or name files that the next run should not replace.
_NOT_REPEATED = ("jobs", "format", "output", "report", "resume", "top", "show_all", "scheduler")
_NOT_EXPORTED = ("data", "output", "inputs", "weights")


def next_step(ctx: click.Context, ranking: Ranking) -> list[str]:
    best = ranking[0]
    if best.verdict == "error":
        return []
    if not ranking.kept and ctx.params["threshold"] is not None:
        return _lines("see which maps beat chance", _again(ctx, without=("threshold", "fast")))
    if ctx.params["confirm"] is None:
        more = {"--confirm": min(CONFIRM, len(ranking.kept or ranking))}
        if ranking.data["rows"] > CONFIRM_ROWS:
            more["--max-rows"] = CONFIRM_ROWS
        again = _again(ctx, without=("max_rows",) * ("--max-rows" in more))
        return _lines("train a QSVM on the best maps", [*again, *map(list, more.items())])
    chosen = ranking.recommended
    if chosen is None or not isinstance(chosen.feature_map, CircuitMap) or is_file(chosen.spec):
        return []
    shared = [str(option.name) for option in export.params if option.name not in _NOT_EXPORTED]
    groups: list[list[object]] = [
        ["fmscreen", "export"],
        [chosen.spec],
        [_path(ctx.params["data"])],
    ]
    groups += [*_flags(ctx, shared), ["--to", "qiskit"], ["--output", "feature_map.py"]]
    return _lines("export the recommended map", groups)


def _lines(purpose: str, groups: list[list[object]]) -> list[str]:
    return ["", *wrap(f"Next, {purpose}:"), *command_lines(groups)]


def _again(ctx: click.Context, without: tuple[str, ...]) -> list[list[object]]:
    """This run as one command, with whatever its TOML file gave spelled out as flags."""
    names = [str(one.name) for one in ctx.command.params if one.name not in (*without, "config")]
    flags = _flags(ctx, [name for name in names if name not in ("data", *_NOT_REPEATED)])
    return [["fmscreen", "rank"], [_path(ctx.params["data"])], *flags]


def _flags(ctx: click.Context, names: list[str]) -> Iterator[list[object]]:
    for option in ctx.command.params:
        name = str(option.name)
        if name not in names or ctx.get_parameter_source(name) == ParameterSource.DEFAULT:
            continue
        value, flag = ctx.params[name], f"--{key_of(option)}"
        if isinstance(value, bool):
            yield from ([word] for word in ([flag] if value else option.secondary_opts))
        else:
            yield from ([flag, item] for item in (value if option.multiple else [value]))


def _path(source: str) -> str:
    return f"./{source}" if source.startswith("-") and source != "-" else source
