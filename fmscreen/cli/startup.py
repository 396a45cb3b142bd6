"""Keeps the garbage collector off the libraries that a command loads."""

import contextlib
import gc
import sys
from collections.abc import Iterator


@contextlib.contextmanager
def importing() -> Iterator[None]:
    """Modules are never garbage, yet walking through them takes a tenth of a short run."""
    if "numpy" in sys.modules or not gc.isenabled():  # called from a program, whose heap it is
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
