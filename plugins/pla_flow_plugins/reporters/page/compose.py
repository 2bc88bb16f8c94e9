"""Puts the report page together, and keeps it under 3 MB."""

import json
from typing import Any

import jinja2

from pla_flow import KeptModel, Report
from pla_flow.toolkit import merged_notes, rank_results, row_title
from pla_flow_plugins.reporters.page.answer import sentences
from pla_flow_plugins.reporters.page.decision.calibration import calibration_of
from pla_flow_plugins.reporters.page.decision.confusion import confused_pairs, confusion_table, worst_first
from pla_flow_plugins.reporters.page.decision.cutoff import cutoff_of
from pla_flow_plugins.reporters.page.decision.effects import columns_of, effects_of
from pla_flow_plugins.reporters.page.decision.judged import Judged
from pla_flow_plugins.reporters.page.figures import figures_of
from pla_flow_plugins.reporters.page.form import form_of
from pla_flow_plugins.reporters.page.provenance import (
    about_data,
    folders_of,
    left_out,
    provenance,
    without_folders,
    workflow_text,
)
from pla_flow_plugins.reporters.page.results import results_of
from pla_flow_plugins.reporters.page.templates import filled
from pla_flow_plugins.reporters.plotting.labels import short, told_apart

# The rest of the 3 MB is for charts, the form and text, which have their own limits.
_PLAYER_BYTES = 1_200_000
_FIGURE_BYTES = 1_100_000
_MOST_MODELS = 8
_MOST_CLASSES_DRAWN = 30
_MOST_POINTS_OF_A_LESSON = 200
_MOST_LISTED = 100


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
    """With several results, their comparison comes first. Outside a lesson, the best model is shown in depth."""
    ranking = rank_results(run)
    titles = list(map(row_title, ranking.rows[:_MOST_MODELS]))
    models = sorted((kept for kept in run.kept() if kept.title in titles), key=lambda kept: titles.index(kept.title))
    top = ranking.rows[0]
    best = next((kept for kept in models if ranking.best and kept.title == titles[0] and kept.results), None)
    judged = Judged(best) if best else None
    decides = judged is not None and not _is_lesson(run, judged.kept)
    cutoff = cutoff_of(judged, run.workflow.get("threshold")) if judged and decides else None
    # With two features, the player already shows the columns' effects.
    explains = best is not None and (decides or (len(titles) == 1 and best.train.width > 2))
    columns = columns_of(judged) if judged and explains else []
    folders = folders_of(run)
    notes = [without_folders(note, folders) for note in merged_notes(run.manifest.get("notes", []), run.summary)]
    unmet = run.manifest.get("unmet", [])
    return filled(
        "page.html",
        name=run.name,
        failure=without_folders(run.manifest.get("error") or "", folders),
        unmet=[short(reason, 400) for reason in unmet[:_MOST_LISTED]],
        more_unmet=len(unmet[_MOST_LISTED:]),
        notes=[note[:3000] for note in notes[:_MOST_LISTED] if note != ranking.sentence],
        ranking=ranking,
        results=results_of(run, ranking),
        weights=run.manifest.get("weights", []),
        judged=judged,
        decides=decides,
        answer=sentences(top, judged, has_cutoff=cutoff is not None),
        cutoff=cutoff,
        effects=effects_of(judged, columns) if judged else None,
        **(_failures(judged) if judged and decides else {}),
        form=form_of(best) if best and decides and not best.raw_train.info.sequences else None,
        left_out=left_out(best, columns) if best and decides else None,
        reading=[without_folders(note, folders)[:600] for note in best.raw_train.source.notes[:30]] if best else [],
        verdicts=_verdicts(run, notes),
        **_pictures(run, models, decides=decides, has_effects=bool(columns) and len(titles) == 1),
        data=about_data(models, with_left_out=not decides),
        workflow=workflow_text(run.workflow),
        provenance=provenance(run.manifest),
    )


def _is_lesson(run: Report, kept: KeptModel) -> bool:
    """Whether the run is for learning about the perceptron, and not for a model that someone will use.

    That is so if its rows come from no file. A file counts too if no rows are held out, and either the trainer aims to
    converge or there are only a few rows of two features.
    """
    if kept.raw_train.info.sequences:
        return False
    if not run.manifest["fingerprint"]["inputs"]:
        return True
    is_small_plane = kept.train.width <= 2 and len(kept.train) <= _MOST_POINTS_OF_A_LESSON
    return not Judged(kept).is_held_out and (is_small_plane or kept.trainer.aims_to_converge())


def _failures(judged: Judged) -> dict[str, Any]:
    return {
        "classes": worst_first(judged),
        "pairs": confused_pairs(judged),
        "confusion": confusion_table(judged),
        "calibration": calibration_of(judged),
    }


def _pictures(run: Report, models: list[KeptModel], *, decides: bool, has_effects: bool) -> dict[str, Any]:
    """Give the player and the figures. Outside a lesson, only a trainer that aims to converge has a player."""
    wanted = [kept for kept in models if _is_lesson(run, kept) or kept.trainer.aims_to_converge()]
    wanted = [kept for kept in wanted if not kept.raw_train.info.sequences]
    drawn = [kept for kept in wanted if len(kept.train.class_names) <= _MOST_CLASSES_DRAWN]
    playbacks = _playbacks(drawn, _PLAYER_BYTES // 3 if decides else _PLAYER_BYTES)
    figures = _Budget(_FIGURE_BYTES // 2 if decides else _FIGURE_BYTES)
    for figure in figures_of(run, with_effects=not has_effects):
        figures.add(figure)
    return {
        "playbacks": playbacks.items,
        "partial": playbacks.left_out > 0 or len(run.summary) > len(models),
        "too_many_classes": len(drawn) < len(wanted) and not decides,
        "figures": figures,
    }


def _playbacks(models: list[KeptModel], room: int) -> _Budget:
    playbacks = _Budget(room)
    for kept in models:
        from pla_flow_plugins.reporters.page.player import playbacks_of  # imports matplotlib

        if playbacks.left_out:
            break
        for playback in playbacks_of(kept):
            _drop_frames_to_fit(playback, room // 2)
            playbacks.add(playback)
    titles = told_apart([playback["title"] for playback in playbacks.items], 80)
    for playback, title in zip(playbacks.items, titles, strict=True):
        playback["title"] = title
    return playbacks


def _drop_frames_to_fit(playback: dict[str, Any], room: int) -> None:
    while _size_of(playback) > room and len(playback["frames"]) > 2:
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
