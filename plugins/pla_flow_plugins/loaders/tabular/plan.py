"""What each column is for, by the options, the model and the file's types."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from pla_flow import Context, DataError, Schema
from pla_flow.toolkit import find_column
from pla_flow_plugins.loaders.tabular.columns import ColumnNames
from pla_flow_plugins.loaders.tabular.names import is_postcode
from pla_flow_plugins.loaders.tabular.options import ColumnOptions
from pla_flow_plugins.loaders.tabular.roles import are_sentences
from pla_flow_plugins.loaders.tabular.source import CellSource, Stored

_LEFT_OUT_BY_TYPE = {Stored.DATES: "dates or times", Stored.OTHER: "lists, records or bytes"}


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
    names = columns.names
    like = context.like
    roles = Roles()
    if context.labelled:
        roles.label = find_column(_label(columns, source, options, like), names, "label")
        roles.weight = source.weight_column if options.weight is None else find_column(options.weight, names, "weight")
    elif like and source.header is None and like.label in names and "labels" in like.memory:
        roles.checked_label = names.index(str(like.label))
    if like:
        roles.features = dict(zip(like.locate(names, source.name), like.features, strict=True))
        roles.is_text = {at: name in like.categories or name in like.texts for at, name in roles.features.items()}
        roles.is_prose = {at: True for at, name in roles.features.items() if name in like.texts}
        roles.required = set(roles.features)
    else:
        _choose_candidates(roles, columns, source, options, context.as_text)
    _carry(roles, names, context)
    if source.unsaved:
        _refuse_unsaved_formulas(roles, columns, source)
    for at in (roles.label, roles.checked_label):
        if at is not None:
            roles.is_text[at] = True
    if roles.weight is not None:
        roles.is_text[roles.weight] = False
    return roles


def _label(columns: ColumnNames, source: CellSource, options: ColumnOptions, like: Schema | None) -> int | str:
    """By default it is the last column, or the first if the last is sentences."""
    if options.label is not None:
        return options.label
    if like and like.label:
        return like.label
    last = -1 if source.weight_column is None else -2
    cells = source.sample_cells(columns.places[last])
    is_varied = len(set(cells)) > 2 + len(cells) / 2
    return 0 if is_varied and are_sentences(cells) else last


def _carry(roles: Roles, names: list[str], context: Context) -> None:
    option = "split" if context.labelled else "--keep"
    roles.carried = {name: find_column(name, names, option) for name in context.carried}
    if not context.labelled:
        return
    for column in roles.carried.values():
        if column == roles.label:
            raise DataError(f"split: {names[column]!r} is the label. Name another column.")
        roles.features.pop(column, None)
        roles.ignored[column] = "`split` goes by it"


def _refuse_unsaved_formulas(roles: Roles, columns: ColumnNames, source: CellSource) -> None:
    for at in (*roles.features, roles.label, roles.weight):
        if at is not None and (line := source.unsaved.get(columns.places[at])):
            raise DataError(
                f"{source.place(line, columns.names[at])} holds a formula with no saved value. Open the workbook in a "
                "spreadsheet and save it again, or leave the column out with `ignore`."
            )


def _choose_candidates(
    roles: Roles, columns: ColumnNames, source: CellSource, options: ColumnOptions, as_text: Sequence[str]
) -> None:
    names = columns.names
    taken = {roles.label: "the label", roles.weight: "the row weights"}
    asked = _positions(options.features or [], names, "features")
    unwanted = _positions(options.ignore, names, "ignore")
    for at in asked:
        if at in taken:
            raise DataError(f"features: {names[at]!r} is {taken[at]}. Remove it, or set `label`.")
    for at in unwanted:
        if at in taken:
            raise DataError(f"ignore: {names[at]!r} is {taken[at]}. Name another with `label`.")

    text = _positions(options.text, names, "text")
    numbers = _positions(options.numbers, names, "numbers")
    prose = _positions(list(as_text), names, "words")
    roles.is_text = {at: True for at, name in enumerate(names) if is_postcode(name)}
    roles.is_text.update(dict.fromkeys(numbers, False))
    roles.is_text.update(dict.fromkeys([*text, *prose], True))
    roles.is_prose = {at: None for at in asked if at not in text}
    roles.is_prose.update(dict.fromkeys(prose, True))
    roles.required = {*asked, *text, *numbers, *prose}

    others = [at for at in range(len(names)) if at not in taken]
    if asked:
        asked.update(prose)
        roles.ignored = {at: "not in `features`" for at in others if at not in asked}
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


def _positions(wanted: list[int | str], names: list[str], option: str) -> dict[int, None]:
    place_of = {name: at for at, name in enumerate(names)} if wanted else {}
    # An empty last column is no column to us, but people know it by the name that pandas gives it.
    real = [name for name in wanted if name in place_of or not str(name).startswith("Unnamed: ")]
    return dict.fromkeys(
        place_of[name] if isinstance(name, str) and name in place_of else find_column(name, names, option)
        for name in real
    )
