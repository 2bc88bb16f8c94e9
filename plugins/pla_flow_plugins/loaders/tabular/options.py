"""The options of every loader of tables."""

from typing import Annotated, ClassVar

from pydantic import BeforeValidator, Field

from pla_flow import Loader

_one_or_more = BeforeValidator(lambda value: value if isinstance(value, list) else [value])
Columns = Annotated[list[int | str], _one_or_more]


class ColumnOptions(Loader):
    picks_features: ClassVar[bool] = True
    shared_with_test: ClassVar[tuple[str, ...]] = ("drop_missing", "missing", "match_case")
    format_options: ClassVar[tuple[str, ...]] = ("missing", "match_case")

    label: int | str | None = Field(None, description="The label column. Default: the last.")
    ignore: Columns = Field([], description="Columns to leave out.")
    text: Columns = Field([], description="Columns that hold categories, though they look like numbers.")
    weight: int | str | None = Field(None, description="A column of row weights.")
    missing: Annotated[list[str], _one_or_more] = Field(
        [], description="More spellings of a missing cell, such as -999."
    )
    drop_missing: bool = Field(False, description="Leave out rows that lack the label or a feature.")
    match_case: bool | None = Field(None, description="Whether `Yes` and `yes` differ. Default: they do not.")
