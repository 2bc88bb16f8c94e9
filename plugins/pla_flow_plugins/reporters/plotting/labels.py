"""Shortens names and numbers so that they fit in a figure or on a page."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import takewhile

from pla_flow import KeptModel


def short(text: str, most: int = 32) -> str:
    text = " ".join("".join(char if char.isprintable() else " " for char in text).split())
    if len(text) <= most:
        return text
    # Cut the middle, because long names often differ only at the end.
    return text[: (most - 1) // 2] + "…" + text[-(most // 2) :]


def told_apart(texts: Sequence[str], most: int = 32) -> list[str]:
    """Shorten the texts. If two become equal, show the part where they differ, or else number them."""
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


def shown_name(kept: KeptModel, feature: str) -> str:
    """A file without names has the columns `c0`, `c1` and so on. A reader sees "column 1" and "column 2"."""
    schema = kept.preparation.schema
    # In `c0=red` and `c0: some words`, what follows the sign is the user's own text.
    head, *rest = re.split("([=:])", feature, maxsplit=1)
    return re.sub(r"\bc\d+\b", lambda found: schema.column_title(found[0]), head) + "".join(rest)


def label_name(kept: KeptModel) -> str:
    label = kept.train.source.label
    return short(label, 60) if label and shown_name(kept, label) == label else "the label"


def problem_name(class_names: Sequence[str]) -> str:
    negative, positive = class_names
    return f"{short(positive, 16)} against {short(negative, 16)}"


def short_number(value: float, *, grouped: bool = False) -> str:
    """Round to three digits. A number from 100 to a million is written in full, without an exponent."""
    if 100 <= abs(value) < 1e6:
        return f"{value:,.0f}" if grouped else f"{value:.0f}"
    return f"{value:.3g}"


def signed_number(value: float) -> str:
    """Round as `short_number` does, and write a real minus sign."""
    return short_number(value + 0.0).replace("-", "−")


def vector_text(values: Iterable[float]) -> str:
    return f"({', '.join(map(signed_number, values))})"


def first_shown(most: int, total: int, things: str) -> str:
    """Write the note for a figure that cannot show everything. It is empty if everything fits."""
    return f"The first {most} of {total:,} {things} are shown." if total > most else ""


def paragraph(sentences: Iterable[str]) -> str:
    return " ".join(filter(None, sentences))
