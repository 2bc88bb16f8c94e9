from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

from pydantic import Field

from pla_flow import Context, DataError, DateColumn, Table, TableTransform, TextColumn
from pla_flow.toolkit import Vocabulary, WordFeatures, WordValue, find_column, learn_words
from pla_flow_plugins.transforms.recoding import Recoding


class WordCoding(Recoding, name="word_coding"):
    vocabularies: list[Vocabulary]

    def __post_init__(self) -> None:
        self._of_training: dict[str, tuple[TextColumn, WordFeatures]] = {}  # `fit` has counted these already

    def apply_to_table(self, table: Table) -> Table:
        names = [vocabulary.column for vocabulary in self.vocabularies]
        features = []
        for vocabulary in self.vocabularies:
            column = _text_in(table, vocabulary.column, keeps_addresses=vocabulary.keeps_addresses)
            counted_column, known = self._of_training.pop(vocabulary.column, (None, None))
            features.append(known if known and counted_column is column else vocabulary.features(column))
        rest = table.select([at for at, name in enumerate(table.names) if name not in names])
        return replace(rest, words=(*table.words, *features))

    def to_json(self) -> dict[str, Any]:
        names = Vocabulary.__dataclass_fields__
        return {"vocabularies": [{name: getattr(one, name) for name in names} for one in self.vocabularies]}

    @classmethod
    def from_json(cls, state: dict[str, Any]) -> Self:
        format_2 = {"keeps_addresses": True}
        return cls([Vocabulary(**(format_2 | fields)) for fields in state["vocabularies"]])


def _text_in(table: Table, name: str, *, keeps_addresses: bool = False) -> TextColumn:
    column = table.columns[find_column(name, table.names, "words")]
    if isinstance(column, int | DateColumn):
        raise DataError(f"words: {name!r} holds numbers or dates. Remove it from `columns`.")
    return column if isinstance(column, TextColumn) else column.as_text(keeps_addresses=keeps_addresses)


class Words(TableTransform, name="words"):
    """Give each word of a text column a feature. Without this step, free text under `features` gets its defaults.

    Letter case and punctuation do not count. In scripts without spaces each character is a word, so use `ngrams: 2`.
    With `char_ngrams: 3`, the model can also score a misspelt word, or a new form of a known one.
    """

    columns: list[str] = Field([], description="Default: the features that are free text.")
    ngrams: int = Field(1, ge=1, le=5, description="Also use phrases of up to this many words.")
    char_ngrams: int = Field(
        0, ge=0, le=8, description="Also use each run of this many characters in a word, if 5 training rows have it."
    )
    min_count: int = Field(2, ge=1, description="Leave out what fewer training rows than this have.")
    value: WordValue = Field("presence", description="1 if the row has it; how often; or scikit-learn's tf-idf.")

    def text_columns(self) -> Sequence[str]:
        return self.columns

    def fit_table(self, table: Table, context: Context) -> WordCoding:
        columns = [_text_in(table, name) for name in dict.fromkeys(self.columns)] or list(table.texts)
        if not columns:
            raise DataError("words: no feature is free text. Name the column with `columns`.")
        found = [self._features_of(column) for column in columns]
        coding = WordCoding([features.vocabulary for features in found])
        coding._of_training = {column.name: (column, features) for column, features in zip(columns, found, strict=True)}
        return coding

    def _features_of(self, column: TextColumn) -> WordFeatures:
        how = Words(min_count=1) if column.is_list else self  # each choice is a feature, whatever the options are
        return learn_words(
            column, ngrams=how.ngrams, char_ngrams=how.char_ngrams, min_count=how.min_count, value=how.value
        )
