"""The compiled kernels, at the widest vector level that this processor runs."""

import functools
import importlib
import os
from types import ModuleType

import numpy as np

from fmscreen._base.errors import InputError

try:
    from fmscreen.kernels.cpu import supported_levels
except ModuleNotFoundError as error:
    raise ImportError(
        f"fmscreen was imported from {os.path.dirname(os.path.dirname(__file__))}, where it is "
        "not compiled. Start Python in another folder, or build in place: pip install -e ."
    ) from error

LEVEL_VARIABLE = "FMSCREEN_VECTOR_LEVEL"

# Once glibc has freed one large block, it recycles smaller ones instead of mapping them afresh.
# Without that, page faults take two fifths of a six-qubit scan. This block is never touched.
np.empty(30 << 20, np.uint8)


def active() -> ModuleType:
    """The kernel module to use: the widest, unless the environment names another level."""
    return _load(os.environ.get(LEVEL_VARIABLE))


@functools.cache
def _load(level: str | None) -> ModuleType:
    levels = supported_levels()
    if level and level not in levels:
        raise InputError(
            f"{LEVEL_VARIABLE} is {level!r}, but this processor runs only: {', '.join(levels)}."
        )
    return importlib.import_module(f"fmscreen.kernels.{level or levels[-1]}")
