"""How the names of columns, classes and options are found, listed and suggested."""

import difflib
from collections.abc import Collection, Iterable, Sequence
from decimal import Decimal

from pla_flow.cells.spelling import is_number, label_text, normalised
from pla_flow.cells.spelling import match_names as match_names
from pla_flow.errors import DataError

MISSING_NAME = "(missing)"  # how the category of missing cells is shown


def in_order(labels: Iterable[str]) -> list[str]:
    """Sort labels: first numbers by their value, and then words, ignoring letter case.

    >>> in_order(["b", "10", "A", "9"])
    ['9', '10', 'A', 'b']
    """
    return sorted(labels, key=lambda text: (0, Decimal(text), text) if is_number(text) else (1, normalised(text), text))


def find_name(wanted: str, names: Sequence[str], *, columns: bool = False) -> int | None:
    """Give the position of one name, by the rules of `match_names`."""
    return match_names([wanted], names, columns=columns)[0]


def find_class(label: object, class_names: Sequence[str]) -> int | None:
    """Give the position of a class that the user has named. `YES` finds `yes`, and `1.0` finds `1`."""
    return find_name(label_text(label), class_names)


def find_column(wanted: int | str, names: Sequence[str], option: str) -> int:
    """Give the position of a column that an option gives by name or by number.

    >>> find_column("Town", ["age", "town"], "label")
    1
    """
    if isinstance(wanted, int) and -len(names) <= wanted < len(names):
        return wanted % len(names)
    if (found := find_name(str(wanted), names, columns=True)) is None:
        raise DataError(
            f"{option}: there is no column {wanted!r}.{suggestion(str(wanted), names)} "
            f"The columns (0 to {len(names) - 1}) are {listing(names)}."
        )
    return found


def default_names(count: int) -> tuple[str, ...]:
    """Name columns that have no names: `c0`, `c1` and so on. Options, exports and JSON use these names."""
    return tuple(f"c{position}" for position in range(count))


def column_title(name: str, columns: Sequence[str], *, named: bool) -> str:
    """Give "column 1" for the `c0` of data that does not name its `columns`. Give any other name as it is."""
    if not named and name in columns and name == f"c{columns.index(name)}":
        return f"column {columns.index(name) + 1}"
    return name


def with_title(name: str, title: str) -> str:
    """The terminal shows both: the name that options take, and the title that figures have."""
    return name if title == name else f"{name} ({title})"


def suggestion(wrong: str, names: Iterable[str]) -> str:
    """Give " Did you mean ...?" if one of the names is near, else nothing."""
    by_form = {normalised(name): name for name in names}
    near = difflib.get_close_matches(normalised(wrong), by_form, n=1, cutoff=0.55)
    return f" Did you mean {by_form[near[0]]!r}?" if near else ""


def listing(names: Iterable[object], most: int = 15) -> str:
    """Join names for a message.

    >>> listing(["age", "town", "plan"], most=2)
    'age, town and 1 more'
    """
    names = list(names)
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(str(name) for name in names[:most]) + more


def joined(names: Sequence[str]) -> str:
    """Give `a, b and c`."""
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def counted(number: int, noun: str) -> str:
    """Give a number with its noun.

    >>> counted(1, "row"), counted(1200, "row")
    ('1 row', '1,200 rows')
    """
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def never_saw(values: Collection[str], fewest_rows: int) -> str:
    """End a sentence about values that a model does not know. It stored only those in `fewest_rows` rows or more."""
    named = listing(map(repr, values), 5)
    cause = f"training never saw {named}"
    if fewest_rows > 1:
        cause = f"training saw {named} in fewer than {fewest_rows} rows, or never"
    return f"{cause}, so {'it adds' if len(values) == 1 else 'they add'} nothing."
