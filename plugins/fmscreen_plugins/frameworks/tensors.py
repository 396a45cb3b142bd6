"""Torch's and JAX's arrays. Neither is imported here: whoever has such an array has done that."""

import copy
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

TORCH, JAX = "torch", "jax"


def library_of(value: object) -> str | None:
    """TORCH or JAX for an array of theirs, and None for anything else."""
    for library, kind in ((TORCH, "Tensor"), (JAX, "Array")):
        if isinstance(value, getattr(sys.modules.get(library), kind, ())):
            return library
    return None


def as_numpy(value: Any) -> Any:
    """Their arrays as NumPy's, in the same precision. Anything else is left as it is."""
    library = library_of(value)
    if library == TORCH:
        return value.numpy(force=True)
    is_key = library and not isinstance(value.dtype, np.dtype)  # JAX's random keys have no numbers
    return np.asarray(value) if library and not is_key else value


def is_single(value: object) -> bool:
    """Whether a NumPy value has less than double precision."""
    return getattr(value, "dtype", None) in (np.float32, np.complex64, np.float16)


def each_leaf(function: Callable[[Any], Any], tree: Any) -> Any:
    """The same nest of lists, tuples and dicts, with `function` applied to all else."""
    if type(tree) is dict:
        return {key: each_leaf(function, value) for key, value in tree.items()}
    if type(tree) in (list, tuple):
        return type(tree)(each_leaf(function, value) for value in tree)
    return function(tree)


def snapshot(weights: Any) -> Any:
    """A copy that further training leaves alone. Torch cannot deep-copy a computed tensor."""
    return each_leaf(
        lambda v: v.detach().clone() if library_of(v) == TORCH else copy.deepcopy(v), weights
    )
