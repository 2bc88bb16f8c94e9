"""The workflow that `plaflow new workflow` writes for a data file."""

import json
import os
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pla_flow.components.bases import Loader
from pla_flow.data.describe import describe
from pla_flow.data.table import Table
from pla_flow.text.names import listing
from pla_flow.workflow.sections import safe_name

_MOST_SPELT_OUT = 200
_REPORT = "report: [metrics, effects, html]"
_MOST_PINNED = 30
_FEWEST_TO_SPLIT, _FEWEST_TO_SELECT, _MOST_TO_SELECT = 10, 60, 100_000
_MOST_BINNED_CELLS = 100_000_000  # rows times features after `bins`


def draft_workflow(file: Path, loader: Loader, given: list[str], data: Table, plugins: Sequence[Path]) -> str:
    found = describe(data)

    def relative(path: Path) -> str:
        path, folder = path.parent.resolve() / path.name, file.parent.resolve()
        nearby = path.parts[:2] == folder.parts[:2]
        return (Path(os.path.relpath(path, folder)) if nearby else path).as_posix()

    options = loader.model_dump(mode="json", include={*given, "path"})
    options |= {key: relative(value) for key, value in loader if key in options and isinstance(value, Path)}
    lines = [
        _comment(f"Trains on {Path(options['path']).name}: {found['rows']:,} rows."),
        "#",
        _comment("  " + shlex.join(["plaflow", "run", file.name])),
        _comment("  " + shlex.join(["plaflow", "explain", f"runs/{safe_name(file.stem)}/latest"])),
        _comment("  " + shlex.join(["plaflow", "predict", f"runs/{safe_name(file.stem)}/latest", "NEW_ROWS"])),
        "",
        *([f"plugins: {_value([relative(plugin) for plugin in plugins])}", ""] if plugins else []),
        "load:",
        f"  use: {loader.name}",
        *_load_lines(loader, options, data, found),
        "",
        *_training_lines(data, found),
    ]
    return "\n".join(lines) + "\n"


def _load_lines(loader: Loader, options: dict[str, Any], data: Table, found: dict[str, Any]) -> list[str]:
    fields = type(loader).model_fields
    lines = [f"  path: {_value(options.pop('path'))}"]
    if read_as := [f"{key}: {_value(value)}" for key, value in found["read_as"].items() if key not in options]:
        lines.append("  " + _comment(f"Worked out each time, unless set: {', '.join(read_as)}"))
    lines += ["  " + _comment(note) for note in found["notes"]]
    lines += ["  " + _comment("Classes: " + listing(f"{name} ({size:,})" for name, size in found["classes"].items()))]
    if "label" in fields:
        options.pop("label", None)
        lines.append(f"  label: {_value(found['label'])}")
    sizes = found["classes"]
    if not {"positive", "negative", "classes"} & options.keys():
        if len(sizes) <= _MOST_PINNED:
            lines.append(_remarked(f"  classes: [{', '.join(map(_value, sizes))}]", "any other label is an error"))
        if len(sizes) == 2:
            lines.append(_remarked(f"  positive: {_value(min(reversed(sizes), key=sizes.get))}", "the rarer class"))
    if loader.picks_features and len(data.names) <= _MOST_SPELT_OUT:
        options.pop("features", None)
        lines.append("  features:")
        for feature in found["features"]:
            kind = f"text, {feature['categories']} values" if feature["kind"] == "text" else feature["kind"]
            gaps = f", {feature['missing']:,} missing" if feature["missing"] else ""
            lines.append(_remarked(f"    - {_value(feature['name'])}", kind + gaps))
    lines += ["  " + _comment(f"Left out: {column['name']} ({column['why']})") for column in found["ignored"]]
    return lines + [f"  {key}: {_value(value)}" for key, value in options.items()]


def _training_lines(data: Table, found: dict[str, Any]) -> list[str]:
    """Only the data's shape decides anything here: how long and wide it is, and its kinds of columns."""
    rows, sizes = len(data), found["classes"].values()
    lines = ["# There are too few rows to hold any out with `split`."]
    if rows >= _FEWEST_TO_SPLIT and max(sizes) > 1:
        ids = data.source.repeated_ids
        group = f", group: {_value(ids[0])}" if ids else ""
        why = "hold out a fifth of the rows, to measure the model fairly" + "; an id's rows stay together" * bool(ids)
        lines = [_remarked(f"split: {{test: 0.2{group}}}", why)]
    if steps := list(_transform_lines(data)):
        lines += ["", "transform:", *steps]
    epochs, eta = min(20, max(4, 4_000_000 // rows)), 0.3 if data.texts or data.numbers.sparse else 0.15
    lines += ["", "# One sigmoid neuron, which gives probabilities."]
    if not _FEWEST_TO_SELECT <= rows <= _MOST_TO_SELECT or len(sizes) > _MOST_PINNED:
        penalty = 4 if rows > _MOST_TO_SELECT else 1
        return [*lines, f"train: {{use: logistic, eta: {eta}, max_epochs: {epochs}, l2: {penalty}}}", "", _REPORT]
    penalties = "[0.03, 0.3, 3]" if data.texts else "[0.5, 4, 32]"
    return [
        *lines,
        f"train: {{use: logistic, eta: {eta}, max_epochs: {epochs}}}",
        "",
        "# How strongly to smooth it is chosen on the training rows alone.",
        f"sweep: {{train.logistic.l2: {penalties}}}",
        f"select: {{by: log_loss, folds: {5 if rows < 10_000 else 3}}}",
        "",
        _REPORT,
    ]


def _transform_lines(data: Table) -> Iterator[str]:
    if width := len(data.number_names):
        yield _remarked("  - {use: impute, flag: true}", "fill missing numbers with their mean, and mark them")
        knots = min(12, _MOST_BINNED_CELLS // (width * len(data)) - 1)
        if knots >= 4 and width <= 300 and len(data) >= _FEWEST_TO_SELECT and not data.numbers.sparse:
            yield _remarked(f"  - {{use: bins, knots: {knots}}}", "let each number's effect be a curve")
        elif not data.numbers.sparse:
            yield _remarked("  - standardize", "put the numbers on one scale")
        else:
            yield _remarked("  - minmax", "put the numbers on one scale")
    if data.texts:
        names = ", ".join(_value(text.name) for text in data.texts)
        # In scripts without spaces a word is one character, which says little alone.
        is_unspaced = any(sum(len(word) == 1 for word in text.words) > len(text.words) / 2 for text in data.texts)
        yield _remarked(
            f"  - {{use: words, columns: [{names}]{', ngrams: 2' * is_unspaced}}}", "a feature for each word"
        )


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
