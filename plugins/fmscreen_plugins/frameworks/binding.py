"""Which of a circuit's parameters are data and which are fixed weights. Nothing is guessed."""

import math
import random
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from fmscreen import Angle, InputError, require
from fmscreen_plugins.frameworks.tensors import as_numpy, each_leaf

SKIPPED = "_"  # in `inputs`, a column that the circuit does not read
RANDOM = "random"  # as `weights`, a seeded draw
_ELEMENT = re.compile(r"(?P<stem>.+)\[(?P<index>\d+)\]")
_INDEXED = re.compile(r"_?(?P<stem>.*?[^\d_\[])[_\[]?(?P<index>\d+)[_\]]?")
_HOW = (
    "Say which parameters take the columns, in order, as inputs='x' or inputs=['a', 'b'], and fix "
    "the others with weights=[0.1, 0.2]. After a file's name, write :inputs=x,weights=0.1+0.2."
)
_KERNEL = "If it is a kernel's circuit, U(a) and then U(b) inverted, fix nothing: pass U alone."


class Binding(NamedTuple):
    """Each parameter's column or fixed value, by name."""

    columns: dict[str, int]
    weights: dict[str, float]
    n_features: int

    def values(self, row: Any) -> dict[str, Any]:
        return self.weights | {name: row[column] for name, column in self.columns.items()}

    def angles(self) -> dict[str, Any]:
        return self.values(Angle.inputs(self.n_features))

    @property
    def free(self) -> list[str]:
        """The weights' names, in the order that a list of them has."""
        return sorted(self.weights, key=_split)

    def options(self) -> dict[str, Any]:
        """The `inputs` and `weights` that choose this binding."""
        names = {column: name for name, column in self.columns.items()}
        inputs = [names.get(column, SKIPPED) for column in range(self.n_features)]
        return {"inputs": inputs, "weights": self.weights or None}


def take(options: Mapping[str, object], what: str, *known: str) -> list[Any]:
    """The values of the `known` options. Any other is refused."""
    for key in options:
        if key not in known:
            raise InputError(f"{what} has no option {key!r}. Choose from: {', '.join(known)}.")
    return [options.get(key) for key in known]


def names_in(given: Any) -> list[str]:
    """Names from spec text, a list, or a framework's own parameters."""
    if isinstance(given, str):
        return [name.strip() for name in given.split("+")]
    return [str(name) for name in given] if _is_list(given) else [str(given)]


def numbers_in(given: Any) -> list[float]:
    """Finite numbers from spec text, or from an array of any shape."""
    try:
        text = isinstance(given, str)
        items = re.split(r"(?<=[\d. ])\+", given) if text else np.ravel(each_leaf(as_numpy, given))
        numbers = [complex(item) for item in items]
    except TypeError, ValueError:
        numbers = [complex(math.nan)]
    if any(number.imag or not math.isfinite(number.real) for number in numbers):
        raise InputError(f"weights must be finite real numbers, such as 0.1+0.2, not {given!r}.")
    return [number.real for number in numbers]


def is_random(weights: object, seed: object) -> bool:
    drawn = isinstance(weights, str) and weights == RANDOM
    require(drawn or seed is None, "seed", seed, f"left out, unless weights={RANDOM!r}")
    return drawn


def drawn(count: int, seed: Any) -> list[float]:
    """Uniform on a whole turn. Python promises this stream, so a saved spec keeps its meaning."""
    require(seed is None or str(seed).isdecimal(), "seed", seed, "a whole number, 0 or more")
    rng = random.Random(int(seed or 0))
    return [(2 * rng.random() - 1) * math.pi for _ in range(count)]


def choose(
    names: Sequence[str], inputs: Any, weights: Any, seed: Any, vectors: Mapping[str, int]
) -> Binding:
    """Bind parameters, named in their framework's order. `vectors` gives each vector's length."""
    if not names:
        raise InputError(
            "The circuit has no free parameters, so it does not depend on the data. Pass it "
            "unbound, or pass a function from a row to a circuit."
        )
    fixed = _named_weights(names, weights) if isinstance(weights, Mapping) else {}
    if inputs is not None:
        order = [name for given in names_in(inputs) for name in _expand(given, names, vectors)]
    elif weights is None or fixed:
        order = _evident([name for name in names if name not in fixed], vectors)
    else:
        raise InputError(f"A list of weights needs `inputs` too. {_HOW}")
    read = [name for name in order if name != SKIPPED]
    if twice := [name for name in read if name in fixed or read.count(name) > 1]:
        raise InputError(f"The parameter {twice[0]} is given twice among inputs and weights.")
    rest = sorted(set(names) - {*read, *fixed}, key=_split)
    if is_random(weights, seed):
        weights = drawn(len(rest), seed)
    listed = [] if weights is None or isinstance(weights, Mapping) else numbers_in(weights)
    if len(listed) != len(rest):
        raise InputError(
            f"{len(rest)} parameters are not inputs ({_some(rest)}), but {len(listed)} weights "
            "are listed. Give weights=... with one number for each, in that order, "
            f"or weights={RANDOM!r}."
        )
    columns = {name: column for column, name in enumerate(order) if name != SKIPPED}
    return Binding(columns, fixed | dict(zip(rest, listed, strict=True)), len(order))


def _is_list(given: Any) -> bool:
    return isinstance(given, Iterable) or hasattr(given, "params")  # the latter: a vector


def _split(name: str) -> tuple[str, int]:
    match = _ELEMENT.fullmatch(name) or _INDEXED.fullmatch(name)
    return (match["stem"], int(match["index"])) if match else (name, -1)


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:12]) + (", ..." if len(names) > 12 else "") or "none"


def _expand(given: str, names: Sequence[str], vectors: Mapping[str, int]) -> list[str]:
    """The parameter of that name, or a whole numbered family, with its gaps."""
    stem, index = _split(given)
    if given in names or given == SKIPPED:
        return [given]
    if given == f"{stem}[{index}]" and index < vectors.get(stem, 0):
        return [SKIPPED]
    if given in vectors:
        family = [f"{given}[{index}]" for index in range(vectors[given])]
        return [name if name in names else SKIPPED for name in family]
    members = [name for name in names if _split(name)[0] == given]
    by_index = {_split(name)[1]: name for name in members}
    if not members:
        raise InputError(f"There is no parameter {given!r}. The circuit has: {_some(names)}.")
    first, last = min(by_index), max(by_index)
    from_one = first == 1 and last == len(members) and members[0][-1].isdigit()
    if len(by_index) < len(members) or last > 100_000 or not (first == 0 or from_one):
        raise InputError(
            f"It is unclear which columns {_some(members)} take. List them in inputs, with "
            f"{SKIPPED} for a column that is not read."
        )
    return [by_index.get(index, SKIPPED) for index in range(first, last + 1)]


def _evident(names: list[str], vectors: Mapping[str, int]) -> list[str]:
    """The order of the inputs, if there is only one that could be meant."""
    stems = {_split(name)[0] for name in names}
    if not names:
        raise InputError("Every parameter is given a weight, so none is left for the data.")
    if len(names) == 1 and not stems & vectors.keys():
        return names
    if len(stems) > 1:
        sizes = Counter(_split(name)[0] for name in names).values()
        kernel = f" {_KERNEL}" if len(sizes) == 2 and len({*sizes}) == 1 else ""
        raise InputError(
            f"It is unclear which of {_some(names)} are data and which weights. {_HOW}{kernel}"
        )
    (stem,) = stems
    order = _expand(stem, names, vectors)
    if SKIPPED in order:
        raise InputError(
            f"The circuit leaves out some of {stem} (it reads {_some(names)}). Give "
            f"inputs={stem!r} for column i to be {stem}[i], or list the parameters in inputs."
        )
    if stem not in vectors and order not in (names, sorted(order)):
        raise InputError(
            f"The parameters come in the order {_some(names)}, which is not their order by "
            f"number. Give inputs={stem!r} for the order by number, or list them in inputs."
        )
    return order


def _named_weights(names: Sequence[str], weights: Mapping[Any, Any]) -> dict[str, float]:
    fixed: dict[str, float] = {}
    for key, value in weights.items():
        name, numbers = str(getattr(key, "name", key)), numbers_in(value)
        family = sorted((n for n in names if _split(n)[0] == name), key=_split)
        members = [name] if name in names else family
        if len(members) != len(numbers):
            raise InputError(
                f"weights gives {len(numbers)} numbers for {name!r}, but the circuit has "
                f"{len(members)} such parameters. It has: {_some(names)}."
            )
        fixed.update(zip(members, numbers, strict=True))
    return fixed
