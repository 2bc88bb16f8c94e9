"""Rows that each name their own columns, as JSON's objects do."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from pla_flow import Schema
from pla_flow.toolkit import text_of
from pla_flow_plugins.loaders.tabular.formats.row_source import RowSource, ValueRow
from pla_flow_plugins.loaders.tabular.source import ReadAgain, Stored


class RecordSource(RowSource):
    """A key that first comes in a late row is a column like any other, so the file is then read again."""

    def __init__(
        self,
        name: str,
        records: Callable[[], Iterator[tuple[int, dict[str, Any]]]],
        sample: list[dict[str, Any]],
        like: Schema | None,
    ) -> None:
        """`like` names the columns of a file that has no rows."""
        super().__init__(name=name, header=[], width=0, sample=[], unit="row", has_nulls=True, rows=self._rows)
        self._records = records
        self._first_records = sample
        self.keys: list[str] = list(like.features) if like else []
        self._learn_keys(iter(sample))

    def _learn_keys(self, records: Iterator[dict[str, Any]]) -> None:
        known = set(self.keys)
        for record in records:
            if not known.issuperset(record):
                self._insert(list(record), known)
        # The label is the key that most rows end in, even if the first row lacks it.
        ends = Counter(next(reversed(record)) for record in self._first_records if record)
        if ends:
            [(label, _)] = ends.most_common(1)
            self.keys.remove(label)
            self.keys.append(label)
        self.header = [" ".join(key.split()) for key in self.keys]
        self.width = len(self.keys)
        self.set_sample([[text_of(record.get(key)) for key in self.keys] for record in self._first_records])
        lists = {key for record in self._first_records for key, value in record.items() if isinstance(value, list)}
        self.stored = {at: Stored.OTHER for at, key in enumerate(self.keys) if key in lists}

    def _insert(self, keys: list[str], known: set[str]) -> None:
        """A new key goes before the next one that is known, and never takes the label's place at the end."""
        place = max(0, len(self.keys) - 1)
        for key in reversed(keys):
            if key in known:
                place = self.keys.index(key)
            else:
                self.keys.insert(place, key)
        known.update(keys)

    def _rows(self) -> Iterator[ValueRow]:
        keys = list(self.keys)
        known = set(keys)
        for number, record in self._records():
            if not known.issuperset(record):
                self._learn_keys(record for _, record in self._records())
                raise ReadAgain
            yield number, list(map(record.get, keys))
