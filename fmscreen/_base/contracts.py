"""Messages for the usual slips of those who subclass or implement an interface."""

from abc import ABC
from collections.abc import Iterable
from typing import Self

from fmscreen._base.errors import nearest

CLOSE = 0.75  # how alike two names must be for one to pass for a misspelling


class Contract(ABC):  # noqa: B024
    """An abstract class that names a misspelt method in place of the one that is missing."""

    def __new__(cls, *arguments: object, **options: object) -> Self:
        if missing := sorted(cls.__abstractmethods__):
            raise TypeError(
                f"{cls.__name__} must define {' and '.join(missing)}. "
                f"{misspelling(cls, missing)}".rstrip()
            )
        if cls.__init__ is object.__init__ and (arguments or options):
            raise TypeError(f"{cls.__name__}() takes no arguments. Give it an __init__ that does.")
        return super().__new__(cls)


def misspelling(kind: type, methods: Iterable[str]) -> str:
    """A sentence if the class has a method of its own that is nearly one of these; else nothing."""
    own = [base for base in kind.__mro__[:-1] if base.__module__.partition(".")[0] != "fmscreen"]
    inherited = {name for base in kind.__mro__ if base not in own for name in vars(base)}
    defined = {name for base in own for name, member in vars(base).items() if callable(member)}
    others = sorted(name for name in defined - inherited if not name.startswith("_"))
    for method in methods:
        if method not in defined and (written := nearest(method, others, CLOSE)):
            return f"It has a method {written!r}: rename that to {method!r}."
    return ""


def refuse_class(given: object, what: str) -> None:
    if isinstance(given, type):
        raise TypeError(
            f"{given.__name__} is a class. As the {what}, pass an instance: {given.__name__}()."
        )


def returned(value: object) -> str:
    """The end of a message on a wrong return value."""
    if value is None:
        return "but it returned None. Is a `return` missing?"
    return f"but it returned a {type(value).__name__}."
