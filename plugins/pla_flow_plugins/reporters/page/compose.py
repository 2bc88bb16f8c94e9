"""Puts the report page together, and keeps it under 3 MB."""

import json
from typing import Any

import jinja2

from pla_flow import KeptModel, Report
from pla_flow.toolkit import summary_table, title_of
from pla_flow_plugins.reporters.page.answer import MOST_CLASSES, merit, ranking_of, sentences
from pla_flow_plugins.reporters.page.figures import figures_of
from pla_flow_plugins.reporters.page.origin import about_data, folders_of, provenance, without_folders, workflow_text
from pla_flow_plugins.reporters.page.player import playbacks_of
from pla_flow_plugins.reporters.page.templates import filled
from pla_flow_plugins.reporters.plotting.labels import short, told_apart

# The rest of the 3 MB is for text, which is shortened where needed.
_PLAYER_BYTES = 1_200_000
_FIGURE_BYTES = 1_100_000
_MOST_MODELS = 8
_MOST_ROWS = 100


class _Budget:
    """Collects the items that fit in a number of bytes, and counts those that do not."""

    def __init__(self, room: int) -> None:
        self.room = room
        self.items: list[dict[str, Any]] = []
        self.left_out = 0

    def add(self, item: dict[str, Any]) -> None:
        if (size := _size_of(item)) <= self.room:
            self.items.append(item)
            self.room -= size
        else:
            self.left_out += 1


def _size_of(item: dict[str, Any]) -> int:
    return len(jinja2.utils.htmlsafe_json_dumps(item, separators=(",", ":")))


def page_of(run: Report) -> str:
    ranked = sorted(run.summary, key=merit, reverse=True)
    titles = [title_of(row["trainer"], row["params"]) for row in ranked[:_MOST_MODELS]]
    models = sorted((kept for kept in run.kept() if kept.title in titles), key=lambda kept: titles.index(kept.title))
    best = next((kept for kept in models if kept.title == titles[0]), None)
    drawn = [kept for kept in models if len(kept.train.class_names) <= MOST_CLASSES]
    figures = _Budget(_FIGURE_BYTES)
    for figure in figures_of(run, drawn):
        figures.add(figure)
    playbacks = _playbacks(drawn)
    folders = folders_of(run)
    notes = [without_folders(note, folders) for note in run.manifest.get("notes", [])]
    shown = run.summary if len(ranked) <= _MOST_ROWS else ranked[:_MOST_ROWS]
    unmet = run.manifest.get("unmet", [])
    return filled(
        "page.html",
        name=run.name,
        failure=without_folders(run.manifest.get("error") or "", folders),
        unmet=[short(reason, 400) for reason in unmet[:_MOST_ROWS]],
        more_unmet=len(unmet[_MOST_ROWS:]),
        answer=sentences(run, ranked[0], best),
        notes=[note[:3000] for note in notes[:_MOST_ROWS]],
        weights=run.manifest.get("weights", []),
        columns=ranking_of(best) if best else None,
        is_lesson=best is not None and _is_lesson(best, ranked[0]),
        table=[[short(cell, 120) for cell in row] for row in summary_table(shown)],
        best_row=shown.index(ranked[0]) if len(shown) > 1 else None,
        has_deviations=any(row["trials"] > 1 for row in shown),
        more_rows=len(ranked) - len(shown),
        verdicts=_verdicts(run, notes),
        playbacks=playbacks.items,
        partial=playbacks.left_out > 0 or len(run.summary) > len(models),
        too_many_classes=len(drawn) < len(models),
        figures=figures,
        data=about_data(models),
        workflow=workflow_text(run.workflow),
        provenance=provenance(run.manifest),
    )


def _is_lesson(kept: KeptModel, row: dict[str, Any]) -> bool:
    """A small set of points on a plane is probably an exercise, so the page shows the player first."""
    return kept.train.width <= 2 and len(kept.train) <= 200 and "held_out" not in row


def _playbacks(models: list[KeptModel]) -> _Budget:
    playbacks = _Budget(_PLAYER_BYTES)
    for kept in models:
        if playbacks.left_out:
            break
        for playback in playbacks_of(kept):
            _drop_frames_to_fit(playback)
            playbacks.add(playback)
    titles = told_apart([playback["title"] for playback in playbacks.items], 80)
    for playback, title in zip(playbacks.items, titles, strict=True):
        playback["title"] = title
    return playbacks


def _drop_frames_to_fit(playback: dict[str, Any]) -> None:
    while _size_of(playback) > _PLAYER_BYTES / 2 and len(playback["frames"]) > 2:
        *earlier, last = playback["frames"]
        others = [frame for frame in earlier[1:] if not frame["gain"]]
        dropped = {frame["number"] for frame in (others or earlier[1:])[::2]}  # a pocket's gains are dropped last
        playback["frames"] = [*(frame for frame in earlier if frame["number"] not in dropped), last]


def _verdicts(run: Report, notes: list[str]) -> list[tuple[str, list[str]]]:
    """Return each verdict that is not in the run's notes, with its remarks. `plaflow report` added it later."""
    file = run.folder / "separability.json"
    if not file.exists():
        return []
    verdicts = []
    for result in json.loads(file.read_bytes())["results"][:12]:
        if not any(note.startswith(result["verdict"]) for note in notes):
            remarks = [short(trainer["remark"], 300) for trainer in result["trainers"][:8]]
            verdicts.append((short(result["verdict"], 600), remarks))
    return verdicts
