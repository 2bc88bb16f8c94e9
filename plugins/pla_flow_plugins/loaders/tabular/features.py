"""Decides, once the whole table is read, which columns are features and why the others are left out."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np

from pla_flow import CategoryColumn, DataError, TextColumn
from pla_flow.toolkit import listing
from pla_flow_plugins.loaders.tabular.batches import Batches
from pla_flow_plugins.loaders.tabular.category_columns import CategoryColumns
from pla_flow_plugins.loaders.tabular.evidence import MOST_CATEGORIES
from pla_flow_plugins.loaders.tabular.prices import refuse_unknown_sign
from pla_flow_plugins.loaders.tabular.reading import Reading
from pla_flow_plugins.loaders.tabular.roles import AN_ID, are_sentences, why_not_numbers, why_not_text


class OnlyProse(Exception):
    """There is no feature but free text, which is then used without being asked for."""

    def __init__(self, columns: list[str]) -> None:
        self.columns = tuple(columns)


@dataclass
class Features:
    """Numbers stand for positions among the table's columns."""

    numeric: list[int] = field(default_factory=list)
    categories: list[CategoryColumn] = field(default_factory=list)
    texts: list[TextColumn] = field(default_factory=list)
    ignored: dict[int, str] = field(default_factory=dict)  # each with the reason
    prose: list[str] = field(default_factory=list)  # left-out columns of sentences
    repeated_ids: list[str] = field(default_factory=list)  # left-out ids that stand in several rows each


def choose_features(reading: Reading, batches: Batches, categories: CategoryColumns) -> Features:
    chooser = _Chooser(reading, batches, categories)
    for at, name in reading.roles.features.items():
        if reading.is_text[at]:
            chooser.judge_text(at, name)
        else:
            chooser.judge_numbers(at, name)
    features = chooser.features
    if features.numeric or features.categories or features.texts:
        return features
    if features.prose:
        raise OnlyProse(features.prose)
    left_out = listing(f"{reading.columns.names[at]} ({why})" for at, why in features.ignored.items())
    way_out = f"Left out: {left_out}. Name some with `features`." if left_out else "Check the file's `separator`."
    raise DataError(f"there is no feature column beside the label. {way_out}")


class _Chooser:
    def __init__(self, reading: Reading, batches: Batches, categories: CategoryColumns) -> None:
        self._reading = reading
        self._roles = reading.roles
        self._batches = batches
        self._categories = categories
        self.features = Features(ignored=dict(reading.roles.ignored))

    def judge_numbers(self, at: int, name: str) -> None:
        why = self._why_not_numbers(at, name)
        if why is None:
            self.features.numeric.append(at)
            return
        self.features.ignored[at] = why
        if why == AN_ID:
            ids = self._batches.numbers(at)
            self._note_repeats(name, different=len(np.unique(ids, equal_nan=False)), cells=len(ids))

    def _why_not_numbers(self, at: int, name: str) -> str | None:
        if at in self._roles.required:
            return None
        evidence = self._reading.evidence_of(at)
        if evidence.is_empty:
            return "empty"
        named = self._reading.first.header is not None
        first = at == 0 and len(self._roles.features) > 1
        return why_not_numbers(name, evidence, partial(self._batches.numbers, at), named=named, first=first)

    def judge_text(self, at: int, name: str) -> None:
        reading, batches = self._reading, self._batches
        if self._is_prose(at):
            self.features.texts.append(batches.text(at, name))
            return
        for codes in batches.uncoded.pop(at, []):
            batches.add_codes(at, codes)

        evidence = reading.evidence_of(at)
        optional = at not in self._roles.required
        if optional and evidence.is_empty and reading.stored(at) is None:
            self._leave_out_text(at, name, "empty")
            return
        uncounted = at in batches.overflowed or at in reading.too_varied
        if uncounted and (why := why_not_text(name, evidence, None, len(batches))):
            self._leave_out_text(at, name, why)
            return
        merged = self._categories.merged(at)
        if optional and (why := why_not_text(name, evidence, merged.rows_by_value, len(batches))):
            self._leave_out_text(at, name, why)
            return

        is_declared = at in self._roles.is_text or reading.has_declared_values(at)
        if not is_declared:
            refuse_unknown_sign(reading, at, could_be_categories=True)
        column = self._categories.column(at, merged, name, numbers_before=len(self.features.numeric))
        self.features.categories.append(column)

    def _leave_out_text(self, at: int, name: str, why: str) -> None:
        self.features.ignored[at] = why
        evidence = self._reading.evidence_of(at)
        if why == AN_ID:
            self._note_repeats(name, different=len(evidence.words), cells=evidence.words.total())
            return
        refuse_unknown_sign(self._reading, at, could_be_categories=False)
        seen = list(evidence.words)
        if not seen and evidence.first_word:
            seen = [evidence.first_word.text]
        is_varied = len(seen) > 1 or evidence.too_many_words
        if is_varied and are_sentences(seen):
            self.features.prose.append(name)

    def _note_repeats(self, name: str, *, different: int, cells: int) -> None:
        if different < 0.95 * cells:
            self.features.repeated_ids.append(name)

    def _is_prose(self, at: int) -> bool:
        """A column that is named under `features` is free text if its cells have words, and are mostly different."""
        decided = self._roles.is_prose.get(at, False)
        if decided is not None:
            return decided
        vocabulary = self._batches.vocabularies[at]
        filled = [cell for cell in vocabulary.cells if cell.strip()]
        rows = vocabulary.counts.sum() - vocabulary.rows_with("")
        is_varied = len(filled) > MOST_CATEGORIES or len(filled) > rows / 2
        return is_varied and are_sentences(filled, fewest_words=3)
