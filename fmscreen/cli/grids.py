"""Grids of candidates: `zz:reps=1|2,scale=0.5|1`, or the shell's `zz:reps={1,2},scale={0.5,1}`."""

import itertools
import math
import os
import re
from collections.abc import Iterable

from fmscreen._base.errors import TooLargeError

MAX_CANDIDATES = 100_000

_BRACES = re.compile(r"\{([^{}]*,[^{}]*|\d+\.\.\d+)\}")
_BARS = re.compile(r"([^:,=|]+(?:\|[^:,=|]+)+)")
_MAP_LIKE = re.compile(r"(?!sklearn:)\w[\w-]*(:.*=.*)?|.*\.(py|qpy|qasm3?|json)(:.*)?")


def expand(grids: Iterable[str]) -> list[str]:
    """Every spec that the grids stand for, each once."""
    specs = (
        spec
        for grid in grids
        for unbraced in _product(_BRACES, grid)
        for spec in _product(_BARS, unbraced)
    )
    listed = list(itertools.islice(specs, MAX_CANDIDATES + 1))
    _check_count(len(listed))
    return list(dict.fromkeys(listed))


def _product(choice: re.Pattern[str], grid: str) -> Iterable[str]:
    pieces = choice.split(grid)  # literal text and choices take turns
    choices = [_choices(piece) if i % 2 else [piece] for i, piece in enumerate(pieces)]
    _check_count(math.prod(map(len, choices)))
    return map("".join, itertools.product(*choices))


def _choices(text: str) -> list[str]:
    if ends := re.fullmatch(r"(\d+)\.\.(\d+)", text):
        low, high = sorted(map(int, ends.groups()))
        _check_count(high - low)
        return list(map(str, range(low, high + 1)))
    return [word.strip() for word in re.split("[,|]", text)]


def _check_count(count: int) -> None:
    if count > MAX_CANDIDATES:
        raise TooLargeError(f"The grid has over {MAX_CANDIDATES:,} candidates. Make it smaller.")


def regroup(args: list[str]) -> list[str]:
    """Give `--map` to each word after the first that the shell made of one brace or glob."""
    words: list[str] = []
    for word in args:
        after_map = words[-2:-1] in (["--map"], ["-m"])
        bare_file = os.path.isfile(word) and "." not in word
        if after_map and _MAP_LIKE.fullmatch(word) and not (word.startswith("-") or bare_file):
            words.append("--map")
        words.append(word)
    return words
