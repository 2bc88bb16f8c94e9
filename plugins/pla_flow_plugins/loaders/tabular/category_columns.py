"""Makes a whole text column into categories, for a feature or the label."""

import numpy as np

from pla_flow import CategoryColumn, DataError
from pla_flow.toolkit import MISSING_WORDS, RowInfo
from pla_flow_plugins.loaders.tabular.batches import Batches
from pla_flow_plugins.loaders.tabular.categories import Merged, merge, speller_for
from pla_flow_plugins.loaders.tabular.reading import Reading


class CategoryColumns:
    def __init__(self, reading: Reading, batches: Batches, info: RowInfo) -> None:
        self._reading = reading
        self._batches = batches
        self._info = info
        self.notes: list[str] = []

    def merged(self, at: int) -> Merged:
        spell = speller_for(self._reading, at)
        return merge(self._batches.vocabularies[at], spell, self._reading.options.match_case)

    def column(self, at: int, merged: Merged, name: str, *, numbers_before: int = 0) -> CategoryColumn:
        if not self._reading.context.like:
            self._refuse_clash(at, merged)
            self._note_missing_words(name, merged)
        return CategoryColumn(name, self._batches.codes(at, merged.lookup), tuple(merged.values), numbers_before)

    def place(self, row: int, at: int) -> str:
        return f"{self._info.place(row)}, column {self._reading.columns.names[at]!r}"

    def _refuse_clash(self, at: int, merged: Merged) -> None:
        if merged.clash is None:
            return
        rare, usual = merged.clash
        spell = speller_for(self._reading, at)
        is_rare = np.array([spell(cell) == rare for cell in self._batches.vocabularies[at].cells])
        row = int(self._batches.codes(at, is_rare).argmax())
        raise DataError(
            f"{self.place(row, at)}: {rare!r} stands beside {usual!r}. "
            "Set `match_case: false` if they are the same, or `match_case: true` if they differ."
        )

    def _note_missing_words(self, name: str, merged: Merged) -> None:
        """A program may have copied NA from a text file, where it meant no value."""
        if not self._reading.first.has_nulls:
            return
        for value in merged.values:
            if value and value.casefold() in MISSING_WORDS and not self._reading.missing.is_kept(value):
                self.notes.append(
                    f"In {name!r}, {value!r} is a value, since it is not null. "
                    f"If it means no value, set `missing: [{value!r}]`."
                )
