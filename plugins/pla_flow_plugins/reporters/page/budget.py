"""Keeps a part of the page within its size."""

from typing import Any

import jinja2


class Budget:
    def __init__(self, room: int) -> None:
        self.room = room
        self.items: list[dict[str, Any]] = []
        self.left_out = 0

    def add(self, item: dict[str, Any]) -> None:
        if (size := size_of(item)) <= self.room:
            self.items.append(item)
            self.room -= size
        else:
            self.left_out += 1


def size_of(item: dict[str, Any]) -> int:
    return len(jinja2.utils.htmlsafe_json_dumps(item, separators=(",", ":")))
