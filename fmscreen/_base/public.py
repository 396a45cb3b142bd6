"""Public names that stay the same when the code behind them moves."""

from collections.abc import Callable


def public[T](module: str = "fmscreen") -> Callable[[T], T]:
    """Marks a class or function as belonging to the documented `module` that exports it.

    A pickle names what it holds by module, so users' pickles then outlast any move.
    """

    def mark(exported: T) -> T:
        exported.__module__ = module
        return exported

    return mark
