"""The errors that fmscreen raises, and the wording they share."""

from collections.abc import Iterable


class InputError(ValueError):
    """An argument or a file is wrong. The message names the cause and the remedy."""


class TooLargeError(InputError):
    """The job cannot fit in memory or finish, and was refused before it began."""


class MissingExtraError(InputError, ImportError):
    """An optional library is needed and is not installed."""

    def __init__(self, what: str, extra: str) -> None:
        super().__init__(
            f"{what} needs the '{extra}' extra, which is not installed: pip install "
            f"'fmscreen[{extra}]' (from a checkout: pip install '.[{extra}]')"
        )
        self._arguments = (what, extra)

    def __reduce__(self) -> tuple[type, tuple[str, str]]:
        return type(self), self._arguments


class PluginError(ValueError):
    """A plugin broke its contract. The message names it."""


def suggest(word: str, choices: Iterable[str], most: int = 12) -> str:
    """A sentence that points from an unknown `word` to the nearest choice, or lists them."""
    import difflib

    by_folded = {choice.casefold(): choice for choice in choices}
    close = difflib.get_close_matches(word.casefold(), by_folded, n=1)
    if close:
        return f"Did you mean {by_folded[close[0]]!r}?"
    names = list(by_folded.values())
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return f"Choose from: {', '.join(names[:most])}{more}." if names else "There are none."
