"""Puts users' names on matplotlib axes as plain text, in fonts that have their characters."""

import functools
from collections.abc import Sequence
from typing import Any

from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.text import Text

from fmscreen._base.wording import escaped, printable
from fmscreen.results.text import shortened

MOST_CHARACTERS = 56


def write(label: Text, *lines: str) -> None:
    """Set a label to these lines, with no TeX."""
    texts, style = _fit(lines, label.get_fontproperties())
    label.set(text="\n".join(texts), **style)


def name_rows(ax: Axes, places: Sequence[int], names: Sequence[str]) -> None:
    """Label the y axis with names."""
    texts, style = _fit(names, font_manager.FontProperties())
    ax.set_yticks(places, texts, **style)


def legend(ax: Axes, entries: Sequence[tuple[Artist, str]], **placing: Any) -> None:
    """A legend of names. They go in afterwards, as it would skip any with a leading underscore."""
    made = ax.legend(
        [artist for artist, _ in entries],
        ["name"] * len(entries),
        frameon=False,
        fontsize="small",
        **placing,
    )
    for label, (_, name) in zip(made.get_texts(), entries, strict=True):
        write(label, name)


def _fit(
    names: Sequence[str], font: font_manager.FontProperties
) -> tuple[list[str], dict[str, Any]]:
    """The texts to draw, and their style. A character that no installed font has is escaped."""
    first = font_manager.get_font(font_manager.findfont(font))
    families = dict.fromkeys(font.get_family())

    def drawable(character: str) -> str:
        if first.get_char_index(ord(character)):
            return character
        if (family := _family_with(character)) is None:
            return escaped(character)
        families[family] = None
        return character

    texts = [shortened("".join(map(drawable, printable(name))), MOST_CHARACTERS) for name in names]
    return texts, {"fontfamily": list(families), "parse_math": False, "usetex": False}


@functools.cache
def _family_with(character: str) -> str | None:
    for family in sorted({font.name for font in font_manager.fontManager.ttflist if _plain(font)}):
        path = font_manager.findfont(font_manager.FontProperties(family=[family]))
        if font_manager.get_font(path).get_char_index(ord(character)):
            return family
    return None


def _plain(font: font_manager.FontEntry) -> bool:
    """Upright, and neither placeholder boxes nor TeX's fonts, whose glyphs are out of place."""
    upright = font.style == "normal" and font.weight in (400, "normal")
    return upright and not font.name.startswith(("Last Resort", "cm"))
