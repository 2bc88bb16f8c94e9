"""Where rows came from, and what else is known of them apart from their features and labels."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np

from pla_flow.cells.spec import ColumnSpec
from pla_flow.data.arrays import Array, read_only, row_blocks, take_rows
from pla_flow.data.features import Selection
from pla_flow.data.sequences import Sequences
from pla_flow.errors import DataError

Boundary: TypeAlias = Any  # a Model, which is defined a layer above
LabelType = Literal["bool", "text"]  # without it, True would be answered as text, and the text "1" as a number


@dataclass(frozen=True)
class Layout:
    """How a table lay in its file. Each new file's layout is guessed again, and this one only settles a doubt."""

    encoding: str | None = None  # a code page, or None for Unicode
    separator: str | None = None
    # The rows that were not data. Each is known by the digest of its cells, and found quickly by a piece of its text.
    skipped: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Source:
    """Where a loader's rows came from and how they were read, for messages and `inspect`."""

    name: str = "the data"
    unit: str = "row"  # what the rows' numbers count
    label: str | None = None
    columns: tuple[str, ...] = ()  # every column of a table, used or not
    named: bool = False  # whether the file itself names its columns
    specs: Mapping[str, ColumnSpec] = field(default_factory=dict)  # what each column is, if the loader says
    read_as: Mapping[str, Any] = field(default_factory=dict)  # the options that the loader worked out
    notes: tuple[str, ...] = ()
    label_type: LabelType | None = None
    layout: Layout = field(default_factory=Layout)
    files: tuple[str, ...] = ()  # if there are several
    repeated_ids: tuple[str, ...] = ()  # id columns whose values repeat, with the best one to group by first
    image_shape: tuple[int, int] | None = None  # the height and width, if the columns are pixels, row by row

    @property
    def ignored(self) -> dict[str, str]:
        """The columns that are left out, each with the reason."""
        return {name: spec.reason for name, spec in self.specs.items() if spec.kind == "left out"}

    @property
    def prose(self) -> tuple[str, ...]:
        """The left-out columns that hold sentences."""
        return tuple(name for name, spec in self.specs.items() if spec.holds == "text")


@dataclass(frozen=True)
class RowInfo:
    """How many rows there are, where they came from, and their weights."""

    count: int
    source: Source = field(default_factory=Source)
    given_numbers: Array | None = None
    weights: Array | None = None
    boundary: Boundary = None  # the true one, where a generator knows it
    given_positions: Array | None = None
    files: Array | None = None  # each row's index among the source's files, if it has several
    cells: Mapping[str, Array] = field(default_factory=dict)  # the text of the context's `carried` columns
    keys: Array | None = None  # each row's group or time, as a number, which every split respects
    keys_are_times: bool = False
    sequences: Sequences | None = None  # no split, sample or block cuts through one

    @property
    def groups(self) -> Array | None:
        """The rows of a group are not independent of each other."""
        if self.keys is not None and not self.keys_are_times:
            return self.keys
        return self.sequences.keys if self.sequences else None

    def blocks(self, width: int, cells: int) -> Iterator[slice]:
        """Cut the rows into blocks of about this many cells."""
        if self.sequences and self.count * width > cells:
            return self.sequences.blocks(max(1, cells // width))
        return row_blocks(self.count, width, cells)

    def require_sequences(self, user: object) -> Sequences:
        if self.sequences is None:
            raise DataError(
                f"{user} needs rows that belong to sequences, and {self.source.name} names none. Give the loader the "
                "option `sequence: COLUMN`. With `predict` or `evaluate`, that is --set sequence=COLUMN."
            )
        return self.sequences

    @cached_property
    def positions(self) -> Array:
        """Each row's position in the loaded data, from 0."""
        return read_only(np.arange(self.count) if self.given_positions is None else self.given_positions)

    @cached_property
    def numbers(self) -> Array:
        """Each row's number in its source, from 1: for a text file, its line."""
        return read_only(self.positions + 1 if self.given_numbers is None else self.given_numbers)

    def place(self, row: int) -> str:
        """Name one row for a message."""
        name = self.source.name if self.files is None else self.source.files[self.files[row]]
        return f"{name}, {self.source.unit} {self.numbers[row]}"

    def take(self, rows: Selection) -> RowInfo:
        def part(values: Array | None) -> Array | None:
            return None if values is None else read_only(take_rows(values, rows))

        if (positions := part(self.given_positions)) is None:
            positions = np.arange(*rows.indices(self.count)) if isinstance(rows, slice) else rows
        return replace(
            self,
            count=len(positions),
            given_numbers=part(self.given_numbers),
            weights=part(self.weights),
            given_positions=positions,
            files=part(self.files),
            cells={name: values[rows] for name, values in self.cells.items()},
            keys=part(self.keys),
            sequences=self.sequences and Sequences(self.sequences.keys[rows]),
        )

    def counted_afresh(self) -> RowInfo:
        """Count the positions from 0 again, as if the loader had given only these rows."""
        return replace(self, given_numbers=self.numbers, given_positions=None)
