"""Reads a whole table: first it works out each column's spec, unless a model has it, and then it applies them."""

from dataclasses import replace

import numpy as np

from pla_flow import Array, Context, DataError, Table
from pla_flow.toolkit import RowInfo, allocate, listing
from pla_flow_plugins.loaders.tabular.columns.batches import Batches
from pla_flow_plugins.loaders.tabular.columns.building import specs_for_new_rows, table_of
from pla_flow_plugins.loaders.tabular.columns.checks import check_numbers
from pla_flow_plugins.loaders.tabular.columns.kinds import Inference
from pla_flow_plugins.loaders.tabular.columns.labels import with_labels
from pla_flow_plugins.loaders.tabular.columns.reading import Reading
from pla_flow_plugins.loaders.tabular.columns.summary import source_of
from pla_flow_plugins.loaders.tabular.columns.totals import refuse_totals
from pla_flow_plugins.loaders.tabular.options import ColumnOptions
from pla_flow_plugins.loaders.tabular.source import CellSource


def read_whole(name: str, sources: list[CellSource], options: ColumnOptions, context: Context) -> Table:
    try:
        return _read(name, Reading(sources, options, context))
    except DataError as error:
        message = str(error)
        if not message.startswith(tuple(source.name for source in sources)):
            message = f"{name}: {message}"
        notes = sources[0].notes() if len(sources) == 1 else []
        raise DataError("\n".join([message, *notes])) from None


def _read(name: str, reading: Reading) -> Table:
    batches = Batches(reading)
    reading.run(batches)
    units = check_numbers(reading)
    if not len(batches):
        raise DataError(f"{name} has a header but no rows of data")

    roles, names = reading.roles, reading.columns.names
    info = RowInfo(
        count=len(batches),
        source=source_of(name, reading),
        given_numbers=batches.lines(),
        weights=None if roles.weight is None else batches.numbers(roles.weight),
        files=_file_of_each_row(batches),
        cells={column: np.concatenate(parts) for column, parts in batches.carried.items()},
    )
    inference = Inference(reading, batches, info, units)
    if reading.context.like:
        specs = specs_for_new_rows(batches, roles)
    else:
        specs = roles.left_out | {at: inference.feature_spec(at) for at in roles.features}
    if all(spec.kind == "left out" for spec in specs.values()):
        if prose := tuple(names[at] for at, spec in specs.items() if spec.holds == "text"):
            sources = [file.source for file in reading.files]  # free text is used when there is nothing else
            return _read(name, Reading(sources, reading.options, replace(reading.context, as_text=prose)))
        left_out = listing(f"{names[at]} ({spec.reason})" for at, spec in specs.items())
        way_out = f"Left out: {left_out}. Name some with `features`." if left_out else "Check the file's `separator`."
        raise DataError(f"there is no feature column beside the label. {way_out}")

    table = table_of(batches, specs, roles.features, info)
    if reading.options.checks_for_totals():
        _refuse_totals(reading, batches, table.numbers.whole())
    notes = list[str]()
    if roles.label is not None:
        specs[roles.label] = inference.label_spec(roles.label)
        table, notes = with_labels(table, roles.label, specs[roles.label], reading, batches)
    source = replace(
        source_of(name, reading, [*notes, *inference.notes]),
        specs={roles.features.get(at, names[at]): spec for at, spec in sorted(specs.items())},
        repeated_ids=tuple(inference.repeated_ids),
    )
    return replace(table, info=replace(table.info, source=source))


def _refuse_totals(reading: Reading, batches: Batches, X: Array) -> None:
    def is_a_category(word: str) -> bool:
        return any(tally.rows_with(word) > len(reading.files) for tally in batches.tallies.values())

    for file, rows in zip(reading.files, np.split(X, np.cumsum(batches.rows_by_file)[:-1]), strict=True):
        refuse_totals(file.source, rows, is_a_category)


def _file_of_each_row(batches: Batches) -> Array | None:
    count = len(batches.rows_by_file)
    if count == 1:
        return None
    files = allocate(len(batches), np.int32)
    files[:] = np.repeat(np.arange(count, dtype=np.int32), batches.rows_by_file)
    return files
