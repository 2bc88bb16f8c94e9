import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import Field

from pla_flow import Context, DataError
from pla_flow.toolkit import counted, listing
from pla_flow_plugins.loaders.tabular.decoding import Encoding, TextFile
from pla_flow_plugins.loaders.tabular.files import InputFile, first_head
from pla_flow_plugins.loaders.tabular.loader import TableLoader
from pla_flow_plugins.loaders.tabular.options import PATH_HELP, Paths

if TYPE_CHECKING:
    from pla_flow_plugins.loaders.tabular.source import CellSource

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S.*)", re.IGNORECASE)
_TOKEN = re.compile(rf"{_QUOTED}|%.*|[{{}}]|[^\s,%{{}}]+")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_WEIGHT = "(row weight)"


class Arff(TableLoader, name="arff"):
    """A Weka ARFF file, dense or sparse, with columns chosen as `csv` chooses them.

    Declared values are exact, only `?` is missing, and a row's `{weight}` is used.
    """

    format_options: ClassVar[tuple[str, ...]] = (*TableLoader.format_options, "encoding")
    endings: ClassVar[tuple[str, ...]] = (".arff",)

    path: Paths = Field(description=PATH_HELP, examples=["data.arff"])
    encoding: Encoding = None

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> float:
        ending, head = first_head(path)
        return 0.9 if ending == ".arff" or re.search(rb"(?im)^[^\w\n]*@relation\s", head) else 0

    def open(self, file: InputFile, context: Context) -> "CellSource":
        from pla_flow_plugins.loaders.tabular.row_source import RowSource, text_of
        from pla_flow_plugins.loaders.tabular.source import Stored

        text = TextFile(file, self.encoding)
        attributes = _attributes(_lines(text), file.name)
        weighted = any(line.count("{") > line.startswith("{") and _split(line)[1] for _, line in _data_lines(text))
        kinds = {"nominal": Stored.CATEGORIES, "string": Stored.TEXT, "date": Stored.DATES}
        stored = {at: kinds.get(attribute.kind, Stored.NUMBERS) for at, attribute in enumerate(attributes)}
        names = [attribute.name for attribute in attributes] + [_WEIGHT] * weighted

        def rows() -> Iterator[tuple[int, list[Any]]]:
            return (
                (number, _values(line, attributes, f"{file.name}, line {number}")) for number, line in _data_lines(text)
            )

        sample = [list(map(text_of, values)) for _, values in islice(rows(), 24)]
        source = RowSource(name=file.name, header=names, width=len(names), sample=sample, stored=stored, rows=rows)
        source.weight_column, source.read_as = (
            len(attributes) if weighted else None,
            {"encoding": text.encoding or "utf_8"},
        )
        return source


@dataclass(frozen=True)
class _Attribute:
    name: str
    kind: str
    values: dict[str, None]  # of a nominal one


def _lines(text: TextFile) -> Iterator[tuple[int, str]]:
    return ((number, line) for number, raw in enumerate(text.lines(), 1) if (line := raw.strip()) and line[0] != "%")


def _data_lines(text: TextFile) -> Iterator[tuple[int, str]]:
    lines = _lines(text)
    _attributes(lines, text.file.name)
    return lines


def _attributes(lines: Iterator[tuple[int, str]], name: str) -> list[_Attribute]:
    attributes = []
    for number, line in lines:
        if found := _ATTRIBUTE.match(line):
            first, *rest = _tokens(found[2]) or [""]
            kind = "nominal" if first == "{" else first.lower()
            if kind not in ("nominal", "numeric", "real", "integer", "string", "date") and not kind.startswith(
                ("real[", "integer[")
            ):
                raise DataError(
                    f"{name}, line {number}: plaflow cannot read an attribute of the type {first!r}. Remove it."
                )
            values = [_unquoted(token) for token in rest if token != "}" and kind == "nominal"]
            attributes.append(_Attribute(_unquoted(found[1]), kind, dict.fromkeys(values)))
        elif line.lower().startswith("@data"):
            break
        elif not line.lower().startswith(("@relation", "@input", "@output")):
            raise DataError(f"{name}, line {number}: expected @relation, @attribute or @data. Is it ARFF?")
    if not attributes:
        raise DataError(f"{name} declares no @attribute. Is it ARFF?")
    return attributes


def _split(line: str) -> tuple[list[str], str | None]:
    """Give a row's tokens, and its weight if it has one."""
    tokens = _tokens(line)
    has_weight = len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}"
    return (tokens[:-3], tokens[-2]) if has_weight else (tokens, None)


def _values(line: str, attributes: list[_Attribute], place: str) -> list[Any]:
    tokens, weight = _split(line)
    if tokens[0] == "{":
        # What a sparse row leaves out is 0, or a nominal attribute's first value.
        pairs, tokens = tokens[1:-1], [repr(next(iter(attribute.values), "0")) for attribute in attributes]
        try:
            for index, token in zip(pairs[::2], pairs[1::2], strict=True):
                tokens[int(index)] = token
        except (ValueError, IndexError) as error:
            raise DataError(f"{place}: expected {{index value, ...}} within the attributes") from error
    if len(tokens) != len(attributes):
        raise DataError(
            f"{place} has {counted(len(tokens), 'value')}. Give it one for each of the {len(attributes)} attributes."
        )
    values = [None if token == "?" else _unquoted(token) for token in tokens]
    for value, attribute in zip(values, attributes, strict=True):
        if attribute.values and value is not None and value not in attribute.values:
            raise DataError(
                f"{place}, column {attribute.name!r}: {value!r} is not among the declared values, "
                f"{listing(attribute.values)}. Correct or declare it."
            )
    return [*values, weight or "1"]


def _tokens(line: str) -> list[str]:
    return [token for token in _TOKEN.findall(line) if token[0] != "%"]


def _unquoted(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])
