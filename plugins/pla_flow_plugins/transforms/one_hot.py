from dataclasses import replace
from typing import Literal

from pydantic import Field

from pla_flow import CategoryColumn, Context, Table, TableTransform
from pla_flow_plugins.transforms.recoding import Recoding

_RARE = "(rare)"


class Grouping(Recoding, name="grouping"):
    """Merges the `rare` values of each category column into one value."""

    rare: dict[str, list[str]]

    def apply_to_table(self, table: Table) -> Table:
        return replace(table, categories=tuple(map(self._grouped, table.categories)))

    def _grouped(self, column: CategoryColumn) -> CategoryColumn:
        if not (rare := set(self.rare.get(column.name, ()))):
            return column
        common = [value for value in column.values if value not in rare]
        places = {value: place for place, value in enumerate(common)}
        shared = _RARE
        while shared in places:
            shared += "'"
        return column.recoded([places.get(value, len(places)) for value in column.values], [*places, shared])


class OneHot(TableTransform, name="one_hot"):
    """Give each value of a text column a feature that is 0 or 1. Without this step, that happens last.

    Only the place of each 1 is stored, and scaling leaves such features as they are.
    """

    min_count: int = Field(1, ge=1, description="Values in fewer training rows than this are rare.")
    rare: Literal["share", "forget"] = Field(
        "share", description="Rare values share one feature; or are not stored, and count as unseen, in lists too."
    )

    def fewest_rows_stored(self) -> int:
        return self.min_count if self.rare == "forget" else 1

    def fit_table(self, table: Table, context: Context) -> Grouping:
        if self.rare == "forget":  # the schema has left them out already
            return Grouping({})
        rare = {}
        for column in table.categories:
            counts = zip(column.values, column.counts(), strict=True)
            if values := [value for value, count in counts if count < self.min_count]:
                rare[column.name] = values
        return Grouping(rare)
