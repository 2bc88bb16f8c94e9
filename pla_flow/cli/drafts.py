"""The workflow that `plaflow new workflow` writes for a data file."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from pla_flow.cli.terminal import command_line
from pla_flow.components.bases import Loader
from pla_flow.components.context import Context
from pla_flow.components.registry import Registry
from pla_flow.data.arrays import Array, distinct
from pla_flow.data.describe import describe, kind_of
from pla_flow.data.row_hashes import row_hashes
from pla_flow.data.table import DateColumn, Table
from pla_flow.data.text_column import TextColumn
from pla_flow.errors import DataError
from pla_flow.experiment.predict.files import training_rows
from pla_flow.text.names import listing
from pla_flow.workflow.sections import safe_name

_MOST_SPELT_OUT = 200  # features
_MOST_PINNED = 30  # classes
_FEWEST_TIMES = 10
_MOST_FOLDS = 5
_DAY = 24 * 3600  # seconds
_FEWEST_TO_SPLIT = 10
_FEWEST_FOR_STABLE = 50  # different rows, or groups
_FEWEST_IN_ANY_CLASS = 5  # rows, for a stable split
_FEWEST_IN_MAIN_CLASSES = 20  # rows in each of the two largest classes, for a stable split
_FEWEST_TO_SELECT = 60
_FEWEST_ROWS_STORED = 5  # of a category
_MOST_TO_SELECT = 100_000
_MOST_WORDS_TO_CUT = 200_000  # in all rows; pairs and character n-grams give a row about six times as many features
_MOST_CALIBRATED_SCORES = 10_000_000  # rows times classes
_MOST_ADDITIVE_EFFECTS = 2000  # columns times scores
_MOST_BINNED_CELLS = 100_000_000  # rows times features after `bins`


def with_text_and_dates(data: Table, loader: Loader, progress: Callable[[float], None]) -> Table:
    """Read the file again with the sentences and dates that were left out. A note says why a date cannot be used."""
    prose = data.source.prose
    dates = [name for name, spec in data.source.specs.items() if spec.holds == "date"]

    def read(names: list[str]) -> Table:
        return training_rows(loader, Context(stage="load", progress=progress, as_text=prose, as_dates=tuple(names)))

    notes = {}
    try:
        data = read(dates) if prose or dates else data
    except DataError:
        for name in dates:
            try:
                read([name])
            except DataError as error:
                notes[name] = f"The date {name!r} is left out: {error}"
        data = read(dates := [name for name in dates if name not in notes])
    # Dates within one day, such as the time of an export, have no calendar part to learn from.
    brief = {date.name for date in data.dates if np.nanmax(date.seconds) - np.nanmin(date.seconds) < _DAY}
    if brief & set(dates):
        data = read([name for name in dates if name not in brief])
    source = replace(data.source, notes=(*data.source.notes, *notes.values()))
    return replace(data, info=replace(data.info, source=source))


def draft_workflow(file: Path, loader: Loader, given: list[str], data: Table, plugins: Sequence[Path]) -> str:
    """How it trains depends only on the number of rows and columns, and on the kinds of columns."""
    found = describe(data)
    options = loader.model_dump(mode="json", include={*given, "path", "url_env"})
    options |= {key: _relative(value, file) for key, value in loader if key in options and isinstance(value, Path)}
    time = next((date for date in data.dates if _can_split_by(date, data.y)), None)
    paragraphs = [
        _heading_lines(file, Path(options["path"]).name if "path" in options else data.source.name, found["rows"]),
        [f"plugins: {_value([_relative(plugin, file) for plugin in plugins])}"] if plugins else [],
        _load_lines(loader, options, found),
    ]
    own = Registry(plugins).draft(data)
    paragraphs += (
        [own]
        if own
        else [
            _split_lines(data, loader, found["classes"], time),
            _transform_lines(data),
            _additive_lines(data) if _suits_additive(data) else _logistic_lines(data, found["classes"], time),
            _calibration_lines(data),
            [_report_line(data)],
        ]
    )
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines) + "\n"


def _relative(path: Path, workflow: Path) -> str:
    path = path.parent.resolve() / path.name
    folder = workflow.parent.resolve()
    nearby = path.parts[:2] == folder.parts[:2]
    return (Path(os.path.relpath(path, folder)) if nearby else path).as_posix()


def _heading_lines(file: Path, data_name: str, rows: int) -> list[str]:
    latest = f"runs/{safe_name(file.stem)}/latest"
    commands = [["run", file.name], ["explain", latest], ["predict", latest, "NEW_ROWS"]]
    return [
        _comment(f"Trains on {data_name}: {rows:,} rows."),
        "#",
        *(_comment(f"  plaflow {command_line(*command)}") for command in commands),
    ]


def _load_lines(loader: Loader, options: dict[str, Any], found: dict[str, Any]) -> list[str]:
    unwritten = dict(options)
    lines = ["load:", f"  use: {loader.name}"]
    if "url_env" in options:
        lines.append("  # This variable holds the server's URL. For a scheduled run, set it in ~/.plaflow.env.")
    places = [key for key in ("path", "url_env", "table", "query") if key in options]
    lines += [f"  {key}: {_value(unwritten.pop(key))}" for key in places]
    if guessed := [f"{key}: {_value(value)}" for key, value in found["read_as"].items() if key not in unwritten]:
        lines.append("  " + _comment(f"Guessed in each run, unless you set them: {', '.join(guessed)}"))
    lines += ["  " + _comment(note) for note in found["notes"]]
    lines.append("  " + _comment("Classes: " + listing(f"{name} ({n:,})" for name, n in found["classes"].items())))
    if "label" in type(loader).model_fields:
        unwritten.pop("label", None)
        lines.append(f"  label: {_value(found['label'])}")
    if not {"positive", "negative", "classes"} & options.keys():
        lines += _class_lines(found["classes"])
    names_features = loader.picks_features and len(found["features"]) <= _MOST_SPELT_OUT
    if names_features:
        unwritten.pop("features", None)
        lines += ["  features:", *map(_feature_line, found["features"])]
    if names_features and found["ignored"] and "left_out" in type(loader).model_fields:
        # A run reads only the named features, so it cannot find these reasons again.
        unwritten.pop("left_out", None)
        lines.append(_remarked("  left_out:", "only the reasons; to use a column, add it to `features`"))
        lines += [f"    {_value(column['name'])}: {_value(column['why'])}" for column in found["ignored"]]
    else:
        lines += ["  " + _comment(f"Left out: {column['name']} ({column['why']})") for column in found["ignored"]]
    return lines + [f"  {key}: {_value(value)}" for key, value in unwritten.items()]


def _class_lines(sizes: dict[str, int]) -> Iterator[str]:
    if len(sizes) <= _MOST_PINNED:
        yield _remarked(f"  classes: [{', '.join(map(_value, sizes))}]", "any other label is an error")
    if len(sizes) == 2:
        first, second = sizes
        rarer = first if sizes[first] < sizes[second] else second
        yield _remarked(f"  positive: {_value(rarer)}", "the rarer class")


def _feature_line(feature: dict[str, Any]) -> str:
    remark = kind_of(feature)
    if feature["missing"]:
        remark += f", {feature['missing']:,} missing"
    return _remarked(f"    - {_value(feature['name'])}", remark)


def _split_lines(data: Table, loader: Loader, sizes: dict[str, int], time: DateColumn | None) -> list[str]:
    if len(data) < _FEWEST_TO_SPLIT or max(sizes.values()) <= 1:
        return ["# There are too few rows to hold any out with `split`."]
    why = "hold out a fifth of the rows, to measure the model fairly"
    if time:
        why = "the rows are in this date's order, so test on the latest fifth"
        return [_remarked(f"split: {{test: 0.2, time: {_value(time.name)}}}", why)]
    if ids := [name for name in data.source.repeated_ids if name not in data.names]:
        split = f"split: {{test: 0.2, group: {_value(ids[0])}{_stable(data, loader, ids[0])}}}"
        return [_remarked(split, f"{why}; an id's rows stay together")]
    return [_remarked(f"split: {{test: 0.2{_stable(data, loader, None)}}}", why)]


def _stable(data: Table, loader: Loader, group: str | None) -> str:
    """A stable split leaves the sizes of its parts to chance, so it needs enough rows or groups in each class."""
    classes = np.sort(np.bincount(data.y))
    if classes[0] < _FEWEST_IN_ANY_CLASS or classes[-2] < _FEWEST_IN_MAIN_CLASSES:
        return ""
    if group is None:
        keys = row_hashes(data)
    else:
        keys = distinct(training_rows(loader, Context(stage="load", carried=(group,))).info.cells[group])[1]
    shares = np.unique(keys, return_counts=True)[1] / len(keys)
    even_groups = 1 / np.square(shares).sum()  # this many groups of one size would leave as much to chance
    return ", stable: true" if even_groups >= _FEWEST_FOR_STABLE else ""


def _can_split_by(date: DateColumn, y: Array) -> bool:
    """The rows must be in this date's order, with none missing.

    The early and the late rows each need two classes. The early rows need more times than `select` has folds.
    """
    steps = np.diff(date.seconds)
    if not ((steps >= 0).all() or (steps <= 0).all()) or np.count_nonzero(steps) + 1 < _FEWEST_TIMES:
        return False
    is_early = date.seconds < np.quantile(date.seconds, 0.8, method="higher")
    has_classes = all(len(np.unique(side)) > 1 for side in (y[is_early], y[~is_early]))
    return has_classes and len(np.unique(date.seconds[is_early])) > _MOST_FOLDS


def _suits_additive(data: Table) -> bool:
    """Free text, sparse data and very wide tables are left to `logistic`, which is quicker or better there."""
    has_text = any(not text.is_list for text in data.texts)
    scores = len(data.class_names) if len(data.class_names) > 2 else 1
    return not has_text and not data.numbers.sparse and len(data.names) * scores <= _MOST_ADDITIVE_EFFECTS


def _additive_lines(data: Table) -> list[str]:
    lines = ["# A curve for each number and a level for each category. It gives probabilities.", "train: additive"]
    if len(data.class_names) > 2:
        return lines
    return [
        *lines,
        "# For a scorecard that a person adds up, train with the next line, and then use `plaflow export --to points`.",
        "# train: {use: additive, max_columns: 7, monotone: auto, pairs: 0}",
    ]


def _transform_lines(data: Table) -> list[str]:
    steps = []
    if dates := ", ".join(_value(column.name) for column in data.dates):
        steps.append(_remarked(f"  - {{use: calendar, columns: [{dates}]}}", "a date's hour, weekday, month and day"))
    if len(data.dates) > 1:
        pair = ", ".join(_value(column.name) for column in data.dates[:2])
        steps.append(f"  # If both dates are known when you predict, add `between: [[{pair}]]` for the days between.")
    if data.number_names and not _suits_additive(data):
        steps.append(_remarked("  - {use: impute, flag: true}", "fill missing numbers with their mean, and mark them"))
        steps.append(_numbers_line(data))
    if texts := [text for text in data.texts if not text.is_list]:  # `words` would cut up the choices of a list
        steps.append(_words_line(data, texts))
    lines = ["transform:", *steps] if steps else []
    if not data.categories and not any(text.is_list for text in data.texts):
        return lines
    if _needs_rare_values(data):
        return [*lines, "# With so few rows, the model must store rare values too. Read it before you share it."]
    step = f"{{use: one_hot, min_count: {_FEWEST_ROWS_STORED}, rare: forget}}"
    return ["transform:", *steps, _remarked(f"  - {step}", "store no rare value, since it could point to a person")]


def _needs_rare_values(data: Table) -> bool:
    """Whether the table is tiny, and a quarter of its categories' cells would be too rare among the training rows."""
    if len(data) >= _FEWEST_TO_SELECT:
        return False
    by_column = [column.counts() for column in data.categories]
    counts = np.concatenate(by_column + [np.bincount(text.codes) for text in data.texts if text.is_list])
    return bool(counts[0.8 * counts < _FEWEST_ROWS_STORED + 1].sum() > counts.sum() / 4)


def _knots(data: Table) -> int:
    """Give the knots for `bins`, or 0 if the numbers should only be scaled."""
    width = len(data.number_names)
    knots = min(12, _MOST_BINNED_CELLS // (width * len(data)) - 1)
    return knots if knots >= 4 and width <= 300 and len(data) >= _FEWEST_TO_SELECT and not data.numbers.sparse else 0


def _numbers_line(data: Table) -> str:
    if knots := _knots(data):
        return _remarked(f"  - {{use: bins, knots: {knots}}}", "let each number's effect be a curve")
    return _remarked("  - minmax" if data.numbers.sparse else "  - standardize", "put the numbers on one scale")


def _is_only_text(data: Table) -> bool:
    return sum(not text.is_list for text in data.texts) == len(data.names)


def _is_text_of_many_classes(data: Table) -> bool:
    """Each class then has few rows, so rare words matter most. That needs tf-idf, long steps and a small penalty."""
    return _is_only_text(data) and len(data.class_names) > _MOST_PINNED and len(data) <= _MOST_TO_SELECT


def _is_unspaced(text: TextColumn) -> bool:
    """In scripts without spaces a word is one character, which says little alone."""
    return sum(len(word) == 1 for word in text.words) > len(text.words) / 2


def _has_char_ngrams(data: Table) -> bool:
    """They help where each class has few rows. On much text, they would cost more time than they are worth."""
    is_little = sum(len(text.codes) for text in data.texts) <= _MOST_WORDS_TO_CUT
    return _is_text_of_many_classes(data) and is_little and not any(map(_is_unspaced, data.texts))


def _words_line(data: Table, texts: list[TextColumn]) -> str:
    options = f"use: words, columns: [{', '.join(_value(text.name) for text in texts)}]"
    if _has_char_ngrams(data):
        return _remarked(f"  - {{{options}, ngrams: 2, char_ngrams: 3, value: tfidf}}", "words, pairs and parts")
    ngrams = ", ngrams: 2" if any(map(_is_unspaced, texts)) else ""
    value = ", value: tfidf" if _is_text_of_many_classes(data) else ""
    return _remarked(f"  - {{{options}{ngrams}{value}}}", "a feature for each word")


def _logistic_lines(data: Table, sizes: dict[str, int], time: DateColumn | None) -> list[str]:
    rows = len(data)
    epochs = min(20, max(4, 4_000_000 // rows))
    eta = 0.3 if data.texts or data.numbers.sparse else 0.15
    heading = "# One sigmoid neuron, which gives probabilities."
    if _is_text_of_many_classes(data):
        eta, epochs = (1, 8) if _has_char_ngrams(data) else (2, epochs)
        return [heading, f"train: {{use: logistic, eta: {eta}, max_epochs: {epochs}, l2: 0.03}}"]
    if _is_only_text(data) and len(sizes) == 2 and rows > _MOST_TO_SELECT:
        # On so many rows the last weights have settled, while their mean needs over twice the epochs to be as good.
        epochs = max(4, 1_600_000 // rows)
        return [heading, f"train: {{use: logistic, eta: 0.25, max_epochs: {epochs}, l2: 4, returns: last}}"]
    trainer = f"use: logistic, eta: {eta}, max_epochs: {epochs}"
    if not _FEWEST_TO_SELECT <= rows <= _MOST_TO_SELECT or len(sizes) > _MOST_PINNED:
        penalty = 4 if rows > _MOST_TO_SELECT else 1
        return [heading, f"train: {{{trainer}, l2: {penalty}}}"]
    penalties = "[0.03, 0.3, 3]" if data.texts else "[0.5, 4, 32]"
    lines = [heading, f"train: {{{trainer}}}", "", "# The best of these settings is chosen on the training rows alone."]
    lines += ["sweep:", _remarked(f"  train.logistic.l2: {penalties}", "how strongly to smooth the model")]
    if time:
        # The month and the day can describe single past days, which says nothing of later ones.
        own = ["[hour, weekday]" if np.nansum(date.seconds % _DAY) else "[weekday]" for date in data.dates]
        by_date = ", ".join(f"{_value(date.name)}: {parts}" for date, parts in zip(data.dates, own, strict=True))
        parts = own[0] if len(set(own)) == 1 else f"{{{by_date}}}"
        lines.append(_remarked(f"  transform.calendar.parts: [null, {parts}]", "with the month and day, or without"))
    return [*lines, f"select: {{by: log_loss, folds: {_MOST_FOLDS if rows < 10_000 else 3}}}"]


def _calibration_lines(data: Table) -> list[str]:
    """`logistic` trains each class against the rest. With more than two, the winner's own probability is too low."""
    classes = len(data.class_names)
    if classes <= 2 or _suits_additive(data) or len(data) < _FEWEST_TO_SELECT:
        return []
    why = "correct the probabilities, by cross-validation on the training rows"
    if len(data) > _MOST_TO_SELECT or len(data) * classes > _MOST_CALIBRATED_SCORES:
        return [_comment(f"Add `calibrate: true` to {why}. It trains five more times.")]
    return [_remarked("calibrate: true", why)]


def _report_line(data: Table) -> str:
    """One image of the weights says more than a chart for each pixel. Curves have no such weights."""
    has_pixel_weights = data.source.image_shape and not _suits_additive(data) and not _knots(data)
    return f"report: [metrics, {'weights' if has_pixel_weights else 'effects'}, html]"


def _remarked(line: str, remark: str) -> str:
    return f"{line:<30}  # {remark}"


def _value(value: Any) -> str:
    """Plain words stay bare. Anything else is written as JSON, which is YAML too."""
    if isinstance(value, str) and value.isidentifier() and value.lower() not in ("true", "false", "null"):
        return value
    text = json.dumps(value, ensure_ascii=False)
    return text if text.isprintable() else json.dumps(value)


def _comment(text: str) -> str:
    return "# " + "".join(char if char.isprintable() else " " for char in text)
