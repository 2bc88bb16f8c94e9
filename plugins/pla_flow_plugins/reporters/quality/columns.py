"""The user's own columns, in the order of their effect on a model's scores."""

from dataclasses import dataclass

from pla_flow import DataError, KeptModel
from pla_flow.toolkit import Term, column_ranges, scorecards


@dataclass(frozen=True)
class RankedColumn:
    terms: tuple[Term, ...]  # one for two classes, or one for each class

    @property
    def name(self) -> str:
        return self.terms[0].column

    @property
    def importance(self) -> float:
        return sum(term.spread for term in self.terms) / len(self.terms)


def ranked_columns(kept: KeptModel) -> list[RankedColumn]:
    """Give the most important first. Raise a DataError if the model is not a sum over the columns."""
    cards = scorecards(kept.fit.model, kept.preparation, column_ranges(kept.raw_train, kept.preparation.schema))
    if not cards[0].terms:
        raise DataError("the model uses no column")
    columns = map(RankedColumn, zip(*(card.terms for card in cards), strict=True))
    return sorted(columns, key=lambda column: -column.importance)
