"""The next command to run."""

from collections.abc import Iterable, Iterator, Sequence

import click
from click.core import ParameterSource

from fmscreen._base.wording import wrap
from fmscreen.circuits import CircuitMap
from fmscreen.cli.config import key_of
from fmscreen.cli.options import extending, preparing, reading
from fmscreen.cli.terminal import command_lines
from fmscreen.results.ranking import Ranking
from fmscreen.results.records import Result
from fmscreen.run.candidates import is_file

Words = Sequence[object]

# These change nothing in the result, or name files that the next run should not replace.
_NOT_REPEATED = ("jobs", "format", "output", "report", "resume", "top", "show_all", "scheduler")


def next_step(ctx: click.Context, ranking: Ranking, saved: str | None) -> list[str]:
    """`saved` is the JSON file that holds the ranking, if one does."""
    params, best = ctx.params, ranking.recommended or ranking[0]
    if best.verdict == "error" or (ranking.pick and not ranking.learned):
        return []
    if ranking.design:
        if not (saved and saved.lower().endswith(".json")):
            return _lines("save the maps", [*_again(ctx), ["--output", "design.json"]])
    elif params["device"] is None:  # another run on a device would spend its shots again
        if not ranking.kept and params["threshold"] is not None:
            return _lines("see which maps beat chance", _again(ctx, "threshold", "fast"))
        if params["confirm"] == 0:
            return _lines("find the map to use", _again(ctx, "confirm"))
    if not isinstance(best.feature_map, CircuitMap) or is_file(best.spec):
        return []
    target: list[Words] = [["--to", "qiskit"], ["--output", "feature_map.py"]]
    return _lines("export the best map", [*_export(ctx, best, saved), *target])


def _lines(purpose: str, groups: Iterable[Words]) -> list[str]:
    return ["", *wrap(f"Next, {purpose}:"), *command_lines(groups)]


def _again(ctx: click.Context, *without: str) -> list[Words]:
    """This run as one command, with whatever its TOML file gave spelled out as flags."""
    names = ctx.params.keys() - {"data", "config", *_NOT_REPEATED, *without}
    return [["fmscreen", ctx.command.name], [_argument(ctx.params["data"])], *_flags(ctx, names)]


def _export(ctx: click.Context, best: Result, saved: str | None) -> list[Words]:
    """A saved result holds the preprocessing that was screened; without one, it is refitted."""
    names = {str(one.name) for one in extending()}
    if saved and saved.lower().endswith(".json"):
        return [["fmscreen", "export"], [_argument(saved)], *_flags(ctx, names)]
    names |= {"seed", *(str(one.name) for one in (*reading(), *preparing()))}
    return [
        ["fmscreen", "export"],
        [best.spec],
        [_argument(ctx.params["data"])],
        *_flags(ctx, names - {"prepare"}),
        *[["--prepare", best.prepare]]
        * (best.prepare != "pca" or best.choices > 1 or bool(ctx.params["prepare"])),
    ]


def _flags(ctx: click.Context, names: set[str]) -> Iterator[Words]:
    for option in ctx.command.params:
        name = option.name
        if name not in names or ctx.get_parameter_source(name) == ParameterSource.DEFAULT:
            continue
        value, flag = ctx.params[name], f"--{key_of(option)}"
        if isinstance(value, bool):
            yield from ([word] for word in ([flag] if value else option.secondary_opts))
        else:
            yield from ([flag, item] for item in (value if option.multiple else [value]))


def _argument(path: str) -> str:
    return f"./{path}" if path.startswith("-") and path != "-" else path
