import re
from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar

from pydantic import Field

from pla_flow import Context, DataError
from pla_flow.toolkit import normalised
from pla_flow_plugins.loaders.tabular.body import gather
from pla_flow_plugins.loaders.tabular.loader import TableLoader, shown
from pla_flow_plugins.loaders.tabular.separators import Row
from pla_flow_plugins.loaders.tabular.table import Cells
from pla_flow_plugins.loaders.tabular.text_file import Encoding, open_text

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S.*)", re.IGNORECASE)
_TOKEN = re.compile(rf"{_QUOTED}|%.*|,|[^\s,%]+")


class Arff(TableLoader, name="arff"):
    """A Weka ARFF file, dense or sparse, with columns chosen as `csv` chooses them."""

    format_options: ClassVar[tuple[str, ...]] = (*TableLoader.format_options, "encoding")

    path: Path = Field(description="The file.", examples=["data.arff"])
    encoding: Encoding = None

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> float:
        return 0.9 if path.suffix.lower() == ".arff" or re.search(rb"(?im)^\W*@relation\s", head) else 0

    def read(self, context: Context) -> Cells:
        name = shown(self.path)
        with open_text(self.path, self.encoding) as (file, encoding):
            lines = ((number, text) for number, line in enumerate(file, 1) if (text := line.strip()) and text[0] != "%")
            attributes = []
            for number, line in lines:
                if found := _ATTRIBUTE.match(line):
                    attributes.append((_unquoted(found[1]), found[2]))
                elif line.lower().startswith("@data"):
                    break
                elif not line.lower().startswith(("@relation", "@input", "@output")):
                    raise DataError(f"{name}, line {number}: expected @relation, @attribute or @data. Is it ARFF?")
            if not attributes:
                raise DataError(f"{name} declares no @attribute. Is it ARFF?")
            # What a sparse row leaves out is 0, or a nominal attribute's first value.
            defaults = [(_cells(kind.strip("{} ")) or [""])[0] if kind[0] == "{" else "0" for _, kind in attributes]
            way_out = "Give it one value for each @attribute."
            columns, numbers = gather(_rows(lines, defaults, name), len(attributes), ".", f"{name}, line", way_out)
        table = Cells(name, [key for key, _ in attributes], columns, numbers, read_as={"encoding": encoding})
        for column, (key, kind) in zip(columns, attributes, strict=True):
            column.is_text = kind[0] == "{"
            declared = {"?", *map(normalised, _cells(kind.strip("{} ")))}
            for code, word in enumerate(column.words if column.is_text else []):
                if normalised(word) not in declared:
                    place = table.place(column.first_row_of(code), key)
                    raise DataError(
                        f"{place}: {word!r} is not among the declared values, {kind}. Correct or declare it."
                    )
        return table


def _rows(lines: Iterator[tuple[int, str]], defaults: list[str], name: str) -> Iterator[Row]:
    for number, line in lines:
        if line[0] != "{":
            yield number, _cells(line)
            continue
        cells, pairs = list(defaults), _cells(line.strip("{} "))
        try:
            for index, value in zip(pairs[::2], pairs[1::2], strict=True):
                cells[int(index)] = value
        except (ValueError, IndexError) as error:
            raise DataError(f"{name}, line {number}: expected {{index value, ...}} within the attributes") from error
        yield number, cells


def _cells(line: str) -> list[str]:
    return [_unquoted(token) for token in _TOKEN.findall(line) if token[0] not in ",%"]


def _unquoted(token: str) -> str:
    return re.sub(r"\\(.)", r"\1", token[1:-1]) if token[0] in "'\"" else token
