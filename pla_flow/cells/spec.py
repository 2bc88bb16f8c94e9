"""What a column is, and how each of its cells is read."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass, fields
from datetime import date, timedelta
from decimal import Decimal
from functools import cached_property
from numbers import Real
from typing import Any, Literal

from pla_flow.cells.dates import IN_UTC, ISO, NO_DATE, Moment, read_date
from pla_flow.cells.numbers import MONEY, read_number
from pla_flow.cells.spelling import (
    MISSING_WORDS,
    NO_NUMBER,
    PADDING,
    TRUTHS,
    choices_of,
    is_number,
    label_text,
    normalised,
    text_of,
    words_of,
)

Kind = Literal["number", "date", "category", "list", "text", "left out"]

_WITH_DECIMAL_COMMA = re.compile(r"[+-]?\d+,\d+", re.ASCII)


@dataclass(frozen=True)
class ColumnSpec:
    """Says how to read the cells of one column.

    It is guessed once, from the training file, and stored with the model. From then on it is only applied.

    >>> ColumnSpec("number", decimal=",", unit="€").read("2.500 €")
    2500.0
    >>> ColumnSpec("category", values=("Bonn", "Ulm")).read(" BONN")
    'Bonn'
    """

    kind: Kind = "number"
    reason: str = ""  # why it has this kind
    missing: tuple[str, ...] = ()  # more spellings of a missing cell
    not_missing: tuple[str, ...] = ()  # usual spellings of a missing cell that are values here
    decimal: str | None = None  # the decimal mark, if the training file showed it
    unit: str = ""
    is_flag: bool = False  # whether its numbers were all 0 or 1, so that `true` and `false` can stand for them
    date_format: str = ISO
    last_year: int = 2068  # the latest year that two digits can stand for
    is_local: bool = False  # whether every time in training named a zone other than UTC
    values: tuple[str, ...] = ()  # the categories, choices or labels that training saw
    is_label: bool = False
    as_typed: bool = False  # whether each spelling is a value of its own, as `The`, `the` and `NA` are among tokens
    by_value: bool = False  # in models of format 1, the category 1.10 is 1.1, and units have no letter case
    keeps_addresses: bool = False  # in models of format 2, an e-mail address or a link is cut into words
    holds: Kind | None = None  # of a column that is left out: its kind, if it has one that could be used

    def read(self, cell: object) -> Any:
        """Give a number, a date as seconds, a category, or a list of choices or words. Otherwise raise ValueError.

        A missing number or date is NaN, and a missing category is "".
        """
        if self.kind == "number":
            return self.number(cell)
        if self.kind == "category":
            return self.category(cell)
        if self.kind == "date":
            return self.moment(cell).seconds
        if self.kind == "list":
            return sorted(set(map(self.category, choices_of(text_of(cell)))) - {""})
        return words_of(text_of(cell), keeps_addresses=self.keeps_addresses)

    @classmethod
    def of(cls, settings: dict[str, Any]) -> "ColumnSpec":
        """Make a spec from what `settings` gave, after that was stored as JSON."""
        typed: dict[str, Any] = {key: tuple(own) if isinstance(own, list) else own for key, own in settings.items()}
        return cls(**typed)

    def settings(self) -> dict[str, Any]:
        """Give its kind, and the fields that differ from their defaults."""
        changed = [field.name for field in fields(self) if getattr(self, field.name) != field.default]
        return {name: getattr(self, name) for name in ("kind", *changed)}

    @cached_property
    def missing_words(self) -> frozenset[str]:
        """Every spelling of a missing cell, in small letters. `NA` is not among them if it was a value in training."""
        usual = {"number": NO_NUMBER, "date": NO_NUMBER | NO_DATE}.get(self.kind, MISSING_WORDS)
        kept = {word.strip().casefold() for word in (*self.not_missing, *self.values)}
        return frozenset({"", *(usual - kept), *map(normalised, self.missing)})

    def is_missing(self, text: str) -> bool:
        return normalised(text.strip(PADDING)) in self.missing_words

    @cached_property
    def missing_numbers(self) -> list[float]:
        """The numbers that stand for a missing cell, such as -999."""
        marks = [read.value for word in self.missing if (read := read_number(word, ".") or read_number(word, ","))]
        return [*marks, math.inf, -math.inf] if {"inf", "infinity"} & self.missing_words else marks

    def number(self, cell: object) -> float:
        unit = ""
        if isinstance(cell, str):
            value, unit = self._written_number(cell)
        elif isinstance(cell, (float, int)) or isinstance(cell, (Real, Decimal)):  # noqa: SIM101 - the first is quicker
            value = float(cell)
        elif isinstance(cell, timedelta):
            value = cell / timedelta(hours=1)
        else:
            value, unit = self._written_number(text_of(cell))
        if value != value or value in self.missing_numbers:
            return math.nan
        if math.isinf(value):
            raise ValueError(f"{cell!r} is infinite")
        if value and unit != self.unit and not self.takes_unit(unit, largest=abs(value)):
            raise ValueError(f"{cell!r} is in {unit or 'no unit'}, and training had {self.unit or 'none'}")
        return value

    def _written_number(self, text: str) -> tuple[float, str]:
        if read := read_number(text, self.decimal or "."):
            if self.decimal is None and "," in text and read_number(text, ","):
                raise ValueError(f"{text!r} could have a decimal mark or a thousands mark")
            return read
        if self.is_missing(text):
            return math.nan, ""
        if (truth := self.truth(text)) is not None:
            return truth, ""
        raise ValueError(f"{text!r} is not a number" + (" with a decimal comma" if self.decimal == "," else ""))

    def truth(self, text: str) -> int | None:
        """In a column of 0 and 1, give the number that `true`, `f` or `yes` stands for."""
        return TRUTHS.get(normalised(text)) if self.is_flag else None

    def takes_unit(self, unit: str, *, largest: float) -> bool:
        """Whether numbers in this unit can be used, if the `largest` of them has this size.

        A number with no unit is taken to be in the unit of training. But after training on percentages, 0.55 could
        mean 55% or 0.55%, so it is refused. If training had no unit, any currency is accepted.
        """
        if not unit:
            return self.unit != "%" or not 0 < largest <= 1
        if not self.unit:
            return re.fullmatch(MONEY, unit) is not None
        return self.unit == (unit.lower() if self.by_value else unit)

    def moment(self, cell: object) -> Moment:
        text = text_of(cell).strip(PADDING)
        if text.casefold() in self.missing_words:
            return Moment(math.nan)
        if self.is_local and IN_UTC.search(text):
            raise ValueError(f"{text!r} is in UTC, and training had local times")
        return read_date(text, ISO if isinstance(cell, date) else self.date_format, self.last_year)

    def spelling(self, cell: object) -> str:
        """Give a category as it was typed, but with no padding. A missing one is ""."""
        word = text_of(cell).strip(PADDING)
        if self.as_typed:
            return word
        if self.decimal == "," and _WITH_DECIMAL_COMMA.fullmatch(word):
            word = word.replace(",", ".")
        if word[1:].isdigit():
            word = word.replace("−", "-")
        value = label_text(word, by_value=self.by_value)
        return "" if self.is_missing(value) else value

    def category(self, cell: object) -> str:
        """Give the value that training had for this cell. If it had none, give the cell's own spelling."""
        if isinstance(cell, str) and cell in self._known:
            return cell
        spelt = self.spelling(cell)
        place = self.place(spelt)
        return spelt if place is None else self.values[place]

    def place(self, spelt: str) -> int | None:
        """Find a spelling among `values`: exactly, or else as the only value that has one of its `keys`."""
        if spelt in self._places or self.as_typed:
            return self._places.get(spelt)
        return next((self._loose_places[key] for key in self.keys(spelt) if key in self._loose_places), None)

    def keys(self, spelt: str) -> list[str | Decimal | Moment]:
        """Give the keys that other spellings of this value have too: its small letters, and then its number or date."""
        folded = normalised(spelt)
        stem = folded.rstrip(".") or folded  # a final full stop does not count
        if self.is_label:
            return [folded, label_text(stem)]
        if self._is_true_or_false and folded in TRUTHS:
            return [folded, Decimal(TRUTHS[folded])]
        if folded[4:8:3] == "--":  # programs write one date as 2024-12-31, or as 2024-12-31 00:00:00.000
            with suppress(ValueError):
                return [folded, read_date(spelt, ISO, self.last_year)]
        number = folded.replace(",", ".")  # the new file may have the other decimal mark
        return [folded, Decimal(number)] if is_number(number) else [folded, stem]

    @cached_property
    def _is_true_or_false(self) -> bool:
        return all(normalised(value) in TRUTHS for value in self.values if value)

    @cached_property
    def _known(self) -> frozenset[str]:
        """The values that need no respelling."""
        return frozenset(value for value in self.values if not (self.missing and self.is_missing(value)))

    @cached_property
    def _places(self) -> dict[str, int]:
        return {value: place for place, value in enumerate(self.values)}

    @cached_property
    def _loose_places(self) -> dict[object, int | None]:
        """The place of the value that has each key, or None if several values have it."""
        places: dict[object, int | None] = {}
        for place, value in enumerate(self.values):
            for key in set(self.keys(value)):
                places[key] = None if key in places else place
        return places
