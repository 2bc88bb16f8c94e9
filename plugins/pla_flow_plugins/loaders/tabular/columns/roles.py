"""Names a table's columns, and decides what each is for: from the options, the model and the file's stated types."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from pla_flow import Context, DataError, Schema
from pla_flow.toolkit import ColumnSpec, Kind, date_specs, default_names, find_column, is_quantity, listing, match_names
from pla_flow_plugins.loaders.tabular.columns.left_out import DATES_OR_TIMES, are_sentences
from pla_flow_plugins.loaders.tabular.options import ColumnOptions
from pla_flow_plugins.loaders.tabular.source import CellSource, StoredAs

SEQUENCE = "\0sequence"  # its key among the carried columns, which no real column has
SPLIT_KEY = "`split` goes by it"
_NESTED = "lists, records or bytes"


@dataclass(frozen=True)
class ColumnNames:
    names: list[str]
    places: list[int]  # of each in the first file
    notes: list[str]


def name_columns(source: CellSource, empty: Collection[int], like: Schema | None, *, labelled: bool) -> ColumnNames:
    """A column at either end that has no name and is `empty` is no column."""
    header = source.header
    places = list(range(source.width))

    def is_spare(at: int) -> bool:
        expected = like is not None and header is None and len(places) <= len(like.columns)
        return len(places) > 1 and at in empty and not (header and header[at]) and not expected

    while is_spare(places[-1]):
        places.pop()
    while header and is_spare(places[0]):
        del places[0]
    given = [header[at] or f"Unnamed: {position}" for position, at in enumerate(places)] if header else []
    names, notes = _made_unique(given)
    if like is None:
        names = names or list(default_names(len(places)))
    elif not names or (not like.named and None in like.find(names)):
        names = _by_position(source, len(places), like, labelled=labelled)
    return ColumnNames(names, places, notes)


def _made_unique(given: list[str]) -> tuple[list[str], list[str]]:
    """Number the names that repeat, as pandas does. Give all the names, and a note on each that was changed."""
    names, notes = [], []
    taken = set(given)
    repeats: dict[str, int] = {}
    for name in given:
        unique = name
        while name in repeats and unique in taken:
            repeats[name] += 1
            unique = f"{name}.{repeats[name]}"
        if unique != name:
            notes.append(f"The name {name!r} is used again, so that column is {unique!r}.")
        repeats.setdefault(name, 0)
        taken.add(unique)
        names.append(unique)
    return names, notes


def _by_position(source: CellSource, count: int, like: Schema, *, labelled: bool) -> list[str]:
    label = like.label or "label"
    columns = list(like.columns or [*like.features, label])
    if count == len(columns):
        return columns
    unlabelled = [name for name in columns if name != label]
    if count == len(unlabelled) and not labelled:
        return unlabelled
    ending = "." if labelled else f", or {len(unlabelled)} without the label."
    raise DataError(
        f"{source.name} has {count} columns, and no names to match them by. It needs the {len(columns)} of the "
        f"training data ({listing(columns)}){ending}"
    )


def places_in(source: CellSource, first: CellSource, columns: ColumnNames) -> list[int | None]:
    """Give where each column stands in a file: by name or, in files without names, by position."""
    if source is first:
        return list(columns.places)
    if source.header is None or first.header is None:
        if source.width != first.width or (source.header and not first.header):
            raise DataError(
                f"{source.name} and {first.name} cannot be matched: one has no header, and they are not alike. "
                "Give all files the same columns, or narrow `path`."
            )
        return list(columns.places)
    own = name_columns(source, empty=(), like=None, labelled=True)
    return [None if at is None else own.places[at] for at in match_names(columns.names, own.names, columns=True)]


@dataclass
class Roles:
    """Columns go by their position among the names."""

    label: int | None = None
    weight: int | None = None
    checked_label: int | None = None  # in new rows without a header: the column that must hold labels
    features: dict[int, str] = field(default_factory=dict)  # the candidates, with the name that each gets
    required: set[int] = field(default_factory=set)  # the features that may not be left out
    given: dict[int, ColumnSpec] = field(default_factory=dict)  # where the model or an option settles the kind
    date_formats: dict[int, str] = field(default_factory=dict)  # from the option `dates`
    left_out: dict[int, ColumnSpec] = field(default_factory=dict)
    carried: dict[str, int] = field(default_factory=dict)  # by the name under which they were asked for


def assign_roles(columns: ColumnNames, source: CellSource, options: ColumnOptions, context: Context) -> Roles:
    names = columns.names
    like = context.like
    roles = Roles()
    if context.labelled:
        roles.label = find_column(_label(columns, source, options, like), names, "label")
        roles.weight = source.weight_column if options.weight is None else find_column(options.weight, names, "weight")
    elif like and source.header is None and like.label in names and like.label_spec:
        roles.checked_label = names.index(str(like.label))
    if isinstance(options.dates, dict):
        roles.date_formats = {find_column(name, names, "dates"): format for name, format in options.dates.items()}
    if like:
        roles.features = dict(zip(like.locate(names, source.name), like.features, strict=True))
        roles.given = {at: options.with_missing(like.spec_of(name)) for at, name in roles.features.items()}
        roles.required = set(roles.features)
    else:
        _choose_candidates(roles, columns, source, options, context)
    _carry(roles, names, options, context)
    if options.sequence is not None:
        _assign_sequence(roles, columns, source, options, context)
    if source.unsaved:
        _refuse_unsaved_formulas(roles, columns, source)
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


def _carry(roles: Roles, names: list[str], options: ColumnOptions, context: Context) -> None:
    """The column that a split goes by is no feature, unless it is a date that `features` or `calendar` asks for."""
    option = context.carried_for
    roles.carried = {name: find_column(name, names, option) for name in context.carried}
    if not context.labelled or context.like:
        return
    asked = _positions([*(options.features or []), *context.as_dates], names, "features")
    for at in roles.carried.values():
        if at == roles.label:
            raise DataError(f"split: {names[at]!r} is the label. Name another column.")
        is_date = at in roles.given and roles.given[at].kind == "date"
        if at not in asked or (at in roles.given and not is_date):
            roles.features.pop(at, None)
            spec = options.with_missing(ColumnSpec("left out", SPLIT_KEY, holds="date" if is_date else None))
            roles.left_out[at] = replace(spec, date_format=roles.date_formats.get(at, spec.date_format))


def _assign_sequence(
    roles: Roles, columns: ColumnNames, source: CellSource, options: ColumnOptions, context: Context
) -> None:
    """In sequences, a column of text holds tokens. So it is kept however many values it has, and is read as typed."""
    assert options.sequence is not None
    at = roles.carried[SEQUENCE] = find_column(options.sequence, columns.names, "sequence")
    if context.like:
        return
    if at == roles.label:
        raise DataError(f"sequence: {columns.names[at]!r} is the label. Name another column, or set `label`.")
    roles.features.pop(at, None)
    roles.left_out[at] = ColumnSpec("left out", "`sequence`")
    for at in roles.features:
        if roles.given[at].kind == "category" if at in roles.given else _holds_tokens(source, columns.places[at]):
            roles.given[at] = ColumnSpec("category", "tokens of a sequence", as_typed=True)
            roles.required.add(at)


def _holds_tokens(source: CellSource, place: int) -> bool:
    if place in source.stored:
        return source.stored[place] in (StoredAs.TEXT, StoredAs.CATEGORIES)
    cells = [row[place].strip() for row in source.sample if place < len(row)]
    cells = [cell for cell in cells if not ColumnSpec("number").is_missing(cell)]
    if sum(map(is_quantity, cells)) >= 0.8 * len(cells):
        return False
    return not are_sentences(cells) and not date_specs(cells, ColumnSpec("date"))


def _refuse_unsaved_formulas(roles: Roles, columns: ColumnNames, source: CellSource) -> None:
    for at in (*roles.features, roles.label, roles.weight):
        if at is not None and (line := source.unsaved.get(columns.places[at])):
            raise DataError(
                f"{source.place(line, columns.names[at])} holds a formula with no saved value. Open the workbook in a "
                "spreadsheet and save it again, or leave the column out with `ignore`."
            )


def _choose_candidates(
    roles: Roles, columns: ColumnNames, source: CellSource, options: ColumnOptions, context: Context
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

    # If two options name one column, the later one here wins.
    by_option: list[tuple[str, Kind, Sequence[int | str]]] = [
        ("numbers", "number", options.numbers),
        ("text", "category", options.text),
        ("lists", "list", options.lists),
        ("calendar", "date", context.as_dates),
        ("dates", "date", list(options.dates)),
        ("words", "text", context.as_text),
    ]
    for option, kind, wanted in by_option:
        spec = options.with_missing(ColumnSpec(kind, f"`{option}`"))
        roles.given.update(dict.fromkeys(_positions(wanted, names, option), spec))
    if asked:
        asked.update(_positions([*context.as_text, *context.as_dates], names, "features"))
    roles.required = {*asked, *roles.given}

    others = [at for at in range(len(names)) if at not in taken]
    if asked:
        for at in (at for at in others if at not in asked):
            by_default = "`ignore`" if at in unwanted else "not in `features`"
            roles.left_out[at] = ColumnSpec("left out", options.left_out.get(names[at], by_default))
    for at in (at for at in asked or others if at not in taken):
        stored = source.stored.get(columns.places[at])
        if at in unwanted:
            roles.left_out[at] = ColumnSpec("left out", "`ignore`")
        elif stored == StoredAs.DATES and at not in roles.required:
            roles.left_out[at] = ColumnSpec("left out", DATES_OR_TIMES, holds="date")
        elif stored == StoredAs.OTHER and at not in roles.required:
            roles.left_out[at] = ColumnSpec("left out", _NESTED)
        elif stored == StoredAs.OTHER and (at not in roles.given or roles.given[at].kind != "list"):
            raise DataError(f"features: {names[at]!r} holds {_NESTED}. Remove it, or name it under `lists`.")
        else:
            roles.features[at] = names[at]


def _positions(wanted: Sequence[int | str], names: list[str], option: str) -> dict[int, None]:
    place_of = {name: at for at, name in enumerate(names)} if wanted else {}
    # An empty last column is no column to us, but people know it by the name that pandas gives it.
    real = [name for name in wanted if name in place_of or not str(name).startswith("Unnamed: ")]
    return dict.fromkeys(
        place_of[name] if isinstance(name, str) and name in place_of else find_column(name, names, option)
        for name in real
    )
