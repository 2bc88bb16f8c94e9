from typing import Annotated, ClassVar, Self

from pydantic import Field, field_validator, model_validator

from pla_flow import Context, Dataset, Loader, Source
from pla_flow.toolkit import default_names


class Inline(Loader, name="inline"):
    """Rows typed into the workflow, each with its label last."""

    for_teaching = True
    self_contained: ClassVar[bool] = True

    rows: list[Annotated[list[bool | int | float | str], Field(min_length=2)]] = Field(
        min_length=1, description="Each row's features, then its label.", examples=[[[1, 4, 1], [0, 1, -1]]]
    )

    columns: list[str] | None = Field(
        None, description="A name for each feature, and one for the label. Default: `c0`, ..."
    )

    @model_validator(mode="after")
    def _a_name_for_each_column(self) -> Self:
        width = len(self.rows[0])
        if self.columns is None:
            return self
        if len(self.columns) not in (width - 1, width) or len(set(self.columns)) < len(self.columns):
            raise ValueError(f"`columns` needs {width} different names, or {width - 1} without the label's")
        return self

    @field_validator("rows")
    @classmethod
    def _a_table_of_numbers(cls, rows: list[list[float | str]]) -> list[list[float | str]]:
        for number, row in enumerate(rows, 1):
            if len(row) != len(rows[0]):
                raise ValueError(
                    f"row {number} has {len(row)} values and the first has {len(rows[0])}. Make them equal."
                )
            if words := [cell for cell in row[:-1] if isinstance(cell, str)]:
                raise ValueError(f"row {number}: {words[0]!r} is not a number. Only the label, last, may be text.")
        return rows

    def load(self, context: Context) -> Dataset:
        labels = [str(row[-1]).lower() if isinstance(row[-1], bool) else str(row[-1]) for row in self.rows]
        width = len(self.rows[0])
        columns = (*self.columns, "label")[:width] if self.columns else default_names(width)
        source = Source("inline", label=columns[-1], columns=columns, named=self.columns is not None)
        return Dataset([row[:-1] for row in self.rows], labels, feature_names=columns[:-1], source=source)
