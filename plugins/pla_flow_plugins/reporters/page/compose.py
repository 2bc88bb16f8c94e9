"""Puts the page together, within its size."""

import base64
import io
import json
import os
from collections.abc import Callable, Iterator
from functools import reduce
from itertools import islice
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import yaml
from PIL import Image

from pla_flow import KeptModel, Report
from pla_flow.toolkit import Manifest, listing, summary_table, title_of
from pla_flow_plugins.reporters.boundary_figure import boundary_figure
from pla_flow_plugins.reporters.page.answer import columns_of, merit, sentences
from pla_flow_plugins.reporters.page.player import playbacks_of
from pla_flow_plugins.reporters.page.templates import filled
from pla_flow_plugins.reporters.plotting.canvas import save, short, styled, told_apart
from pla_flow_plugins.reporters.plotting.options import words_of

# Together with the text, which is cut to size, these keep the page under 3 MB.
_PLAYER_BYTES = 1_200_000
_FIGURE_BYTES = 1_100_000
_MOST_MODELS, _MOST_CLASSES = 8, 30
_MOST_ROWS = 100
_MOST_WORKFLOW = 20_000


def page_of(run: Report) -> str:
    ranked = sorted(run.summary, key=merit, reverse=True)
    ranks = {title_of(row["trainer"], row["params"]): rank for rank, row in enumerate(ranked[:_MOST_MODELS])}
    models = sorted((kept for kept in run.kept() if kept.title in ranks), key=lambda kept: ranks[kept.title])
    best = models[0] if models and not ranks[models[0].title] else None
    drawn = [kept for kept in models if len(kept.train.class_names) <= _MOST_CLASSES]
    figures, playbacks = _Budget(_FIGURE_BYTES), _Budget(_PLAYER_BYTES)
    for figure in _figures(run, drawn):
        figures.add(figure)
    for kept in drawn:
        for playback in playbacks_of(kept) if not playbacks.left_out else ():
            while playbacks.size(playback) > _PLAYER_BYTES / 2 and len(frames := playback["frames"]) > 2:
                playback["frames"] = [*frames[:-1:2], frames[-1]]
            playbacks.add(playback)
    for playback, title in zip(
        playbacks.items, told_apart([item["title"] for item in playbacks.items], 80), strict=True
    ):
        playback["title"] = title
    shown = run.summary if len(run.summary) <= _MOST_ROWS else ranked[:_MOST_ROWS]
    heading, *rows = summary_table(shown)
    manifest, private = run.manifest, _without_folders(run)
    notes = [private(note) for note in manifest.get("notes", [])]
    return filled(
        "page.html",
        name=run.name,
        failure=private(manifest.get("error") or ""),
        unmet=[short(reason, 400) for reason in manifest.get("unmet", [])[:_MOST_ROWS]],
        more_unmet=len(manifest.get("unmet", [])[_MOST_ROWS:]),
        answer=sentences(run, ranked[0], best),
        notes=[note[:3000] for note in notes[:_MOST_ROWS]],
        weights=manifest.get("weights", []),
        columns=best and columns_of(best),
        is_lesson=bool(best and best.train.width <= 2 and len(best.train) <= 200 and "held_out" not in ranked[0]),
        best=shown.index(ranked[0]) if len(shown) > 1 else None,
        has_deviations=any(row["trials"] > 1 for row in shown),
        too_many_classes=len(drawn) < len(models),
        heading=heading,
        rows=[[short(cell, 120) for cell in row] for row in rows],
        more_rows=len(run.summary) - len(rows),
        verdicts=_verdicts(run, notes),
        playbacks=playbacks.items,
        partial=bool(playbacks.left_out) or len(run.summary) > len(models),
        figures=figures,
        data=[_about_data(kept) for kept in {kept.setup: kept for kept in reversed(models)}.values()][::-1],
        workflow=_workflow_text(_file_names(run.workflow)),
        provenance=_provenance(run.manifest),
    )


def _without_folders(run: Report) -> Callable[[str], str]:
    """The page gets sent on, so it names no folder of the sender's."""
    known = run.manifest["fingerprint"]
    paths = [
        run.folder.resolve(),
        Path(run.workflow["base"], "file"),
        *map(Path, [*known["inputs"], *known["plugins"]]),
    ]
    folders = sorted(
        {f"{path.parent}{os.sep}" for path in paths if path.is_absolute() and len(path.parts) > 2}, key=len
    )
    return lambda text: reduce(lambda rest, folder: rest.replace(folder, ""), reversed(folders), text)


def _file_names(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _file_names(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_file_names, value))
    return (
        Path(value).name if isinstance(value, str) and value.startswith(("/", "~", "../", Path.cwd().anchor)) else value
    )


class _Budget:
    def __init__(self, room: int) -> None:
        self.room, self.left_out = room, 0
        self.items: list[dict[str, Any]] = []

    def size(self, item: dict[str, Any]) -> int:
        return len(jinja2.utils.htmlsafe_json_dumps(item, separators=(",", ":")))

    def add(self, item: dict[str, Any]) -> None:
        if (size := self.size(item)) <= self.room:
            self.items.append(item)
            self.room -= size
        else:
            self.left_out += 1


def _figures(run: Report, models: list[KeptModel]) -> Iterator[dict[str, str]]:
    """Give the run's own figures, and a boundary for each model that has none."""
    files = {file.stem: file for ending in ("svg", "png") for file in sorted(run.folder.glob(f"*.{ending}"))}
    for kept in models:
        if (stem := f"boundary-{kept.id}") in files:
            yield _embedded(stem, files.pop(stem).read_bytes())
            continue
        with styled(words_of(kept), run.say):
            save(boundary_figure(kept), drawn := io.BytesIO(), "png")
        yield _embedded(stem, drawn.getvalue())
    for stem in sorted(files, key=lambda stem: not stem.startswith(("comparison", "effects")))[:_MOST_ROWS]:
        yield _embedded(stem, files[stem].read_bytes())


def _embedded(name: str, content: bytes) -> dict[str, str]:
    kind = "png" if content.startswith(b"\x89PNG") else "svg+xml"
    if kind == "png":  # a palette makes it a third of the size
        picture = Image.open(io.BytesIO(content)).convert("RGB").quantize(200, Image.Quantize.FASTOCTREE)
        picture.save(smaller := io.BytesIO(), "png")
        content = smaller.getvalue()
    return {"name": name, "source": f"data:image/{kind};base64,{base64.b64encode(content).decode()}"}


def _verdicts(run: Report, notes: list[str]) -> list[dict[str, Any]]:
    if not (file := run.folder / "separability.json").exists():
        return []
    return [
        {"text": short(result["verdict"], 600), "remarks": [short(t["remark"], 300) for t in result["trainers"][:8]]}
        for result in json.loads(file.read_bytes())["results"][:12]
        if not any(note.startswith(result["verdict"]) for note in notes)  # the report was added later
    ]


def _about_data(kept: KeptModel) -> dict[str, str]:
    raw, source = kept.raw_train, kept.raw_train.source

    def listed(items: list[str]) -> str:
        return listing((short(item, 60) for item in items), 60)

    sizes = np.bincount(raw.y, minlength=len(raw.class_names))
    about = {
        "Source": Path(source.name).name,
        "Rows": f"{len(raw):,} for training" + (f", {len(kept.test):,} for testing" if kept.test else ""),
        "Label": short(source.label or "", 200),
        "Training classes": listed(
            [f"{short(name, 40)} ({size:,})" for name, size in zip(raw.class_names, sizes, strict=True)]
        ),
        "Features": listed([name + " (text)" * (name not in raw.number_names) for name in raw.names]),
        "Left out": listed([f"{name} ({why})" for name, why in source.ignored.items()]),
    }
    return {key: text for key, text in about.items() if text}


def _workflow_text(workflow: dict[str, Any]) -> str:
    shared = {key: value for key, value in workflow.items() if key != "base"}  # a folder of the sender's
    text = yaml.safe_dump(shared, sort_keys=False, allow_unicode=True, default_flow_style=None, width=70)
    return text if len(text) <= _MOST_WORKFLOW else text[:_MOST_WORKFLOW] + "\n# ... the rest is in workflow.yaml"


def _provenance(manifest: Manifest) -> dict[str, str]:
    known, git = manifest["fingerprint"], manifest["git"]
    about = {"Started": manifest["started"][:19].replace("T", " ") + " UTC"}
    if git and git["commit"]:
        about["Git commit"] = git["commit"] + ", with uncommitted changes" * git["dirty"]
    about["Versions"] = short(", ".join(f"{name} {version}" for name, version in known["versions"].items()), 2000)
    hashes = {"the workflow": known["workflow"]} | known["inputs"] | known["plugins"]
    return about | {f"SHA-256 of {short(Path(name).name, 60)}": digest for name, digest in islice(hashes.items(), 30)}
