"""Finds installed fonts for the characters that matplotlib's own lacks."""

from contextlib import suppress
from functools import cache

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

_DEFAULT = "DejaVu Sans"


def families_for(text: str) -> tuple[list[str], str]:
    """Give the font families to use, and the characters that none of them has."""
    families, lacking = _search(frozenset(char for char in text if not char.isascii() and char.isprintable()))
    return list(families), lacking


@cache
def _search(characters: frozenset[str]) -> tuple[tuple[str, ...], str]:
    families = [_DEFAULT]
    lacking = set(characters)
    if lacking:
        lacking -= _covered(FT2Font(font_manager.findfont(_DEFAULT)), lacking)
    if not lacking:
        return tuple(families), ""
    # matplotlib's cached list misses fonts installed since it was made, so look at the system's.
    for path in sorted(font_manager.findSystemFonts(), key=_plainest_first):
        with suppress(OSError, RuntimeError, ValueError, NotImplementedError):
            font = FT2Font(path)
            if font.scalable and (found := _covered(font, lacking)):
                font_manager.fontManager.addfont(path)
                families.append(font.family_name)
                lacking -= found
        if not lacking:
            break
    return tuple(families), "".join(sorted(lacking))


def _covered(font: FT2Font, characters: set[str]) -> set[str]:
    return {char for char in characters if font.get_char_index(ord(char))}


def _plainest_first(path: str) -> tuple[bool, bool, str]:
    name = path.lower()
    return (any(style in name for style in ("bold", "italic", "light", "black", "thin")), "sans" not in name, name)
