"""A workflow's values, each with the place where it was typed."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date
from os import PathLike, fspath
from typing import Any, NamedTuple

from pla_flow.errors import WorkflowError

_MOST_SHOWN = 50


class Place(NamedTuple):
    source: str
    line: int = 0
    column: int = 0

    def __str__(self) -> str:
        return f"{self.source}:{self.line}:{self.column}" if self.line else self.source


@dataclass(frozen=True, slots=True)
class Node:
    value: Any  # a scalar, a list of nodes, or a dict of nodes
    place: Place
    text: str | None = None  # a scalar as it was typed
    key_place: Place | None = None

    @classmethod
    def of(cls, value: Any, place: Place) -> "Node":
        """Wrap a Python value."""
        value = value.tolist() if hasattr(value, "tolist") else value
        if isinstance(value, Mapping):
            return cls({str(key): cls.of(item, place) for key, item in value.items()}, place)
        if isinstance(value, list | tuple | range):
            return cls([cls.of(item, place) for item in value], place)
        value = fspath(value) if isinstance(value, PathLike) else value
        value = value.isoformat() if isinstance(value, date) else value
        return cls(value, place, str(value))

    def plain(self) -> Any:
        if isinstance(self.value, dict):
            return {key: item.plain() for key, item in self.value.items()}
        return [item.plain() for item in self.value] if isinstance(self.value, list) else self.value

    def get(self, key: str) -> "Node | None":
        """Give a mapping's entry, unless it is absent or empty."""
        found = self.entries.get(key)
        return None if found is None or found.value is None else found

    def items_of(self, key: str) -> "list[Node]":
        """Give the items of the list under `key`, or no items if the key is absent."""
        found = self.get(key)
        return found.value if found else []

    @property
    def entries(self) -> "dict[str, Node]":
        """A mapping's entries. Anything else has none."""
        return self.value if isinstance(self.value, dict) else {}

    @property
    def start(self) -> Place:
        """The place of its key or, if it has no key, the place of its value."""
        return self.key_place or self.place

    def holding(self, value: Any) -> "Node":
        return replace(self, value=value)

    def without(self, *keys: str) -> "Node":
        return self.holding({key: item for key, item in self.value.items() if key not in keys})


class Problems:
    """Collects everything that is wrong, so that it can be reported at once."""

    def __init__(self, *, check_files: bool = True) -> None:
        self.check_files = check_files  # whether a data file that is not there is a problem
        self._found: dict[tuple[Place, str], None] = {}

    def add(self, place: Place, message: str) -> None:
        self._found[place, message] = None

    def raise_any(self) -> None:
        lines = [f"{place}: {message}" for place, message in sorted(self._found)]
        if len(lines) == 1:
            raise WorkflowError(lines[0])
        if lines:
            message = "\n".join([f"{len(lines)} problems", *lines[:_MOST_SHOWN]])
            if len(lines) > _MOST_SHOWN:
                message += f"\nand {len(lines) - _MOST_SHOWN} more"
            raise WorkflowError(message)
