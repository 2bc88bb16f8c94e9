"""What each column is for and how it is read: guessed from the sample, then settled by the whole table."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from pla_flow import Context, DataError
from pla_flow.toolkit import MISSING_WORDS, find_column
from pla_flow_plugins.loaders.tabular.columns import ColumnNames
from pla_flow_plugins.loaders.tabular.names import is_postcode
from pla_flow_plugins.loaders.tabular.numbers import is_quantity, is_word, read_number
from pla_flow_plugins.loaders.tabular.options import ColumnOptions
from pla_flow_plugins.loaders.tabular.roles import are_sentences
from pla_flow_plugins.loaders.tabular.source import CellSource, Stored, Want

_WHOLE = re.compile(r" *-?(0|[1-9]\d*) *", re.ASCII)
_PROVES = {
    mark: re.compile(rf" *-?(0{m}\d+|\d+{m}(\d\d?|\d{{4,}})|\d{{4,}}{m}\d+)([eE][-+]?\d+)? *", re.ASCII)
    for mark, m in ((".", r"\."), (",", ","))
}
_PLAIN = {mark: re.compile(rf" *(-?\d*{m}?\d+([eE][-+]?\d+)?)? *", re.ASCII) for mark, m in ((".", r"\."), (",", ","))}
_LEFT_OUT_BY_TYPE = {Stored.DATES: "dates or times", Stored.OTHER: "lists, records or bytes"}
_GUESSED_FROM = 12  # cells of the sample


@dataclass
class Roles:
    """Columns go by their position among the names."""

    label: int | None = None
    weight: int | None = None
    checked_label: int | None = None  # in new rows without a header: the column that must hold labels
    features: dict[int, str] = field(default_factory=dict)  # the candidates, with the name that each gets
    is_text: dict[int, bool] = field(default_factory=dict)  # where that is not for the cells to decide
    required: set[int] = field(default_factory=set)  # the features that may not be left out
    is_prose: dict[int, bool | None] = field(default_factory=dict)  # None where the cells decide
    ignored: dict[int, str] = field(default_factory=dict)
    carried: dict[str, int] = field(default_factory=dict)  # by the name under which they were asked for


def assign_roles(columns: ColumnNames, source: CellSource, options: ColumnOptions, context: Context) -> Roles:
    names, like, roles = columns.names, context.like, Roles()
    if context.labelled:
        wanted = like.label if options.label is None and like and like.label else options.label
        last = -1 - (source.weight_column is not None)
        cells = sample_cells(source, columns.places[last])
        last = 0 if wanted is None and len(set(cells)) > 2 + len(cells) / 2 and are_sentences(cells) else last
        roles.label = find_column(last if wanted is None else wanted, names, "label")
        roles.weight = source.weight_column if options.weight is None else find_column(options.weight, names, "weight")
    elif like and source.header is None and like.label in names and "labels" in like.memory:
        roles.checked_label = names.index(str(like.label))
    if like:
        roles.features = dict(zip(like.locate(names, source.name), like.features, strict=True))
        roles.is_text = {at: name in like.categories or name in like.texts for at, name in roles.features.items()}
        roles.is_prose = {at: True for at, name in roles.features.items() if name in like.texts}
        roles.required = set(roles.features)
    else:
        _choose_features(roles, columns, source, options, context.as_text)
    option = "split" if context.labelled else "--keep"
    roles.carried = {name: find_column(name, names, option) for name in context.carried}
    for column in roles.carried.values() if context.labelled else ():
        if column == roles.label:
            raise DataError(f"split: {names[column]!r} is the label. Name another column.")
        roles.features.pop(column, None)
        roles.ignored[column] = "`split` goes by it"
    for at in (*roles.features, roles.label, roles.weight) if source.unsaved else ():
        if at is not None and (line := source.unsaved.get(columns.places[at])):
            raise DataError(
                f"{source.place(line, names[at])} holds a formula with no saved value. Open the workbook in a "
                "spreadsheet and save it again, or leave the column out with `ignore`."
            )
    roles.is_text |= {at: True for at in (roles.label, roles.checked_label) if at is not None}
    roles.is_text |= {} if roles.weight is None else {roles.weight: False}
    return roles


def _choose_features(
    roles: Roles, columns: ColumnNames, source: CellSource, options: ColumnOptions, as_text: Sequence[str]
) -> None:
    names, taken = columns.names, {roles.label: "the label", roles.weight: "the row weights"}
    asked, unwanted = _positions(options.features or [], names, "features"), _positions(options.ignore, names, "ignore")
    for option, positions, way_out in (
        ("features", asked, "Remove it, or set"),
        ("ignore", unwanted, "Name another with"),
    ):
        if clash := [at for at in positions if at in taken]:
            raise DataError(f"{option}: {names[clash[0]]!r} is {taken[clash[0]]}. {way_out} `label`.")
    roles.is_text = {at: True for at, name in enumerate(names) if is_postcode(name)}
    text, numbers = _positions(options.text, names, "text"), _positions(options.numbers, names, "numbers")
    roles.is_text |= dict.fromkeys(numbers, False) | dict.fromkeys(text, True)
    prose = _positions(list(as_text), names, "words")
    roles.is_text |= dict.fromkeys(prose, True)
    roles.is_prose = {at: None for at in asked if at not in text} | dict.fromkeys(prose, True)
    asked |= prose if asked else {}
    roles.required = {*asked, *text, *numbers, *prose}
    others = [at for at in range(len(names)) if at not in taken]
    for at in asked or others:
        stored = source.stored.get(columns.places[at])
        if at in unwanted:
            roles.ignored[at] = "`ignore`"
        elif stored == Stored.OTHER and at in roles.required:
            raise DataError(f"features: {names[at]!r} holds {_LEFT_OUT_BY_TYPE[stored]}. Remove it.")
        elif stored in _LEFT_OUT_BY_TYPE and at not in roles.required:
            roles.ignored[at] = _LEFT_OUT_BY_TYPE[stored]
        else:
            roles.features[at] = names[at]
    roles.ignored |= {at: "not in `features`" for at in others if asked and at not in asked}


def _positions(wanted: list[int | str], names: list[str], option: str) -> dict[int, None]:
    place_of = {name: at for at, name in enumerate(names)} if wanted else {}
    # An empty last column is no column to us, but people know it by the name that pandas gives it.
    real = [name for name in wanted if name in place_of or not str(name).startswith("Unnamed: ")]
    return dict.fromkeys(
        place_of[name] if isinstance(name, str) and name in place_of else find_column(name, names, option)
        for name in real
    )


def sample_cells(source: CellSource, at: int) -> list[str]:
    rows = source.sample[:: 1 + len(source.sample) // _GUESSED_FROM]
    return [row[at] for row in rows if at < len(row) and row[at].strip()]


def seems_text(source: CellSource, at: int) -> bool:
    if (stored := source.stored.get(at)) is not None:
        return stored != Stored.NUMBERS
    cells = sample_cells(source, at)
    if all(map(_PLAIN["."].fullmatch, cells)):
        return any(re.fullmatch(r"0\d+", cell) for cell in cells)
    return sum(map(is_word, cells)) > sum(map(is_quantity, cells))


def sample_mark(source: CellSource, places: list[int]) -> str | None:
    """Give the decimal mark that the sample seems to have."""
    cells = [cell for at in places[:50] for cell in sample_cells(source, at) if "." in cell or "," in cell]
    points, commas = (
        sum(bool(read_number(cell, a)) and not read_number(cell, b) for cell in cells) for a, b in (".,", ",.")
    )
    return None if not points + commas else "." if points >= commas else ","


def number_want(source: CellSource, at: int, mark: str) -> Want:
    """Say how much of the work the parser may do by itself."""
    cells = sample_cells(source, at)
    if all(map(_WHOLE.fullmatch, cells)):
        return Want.WHOLE_NUMBERS
    numbers = [cell for cell in cells if cell.strip().lower() not in MISSING_WORDS]
    if all(map(_PLAIN[mark].fullmatch, numbers)) and any(map(_PROVES[mark].fullmatch, numbers)):
        return Want.FRACTIONS
    return Want.WHOLE_NUMBERS if all(map(_WHOLE.fullmatch, numbers)) else Want.NUMBERS
