"""Fits the user's words into a figure or a page."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import takewhile


def short(text: str, most: int = 32) -> str:
    text = " ".join("".join(char if char.isprintable() else " " for char in text).split())
    if len(text) <= most:
        return text
    # Long names that differ usually do so at the end.
    return text[: (most - 1) // 2] + "…" + text[-(most // 2) :]


def told_apart(texts: Sequence[str], most: int = 32) -> list[str]:
    """Shorten texts so that different ones stay different: around where they differ or, failing that, by a number."""
    shortened = [short(text, most) for text in texts]
    clashes = [text for text, count in Counter(shortened).items() if count > 1]
    for clash in clashes:
        places = [at for at, text in enumerate(shortened) if text == clash]
        excerpts = _where_they_differ([texts[at] for at in places], most)
        for number, (at, excerpt) in enumerate(zip(places, excerpts, strict=True), 1):
            shortened[at] = excerpt if excerpts.count(excerpt) == 1 else f"{clash} ({number})"
    return shortened


def _where_they_differ(texts: list[str], most: int) -> list[str]:
    shared = list(takewhile(lambda chars: len(set(chars)) == 1, zip(*texts, strict=False)))
    start = max(0, len(shared) - most // 3)
    opening = "…" if start else ""
    return [f"{opening}{short(text[start : start + most - 2], most)}…" for text in texts]


def problem_name(class_names: Sequence[str]) -> str:
    negative, positive = class_names
    return f"{short(positive, 16)} against {short(negative, 16)}"


def short_number(value: float, *, grouped: bool = False) -> str:
    """Give three digits, or the whole number where that is easier to read than an exponent."""
    if 100 <= abs(value) < 1e6:
        return f"{value:,.0f}" if grouped else f"{value:.0f}"
    return f"{value:.3g}"


def paragraph(sentences: Iterable[str]) -> str:
    """Join those that are not empty."""
    return " ".join(filter(None, sentences))
