"""The one step from cells to a Table."""

import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from pla_flow import Array, CategoryColumn, Context, DataError, Schema, Source, Table
from pla_flow.toolkit import Labels, RowInfo, features_of, find_column, listing, row_blocks
from pla_flow_plugins.loaders.tabular.options import ColumnOptions
from pla_flow_plugins.loaders.tabular.reading import Reading, Rules
from pla_flow_plugins.loaders.tabular.roles import ends_in_totals, why_not_numbers, why_not_text
from pla_flow_plugins.loaders.tabular.table import Cells


def table_from(table: Cells, loader: ColumnOptions, context: Context) -> Table:
    if not len(table.lines):
        raise DataError(f"{table.source} has a header but no rows of data")
    try:
        return Conversion(loader, table, context).dataset()
    except DataError as error:
        message = str(error) if str(error).startswith(table.source) else f"{table.source}: {error}"
        raise DataError("\n".join([message, *table.notes])) from None


class Conversion:
    def __init__(self, loader: ColumnOptions, table: Cells, context: Context) -> None:
        self.loader, self.table, self.like, self.labelled = loader, table, context.like, context.labelled
        self.rules = Rules(
            loader.missing, loader.match_case, getattr(loader, "decimal", None), context.like is not None
        )
        self.names = _column_names(table, context.like, context.labelled)
        self.ignored: dict[str, str] = {}
        self.features: dict[str, Array] = {}
        self.categories: dict[str, list[str]] = {}
        self.units: dict[str, str] = {}

    def dataset(self) -> Table:
        loader, table = self.loader, self.table
        label = self._label_column()
        weight = None if loader.weight is None else find_column(loader.weight, self.names, "weight")
        if self.like:
            self._read_like(self.like)
        else:
            self._read_features({label: "the label", weight: "the row weights"})
        self._check_for_totals()
        y, classes = (None, []) if label is None else self._reading(label).categories()
        weights = None if weight is None else self._reading(weight).numbers()
        rows: Any = slice(None) if y is None or label is None else self._complete_rows(y, label, weights)
        if y is not None and not isinstance(rows, slice):
            y = y[rows]
            used = np.bincount(y, minlength=len(classes)) > 0
            y, classes = ((np.cumsum(used) - 1)[y], [name for name, there in zip(classes, used, strict=True) if there])
        source = Source(
            name=table.source,
            unit=table.unit,
            label=None if label is None else self.names[label],
            columns=tuple(self.names),
            named=table.header is not None,
            ignored=self.ignored,
            read_as=table.read_as,
            notes=tuple(table.notes),
            memory=table.memory | {"units": self.units},
        )
        lines = table.lines[rows]
        info = RowInfo(len(lines), source, lines, None if weights is None else weights[rows])
        numbers, categories = dict[str, Array](), []
        for name, values in self.features.items():
            if name in self.categories:
                categories.append(CategoryColumn.of_indices(name, values[rows], self.categories[name], len(numbers)))
            else:
                numbers[name] = values[rows]
        X = _side_by_side(list(numbers.values())) if numbers else np.zeros((len(lines), 0))
        labels = None if y is None else Labels.of(y, classes, info)
        return Table(features_of(X), tuple(numbers), tuple(categories), labels, info)

    def _reading(self, position: int) -> Reading:
        return Reading(self.table, position, self.names[position], self.rules)

    def _check_for_totals(self) -> None:
        table = self.table
        if not ends_in_totals(table, [values for name, values in self.features.items() if name not in self.categories]):
            return
        if self.labelled:
            raise DataError(
                f"{table.place(-1)} looks like a row of totals. To leave it out, set `skip_lines: [-1]`. "
                "If it is data, set `last_row_is_data: true`."
            )
        table.notes.append("The last row looks like totals, and is predicted like any other.")

    def _label_column(self) -> int | None:
        if not self.labelled:
            return None
        wanted = self.loader.label
        if wanted is None and self.like and self.like.label:
            wanted = self.like.label
        return find_column(-1 if wanted is None else wanted, self.names, "label")

    def _positions(self, option: str) -> list[int]:
        # An empty last column is no column to us, but people know it by the name that pandas gives it.
        wanted = [w for w in getattr(self.loader, option) or [] if w in self.names or not re.match("Unnamed: ", str(w))]
        return list(dict.fromkeys(find_column(column, self.names, option) for column in wanted))

    def _read_like(self, like: Schema) -> None:
        for name, position in zip(like.features, like.locate(self.names, self.table.source), strict=True):
            self._add(name, self._reading(position), as_text=name in like.categories)
            then, now = like.memory.get("units", {}).get(name, ""), self.units.get(name, "")
            shares = then == "%" and not now and 0 < np.nanmax(np.abs(self.features[name]), initial=0) <= 1
            if shares or (now and now != then and (then or now == "%")):
                raise DataError(
                    f"column {name!r} is in {now or 'no unit'}, and in training was in {then or 'none'}. Convert it."
                )

    def _read_features(self, taken: dict[int | None, str]) -> None:
        asked, unwanted, text = (self._positions("features"), self._positions("ignore"), self._positions("text"))
        if clash := [position for position in asked if position in taken]:
            raise DataError(f"features: {self.names[clash[0]]!r} is {taken[clash[0]]}. Remove it, or set `label`.")
        if clash := [position for position in unwanted if position in taken]:
            raise DataError(f"ignore: {self.names[clash[0]]!r} is {taken[clash[0]]}. Name another with `label`.")
        others = [position for position in range(len(self.names)) if position not in taken]
        for position in asked or others:
            name, reading = self.names[position], self._reading(position)
            if position in unwanted:
                self.ignored[name] = "`ignore`"
            elif asked or position in text:
                self._add(name, reading, as_text=position in text or not reading.looks_numeric)
            elif why := self._add_unless_no_feature(name, reading, first=position == 0 and len(others) > 1):
                self.ignored[name] = why
        self.ignored |= {self.names[p]: "not in `features`" for p in others if asked and p not in asked}
        if not self.features:
            left = (
                f" Left out: {listing(f'{name} ({why})' for name, why in self.ignored.items())}."
                if self.ignored
                else ""
            )
            hint = " Name some with `features`." if self.ignored else " Check the file's `separator`."
            raise DataError(f"there is no feature column beside the label.{left}{hint}")

    def _add_unless_no_feature(self, name: str, reading: Reading, *, first: bool) -> str | None:
        if not reading.plain_count and not reading.present:
            return "empty"
        if why := why_not_text(reading):
            return why
        self._add(name, reading, as_text=not reading.looks_numeric)
        if name in self.categories:
            return None
        if why := why_not_numbers(name, self.features[name], named=self.table.header is not None, first=first):
            del self.features[name]
        return why

    def _add(self, name: str, reading: Reading, *, as_text: bool) -> None:
        if not as_text:
            self.features[name] = reading.numbers()
            self.units |= {name: reading.unit} if reading.unit else {}
            return
        codes, values = reading.categories()
        self.features[name] = np.where(codes < 0, np.nan, codes)
        self.categories[name] = [v.lower() if v.lower() in ("true", "false") else v for v in values]

    def _complete_rows(self, y: Array, label: int, weights: Array | None) -> Any:
        lacking = y < 0
        if not self.loader.drop_missing:
            if lacking.any():
                row = int(lacking.argmax())
                default = self.loader.label is None and not self.like
                raise DataError(
                    f"{self.table.place(row, self.names[label])}: the label is missing. Fill it in, or set "
                    "`drop_missing: true`."
                    + (" This is the last column: if another is the label, name it with `label`." if default else "")
                    + self.table.way_to_skip(row)
                )
            return slice(None)
        for values in (*self.features.values(), *([] if weights is None else [weights])):
            lacking |= np.isnan(values)
        if lacking.all():
            raise DataError("`drop_missing` leaves no rows. Use `ignore` for a mostly empty column, or `impute`.")
        if not lacking.any():
            return slice(None)
        self.table.notes.append(f"Dropped {lacking.sum():,} of {len(y):,} rows for their missing cells.")
        return np.flatnonzero(~lacking)


def _column_names(table: Cells, like: Schema | None, labelled: bool) -> list[str]:
    if table.header is not None:
        while (
            len(table.columns) > 1
            and not table.header[0]
            and not any(table.columns[0].cell(r) for r in range(len(table.lines)))
        ):
            del table.header[0], table.columns[0]  # the table starts further right
    count = len(table.columns)
    names = [name or f"Unnamed: {at}" for at, name in enumerate(table.header or [])]
    seen: Counter[str] = Counter()
    for at, name in enumerate(list(names)):
        if seen[name]:
            names[at] = f"{name}.{seen[name]}"
            table.notes.append(f"The name {name!r} is used again, so that column is {names[at]!r}.")
        seen[name] += 1
    if like is None or (names and (like.named or None not in like.find(names))):
        return names or [f"c{at}" for at in range(count)]
    columns = list(like.columns or [*like.features, like.label or "label"])
    unlabelled = [name for name in columns if name != (like.label or "label")]
    if count == len(columns) or (count == len(unlabelled) and not labelled):
        return columns if count == len(columns) else unlabelled
    raise DataError(
        f"{table.source} has {count} columns, and no names to match them by. It needs the {len(columns)} of the "
        f"training data ({listing(columns)})" + ("." if labelled else f", or {len(unlabelled)} without the label.")
    )


def _side_by_side(columns: list[Array]) -> Array:
    X = np.empty((len(columns[0]), len(columns)))
    blocks = list(row_blocks(*X.shape, max(1 << 17, 1000 * len(columns))))

    def fill(part: list[slice]) -> None:
        for rows in part:
            X[rows] = np.array([column[rows] for column in columns]).T

    # Most of the time goes on first touching fresh memory, which two threads do twice as fast.
    with ThreadPoolExecutor(1) as other:
        second_half = other.submit(fill, blocks[len(blocks) // 2 :])
        fill(blocks[: len(blocks) // 2])
        second_half.result()
    return X
