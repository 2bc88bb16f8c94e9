"""The workflow that `plaflow new workflow` writes for a data file."""

import json
import os
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pla_flow.components.bases import Loader
from pla_flow.data.describe import describe
from pla_flow.data.table import Table
from pla_flow.text.names import listing
from pla_flow.workflow.sections import safe_name

_MOST_SPELT_OUT = 200
_FEWEST_TO_SPLIT = 10
_FOR_MANY_CLASSES = "{use: multiclass, average: true, order: shuffle, max_epochs: 20}"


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
    if loader.picks_features and len(data.names) <= _MOST_SPELT_OUT:
        options.pop("features", None)
        lines.append("  features:")
        for feature in found["features"]:
            kind = f"text, {feature['categories']} values" if feature["kind"] == "text" else "number"
            gaps = f", {feature['missing']:,} missing" if feature["missing"] else ""
            lines.append(f"    - {_value(feature['name']):<24}  # {kind}{gaps}")
    lines += ["  " + _comment(f"Left out: {column['name']} ({column['why']})") for column in found["ignored"]]
    return lines + [f"  {key}: {_value(value)}" for key, value in options.items()]


def _training_lines(data: Table, found: dict[str, Any]) -> list[str]:
    held_out = "split: {test: 0.2}    # hold out a fifth of the rows, to measure the model fairly"
    enough = len(data) >= _FEWEST_TO_SPLIT and max(found["classes"].values()) > 1
    return [
        held_out if enough else "# There are too few rows to hold any out with `split`.",
        "",
        "transform:",
        "  - impute            # fill missing numbers with their column's mean",
        "  - standardize       # put the features on one scale; text is one-hot coded by itself",
        "",
        "# Of the perceptrons, this one usually does best on new rows.",
        "train: averaged" if len(found["classes"]) == 2 else f"train: {_FOR_MANY_CLASSES}",
        "",
        "report: [metrics, boundary]",
    ]


def _value(value: Any) -> str:
    """Plain words stay bare. Anything else is written as JSON, which is YAML too."""
    if isinstance(value, str) and value.isidentifier() and value.lower() not in ("true", "false", "null"):
        return value
    text = json.dumps(value, ensure_ascii=False)
    return text if text.isprintable() else json.dumps(value)


def _comment(text: str) -> str:
    return "# " + "".join(char if char.isprintable() else " " for char in text)
