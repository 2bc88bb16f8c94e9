"""The command `evaluate`."""

from pathlib import Path
from typing import Any

import click

from pla_flow.cli import options
from pla_flow.cli.data_argument import data_file
from pla_flow.cli.terminal import show, show_json, show_table, tell
from pla_flow.components.registry import Registry
from pla_flow.experiment.evaluation import evaluation
from pla_flow.experiment.predict.files import options_from, read_as_in_training
from pla_flow.model.quality.metrics import metric_titles
from pla_flow.store.model_files import open_model
from pla_flow.text.names import counted

_Entry = dict[str, Any]


@click.command("evaluate")
@click.argument("sources", metavar="MODEL...", type=options.PATH, nargs=-1, required=True)
@click.argument("path", metavar="DATA", type=options.PATH)
@click.option("--by", metavar="COLUMN", help="Also score each value of this column. A date goes by month.")
@click.option("--model", "ids", metavar="ID", multiple=True, help="Which of a run's models to use. It can be repeated.")
@options.plugin
@options.loader_settings
@options.as_json
def command(
    sources: tuple[Path, ...],
    path: Path,
    by: str | None,
    ids: tuple[str, ...],
    plugins: tuple[Path, ...],
    settings: tuple[str, ...],
    as_json: bool,
) -> None:
    """Score each MODEL (a model file or a run) on the labelled rows of DATA, and compare the others with the first."""
    registry, given = Registry(plugins), options_from(settings)
    models = [
        (f"{source} ({id})" if id else str(source), open_model(source, id, registry))
        for source in sources
        for id in (ids if ids and source.suffix != ".json" else [None])
    ]
    with data_file([path]) as (files, shown):
        found = evaluation(models, lambda model, read: read_as_in_training(files, given, model, registry, read), by)
        found["notes"] = list(map(shown, found["notes"]))
    for note in found["notes"]:
        tell(note)
    if as_json:
        show_json(found)
        return
    entries = {f"model {number}": entry for number, entry in enumerate(found["models"], 1)}
    for title, entry in entries.items():
        positive = f" (the positive class is {entry['classes'][1]!r})" if len(entry["classes"]) == 2 else ""
        show(f"{title.capitalize()} is {entry['model']}{positive}.")
    _show_metrics(entries, found["rows"])
    for title, entry in entries.items():
        if entry["calibration"]:
            _show_calibration(title, entry)
    if by is not None:
        _show_groups(entries, by)
    for title, entry in list(entries.items())[1:]:
        _show_comparison(title, entry["against_first"])


def _with_interval(entry: _Entry, metric: str) -> str:
    if entry.get(metric) is None or entry["intervals"][metric] == [0, 1]:  # such as recall with no positive row
        return "-"
    low, high = entry["intervals"][metric]
    return f"{entry[metric]:.3f} ({low:.3f} to {high:.3f})"


def _show_metrics(entries: dict[str, _Entry], rows: int) -> None:
    baseline = entries["model 1"]["baseline_accuracy"]
    show(f"\nThese are the scores on {counted(rows, 'row')}, each with its 95% interval.")
    show(f"Always answering the commonest class of these rows has an accuracy of {baseline:.3f}.\n")
    lines = [
        [title, *(_with_interval(entry, name) for entry in entries.values())] for name, title in metric_titles().items()
    ]
    show_table([["metric", *entries], *(line for line in lines if set(line[1:]) != {"-"})])


def _show_calibration(title: str, entry: _Entry) -> None:
    found, classes = entry["calibration"], entry["classes"]
    event = f"that a row is {classes[1]!r}" if len(classes) == 2 else "that its answer is right"
    show(f"\n{title.capitalize()} gives a mean probability of {found['probability']:.3f} {event}.")
    show(f"The true rate is {found['rate']:.3f}, and the expected calibration error is {found['error']:.3f}.\n")
    lines = [[f"{part['from']:.1f} to {part['to']:.1f}", f"{part['rows']:,}", *_rates(part)] for part in found["bins"]]
    show_table([["probability", "rows", "mean", "true rate"], *lines])


def _rates(calibration: _Entry | None) -> list[str]:
    return [f"{calibration[key]:.3f}" if calibration else "-" for key in ("probability", "rate")]


def _show_groups(entries: dict[str, _Entry], by: str) -> None:
    metrics = ("accuracy", "recall", "auc")
    lines = [[by, "model", "rows", *(metric_titles()[metric] for metric in metrics), "mean probability", "true rate"]]
    for value in entries["model 1"]["groups"]:
        for number, entry in enumerate(entries.values(), 1):
            group = entry["groups"][value]
            scores = [_with_interval(group, metric) for metric in metrics]
            lines.append([value, str(number), f"{group['rows']:,}", *scores, *_rates(group["calibration"])])
    show()
    show_table(lines)


def _show_comparison(title: str, compared: dict[str, _Entry]) -> None:
    show(f"\nThis is {title} minus model 1, on the same rows.\n")
    lines = [["metric", "verdict", "difference", "95% interval"]]
    for metric, found in compared.items():
        verdict = "the difference could be chance"
        if found["beyond_chance"]:
            verdict = f"{title} is {'better' if found['better'] else 'worse'}, beyond chance"
        low, high = found["interval"]
        lines.append([metric_titles()[metric], verdict, f"{found['difference']:+.4f}", f"{low:+.4f} to {high:+.4f}"])
    show_table(lines, left=2)
