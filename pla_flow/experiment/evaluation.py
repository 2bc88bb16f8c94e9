"""Scores saved models on the same labelled rows: in all, by group, and against each other."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pla_flow.cells.spec import ColumnSpec
from pla_flow.cells.spelling import normalised
from pla_flow.components.bases import Loader
from pla_flow.components.context import Context
from pla_flow.data.arrays import Array, distinct
from pla_flow.data.date_formats import date_specs, read_dates, with_date_format
from pla_flow.data.labels import Labels
from pla_flow.data.split_keys import as_datetimes, dates_option, group_names
from pla_flow.data.table import Table
from pla_flow.errors import DataError
from pla_flow.model.classes import relabelled, with_rare_labels
from pla_flow.model.loading import load
from pla_flow.model.predictor import Predictor
from pla_flow.model.quality.uncertainty import Answers, difference
from pla_flow.text.names import MISSING_NAME, counted, find_name, in_order, listing, match_names, never_saw

_COMPARED = ("auc", "accuracy", "balanced_accuracy", "log_loss")
_BINS = 10
_MOST_GROUPS = 1000

Groups = dict[str, Array]  # the positions of each group's rows
Read = Callable[[Loader], tuple[Table, Groups]]


def evaluation(
    models: Sequence[tuple[str, Predictor]], read_for: Callable[[Predictor, Read], tuple[Table, Groups]], by: str | None
) -> dict[str, Any]:
    """Each model comes with its name. `read_for` makes a loader for a model, and calls the given function with it."""
    _require_same_classes(models)
    entries, answers, lines, notes = [], [], [], list[str]()
    fetched: dict[Any, Any] = {}  # a server's table may change at any moment, so it is fetched only once
    for name, model in models:
        table, groups = read_for(model, _reader(model, by, fetched))
        lines.append(table.info.numbers)
        if not np.array_equal(lines[0], lines[-1]):
            raise DataError(
                f"the models would be scored on different rows of {table.source.name}. "
                "Use `drop_missing: label`, which leaves out the same rows for each model."
            )
        schema = model.preparation.schema
        aligned = schema.align(table)
        answers.append(Answers.of(model, aligned))
        entry = {"model": name, "classes": list(model.class_names), **_measured(answers[-1])}
        if by is not None:
            entry["groups"] = {value: _measured(answers[-1].take(rows)) for value, rows in groups.items()}
        entries.append(entry)
        notes += table.source.notes
        for column, values in schema.unseen(table).items():
            notes.append(f"In {column!r}, {never_saw(values, schema.fewest_rows)}")
        drift = model.drift(())
        drift.add(aligned)
        if (verdict := drift.verdict()) and verdict.refuses:
            notes.append(f"{verdict.text} So `predict` would refuse these rows for {name}.")
    for entry, own in zip(entries[1:], answers[1:], strict=True):
        entry["against_first"] = _compared(answers[0], own)
    return {"rows": len(lines[0]), "by": by, "models": entries, "notes": list(dict.fromkeys(notes))}


def _require_same_classes(models: Sequence[tuple[str, Predictor]]) -> None:
    (first_name, first), *others = models
    for name, model in others:
        if set(map(normalised, model.class_names)) != set(map(normalised, first.class_names)):
            raise DataError(
                f"{first_name} has the classes {listing(first.class_names)}, and {name} has "
                f"{listing(model.class_names)}. They cannot be compared, so evaluate each by itself."
            )


def _reader(model: Predictor, by: str | None, fetched: dict[Any, Any]) -> Read:
    def read(loader: Loader) -> tuple[Table, Groups]:
        carried = () if by is None else (by,)
        context = Context(stage="test", like=model.schema, carried=carried, fetched=fetched)
        table = _in_classes_of(model, load(loader, context))
        if by is None:
            return table, {}
        groups = _groups(table, by, _spec_of(by, model, loader))
        return replace(table, info=replace(table.info, cells={})), groups

    return read


def labelled_rows(model: Predictor, loader: Loader) -> Table:
    return _reader(model, None, {})(loader)[0]


def _in_classes_of(model: Predictor, table: Table) -> Table:
    """Label the rows as in training, where `positive` or `negative` may have joined classes or left some out."""
    classes, spec = model.class_names, model.preparation.schema.label_spec
    known = tuple(spec.values) if spec else ()
    for one, rest in ((0, 1), (1, 0)) if len(classes) == 2 else ():
        if classes[rest] == f"not {classes[one]}" and classes[rest] not in (*known, *table.class_names):
            table = relabelled(table, known) if known else table
            place = find_name(classes[one], table.class_names)
            return replace(table, labels=Labels(np.where(table.y == place, one, rest), classes))
    places = match_names(known, classes)
    others = [name for name, place in zip(known, places, strict=True) if place is None]
    if len(classes) > 2 or not others:
        return relabelled(table, with_rare_labels(table, classes))
    table = relabelled(table, (*classes, *others))
    if not len(rows := np.flatnonzero(table.y < len(classes))):
        raise DataError(f"{table.source.name} has no rows of the model's classes, which are {listing(classes)}")
    if left_out := len(table) - len(rows):
        note = f"Left out {counted(left_out, 'row')}, since the model only tells {classes[0]!r} from {classes[1]!r}."
        source = replace(table.source, notes=(*table.source.notes, note))
        table = replace(table, info=replace(table.info, source=source)).take(rows)
    return replace(table, labels=Labels(table.y, classes))


def _spec_of(column: str, model: Predictor, loader: Loader) -> ColumnSpec:
    """Give the spec of the `--by` column. It is a date only if the loader's `dates` or the model has its format."""
    formats = getattr(loader, "dates", None)
    if isinstance(formats, dict) and (at := find_name(column, list(formats), columns=True)) is not None:
        return ColumnSpec("date", date_format=list(formats.values())[at])
    schema = model.preparation.schema
    at = find_name(column, schema.features, columns=True)
    return ColumnSpec("category") if at is None else schema.spec_of(schema.features[at])


def _groups(table: Table, column: str, spec: ColumnSpec) -> Groups:
    cells, codes = distinct(table.info.cells[column])
    texts = [cell.strip() for cell in cells]
    names = _months(texts, spec, column)
    if names is None:
        first_spelling: dict[str, str] = {}
        names = [
            MISSING_NAME if spec.is_missing(text) else first_spelling.setdefault(group, text)
            for text, group in zip(texts, group_names(texts, spec), strict=True)
        ]
    ordered = [*in_order(set(names) - {MISSING_NAME}), *({MISSING_NAME} & set(names))]
    if len(ordered) > _MOST_GROUPS:
        raise DataError(
            f"--by: {column!r} has {len(ordered):,} different values, and at most {_MOST_GROUPS:,} can be groups. "
            "Name a column of categories or dates."
        )
    place_of = {name: place for place, name in enumerate(ordered)}
    places = np.array([place_of[name] for name in names], np.int16)[codes]
    parts = np.split(np.argsort(places, kind="stable"), np.bincount(places).cumsum()[:-1])
    return dict(zip(ordered, parts, strict=True))


def _months(texts: list[str], spec: ColumnSpec, column: str) -> list[str] | None:
    """Give each cell's month, such as 2024-03, or None if the cells are not dates."""
    if spec.kind == "date":
        specs = [with_date_format(texts, spec, spec.date_format)]
    else:
        specs = date_specs(texts, replace(spec, kind="date"))
    readings = []
    for found in specs:
        moments = read_dates(texts, found)
        if moments.unreadable.any():
            cell = texts[int(moments.unreadable.argmax())]
            raise DataError(f"--by: {cell!r} in {column!r} does not have the format {found.date_format}. Correct it.")
        months, codes = np.unique(as_datetimes(moments.seconds).astype("datetime64[M]"), return_inverse=True)
        readings.append(np.where(np.isnat(months), MISSING_NAME, months.astype(str)).astype(object)[codes].tolist())
    if any(other != readings[0] for other in readings[1:]):
        options = " or ".join(f"`{dates_option(column, found.date_format)}`" for found in specs)
        raise DataError(
            f"--by: the dates in {column!r} can be read with the day or the month first. Give the loader option "
            f"{options}, as in --set 'dates={{{column}: \"{specs[0].date_format}\"}}'."
        )
    return readings[0] if readings else None


def _measured(answers: Answers) -> dict[str, Any]:
    return {**answers.metrics, "intervals": answers.intervals(), "calibration": _calibration(answers)}


def _calibration(answers: Answers) -> dict[str, Any] | None:
    """Compare probabilities with true rates: of the positive class or, with more classes, of the predicted one."""
    if answers.decision.slope is None:
        return None
    said = answers.decision.probability(answers.scores)
    happened = answers.y == (1 if answers.scores.ndim == 1 else answers.predicted)
    bins = np.minimum(said * _BINS, _BINS - 1).astype(np.intp)
    sizes, expected, actual = (np.bincount(bins, weights).tolist() for weights in (None, said, happened))
    return {
        "error": float(np.abs(np.subtract(expected, actual)).sum() / len(said)),
        "probability": float(said.mean()),
        "rate": float(happened.mean()),
        "bins": [
            {
                "from": at / _BINS,
                "to": (at + 1) / _BINS,
                "rows": size,
                "probability": expected[at] / size,
                "rate": actual[at] / size,
            }
            for at, size in enumerate(sizes)
            if size
        ],
    }


def _compared(first: Answers, other: Answers) -> dict[str, Any]:
    compared = {}
    for found in filter(None, (difference(first, other, metric) for metric in (*first.ratios, *_COMPARED))):
        change, margin = found.second - found.first, found.margin()
        compared[found.metric] = {
            "difference": change,
            "interval": [change - margin, change + margin],
            "beyond_chance": abs(change) > margin,
            "better": found.drop < 0,
        }
    return compared
