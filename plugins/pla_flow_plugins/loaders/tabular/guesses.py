"""Guesses from a file's first rows how to read each column. The whole column then confirms or overturns it."""

import re

from pla_flow.toolkit import MISSING_WORDS, is_quantity, is_word, read_number
from pla_flow_plugins.loaders.tabular.source import CellSource, Stored, Want

_MARKS = {".": r"\.", ",": ","}
_WHOLE = re.compile(r" *-?(0|[1-9]\d*) *", re.ASCII)
_CODE = re.compile(r"0\d+")
_PLAIN = {mark: re.compile(rf" *(-?\d*{m}?\d+([eE][-+]?\d+)?)? *", re.ASCII) for mark, m in _MARKS.items()}
# A number in which the mark cannot be one for thousands.
_PROVES = {
    mark: re.compile(rf" *-?(0{m}\d+|\d+{m}(\d\d?|\d{{4,}})|\d{{4,}}{m}\d+)([eE][-+]?\d+)? *", re.ASCII)
    for mark, m in _MARKS.items()
}


def seems_text(source: CellSource, at: int) -> bool:
    if (stored := source.stored.get(at)) is not None:
        return stored != Stored.NUMBERS
    cells = source.sample_cells(at)
    if all(map(_PLAIN["."].fullmatch, cells)):
        return any(map(_CODE.fullmatch, cells))
    return sum(map(is_word, cells)) > sum(map(is_quantity, cells))


def sample_mark(source: CellSource, places: list[int]) -> str | None:
    """Give the decimal mark that the sample seems to have."""
    cells = [cell for at in places[:50] for cell in source.sample_cells(at) if "." in cell or "," in cell]
    points = sum(1 for cell in cells if read_number(cell, ".") and not read_number(cell, ","))
    commas = sum(1 for cell in cells if read_number(cell, ",") and not read_number(cell, "."))
    if not points and not commas:
        return None
    return "." if points >= commas else ","


def number_want(source: CellSource, at: int, mark: str) -> Want:
    """Say how much of the work the parser may do by itself."""
    numbers = [cell for cell in source.sample_cells(at) if cell.strip().lower() not in MISSING_WORDS]
    if all(map(_WHOLE.fullmatch, numbers)):
        return Want.WHOLE_NUMBERS
    is_proved = mark == source.decimal or any(map(_PROVES[mark].fullmatch, numbers))
    return Want.FRACTIONS if is_proved and all(map(_PLAIN[mark].fullmatch, numbers)) else Want.NUMBERS
