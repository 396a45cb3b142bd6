"""A function's weights: drawn in given shapes, and laid out as one flat list and back."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from fmscreen import Floats, InputError
from fmscreen_plugins.frameworks.binding import drawn, is_random, names_in
from fmscreen_plugins.frameworks.tensors import as_numpy, each_leaf


def given_or_drawn(weights: Any, shapes: Any, seed: Any) -> Any:
    """`shapes` is one shape, or a dict of them by argument."""
    if not is_random(weights, seed):
        if shapes is not None:
            raise InputError("`weight_shapes` is for weights='random'. Leave one of them out.")
        return weights
    named = shapes if isinstance(shapes, Mapping) else {"": shapes}
    try:
        zeros = {name: np.zeros([*map(int, names_in(shape))]) for name, shape in named.items()}
    except ValueError:
        raise InputError(
            "To draw a function's weights, give their shape too, as weight_shapes=(2, 3) or "
            f"weight_shapes={{'w': (2, 3)}}, not {shapes!r}."
        ) from None
    found = filled(zeros, np.array(drawn(len(flat(zeros)), seed)))
    return found if isinstance(shapes, Mapping) else found[""]


def flat(weights: Any) -> Floats:
    """Every real number of a nest of them. Whole numbers and text are settings, and stay."""
    parts: list[Floats] = [np.empty(0)]
    each_leaf(lambda leaf: parts.append(np.ravel(as_numpy(leaf))) if _is_real(leaf) else 0, weights)
    return np.concatenate([*map(np.asarray, parts)])


def filled(weights: Any, values: np.ndarray) -> Any:
    """The same nest with other values, which may be formulas, in the order of `flat`."""
    taken = 0

    def fill(leaf: Any) -> Any:
        nonlocal taken
        if not _is_real(leaf):
            return leaf
        shape, first = np.shape(leaf), taken
        taken += math.prod(shape)
        return values[first:taken].reshape(shape) if shape else values[first]

    return each_leaf(fill, weights)


def _is_real(leaf: Any) -> bool:
    leaf = as_numpy(leaf)
    return isinstance(leaf, float | np.floating | np.ndarray) and np.asarray(leaf).dtype.kind == "f"
