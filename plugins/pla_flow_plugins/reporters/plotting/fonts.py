"""Finds installed fonts for the characters that matplotlib's own font does not have."""

from contextlib import suppress
from functools import cache

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

_DEFAULT = "DejaVu Sans"


def families_for(text: str) -> tuple[list[str], str]:
    """Return the font families to use, and the characters that none of them has."""
    return _search(frozenset(char for char in text if not char.isascii() and char.isprintable()))


@cache
def _search(characters: frozenset[str]) -> tuple[list[str], str]:
    families = [_DEFAULT]
    lacking = set(characters)
    if lacking:
        lacking -= _covered(FT2Font(font_manager.findfont(_DEFAULT)), lacking)
    if not lacking:
        return families, ""
    # Search the system's fonts, because matplotlib's cached list lacks any that were installed later.
    for path in sorted(font_manager.findSystemFonts(), key=_plainest_first):
        with suppress(OSError, RuntimeError, ValueError, NotImplementedError):
            font = FT2Font(path)
            if font.scalable and (found := _covered(font, lacking)):
                font_manager.fontManager.addfont(path)
                families.append(font.family_name)
                lacking -= found
        if not lacking:
            break
    return families, "".join(sorted(lacking))


def _covered(font: FT2Font, characters: set[str]) -> set[str]:
    return {char for char in characters if font.get_char_index(ord(char))}


def _plainest_first(path: str) -> tuple[bool, bool, str]:
    name = path.lower()
    return (any(style in name for style in ("bold", "italic", "light", "black", "thin")), "sans" not in name, name)
