"""The transform `window`. It works out each view once for each different token, and then only moves codes."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import groupby, repeat
from typing import Annotated, Any, ClassVar, TypedDict

import numpy as np
from pydantic import Field, field_validator

from pla_flow import Array, CategoryColumn, Context, DataError, FittedTransform, Table, TableTransform, dense
from pla_flow.toolkit import Sequences, features_of, find_column

Offsets = list[Annotated[int, Field(ge=-100, le=100)]]

_VIEW = re.compile(r"text|lower|shape|length|pair|(prefix|suffix)[1-9]")
_TOKEN_VIEWS = {
    "text": [0],
    "lower": [-2, -1, 0, 1, 2],
    "shape": [-1, 0, 1],
    "prefix1": [0],
    "prefix2": [0],
    "prefix3": [0],
    "prefix4": [0],
    "suffix1": [0],
    "suffix2": [0],
    "suffix3": [-1, 0, 1],
    "suffix4": [0],
    "suffix5": [0],
}
_CHARACTER_VIEWS = {"lower": [-2, -1, 0, 1, 2], "shape": [-1, 0, 1], "pair": [-2, -1, 0, 1]}
_PAIR_OFFSETS = [-1, 0]
_NONE = "(none)"  # the value before the start of a sequence, and after its end


class View(TypedDict):
    """One way to look at a column. It gives a category column for each offset."""

    column: str
    view: str
    offsets: list[int]
    values: list[str]  # those of the training rows


class _Shapes(dict[int, str]):
    """A table for `str.translate`, which fills itself."""

    def __missing__(self, code: int) -> str:
        letter = chr(code)
        if letter.isalpha():
            self[code] = "X" if letter.isupper() else "x" if letter.islower() else "c"
        else:
            self[code] = "d" if letter.isdigit() else letter
        return self[code]


_SHAPES = _Shapes()


def _shapes(tokens: Sequence[str]) -> list[str]:
    """`McCoy` is `XxXx` and `3.14` is `d.d`. A letter that has no capital form is `c`."""
    shortened = cache(lambda shape: "".join(letter for letter, _ in groupby(shape)))
    return [shortened(token.translate(_SHAPES)) for token in tokens]


@dataclass(frozen=True)
class _Column:
    texts: Sequence[str]
    codes: Array  # each row's index among them
    neighbours: Callable[[int], Array]

    @classmethod
    def of(cls, column: CategoryColumn, neighbours: Callable[[int], Array]) -> "_Column":
        if len(column.codes) < len(column.values) or column.codes.min() < 0:
            return cls.of_used(column, neighbours)
        return cls(column.values, column.codes.astype(np.int64), neighbours)

    @classmethod
    def of_used(cls, column: CategoryColumn, neighbours: Callable[[int], Array]) -> "_Column":
        """Keep only the values that these rows have."""
        values = (*column.values, "")  # the last is for the code -1
        is_used = np.zeros(len(values), bool)
        is_used[column.codes] = True
        texts = [values[at] for at in np.flatnonzero(is_used).tolist()]
        return cls(texts, (is_used.cumsum() - 1)[column.codes], neighbours)

    @cached_property
    def _lower(self) -> list[str]:
        return list(map(str.lower, self.texts))

    def viewed(self, view: str) -> tuple[Sequence[str], Array]:
        """Give some values, which may repeat, and each row's index among them."""
        if view == "pair":
            words = [*self._lower, _NONE]
            following = np.append(self.codes, len(words) - 1)[self.neighbours(1)]
            pairs, codes = np.unique(self.codes * len(words) + following, return_inverse=True)
            return [f"{words[pair // len(words)]} {words[pair % len(words)]}" for pair in pairs.tolist()], codes
        if view.startswith(("prefix", "suffix")):
            part = slice(int(view[-1])) if view.startswith("prefix") else slice(-int(view[-1]), None)
            return [word[part] for word in self._lower], self.codes
        if view == "length":
            return [str(len(text)) for text in self.texts], self.codes
        if view == "shape":
            return _shapes(self.texts), self.codes
        return self._lower if view == "lower" else self.texts, self.codes


class WindowCoding(FittedTransform, name="window_coding"):
    needs_sequences: ClassVar[bool] = True

    views: list[View]
    number_offsets: list[int]

    def __repr__(self) -> str:
        return f"WindowCoding({len(self.views)} views)"

    def __getstate__(self) -> dict[str, Any]:
        return self.to_json()

    @cached_property
    def _lookups(self) -> dict[tuple[str, str], tuple[Sequence[str], Array]]:
        return {}

    @cached_property
    def _known(self) -> list[tuple[tuple[str, ...], dict[str, int]]]:
        return [
            ((*view["values"], _NONE), {value: at for at, value in enumerate(view["values"])}) for view in self.views
        ]

    def apply_to_table(self, table: Table) -> Table:
        neighbours = cache(table.info.require_sequences("this model").neighbours)
        if table.number_names and not table.numbers.sparse:
            table = self._with_neighbouring_numbers(table, neighbours)
        columns = {column.name: _Column.of(column, neighbours) for column in table.categories}
        return replace(table, categories=tuple(self._categories(columns, neighbours, len(table.number_names))))

    def _categories(
        self, columns: dict[str, _Column], neighbours: Callable[[int], Array], after: int
    ) -> Iterator[CategoryColumn]:
        for view, (values, places) in zip(self.views, self._known, strict=True):
            codes = np.append(self._codes(columns[view["column"]], view, places), np.int32(len(values) - 1))
            name = view["column"] if view["view"] == "text" else f"{view['column']}.{view['view']}"
            for offset in view["offsets"]:
                shifted = codes[neighbours(offset)] if offset else codes[:-1]
                yield CategoryColumn(_at_offset(name, offset), shifted, values, after)

    def _codes(self, column: _Column, view: View, places: dict[str, int]) -> Array:
        """The blocks of a long file share their values, so those are looked up only for the first block."""
        key = view["column"], view["view"]
        texts, lookup = self._lookups.get(key, (None, None))
        if lookup is not None and texts is column.texts and view["view"] != "pair":
            return np.asarray(lookup[column.codes])
        found, indices = column.viewed(view["view"])
        lookup = np.fromiter(map(places.get, found, repeat(-1)), np.int32, len(found))
        self._lookups[key] = column.texts, lookup
        return np.asarray(lookup[indices])

    def _with_neighbouring_numbers(self, table: Table, neighbours: Callable[[int], Array]) -> Table:
        """Beyond the ends of a sequence, each number is 0."""
        X = np.vstack([dense(table.numbers.whole()), np.zeros(len(table.number_names))])
        names = [_at_offset(name, offset) for offset in self.number_offsets for name in table.number_names]
        return table.with_numbers(features_of(np.hstack([X[neighbours(at)] for at in self.number_offsets])), names)


def _at_offset(name: str, offset: int) -> str:
    return f"{name}[{offset:+d}]" if offset else name


class Window(TableTransform, name="window"):
    """Give each row of a sequence the features of its token and of its neighbours.

    The token's default views are `lower` at offsets -2 to 2, `shape` and `suffix3` at -1 to 1, and its own `text`,
    prefixes of up to 4 letters and suffixes of up to 5. If the tokens are single characters, they are `lower`, `shape`,
    and `pair` at -2 to 1. Any other column is used as it is, at each of the `offsets`.
    """

    needs_sequences: ClassVar[bool] = True

    token: int | str | None = Field(None, description="The column of tokens. Default: the first feature that is text.")
    views: dict[str, Offsets] = Field(
        {},
        description="Views of the token to add or change, each with its offsets, as in `{suffix6: [0], shape: []}`. "
        "They are `text`, `lower`, `shape`, `length`, `prefixN`, `suffixN`, and `pair`: a token with the next one.",
    )
    offsets: Offsets = Field([-2, -1, 0, 1, 2], min_length=1, description="The neighbours, for the other columns.")
    pairs: bool = Field(True, description="In the other columns, also pair each category with its two neighbours.")

    @field_validator("views")
    @classmethod
    def _known_views(cls, views: dict[str, list[int]]) -> dict[str, list[int]]:
        if unknown := [name for name in views if not _VIEW.fullmatch(name)]:
            raise ValueError(
                f"there is no view {unknown[0]!r}. "
                "The views are text, lower, shape, length, pair, prefix1 to prefix9, and suffix1 to suffix9."
            )
        return views

    def fit_table(self, table: Table, context: Context) -> WindowCoding:
        sequences: Sequences = table.info.require_sequences(self)
        token = self._token_in(table)
        views = []
        for column in table.categories:
            cells = _Column.of_used(column, sequences.neighbours)
            for view, offsets in (self._token_views(column) if column is token else self._other_views()).items():
                if offsets:
                    values = sorted(set(cells.viewed(view)[0]))
                    views.append(View(column=column.name, view=view, offsets=sorted(set(offsets)), values=values))
        if not views and not table.number_names and not table.texts:
            raise DataError("window: `views` leaves no feature. Give at least one view an offset, as in {lower: [0]}.")
        return WindowCoding(views, sorted(set(self.offsets)))

    def _token_in(self, table: Table) -> CategoryColumn | None:
        if self.token is None:
            return next(iter(table.categories), None)
        column = table.columns[find_column(self.token, table.names, "window.token")]
        if not isinstance(column, CategoryColumn):
            raise DataError(f"window.token: {self.token!r} is not read as tokens. Name it under `text` in `load`.")
        return column

    def _token_views(self, column: CategoryColumn) -> dict[str, list[int]]:
        is_character = np.array([len(value) == 1 for value in column.values], bool)
        are_characters = column.counts()[is_character].sum() > 0.9 * len(column.codes)
        return (_CHARACTER_VIEWS if are_characters else _TOKEN_VIEWS) | self.views

    def _other_views(self) -> dict[str, list[int]]:
        return {"text": self.offsets, "pair": _PAIR_OFFSETS if self.pairs else []}
