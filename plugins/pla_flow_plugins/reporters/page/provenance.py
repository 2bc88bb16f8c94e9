"""Where the run came from: its data, workflow and versions. People share the page, so it names no folder."""

import os
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import yaml

from pla_flow import KeptModel, Report
from pla_flow.toolkit import Manifest, listing
from pla_flow_plugins.reporters.plotting.labels import short, shown_name
from pla_flow_plugins.reporters.quality.columns import RankedColumn

_MOST_WORKFLOW = 20_000  # characters
_MOST_HASHES = 30
_MOST_REASONS = 100
_REASONS = {
    "`ignore`": "the workflow names it under ignore",
    "not in `features`": "the workflow does not name it under features",
    "`split` goes by it": "it decides which rows are held out",
}


def folders_of(run: Report) -> list[str]:
    """List the user's folders that a message could contain, the longest first."""
    fingerprint = run.manifest["fingerprint"]
    files = [run.folder.resolve(), *map(Path, fingerprint["inputs"]), *map(Path, fingerprint["plugins"])]
    folders = {Path(run.workflow["base"]), *(file.parent for file in files)}
    below_root = [f"{folder}{os.sep}" for folder in folders if folder.is_absolute() and len(folder.parts) > 1]
    return sorted(below_root, key=len, reverse=True)


def without_folders(text: str, folders: list[str]) -> str:
    for folder in folders:
        text = text.replace(folder, "")
    return text


def left_out(kept: KeptModel, columns: Sequence[RankedColumn]) -> list[tuple[str, str]]:
    """Give the unused columns, grouped by the reason. `columns` are the used ones, if known."""
    reasons = {name: _REASONS.get(why, why) for name, why in kept.raw_train.source.ignored.items()}
    if columns:
        used = {name for column in columns for name in column.terms[0].columns}
        reasons |= {
            name: "it was read, but the model does not use it" for name in kept.raw_train.names if name not in used
        }
    names: dict[str, list[str]] = {}
    for name, why in reasons.items():
        names.setdefault(short(why.replace("`", ""), 300), []).append(shown_name(kept, name))
    return [(_listed(own), why) for why, own in islice(names.items(), _MOST_REASONS)]


def about_data(models: list[KeptModel], *, with_left_out: bool) -> list[dict[str, str]]:
    """Describe each different set of rows once."""
    by_setup: dict[int, KeptModel] = {}
    for kept in models:
        by_setup.setdefault(kept.setup, kept)
    return [_about_rows(kept, with_left_out) for kept in by_setup.values()]


def _about_rows(kept: KeptModel, with_left_out: bool) -> dict[str, str]:
    raw = kept.raw_train
    rows = f"{len(raw):,} for training"
    if kept.test:
        rows += f", {len(kept.test):,} for testing"
    classes = [f"{short(name, 40)} ({size:,})" for name, size in raw.class_sizes().items()]
    kinds = {shown_name(kept, name): kept.preparation.schema.spec_of(name).kind for name in raw.names}
    about = {
        "Source": Path(raw.source.name).name,
        "Rows": rows,
        "Label": short(shown_name(kept, raw.source.label or ""), 200),
        "Training classes": listing(classes, 12),
        "Features": _listed([name if kind == "number" else f"{name} ({kind})" for name, kind in kinds.items()]),
        "Left out": "; ".join(f"{names} ({why})" for names, why in left_out(kept, [])) if with_left_out else "",
    }
    return {key: text for key, text in about.items() if text}


def _listed(items: list[str]) -> str:
    return listing((short(item, 60) for item in items), 60)


def workflow_text(workflow: dict[str, Any]) -> str:
    shared = {key: _with_file_names(value) for key, value in workflow.items() if key != "base"}
    text = yaml.safe_dump(shared, sort_keys=False, allow_unicode=True, default_flow_style=None, width=70)
    return text if len(text) <= _MOST_WORKFLOW else text[:_MOST_WORKFLOW] + "\n# ... the rest is in workflow.yaml"


def _with_file_names(value: Any) -> Any:
    """Replace each path outside the workflow's folder with just the name of the file."""
    if isinstance(value, dict):
        return {key: _with_file_names(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_with_file_names, value))
    if isinstance(value, str) and value.startswith(("/", "~", "../", Path.cwd().anchor)):
        return Path(value).name
    return value


def provenance(manifest: Manifest) -> dict[str, str]:
    about = {"Started": manifest["started"][:19].replace("T", " ") + " UTC"}
    if (git := manifest["git"]) and git["commit"]:
        about["Git commit"] = f"{git['commit']}, with uncommitted changes" if git["dirty"] else git["commit"]
    fingerprint = manifest["fingerprint"]
    versions = [f"{name} {version}" for name, version in fingerprint["versions"].items()]
    about["Versions"] = short(", ".join(versions), 2000)
    hashes = {"the workflow": fingerprint["workflow"]} | fingerprint["inputs"] | fingerprint["plugins"]
    for name, digest in islice(hashes.items(), _MOST_HASHES):
        about[f"SHA-256 of {short(Path(name).name, 60)}"] = digest
    return about
