"""Keeps a run on bad data from replacing a good model as `latest`."""

from collections.abc import Iterable, Iterator

import numpy as np

from pla_flow.cells.spelling import normalised
from pla_flow.components.results import LOWER_IS_BETTER, DataFacts, Manifest, SummaryRow
from pla_flow.data.table import Table
from pla_flow.text.names import listing
from pla_flow.text.summaries import title_of
from pla_flow.workflow.plan import Requirement


def facts_of(table: Table) -> DataFacts:
    sizes = np.bincount(table.y, minlength=len(table.class_names)).tolist()
    return {
        "rows": len(table),
        "classes": dict(zip(table.class_names, sizes, strict=True)),
        "filled": table.filled_columns,
    }


def against_latest(
    now: Manifest, facts: DataFacts, summary: list[SummaryRow], requirements: Iterable[Requirement], latest: Manifest
) -> Iterator[str]:
    before, after = latest["fingerprint"], now["fingerprint"]
    has_new_data = before["workflow"] == after["workflow"] and before["inputs"] != after["inputs"]
    is_unnamed = now["file"] is None and now["name"] == "workflow"  # all such runs from Python share one folder
    if has_new_data and "data" in latest and not is_unnamed:
        yield from _changes(latest["data"], facts)
    for wanted in requirements:
        if wanted.bounds.max_drop is not None:
            yield from _drops(wanted, latest.get("summary", []), summary)


def _changes(then: DataFacts, now: DataFacts) -> Iterator[str]:
    before, after = ([name for name, size in facts["classes"].items() if size] for facts in (then, now))
    if list(map(normalised, before)) != list(map(normalised, after)):
        yield f"the classes are {listing(after)}, and those of `latest` are {listing(before)}"
    if now["rows"] < then["rows"] / 2:
        yield f"there are {now['rows']:,} rows, and `latest` had {then['rows']:,}"
    filled = set(map(normalised, now["filled"]))
    if lost := [name for name in then["filled"] if normalised(name) not in filled]:
        yield f"features that `latest` has are completely blank, or gone: {listing(lost)}"


def _drops(wanted: Requirement, then: list[SummaryRow], now: list[SummaryRow]) -> Iterator[str]:
    earlier = {title_of(row["trainer"], row["params"]): row for row in then}
    for row in now:
        title = title_of(row["trainer"], row["params"])
        old = then[0] if len(then) == len(now) == 1 else earlier.get(title, {})
        if wanted.step in (None, row["trainer"]) and wanted.metric in old and wanted.metric in row:
            was, value = old[wanted.metric]["mean"], row[wanted.metric]["mean"]
            drop = value - was if wanted.metric.rpartition(".")[2] in LOWER_IS_BETTER else was - value
            if drop > (allowed := wanted.bounds.max_drop or 0) + 1e-12:
                yield f"{title}: {wanted.metric} is {value:.6g}, more than {allowed:g} worse than `latest`'s {was:.6g}"
