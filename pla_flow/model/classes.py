"""Chooses the classes to train on, by `positive` and `negative`, and refuses labels that are not classes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pla_flow.cells.spec import ColumnSpec
from pla_flow.cells.spelling import is_number, label_text
from pla_flow.components.bases import Loader
from pla_flow.data.arrays import Array, dense
from pla_flow.data.labels import Labels
from pla_flow.data.table import Table
from pla_flow.errors import DataError
from pla_flow.text.names import find_class, in_order, listing, match_names, suggestion

_MOST_CLASSES = 1000
_MOST_UNKNOWN = 0.1  # of the test rows; with more, the labels are probably of another kind
_MOST_EXERCISE_ROWS = 10
_USUAL_PAIRS = (("-1", "1"), ("0", "1"))


def _require_classes(table: Table, loader: Loader) -> None:
    """Refuse labels that are all the same, or that look like measurements."""
    names, source = table.class_names, table.source
    labels = f"the label column {source.label!r}" if source.label else "the label"
    if len(names) < 2:
        trouble = f"{labels} has only one class, {names[0]!r}, and training needs two."
        if len(table) <= _MOST_EXERCISE_ROWS:
            trouble += " For an exercise on one class, list the first weights under `init`."
    else:
        measured = all(map(is_number, names)) and any("." in name for name in names)
        mostly_different = len(names) > len(table) / 2 and len(names) >= (4 if measured else 8)
        too_many = mostly_different or len(names) > (20 if measured else _MOST_CLASSES)
        if loader.many_classes or loader.classes or loader.positive is not None or not too_many:
            return
        trouble = (
            f"{labels} does not look like classes: it has {len(names):,} different values in {len(table):,} rows "
            f"({listing(names, 4)}). If they are classes, set `many_classes: true` under `load`."
        )
    likely = _class_like_columns(table) if source.label else []
    way_out = f" These columns look like classes: {listing(likely)}. Name one with `label`." if likely else ""
    raise DataError(f"{source.name}: {trouble}{way_out}" + "".join(f"\n{note}" for note in source.notes))


def _class_like_columns(table: Table) -> list[str]:
    sample = dense(table.numbers.part(slice(None, None, max(1, len(table) // 2000)))[:, :500])
    counts = {
        name: len(np.unique(cells[~np.isnan(cells)])) for name, cells in zip(table.number_names, sample.T, strict=False)
    }
    counts |= {column.name: sum(map(bool, column.values)) for column in table.categories}
    most = max(2, min(12, len(sample) // 2))
    return [name for name in table.names if 2 <= counts.get(name, 0) <= most]


def chosen(table: Table, loader: Loader) -> Table:
    """Apply `positive` and `negative`."""
    names = table.class_names
    positive = _find(table, "positive", loader.positive)
    negative = _find(table, "negative", loader.negative)
    if positive is not None and positive == negative:
        raise DataError(f"`positive` and `negative` are both {names[positive]!r}. Name two different classes.")
    if positive is not None and negative is not None:
        pair = names[negative], names[positive]
        if table.info.sequences and len(names) > 2:
            raise DataError("`positive` with `negative` would drop rows from the middle of sequences. Remove one.")
        if len(rows := np.flatnonzero((table.y == positive) | (table.y == negative))) < len(table):
            if not len(rows):
                raise DataError(f"{table.source.name} has no rows of the classes {listing(pair)}")
            table = table.take(rows)
            table = replace(table, info=table.info.counted_afresh())
        return _with_labels(table, table.y == positive, pair)
    if (one := negative if positive is None else positive) is None:
        return table
    rest = names[1 - one] if len(names) == 2 else f"not {names[one]}"
    if positive is None:
        return _with_labels(table, table.y != one, (names[one], rest))
    return _with_labels(table, table.y == one, (rest, names[one]))


def _with_labels(table: Table, indices: Array, classes: Sequence[str]) -> Table:
    return replace(table, labels=Labels(indices.astype(np.int64), tuple(classes)))


def _find(table: Table, option: str, label: str | None) -> int | None:
    if label is None:
        return None
    if (found := find_class(label, table.class_names)) is None:
        raise DataError(
            f"{option}: {table.source.name} has no class {label!r}.{suggestion(label, table.class_names)} "
            f"The classes are {listing(table.class_names, 30)}."
        )
    return found


def _places_among(classes: Sequence[str], labels: Sequence[str]) -> list[int | None]:
    return list(map(ColumnSpec("category", values=tuple(classes), is_label=True).place, labels))


def relabelled(table: Table, classes: Sequence[str], whose: str = "the training labels") -> Table:
    """Give test rows the training data's class indices. Letter case and a final full stop may differ."""
    names = table.class_names
    places = _places_among(classes, names)
    if None in places:
        code = places.index(None)
        raise DataError(
            f"{table.info.place(int((table.y == code).argmax()))}: the label {names[code]!r} is not among "
            f"{whose}, which are {listing(map(repr, classes))}. Correct it, or spell them alike in both."
        )
    return _with_labels(table, np.array(places)[table.y], classes)


def _with_absent_classes(table: Table, count: int) -> Table:
    """Add the classes that have first weights but no rows. Only the labels -1 and 1, or 0 and 1, can be guessed."""
    for pair in _USUAL_PAIRS if count == 2 else ():
        if None not in match_names(table.class_names, pair):
            return relabelled(table, pair)
    raise DataError(
        f"{table.source.name}: `init` has weights for {count} classes, but the rows have only "
        f"{listing(map(repr, table.class_names))}. Name all {count} with `classes: [...]` under `load`."
    )


def with_rare_labels(table: Table, classes: Sequence[str]) -> tuple[str, ...]:
    """Give the classes and, for sequences, the labels that only a few test rows have. Those rows count as wrong.

    The user cannot simply remove such a row, because it is part of a sequence.
    """
    if not table.info.sequences:
        return tuple(classes)
    new = [code for code, place in enumerate(_places_among(classes, table.class_names)) if place is None]
    is_rare = np.isin(table.y, new).mean() <= _MOST_UNKNOWN
    return (*classes, *(table.class_names[code] for code in new if is_rare))


def for_training(table: Table, loader: Loader, known: Sequence[str] | None, with_weights: int = 0) -> Table:
    """Check a loader's labels, against the `known` classes of a saved model if there is one.

    If the first weights are given for `with_weights` classes, some of those may have no rows.
    """
    if loader.classes:
        table = relabelled(table, in_order(set(map(label_text, loader.classes))), "`classes`")
        if table.y.min() == table.y.max() and not with_weights:
            raise DataError(
                f"{table.source.name} has only one class, {table.class_names[table.y[0]]!r}, and training needs two."
            )
    elif known is None and len(table.class_names) < with_weights:
        names_one_side = with_weights == 2 and (loader.positive or loader.negative)
        return table if names_one_side else _with_absent_classes(table, with_weights)
    if known is None:
        _require_classes(table, loader)
    elif loader.positive is None and loader.negative is None:
        return relabelled(table, known)
    return table
