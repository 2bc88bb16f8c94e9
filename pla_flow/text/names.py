"""How the names of columns, classes and options are spelt, compared and suggested."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import lru_cache

from pla_flow.errors import DataError

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,2})?", re.ASCII)
_LEADING_ZERO = re.compile(r"[+-]?0\d")


@lru_cache(1 << 14)  # `predict` asks for the same categories in every batch
def normalised(name: str) -> str:
    """Give the form in which names are compared: no letter case, padding or width."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def label_text(value: object, *, by_value: bool = False) -> str:
    """Spell a label or category as it was typed, except that 5, 5.0 and +5 are all `5`. 01 and 1.10 stay.

    With `by_value`, every number is spelt one way.
    """
    text = unicodedata.normalize("NFC", str(value).strip())
    if not _NUMBER.fullmatch(text):
        return text
    if not by_value and isinstance(value, str) and (_LEADING_ZERO.match(text) or _is_code(text)):
        return text
    number = Decimal(text)
    if number == int(number):
        return str(int(number))
    return repr(float(number)) if by_value else text.removeprefix("+")


def _is_code(text: str) -> bool:
    """1e3 may be a name. A program that writes a number so gives it a point or a sign: 1.0e3, 1e+03."""
    return text.lower().replace("e", "", 1).isdigit() and not text.isdigit()


def is_number(label: str) -> bool:
    return _NUMBER.fullmatch(label) is not None


def in_order(labels: Iterable[str]) -> list[str]:
    """Sort labels: numbers as numbers, then words whatever their letter case."""
    return sorted(labels, key=lambda text: (0, Decimal(text), text) if is_number(text) else (1, normalised(text), text))


def match_names(wanted: Iterable[str], names: Sequence[str], *, columns: bool = False) -> list[int | None]:
    """Find each wanted name: as spelt, or else as the only one that differs by case or padding.

    Among `columns`, blanks, hyphens and underscores count as the same.
    """

    def key(name: str) -> str:
        return re.sub(r"[\s_-]+", " ", normalised(name)) if columns else normalised(name)

    exact = {name: position for position, name in enumerate(names)}
    wanted = list(wanted)
    loose: dict[str, int | None] = {}
    if not all(name in exact for name in wanted):
        for position, name in enumerate(names):
            loose[key(name)] = None if key(name) in loose else position
    return [exact[name] if name in exact else loose.get(key(name)) for name in wanted]


def find_column(wanted: int | str, names: Sequence[str], option: str) -> int:
    """Give the position of the column that an option names or numbers."""
    if isinstance(wanted, int) and -len(names) <= wanted < len(names):
        return wanted % len(names)
    [found] = match_names([str(wanted)], names, columns=True)
    if found is None:
        raise DataError(
            f"{option}: there is no column {wanted!r}.{suggestion(str(wanted), names)} "
            f"The columns (0 to {len(names) - 1}) are {listing(names)}."
        )
    return found


def suggestion(wrong: str, names: Iterable[str]) -> str:
    """Give " Did you mean ...?" if one of the names is near, else nothing."""
    by_form = {normalised(name): name for name in names}
    near = difflib.get_close_matches(normalised(wrong), by_form, n=1, cutoff=0.55)
    return f" Did you mean {by_form[near[0]]!r}?" if near else ""


def listing(names: Iterable[object], most: int = 15) -> str:
    names = list(names)
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(str(name) for name in names[:most]) + more


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
