"""Reads YAML into nodes, and writes YAML. It limits the size, and never reads a word such as `no` as false."""

import re
import unicodedata
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from pla_flow.errors import WorkflowError
from pla_flow.text.formats import detect_encoding
from pla_flow.workflow.nodes import Node, Place, Problems

_MOST_BYTES = 1 << 20
_MOST_LEVELS = 50
_MOST_NODES = 100_000
_TOO_DEEP = f"a workflow may nest at most {_MOST_LEVELS} levels. Flatten it."
_INTEGER = re.compile(r"[+-]?(0|[1-9]\d{0,99})", re.ASCII)
_FLOAT = re.compile(r"[+-]?((\d+\.\d*|\.\d+)([eE][+-]?\d+)?|\d+[eE][+-]?\d+)", re.ASCII)
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_SYNTAX_HINTS = {
    "\t": "Indent with spaces, not tabs.",
    "```": "Remove the ``` lines.",
    "\xa0": "It has a no-break space: type a plain space.",
    "\\": "Put a path with backslashes in single quotes.",
}


def read_yaml(path: Path, problems: Problems) -> Node:
    try:
        with path.open("rb") as file:
            raw = file.read(_MOST_BYTES + 1)
    except OSError as error:
        hint = "`plaflow new examples` writes some to start from."
        raise WorkflowError(f"cannot read the workflow {path}: {error.strerror}. {hint}") from error
    if len(raw) > _MOST_BYTES:
        raise WorkflowError(f"{path}: a workflow may be at most 1 MB. Keep data in a file, and load that.")
    if (encoding := "ascii" if raw.isascii() else detect_encoding(raw)) is None:
        raise WorkflowError(f"{path} is not a text file. Save the workflow as UTF-8 text.")
    return parse_yaml(raw.decode(encoding).removeprefix("\ufeff"), str(path), problems)


def parse_yaml(text: str, source: str, problems: Problems, *, lines: bool = True) -> Node:
    try:
        return _Composer(text, source, problems, lines).document()
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        line, column = (mark.line, mark.column) if mark else (0, 0)
        near = "".join(text.splitlines()[max(0, line - 1) : line + 1])
        usual = "Check the indentation and brackets, and quote text that has a colon in it."
        hint = next((hint for sign, hint in _SYNTAX_HINTS.items() if sign in near), usual)
        place = Place(source, line + 1, column + 1) if lines else Place(source)
        if "nesting depth" in str(error.problem):  # the parser looks ahead, and may notice first
            raise WorkflowError(f"{place}: {_TOO_DEEP}") from error
        raise WorkflowError(f"{place}: this is not valid YAML: {error.problem}. {hint}") from error
    except (yaml.YAMLError, UnicodeError) as error:
        raise WorkflowError(f"{source}: {str(error).splitlines()[0]}. Save it as UTF-8 text.") from error


def yaml_text(document: dict[str, Any]) -> str:
    """Write YAML that `parse_yaml` reads back as the same values."""

    class Dumper(getattr(yaml, "CSafeDumper", yaml.SafeDumper)):  # type: ignore[misc]
        def ignore_aliases(self, data: Any) -> bool:
            return True

    def as_text(dumper: Any, text: str) -> Any:
        return dumper.represent_scalar("tag:yaml.org,2002:str", text, None if _scalar(text) is text else "'")

    Dumper.add_representer(str, as_text)
    return yaml.dump(document, Dumper=Dumper, sort_keys=False, allow_unicode=True, default_flow_style=None)


def _scalar(text: str) -> Any:
    if _INTEGER.fullmatch(text):
        return int(text)
    return float(text) if _FLOAT.fullmatch(text) else _WORDS.get(text.lower(), text)


class _Anchor(NamedTuple):
    node: Node
    size: int
    depth: int


class _Composer:
    def __init__(self, text: str, source: str, problems: Problems, lines: bool) -> None:
        self.events = yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        self.source = source
        self.problems = problems
        self.lines = lines
        self.anchors: dict[str, _Anchor] = {}
        self.count = 0
        self.deepest = 0

    def document(self) -> Node:
        documents = [
            self.node(next(self.events), 1) for event in self.events if isinstance(event, yaml.DocumentStartEvent)
        ]
        documents = [document for document in documents if document.value is not None]
        if len(documents) > 1:
            raise WorkflowError(f"{documents[1].place}: a file holds one workflow. Remove the `---` above.")
        return documents[0] if documents else Node(None, Place(self.source), "")

    def node(self, event: Any, level: int) -> Node:
        mark = event.start_mark
        place = Place(self.source, mark.line + 1, mark.column + 1) if self.lines else Place(self.source)
        if isinstance(event, yaml.AliasEvent):
            return self.alias(event.anchor, level, place)
        count_before, deepest_before = self.count, self.deepest
        self.deepest = 0
        self.grow(1, level, place)
        if event.tag is not None and event.tag != "tag:yaml.org,2002:str":
            self.problems.add(place, "a workflow takes no `!` tags. Remove it, or quote the text.")
        if isinstance(event, yaml.ScalarEvent):
            is_text = event.style or event.tag
            node = Node(event.value if is_text else _scalar(event.value), place, event.value)
        else:
            items = []
            while not isinstance(inner := next(self.events), yaml.CollectionEndEvent):
                items.append(self.node(inner, level + 1))
            node = Node(self.mapping(items) if isinstance(event, yaml.MappingStartEvent) else items, place)
        if event.anchor:
            self.anchors[event.anchor] = _Anchor(node, size=self.count - count_before, depth=self.deepest - level)
        self.deepest = max(self.deepest, deepest_before)
        return node

    def alias(self, name: str | None, level: int, place: Place) -> Node:
        if name not in self.anchors:
            raise WorkflowError(f"{place}: there is no &{name} before this. Quote it if it is text.")
        anchor = self.anchors[name]
        self.grow(anchor.size, level + anchor.depth, place)
        return anchor.node

    def grow(self, size: int, level: int, place: Place) -> None:
        self.count += size
        self.deepest = max(self.deepest, level)
        if level > _MOST_LEVELS:
            raise WorkflowError(f"{place}: {_TOO_DEEP}")
        if self.count > _MOST_NODES:
            raise WorkflowError(
                f"{place}: a workflow may have at most {_MOST_NODES:,} values, aliases expanded. "
                "Keep data in a file, and load that."
            )

    def mapping(self, items: list[Node]) -> dict[str, Node]:
        merged: dict[str, Node] = {}
        own: dict[str, Node] = {}
        for key, value in zip(items[::2], items[1::2], strict=True):
            parts = value.value if isinstance(value.value, list) else [value]
            if key.text is None:
                self.problems.add(key.place, "a key must be a plain word")
            elif key.text == "<<" and all(isinstance(part.value, dict) for part in parts):
                for part in parts:
                    merged = part.value | merged
            elif (name := unicodedata.normalize("NFC", key.text.strip())) in own:
                self.problems.add(key.place, f"duplicate key {name!r}, also at {own[name].key_place}. Keep one.")
            else:
                own[name] = replace(value, key_place=key.place)
        return merged | own
