"""Colours and markers. The first six colours are Okabe and Ito's, which colour-blind readers can tell apart."""

from collections.abc import Iterable

INK, GREY = "#222222", "#888888"
NOTE_GREY, GRID_GREY = "#555555", "#EAEAEA"
ORANGE, BLUE, GREEN, PURPLE = "#D55E00", "#0072B2", "#009E73", "#CC79A7"

_COLOURS = (ORANGE, BLUE, GREEN, PURPLE, "#E69F00", "#56B4E9", "#444444", "#999933", "#882255", "#332288", "#8B5A2B")
_MARKERS = ("X", "o", "^", "s", "D", "v", "P", "*", "<", ">")


def colour_of(index: int) -> str:
    """With two classes, the negative one is always orange and the positive one blue."""
    return _COLOURS[index % len(_COLOURS)]


def marker_of(index: int) -> str:
    return _MARKERS[index % len(_MARKERS)]


def colours_by_sign(values: Iterable[float]) -> list[str]:
    return [BLUE if value > 0 else ORANGE for value in values]
