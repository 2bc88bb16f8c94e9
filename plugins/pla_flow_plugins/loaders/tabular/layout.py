"""Where the data lies among rows that people lay out themselves: in text files and worksheets."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from pla_flow import Context, DataError
from pla_flow.toolkit import counted, listing
from pla_flow_plugins.loaders.tabular.header import Shape, find_shape, trimmed
from pla_flow_plugins.loaders.tabular.numbers import is_quantity, is_word
from pla_flow_plugins.loaders.tabular.options import GridOptions
from pla_flow_plugins.loaders.tabular.separators import Row

SAMPLE_ROWS = 200
WAY_OUT = (
    "If it is not data, set `skip_lines: [{line}]`. If a value has the separator in it, put it in quotes. "
    "`separator` and `skip_rows` overrule how the table is found."
)

_RULE_MARKS = frozenset("-=+:| ")  # of the line that SQL tools and Markdown put under a header
_COMMENT = re.compile(r"\s*(?:(?:#+|%+|//|```)(?:\s|$)|(?:#|%|//|```)[^\W\d][^\t]*$)")
_ORANGE_TYPES = frozenset({"d", "c", "s", "t", "discrete", "continuous", "string", "time", "basket"})
_ORANGE_ROLES = frozenset({"", "class", "meta", "ignore", "weight", "c", "m", "i", "w"})


@dataclass
class Layout:
    """Says which rows are not data, and remembers those that the options name.

    In later files those are known by their text, since their line numbers could belong to real rows there.
    """

    options: GridOptions
    place: str  # names a line when its number is added
    context: Context
    shape: Shape = field(init=False)
    sample: list[list[str]] = field(init=False)
    unwanted_lines: set[int] = field(init=False)
    remembered: dict[str, str] = field(default_factory=dict)  # digest -> its longest cell
    _left_out: list[int] = field(default_factory=list)

    def find(self, rows: Iterable[Row], above: Iterable[list[str]] = (), *, quoted_names: bool = False) -> None:
        """`rows` are the first ones, and `above` those that `skip_rows` passes over."""
        options, filled = self.options, [row for row in rows if "".join(row[1]).strip()]
        self.unwanted_lines = {line for line in options.skip_lines if line > 0}
        self.unwanted_lines |= {line for line, cells in filled[:6] if _is_rule("".join(cells))}
        wanted = [row for row in filled if row[0] not in self.unwanted_lines and not self.was_skipped(row[1])]
        if len(filled) < SAMPLE_ROWS:
            from_end = {len(wanted) + line for line in options.skip_lines if line < 0}
            wanted = [row for at, row in enumerate(wanted) if at not in from_end]
        if not wanted:
            after = f" after `skip_rows: {options.skip_rows}`" * bool(options.skip_rows)
            raise DataError(f"{self.place.rpartition(', ')[0]} is empty{after}")
        wanted = wanted[:SAMPLE_ROWS]
        _refuse_orange_header(wanted, self.place)
        row_names = True if quoted_names and options.row_names is None else options.row_names
        self.shape = find_shape(wanted, options.header, row_names, self.context.like, self.place)
        width = self.shape.width
        self.sample = [cells for line, cells in wanted if line >= self.shape.first_line and not self.is_comment(cells)]
        self._numeric = [at for at in range(min(width, 200)) if self._is_numeric(at)]
        for cells in [*above, *(cells for line, cells in filled if line in options.skip_lines)]:
            self.remember(cells)

    def _is_numeric(self, at: int) -> bool:
        cells = [row[at] for row in self.sample[:20] if at < len(row)]
        return sum(map(is_quantity, cells)) > sum(map(is_word, cells))

    def is_comment(self, cells: list[str]) -> bool:
        """Among the data, a comment has a blank after its mark or is one cell, and never fills the columns."""
        first = cells[0] if len(cells[0].strip()) < 3 or len(cells) == 1 else cells[0] + "\t"
        fills = self.shape.width == 1 or (trimmed(cells) > 1 and self.shape.fits(cells) and cells[0].strip("#") != "")
        return not fills and _COMMENT.match(first) is not None

    def remember(self, cells: list[str], *, always: bool = False) -> None:
        """A row that could be scored is not remembered: in a later file it is data."""
        could_be_data = self.shape.fits(cells) and not any(
            is_word(cells[at]) for at in self._numeric if at < len(cells)
        )
        if not self._numeric:
            could_be_data &= any(cells[0] == row[0] for row in self.sample)
        if "".join(cells).strip() and (always or not could_be_data):
            self.remembered[_digest(cells)] = max(
                (part for cell in cells for part in cell.split('"')), key=len
            ).strip()[:20]

    @property
    def known(self) -> dict[str, str]:
        """The rows that training skipped, each with some text that it has."""
        memory = self.context.like.memory if self.context.like else {}
        hints = memory.get("skipped_hints") or [""] * len(memory.get("skipped", []))
        return dict(zip(memory.get("skipped", []), hints, strict=True))

    def was_skipped(self, cells: list[str]) -> bool:
        return bool(self.context.like) and _digest(cells) in self.known

    def leave_out(self, lines: Iterable[int]) -> None:
        self._left_out = sorted({*self._left_out, *lines})[:1000]

    def notes(self, last_line: int) -> list[str]:
        unit, notes = self.place.rpartition(", ")[2], []
        if self.shape.passed_over:
            notes.append(f"Passed over above the table: {unit} {listing(self.shape.passed_over)}.")
        gaps = [line for line in self._left_out if self.shape.first_line <= line < last_line]
        if gaps and not self.context.labelled:
            notes.append(f"No row starts at {unit} {listing(gaps, 5)}, so there is no prediction for it.")
        return notes

    def memory(self) -> dict[str, Any]:
        return {"skipped": list(self.remembered), "skipped_hints": list(self.remembered.values())}

    def wrong_width(self, line: int, cells: list[str]) -> DataError:
        count, width = trimmed(cells) if len(cells) > self.shape.width else len(cells), self.shape.named_width
        return DataError(
            f"{self.place} {line} has {counted(count, 'cell')} where the table has {width}: "
            f"{' | '.join(cells)[:80]!r}. " + WAY_OUT.format(line=line)
        )


def _is_rule(text: str) -> bool:
    return len(text) > 3 and _RULE_MARKS.issuperset(text) and ("--" in text or "==" in text)


def _digest(cells: list[str]) -> str:
    return hashlib.sha256(ascii([cell.strip() for cell in cells[: trimmed(cells)]]).encode()).hexdigest()[:16]


def _refuse_orange_header(rows: list[Row], place: str) -> None:
    if len(rows) < 4:
        return
    (second, types), (third, roles) = rows[1:3]
    are_types = all(cell.strip() in _ORANGE_TYPES or " " in cell.strip() for cell in types)
    are_roles = _ORANGE_ROLES.issuperset(map(str.strip, roles)) and {"class", "meta", ""} & set(map(str.strip, roles))
    if are_types and are_roles and not any(cells == roles for _, cells in rows[3:]):
        raise DataError(
            f"{place}s {second} and {third} look like the types and roles of Orange's format, and not like data. "
            f"Set `skip_lines: [{second}, {third}]`."
        )
