"""Finds the settings and results that differ between two stored runs."""

from collections.abc import Iterator
from typing import Any

from pla_flow.experiment.checks.used_rows import tested_alike
from pla_flow.store.fingerprint import changes
from pla_flow.store.run_folder import RunFolder
from pla_flow.store.run_store import settings_of
from pla_flow.text.summaries import row_title
from pla_flow.workflow.paths import STEP_LISTS
from pla_flow.workflow.plan import metric_names


def compare(a: RunFolder, b: RunFolder) -> dict[str, Any]:
    before, after = a.manifest["fingerprint"], b.manifest["fingerprint"]
    means = _means(a), _means(b)
    return {
        "a": str(a.path),
        "b": str(b.path),
        "settings": [{"path": path, "a": x, "b": y} for path, x, y in differing(_settings(a), _settings(b))],
        "changes": list(changes(before, {**after, "workflow": before["workflow"]})),
        "same_test_rows": tested_alike(a, b),
        "results": [
            {"trainer": title, "metric": metric, "a": x, "b": y}
            for title in means[0] | means[1]
            for metric, x, y in differing(means[0].get(title, {}), means[1].get(title, {}))
        ],
    }


def _settings(run: RunFolder) -> dict[str, Any]:
    """Give the workflow with each step under its id, so that paths are the same as for `--set`."""
    settings = {key: value for key, value in settings_of(run).items() if key != "base"}
    order = [step["use"] for step in settings.get("transform", [])]
    for section in STEP_LISTS:
        steps: dict[str, Any] = {}
        for number, step in enumerate(settings.get(section, []), 1):
            id = step.get("id") or step["use"]
            steps[f"{id} ({number})" if id in steps else id] = step
        settings[section] = steps
    return settings | {"order of transforms": order if len(order) > 1 else None}


def _means(run: RunFolder) -> dict[str, dict[str, float]]:
    return {
        row_title(row): {metric: row[metric]["mean"] for metric in metric_names() if metric in row}
        for row in run.manifest.get("summary", [])
    }


def differing(old: Any, new: Any, path: str = "") -> Iterator[tuple[str, Any, Any]]:
    """Give the dotted path and both values of each place where two nested mappings differ."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from differing(old.get(key), new.get(key), f"{path}.{key}" if path else key)
    elif old != new:
        yield path, old, new
