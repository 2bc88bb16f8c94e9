"""The transform `window`. It works out each view once for each different token, and then only moves codes."""

import re
import unicodedata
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
_MOST_REMEMBERED = 200_000  # different tokens of a column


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
        elif unicodedata.category(letter) in ("Mn", "Mc", "Cf"):  # accents, vowel signs and joiners belong to a letter
            self[code] = ""
        else:
            self[code] = "d" if letter.isdigit() else letter
        return self[code]


_SHAPES = _Shapes()


def _shapes(tokens: Sequence[str]) -> list[str]:
    """`McCoy` is `XxXx` and `3.14` is `d.d`. A letter that has no capital form is `c`."""
    shortened = cache(lambda shape: "".join(letter for letter, _ in groupby(shape)))
    return [shortened(token.translate(_SHAPES)) for token in tokens]


def _lower(token: str) -> str:
    """An accent is joined to its letter. Python would make the Turkish `İ` an `i` with a second dot."""
    return unicodedata.normalize("NFC", token.lower().replace("i\N{COMBINING DOT ABOVE}", "i"))


@dataclass(frozen=True)
class _Tokens:
    texts: Sequence[str]

    @cached_property
    def lower(self) -> list[str]:
        return list(map(_lower, self.texts))

    def viewed(self, view: str) -> Sequence[str]:
        """Give each token's value, for any view but `pair`."""
        if view.startswith(("prefix", "suffix")):
            part = slice(int(view[-1])) if view.startswith("prefix") else slice(-int(view[-1]), None)
            return [word[part] for word in self.lower]
        if view == "length":
            return [str(len(text)) for text in self.texts]
        if view == "shape":
            return _shapes(self.texts)
        return self.lower if view == "lower" else self.texts


def _unique(codes: Array, size: int) -> tuple[list[int], Array]:
    """Give the different codes, and each row's index among them. If `size` values are few, that needs no sorting."""
    if size > 10 * len(codes):
        used, indices = np.unique(codes, return_inverse=True)
        return used.tolist(), indices
    is_used = np.zeros(size, bool)
    is_used[codes] = True
    return np.flatnonzero(is_used).tolist(), (is_used.cumsum() - 1).take(codes)


class _Column:
    """The different tokens that some rows have, and each row's index among them."""

    def __init__(self, column: CategoryColumn, neighbours: Callable[[int], Array]) -> None:
        values = (*column.values, "")  # the last is for the code -1
        used, self.codes = _unique(column.codes, len(values))
        self.tokens = _Tokens([values[at] for at in used])
        self._neighbours = neighbours

    def pairs(self) -> tuple[list[str], Array]:
        """Give the different pairs of a token and the next one, and each row's index among them."""
        words = [*self.tokens.lower, _NONE]
        following = np.append(self.codes, len(words) - 1)[self._neighbours(1)]
        pairs, codes = _unique(self.codes * len(words) + following, len(words) ** 2)
        return [f"{words[pair // len(words)]} {words[pair % len(words)]}" for pair in pairs], codes


class _Coder:
    """Codes the views of one column. It remembers each token's codes, since the next rows have mostly the same ones."""

    def __init__(self, views: list[View]) -> None:
        self.values = {view["view"]: (*view["values"], _NONE) for view in views}
        self._places = {view["view"]: {value: at for at, value in enumerate(view["values"])} for view in views}
        self._remembered: dict[str, bytes] = {}

    def codes(self, column: _Column) -> dict[str, Array]:
        """For each view, give each row's index among its `values`, or -1."""
        codes = {}
        if views := [view for view in self.values if view != "pair"]:
            by_view = self._of_tokens(column.tokens.texts, views).T
            codes = {view: own.take(column.codes) for view, own in zip(views, by_view, strict=True)}
        if "pair" in self.values:
            pairs, indices = column.pairs()
            codes["pair"] = self._looked_up("pair", pairs).take(indices)
        return codes

    def _of_tokens(self, texts: Sequence[str], views: list[str]) -> Array:
        if len(remembered := self._remembered) > _MOST_REMEMBERED:
            remembered = self._remembered = {}  # another thread may still be reading the old one
        if new := [text for text in texts if text not in remembered]:
            tokens = _Tokens(new)
            rows = np.column_stack([self._looked_up(view, tokens.viewed(view)) for view in views])
            remembered.update(zip(new, rows.view(f"V{rows[0].nbytes}").ravel().tolist(), strict=True))
        return np.frombuffer(b"".join([remembered[text] for text in texts]), np.int32).reshape(-1, len(views))

    def _looked_up(self, view: str, values: Sequence[str]) -> Array:
        return np.fromiter(map(self._places[view].get, values, repeat(-1)), np.int32, len(values))


class WindowCoding(FittedTransform, name="window_coding"):
    needs_sequences: ClassVar[bool] = True

    views: list[View]
    number_offsets: list[int]

    def __repr__(self) -> str:
        return f"WindowCoding({len(self.views)} views)"

    def __getstate__(self) -> dict[str, Any]:
        return self.to_json()

    @cached_property
    def _coders(self) -> dict[str, _Coder]:
        return {column: _Coder(list(views)) for column, views in groupby(self.views, lambda view: view["column"])}

    def apply_to_table(self, table: Table) -> Table:
        neighbours = cache(table.info.require_sequences("this model").neighbours)
        if table.number_names and not table.numbers.sparse:
            table = self._with_neighbouring_numbers(table, neighbours)
        return replace(table, categories=tuple(self._categories(table, neighbours)))

    def _categories(self, table: Table, neighbours: Callable[[int], Array]) -> Iterator[CategoryColumn]:
        columns = {column.name: column for column in table.categories}
        coded = {name: coder.codes(_Column(columns[name], neighbours)) for name, coder in self._coders.items()}
        for view in self.views:
            column, kind = view["column"], view["view"]
            values = self._coders[column].values[kind]
            codes = np.append(coded[column].pop(kind), np.int32(len(values) - 1))
            name = column if kind == "text" else f"{column}.{kind}"
            for offset in view["offsets"]:
                shifted = codes.take(neighbours(offset)) if offset else codes[:-1]
                yield CategoryColumn(_at_offset(name, offset), shifted, values, len(table.number_names))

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
            cells = _Column(column, sequences.neighbours)
            for view, offsets in (self._token_views(column) if column is token else self._other_views()).items():
                if offsets:
                    values = sorted(set(cells.pairs()[0] if view == "pair" else cells.tokens.viewed(view)))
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
