"""The errors that fmscreen raises, and the wording they share."""

from collections.abc import Iterable, Mapping

from fmscreen._base.public import public


class FmscreenError(ValueError):
    """An error whose message is written for the user."""

    attributed = False  # whether a sampler, a scorer or a device is to blame, and not the map
    details: Mapping[str, object] = {}  # JSON for the failed result, such as what was spent


@public()
class InputError(FmscreenError):
    """An argument or a file is wrong. The message names the cause and the remedy."""


@public()
class TooLargeError(InputError):
    """The job cannot fit in memory or finish, and was refused before it began."""


@public()
class MissingExtraError(InputError, ImportError):
    """An optional library is needed, and is not installed or is too old."""

    def __init__(self, what: str, extra: str, lack: str = "which is not installed") -> None:
        super().__init__(
            f"{what} needs the '{extra}' extra, {lack}: pip install "
            f"'fmscreen[{extra}]' (from a checkout: pip install '.[{extra}]')"
        )
        self._arguments = (what, extra, lack)

    def __reduce__(self) -> tuple[type, tuple[str, str, str]]:
        return type(self), self._arguments


@public()
class PluginError(FmscreenError):
    """A plugin broke its contract. The message names it."""


def nearest(word: str, choices: Iterable[str], likeness: float = 0.6) -> str | None:
    """The choice that `word` may be a misspelling of."""
    import difflib

    by_folded = {choice.casefold(): choice for choice in choices}
    close = difflib.get_close_matches(word.casefold(), by_folded, 1, likeness)
    return by_folded[close[0]] if close else None


def suggest(word: str, choices: Iterable[str], most: int = 12) -> str:
    """A sentence that points from an unknown `word` to the nearest choice, or lists them."""
    names = list(dict.fromkeys(choices))
    if (close := nearest(word, names)) is not None:
        return f"Did you mean {close!r}?"
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return f"Choose from: {', '.join(names[:most])}{more}." if names else "There are none."
