"""For each framework's `internals`, the one module that uses its private names."""

import contextlib
from collections.abc import Iterator
from typing import Any

from fmscreen import PluginError


def private(owner: object, name: str) -> Any:
    """An attribute that a framework does not promise. If it has gone, that is an error."""
    try:
        return getattr(owner, name)
    except AttributeError:
        kind = owner if isinstance(owner, type) else type(owner)
        raise PluginError(
            f"fmscreen relies on {kind.__name__}.{name}, which this version of its library lacks. "
            "Upgrade fmscreen, or install an earlier version of that library."
        ) from None


@contextlib.contextmanager
def lent(owner: object, name: str, value: object) -> Iterator[None]:
    """Set an attribute for a while.

    Seeds are lent so. The frameworks take one only when a simulator is made, and some then repeat
    the same noise in every job or every circuit. The bound needs fresh shots.
    """
    own = private(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, own)
