"""Names a table's columns, and matches those of later files to them."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from pla_flow import DataError, Schema
from pla_flow.toolkit import listing, match_names
from pla_flow_plugins.loaders.tabular.source import CellSource


@dataclass(frozen=True)
class ColumnNames:
    names: list[str]
    places: list[int]  # of each in the first file
    notes: list[str]


def name_columns(source: CellSource, empty: Collection[int], like: Schema | None, *, labelled: bool) -> ColumnNames:
    """A column at either end that has no name and is `empty` is no column."""
    header = source.header
    places = list(range(source.width))

    def is_spare(at: int) -> bool:
        expected = like is not None and header is None and len(places) <= len(like.columns)
        return len(places) > 1 and at in empty and not (header and header[at]) and not expected

    while is_spare(places[-1]):
        places.pop()
    while header and is_spare(places[0]):
        del places[0]
    given = [header[at] or f"Unnamed: {position}" for position, at in enumerate(places)] if header else []
    names, notes = _made_unique(given)
    if like is None:
        names = names or [f"c{at}" for at in range(len(places))]
    elif not names or (not like.named and None in like.find(names)):
        names = _by_position(source, len(places), like, labelled=labelled)
    return ColumnNames(names, places, notes)


def _made_unique(given: list[str]) -> tuple[list[str], list[str]]:
    """Give the names, numbered as pandas numbers repeated ones, and a note on each such."""
    names, notes = [], []
    seen: Counter[str] = Counter()
    for name in given:
        if name in seen:
            names.append(f"{name}.{seen[name]}")
            notes.append(f"The name {name!r} is used again, so that column is {names[-1]!r}.")
        else:
            names.append(name)
        seen[name] += 1
    return names, notes


def _by_position(source: CellSource, count: int, like: Schema, *, labelled: bool) -> list[str]:
    label = like.label or "label"
    columns = list(like.columns or [*like.features, label])
    if count == len(columns):
        return columns
    unlabelled = [name for name in columns if name != label]
    if count == len(unlabelled) and not labelled:
        return unlabelled
    ending = "." if labelled else f", or {len(unlabelled)} without the label."
    raise DataError(
        f"{source.name} has {count} columns, and no names to match them by. It needs the {len(columns)} of the "
        f"training data ({listing(columns)}){ending}"
    )


def places_in(source: CellSource, first: CellSource, columns: ColumnNames) -> list[int | None]:
    """Give where each column stands in a file: by name or, in files without names, by position."""
    if source is first:
        return list(columns.places)
    if source.header is None or first.header is None:
        if source.width != first.width or (source.header and not first.header):
            raise DataError(
                f"{source.name} and {first.name} cannot be matched: one has no header, and they are not alike. "
                "Give all files the same columns, or narrow `path`."
            )
        return list(columns.places)
    own = name_columns(source, empty=(), like=None, labelled=True)
    return [None if at is None else own.places[at] for at in match_names(columns.names, own.names, columns=True)]
