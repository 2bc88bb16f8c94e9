"""The grammar of Weka's ARFF format, a line at a time."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime

from pla_flow import DataError
from pla_flow.toolkit import counted, listing

MISSING = "?"

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S.*)", re.IGNORECASE)
_TOKEN = re.compile(rf"{_QUOTED}|%.*|[{{}}]|[^\s,%{{}}]+")
_ONE_VALUE = re.compile(rf"""\s*({_QUOTED}|(?!['"])[^\s,%{{}}]+)\s*""")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_KINDS = ("nominal", "numeric", "real", "integer", "string", "date")
# A date's format is written in Java's letters. These are the same fields for `strptime`.
_DATE_FIELDS = {"yy": "%y", "MMM": "%b", "MMMM": "%B", "EEEE": "%A"} | {
    java: f"%{python}" for java, python in zip("yMdHhmsSaEzZX", "YmdHIMSfpaZzz", strict=True)
}
_DATE_FIELD = re.compile(r"'([^']*)'|([A-Za-z])\2*")


@dataclass(frozen=True)
class Attribute:
    name: str
    kind: str
    values: dict[str, None]  # of a nominal attribute, in their order
    date_format: str = ""  # for `strptime`

    def allows(self, value: str | None) -> bool:
        return value is None or not self.values or value in self.values

    def iso_date(self, value: str) -> str:
        """A value that does not fit the declared format stays as it was typed."""
        try:
            moment = datetime.strptime(value, self.date_format)
        except (ValueError, re.error):
            return value
        return str(moment if "%H" in self.date_format or "%I" in self.date_format else moment.date())


def statements(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Give the numbered lines that are neither empty nor comments."""
    for number, raw in lines:
        line = raw.strip()
        if line and not line.startswith("%"):
            yield number, line


def read_header(lines: Iterator[tuple[int, str]], name: str) -> tuple[list[Attribute], int]:
    """Read the statements up to @data. Give the attributes, and the number of that line."""
    attributes = []
    number = 0
    for number, line in lines:
        if found := _ATTRIBUTE.match(line):
            attributes.append(_attribute(_unquoted(found[1]), found[2], f"{name}, line {number}"))
        elif line.lower().startswith("@data"):
            break
        elif not line.lower().startswith(("@relation", "@input", "@output")):
            raise DataError(f"{name}, line {number}: expected @relation, @attribute or @data. Is it ARFF?")
    if not attributes:
        raise DataError(f"{name} declares no @attribute. Is it ARFF?")
    return attributes, number


def _attribute(name: str, declaration: str, place: str) -> Attribute:
    first, *rest = _tokens(declaration) or [""]
    if first == "{":
        return Attribute(name, "nominal", dict.fromkeys(_unquoted(token) for token in rest if token != "}"))
    kind = first.lower()
    if kind not in _KINDS and not kind.startswith(("real[", "integer[")):
        raise DataError(f"{place}: plaflow cannot read an attribute of the type {first!r}. Remove it.")
    if kind != "date":
        return Attribute(name, kind, {})
    java_format = _unquoted(rest[0]) if rest else "yyyy-MM-dd'T'HH:mm:ss"
    date_format = _DATE_FIELD.sub(lambda f: f[1] or _DATE_FIELDS.get(f[0]) or _DATE_FIELDS.get(f[2], ""), java_format)
    return Attribute(name, kind, {}, date_format)


def has_weight(line: str) -> bool:
    return "{" in line[1:] and _split(line)[1] is not None


def read_row(line: str, attributes: list[Attribute], place: str) -> list[str | None]:
    """Give a value for each attribute, and then the row's weight."""
    tokens, weight = _split(line)
    if tokens[:1] == ["{"]:
        tokens = _made_dense(tokens[1:-1], attributes, place)
    if len(tokens) != len(attributes):
        raise DataError(
            f"{place} has {counted(len(tokens), 'value')}. Give it one for each of the {len(attributes)} attributes."
        )
    values = list(map(value_of, tokens))
    for value, attribute in zip(values, attributes, strict=True):
        if not attribute.allows(value):
            raise DataError(
                f"{place}, column {attribute.name!r}: {value!r} is not among the declared values, "
                f"{listing(attribute.values)}. Correct or declare it."
            )
    return [*values, weight or "1"]


def only_token(cell: str) -> str | None:
    """Give a cell's token if the cell holds exactly one value, or else None."""
    found = _ONE_VALUE.fullmatch(cell)
    return found[1] if found else None


def value_of(token: str) -> str | None:
    return None if token == MISSING else _unquoted(token)


def _made_dense(pairs: list[str], attributes: list[Attribute], place: str) -> list[str]:
    """A value that a sparse row leaves out is 0. For a nominal attribute, it is the first declared value."""
    tokens = [repr(next(iter(attribute.values), "0")) for attribute in attributes]
    try:
        for index, token in zip(pairs[::2], pairs[1::2], strict=True):
            tokens[int(index)] = token
    except (ValueError, IndexError) as error:
        raise DataError(f"{place}: expected {{index value, ...}}, with each index below {len(attributes)}") from error
    return tokens


def _split(line: str) -> tuple[list[str], str | None]:
    """Give a row's tokens, and its weight if it has one."""
    tokens = _tokens(line)
    if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":
        return tokens[:-3], tokens[-2]
    return tokens, None


def _tokens(line: str) -> list[str]:
    return [token for token in _TOKEN.findall(line) if token[0] != "%"]


def _unquoted(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])
