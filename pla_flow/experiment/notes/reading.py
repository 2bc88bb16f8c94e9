"""Says in words how the data was read."""

from collections.abc import Iterator

from pla_flow.data.table import Table
from pla_flow.text.names import counted, listing
from pla_flow.workflow.plan import Plan


def about_files(plan: Plan, tables: list[Table]) -> list[str]:
    """Say how each file was read.

    A workflow from `new workflow` names its label and its columns, and the sentences below the results give its rows.
    So for such a workflow, only the warnings are given here.
    """
    has_answer = (len(plan.variants) == 1 or plan.select) and all(setup.split for setup in plan.setups)
    has_answer = has_answer and not any(variant.trainer.aims_to_converge() for variant in plan.variants)
    options = [dict(setup.load) for setup in plan.setups]
    if not has_answer or any(load.get("label") is None for load in options):
        return list(dict.fromkeys("\n".join(about_reading(data)) for data in tables))
    names_columns = all(load.get("features") for load in options)
    lines = []
    for data in tables:
        remarks = [*([] if names_columns else _left_out(data)), *_remarks(data)]
        lines += [f"{data.source.name}: {remark}" for remark in remarks]
    return list(dict.fromkeys(lines))


def about_reading(data: Table) -> Iterator[str]:
    source = data.source
    within = f" in {counted(len(data.info.sequences), 'sequence')}" if data.info.sequences else ""
    yield (
        f"{source.name}: {counted(len(data), 'row')}{within}, {counted(len(data.names), 'feature')}. "
        + (f"The label is {source.label!r}: " if source.label else "The classes are ")
        + listing((f"{name} ({size:,})" for name, size in data.class_sizes().items()), 10)
        + "."
    )
    yield from (f"  {line}" for line in (*_left_out(data), *_remarks(data)))


def _left_out(data: Table) -> Iterator[str]:
    reasons: dict[str, list[str]] = {}
    for name, why in data.source.ignored.items():
        reasons.setdefault(why, []).append(repr(name))
    if reasons:
        yield "Left out: " + "; ".join(f"{listing(names, 30)} ({why})" for why, names in reasons.items()) + "."


def _remarks(data: Table) -> Iterator[str]:
    filled = set(data.filled_columns)
    if not data.numbers.sparse and (blank := [repr(name) for name in data.names if name not in filled]):
        yield f"These columns are completely blank, so nothing is learned from them: {listing(blank)}."
    yield from data.source.notes
