"""The options of the loaders of tables."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, ClassVar, Literal

from pydantic import BeforeValidator, Field, field_validator

from pla_flow import Loader
from pla_flow.toolkit import ColumnSpec

_one_or_more = BeforeValidator(lambda value: value if isinstance(value, list) else [value])
Columns = Annotated[list[int | str], _one_or_more]
Words = Annotated[list[str], _one_or_more]
Paths = Path | Annotated[list[Path], Field(min_length=1)]

PATH_HELP = "A file, a folder, a pattern such as `data/*.csv`, or a list. Each may be compressed."


class ColumnOptions(Loader):
    picks_features: ClassVar[bool] = True
    shared_with_test: ClassVar[tuple[str, ...]] = ("drop_missing", "missing", "not_missing", "match_case", "sequence")
    format_options: ClassVar[tuple[str, ...]] = ("missing", "not_missing", "match_case", "sequence")

    label: int | str | None = Field(None, description="The label column. Default: the last.")
    ignore: Columns = Field([], description="Columns to leave out.")
    left_out: dict[str, str] = Field(
        {}, description="Why each column is not in `features`, in your own words. Messages and the report show it."
    )
    text: Columns = Field([], description="Columns that hold categories, though they look like numbers.")
    numbers: Columns = Field([], description="Columns that hold numbers, though they look like codes such as 007.")
    dates: dict[str, str] | Columns = Field(
        [], description="Columns that hold dates, or a mapping from each to its format, such as `%d.%m.%Y`."
    )
    lists: Columns = Field([], description="Columns whose cells hold several choices, such as `1,3` or `Music, Sport`.")
    weight: int | str | None = Field(None, description="A column of row weights.")
    sequence: int | str | None = Field(
        None,
        description="A column that names each row's sequence. A blank cell continues the one above.",
    )
    missing: Words = Field([], description="More spellings of a missing cell, such as -999.")
    not_missing: Words = Field([], description="Usual spellings of a missing cell that are values here, such as NA.")
    drop_missing: bool | Literal["label"] = Field(
        False, description="Leave out rows that lack the label or a feature. With `label`, only those with no label."
    )
    match_case: bool | None = Field(None, description="Whether `Yes`, `yes` and `yes.` differ. Default: they do not.")
    decimal: Literal[".", ","] | None = Field(None, description="The decimal mark. The other marks thousands.")

    @field_validator("dates")
    @classmethod
    def _no_minute_for_month(cls, dates: object) -> object:
        for format in dates.values() if isinstance(dates, dict) else ():
            if "%M" in format and "%H" not in format and "%I" not in format:
                raise ValueError(f"%M in {format!r} is the minute. Write %m for the month")
        return dates

    def with_missing(self, spec: ColumnSpec) -> ColumnSpec:
        """Add to a spec what `missing` and `not_missing` say."""
        missing = tuple(dict.fromkeys([*spec.missing, *self.missing]))
        not_missing = tuple(dict.fromkeys([*spec.not_missing, *self.not_missing]))
        is_known = (missing, not_missing) == (spec.missing, spec.not_missing)
        return spec if is_known else replace(spec, missing=missing, not_missing=not_missing)


class GridOptions(ColumnOptions):
    format_options: ClassVar[tuple[str, ...]] = (*ColumnOptions.format_options, "header", "row_names")

    header: bool | None = Field(None, description="Whether a row names the columns. Without: `c0`, `c1`, ...")
    row_names: bool | None = Field(
        None, description="If the header is one name short: whether the first column has none, as in R's files."
    )
    skip_rows: int = Field(0, ge=0, description="How many lines to pass over at the top.")
    skip_lines: list[int] = Field([], description="Lines that are not data, from 1. The last row is -1.")
    last_row_is_data: bool = Field(False, description="Keep a last row that looks like totals.")

    @property
    def skipped_from_end(self) -> list[int]:
        return [line for line in self.skip_lines if line < 0]
