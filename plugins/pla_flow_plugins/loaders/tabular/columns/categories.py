"""Decides which spellings in a training column are one category, one choice of a list or one class."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

from pla_flow.toolkit import MISSING_WORDS, ColumnSpec, normalised
from pla_flow_plugins.loaders.tabular.columns.reading import Reading
from pla_flow_plugins.loaders.tabular.source import Stored


class Merged(NamedTuple):
    spec: ColumnSpec  # with its `values`
    rows_by_value: dict[str, int]
    clash: tuple[str, str] | None  # two single letters that differ only in case, the rarer first
    spell: Callable[[str], str]  # gives a cell's spelling, before letter case is merged


def merged(reading: Reading, at: int, spec: ColumnSpec, rows_by_cell: Iterable[tuple[str, int]]) -> Merged:
    """`yes` and `Yes` are one value, spelt the commoner way. Single letters may really differ, so the user is asked."""
    stored = reading.stored(at)
    match_case = reading.options.match_case
    if spec.kind == "category" and any(file.mark == "," for file in reading.files):
        spec = replace(spec, decimal=",")
    # In a format that has a null of its own, NA is a value.
    has_nulls = stored in (Stored.TEXT, Stored.CATEGORIES) or (reading.first.has_nulls and not reading.context.like)
    speller = replace(spec, not_missing=tuple(MISSING_WORDS)) if has_nulls else spec

    def spell(cell: str) -> str:
        value = speller.spelling(cell)
        is_truth = value.lower() in ("true", "false") and stored != Stored.CATEGORIES
        return value.lower() if is_truth and not spec.is_label else value

    totals: Counter[str] = Counter()
    for cell, rows in rows_by_cell:
        if rows:
            totals[spell(cell)] += rows
    is_exact = match_case or (match_case is None and stored == Stored.CATEGORIES)
    commonest: dict[str, str] = {}
    rows_by_value: Counter[str] = Counter()
    clash = None
    for value in sorted(totals, key=lambda value: (-totals[value], value)):
        usual = value if is_exact else commonest.setdefault(normalised(value), value)
        rows_by_value[usual] += totals[value]
        if clash is None and usual != value and len(value) == 1 and match_case is None:
            clash = (value, usual)
    return Merged(replace(spec, values=tuple(rows_by_value)), rows_by_value, clash, spell)
