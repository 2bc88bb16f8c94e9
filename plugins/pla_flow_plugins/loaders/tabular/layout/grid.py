"""Finds the rows of data in a text file or a worksheet, where people also put titles, comments and notes."""

import hashlib
import re
from collections.abc import Iterable
from functools import cached_property
from itertools import islice, pairwise, zip_longest

from pla_flow import Context, DataError
from pla_flow.toolkit import counted, is_quantity, is_word, listing
from pla_flow_plugins.loaders.tabular.layout.header import contents, find_shape, trimmed
from pla_flow_plugins.loaders.tabular.layout.separators import Row
from pla_flow_plugins.loaders.tabular.options import GridOptions

SAMPLE_ROWS = 200

_RULE_MARKS = frozenset("-=+:| ")  # SQL tools and Markdown put a line of these under the header
_COMMENT = re.compile(r"\s*(?:(?:#+|%+|//|```)(?:\s|$)|(?:#|%|//|```)[^\W\d][^\t]*$)")
_ORANGE_TYPES = frozenset({"d", "c", "s", "t", "discrete", "continuous", "string", "time", "basket"})
_ORANGE_ROLES = frozenset({"", "class", "meta", "ignore", "weight", "c", "m", "i", "w"})


class Grid:
    """Says which rows are not data, and remembers those that the options name.

    A later file may have real rows on those lines, so there the skipped rows are known by their text.
    """

    def __init__(
        self, rows: Iterable[Row], above: Iterable[list[str]], options: GridOptions, context: Context, place: str
    ) -> None:
        """`rows` are the file's first rows, and `above` those that `skip_rows` passes over."""
        self.options = options
        self.context = context
        self.place = place  # such as `a.csv, line`
        # Each of these has the digests of some rows, with a piece of each row's text.
        self.skipped_in_training = context.like.layout.skipped if context.like else {}
        self.remembered: dict[str, str] = {}
        # The header, its titles and the rule under it. Joined exports and paged reports repeat these rows.
        self.heading: set[tuple[str, ...]] = set()
        self._repeats: set[int] = set()
        self._left_out: list[int] = []
        filled = [(line, cells) for line, cells in rows if "".join(cells).strip()]
        rules = {line for line, cells in filled[:6] if _is_rule("".join(cells))}
        self.unwanted_lines = rules | {line for line in options.skip_lines if line > 0}
        wanted = self._wanted(filled)
        _refuse_orange_header(wanted, self.place)
        gaps = {line for (top, cells), (line, _) in pairwise(filled) if line > top + 1 + "".join(cells).count("\n")}
        gaps |= {line + 1 for line in rules}
        self.shape = shape = find_shape(wanted, gaps, place, options, context.like)
        # A header of numbers alone could be the same as a row of data.
        if shape.header and any(map(is_word, shape.header)):
            self.heading = {contents(cells) for line, cells in filled if line < shape.first_line or line in rules}
        data = [cells for line, cells in wanted if line >= shape.first_line]
        self.sample = [cells for cells in data if not self.is_comment(cells) and not self._is_heading(cells)]
        skipped = [cells for line, cells in filled if line in options.skip_lines]
        for cells in [*above, *skipped]:
            self.remember(cells)

    def _wanted(self, filled: list[Row]) -> list[Row]:
        options = self.options
        wanted = [row for row in filled if row[0] not in self.unwanted_lines and not self.was_skipped(row[1])]
        if len(filled) < SAMPLE_ROWS:
            from_end = {len(wanted) + line for line in options.skipped_from_end}
            wanted = [row for at, row in enumerate(wanted) if at not in from_end]
        if not wanted:
            after = f" after `skip_rows: {options.skip_rows}`" if options.skip_rows else ""
            raise DataError(f"{self.place.rpartition(', ')[0]} is empty{after}")
        return wanted[:SAMPLE_ROWS]

    def _is_heading(self, cells: list[str]) -> bool:
        first = cells[0].strip()
        return any(row[0] == first and row == contents(cells) for row in self.heading)

    def repeats_heading(self, line: int, cells: list[str]) -> bool:
        """Say whether a row below the header is a copy of it, and note its line if so."""
        if line in self.unwanted_lines or not self._is_heading(cells):
            return False
        self._repeats.add(line)
        return True

    @cached_property
    def _numeric(self) -> list[int]:
        columns = islice(zip_longest(*self.sample[:20], fillvalue=""), min(self.shape.width, 200))
        return [at for at, cells in enumerate(columns) if sum(map(is_quantity, cells)) > sum(map(is_word, cells))]

    def is_comment(self, cells: list[str]) -> bool:
        """Among the data, a comment has a blank after its mark, or is a single cell. It does not fill the columns."""
        first = cells[0]
        if len(first.strip()) >= 3 and len(cells) > 1:
            first += "\t"  # to show the pattern that more cells follow
        if self.shape.width == 1 or not _COMMENT.match(first):
            return False
        fills_columns = trimmed(cells) > 1 and self.shape.fits(cells) and cells[0].strip("#") != ""
        return not fills_columns

    def remember(self, cells: list[str], *, always: bool = False) -> None:
        """A row that looks like data is not remembered, because a later file may have it as real data."""
        if "".join(cells).strip() and (always or not self._could_be_data(cells)):
            longest = max((part for cell in cells for part in cell.split('"')), key=len)
            self.remembered[_digest(cells)] = longest.strip()[:20]

    def _could_be_data(self, cells: list[str]) -> bool:
        if not self.shape.fits(cells):
            return False
        if self._numeric:
            return not any(is_word(cells[at]) for at in self._numeric if at < len(cells))
        return any(cells[:1] == row[:1] for row in self.sample)

    def was_skipped(self, cells: list[str]) -> bool:
        return bool(self.skipped_in_training) and _digest(cells) in self.skipped_in_training

    def leave_out(self, lines: Iterable[int]) -> None:
        self._left_out = sorted({*self._left_out, *lines})[:1000]

    def notes(self, last_line: int) -> list[str]:
        unit = self.place.rpartition(", ")[2]
        notes = []
        if self.shape.passed_over:
            notes.append(f"Passed over above the table: {unit} {listing(self.shape.passed_over)}.")
        if self.shape.more_header_lines:
            notes.append(f"Passed over the survey's other header rows: {unit} {listing(self.shape.more_header_lines)}.")
        if self._repeats:
            notes.append(f"Passed over the repeated header: {unit} {listing(sorted(self._repeats), 5)}.")
        left_out = [line for line in self._left_out if line not in self._repeats]
        gaps = [line for line in left_out if self.shape.first_line <= line < last_line]
        if gaps and not self.context.labelled:
            notes.append(f"No row starts at {unit} {listing(gaps, 5)}, so there is no prediction for it.")
        return notes

    def wrong_width(self, line: int, cells: list[str]) -> DataError:
        count = trimmed(cells) if len(cells) > self.shape.width else len(cells)
        return DataError(
            f"{self.place} {line} has {counted(count, 'cell')} where the table has {self.shape.named_width}: "
            f"{' | '.join(cells)[:80]!r}. If it is not data, set `skip_lines: [{line}]`. If a value has the "
            "separator in it, put it in quotes. If the table was not found rightly, set `separator` or `skip_rows`."
        )


def _is_rule(text: str) -> bool:
    return len(text) > 3 and _RULE_MARKS.issuperset(text) and ("--" in text or "==" in text)


def _digest(cells: list[str]) -> str:
    return hashlib.sha256(ascii(list(contents(cells))).encode()).hexdigest()[:16]


def _refuse_orange_header(rows: list[Row], place: str) -> None:
    if len(rows) < 4:
        return
    (second, types), (third, roles) = rows[1:3]
    are_types = all(cell.strip() in _ORANGE_TYPES or " " in cell.strip() for cell in types)
    words = set(map(str.strip, roles))
    are_roles = words <= _ORANGE_ROLES and not words.isdisjoint({"class", "meta", ""})
    if are_types and are_roles and not any(cells == roles for _, cells in rows[3:]):
        raise DataError(
            f"{place}s {second} and {third} look like the types and roles of Orange's format, and not like data. "
            f"Set `skip_lines: [{second}, {third}]`."
        )
