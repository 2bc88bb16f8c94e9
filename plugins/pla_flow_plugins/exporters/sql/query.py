from typing import Literal

from pydantic import Field, field_validator

from pla_flow import DataError, Exporter, Predictor
from pla_flow.toolkit import ColumnSpec, Scorecard, WordsTerm
from pla_flow_plugins.exporters.sql import cells, dates
from pla_flow_plugins.exporters.sql.decision import decision_steps
from pla_flow_plugins.exporters.sql.dialects import DIALECTS, SqlDialect
from pla_flow_plugins.exporters.sql.syntax import Step, carried, number, select, total
from pla_flow_plugins.exporters.sql.terms import term_sql

_READERS = {
    "number": cells.number_steps,
    "category": cells.category_steps,
    "list": cells.list_steps,
    "date": dates.date_steps,
}
_HEAD = """\
-- A model from plaflow, for {title}. A row that cannot be read gives NULL.
-- The first steps read the cells. Column 0 begins as the text c0 and ends as x0: a number, or the place of a category
-- in a list. m0 says whether it is missing, and b0 is its bin. Then s0 adds up the score of a class.
-- The LIMIT of each step drops no row. It keeps the database from working out a value again at each use.
"""


class Sql(Exporter, name="sql"):
    """One query that gives the kept columns, `prediction`, `score` and any `probability` for each row of a table.

    A row gives NULL if `predict` would refuse it, or if SQL cannot be sure what one of its cells means.
    """

    table: str = Field("data", min_length=1, description="The table to read, as `name` or `schema.name`.")
    keep: list[str] = Field([], description="Columns to copy into the result, such as the table's key.")
    dialect: Literal["sqlite", "duckdb", "postgres", "mysql"] = Field(
        "sqlite", description="The database that will run the query. `mysql` is also for MariaDB."
    )

    @field_validator("keep", mode="before")
    @classmethod
    def _as_list(cls, names: object) -> object:
        return [names] if isinstance(names, str) else names

    def export(self, model: Predictor) -> str:
        sql, cards = DIALECTS[self.dialect], model.scorecards()
        if not (columns := cards[0].columns):
            raise DataError("this model uses no column, so a query would have nothing to read. Export to `python`.")
        source = sql.source(self.table, list(dict.fromkeys([*self.keep, *columns])))
        steps, places = _reading_steps(sql, model, cards[0], {column: source.columns[column] for column in columns})
        steps += _scoring_steps(sql, model, cards, places)
        steps += decision_steps(sql, model, steps[-1])
        steps = self._with_kept(sql, steps, source.columns)
        if (widest := max(map(len, steps))) > sql.most_results:
            raise DataError(
                f"this model of {len(columns):,} columns and {len(model.classes):,} classes needs {widest:,} values "
                f"in one SELECT, and {sql.title} takes {sql.most_results:,}. Export to `python`, or use fewer."
            )
        queries, tables = [], source.tables
        for count, step in enumerate(steps[:-1], 1):
            queries.append(f"step_{count} AS ({select(step)}\nFROM {tables} LIMIT {10**15} OFFSET 0)")
            tables = f"step_{count}"
        head = _HEAD.format(title=sql.title)
        return f"{head}WITH " + ",\n\n".join(queries) + f"\n\n{select(steps[-1])}\nFROM {tables}\n"

    def _with_kept(self, sql: SqlDialect, steps: list[Step], columns: dict[str, str]) -> list[Step]:
        """Carry the kept columns through the steps as `k0`, `k1` and so on, and name them again at the end."""
        first, *middle, outputs = steps
        kept = {f"k{at}": column for at, column in enumerate(dict.fromkeys(self.keep))}
        for column in kept.values():
            if not column:
                raise DataError("`keep` has an empty name. Give the name of a column.")
            if column.lower() in outputs:
                raise DataError(
                    f"cannot keep {column!r}, since the query has its own column {column.lower()!r}. "
                    "Keep the table's key instead, and join by it."
                )
        return [
            {key: columns[column] for key, column in kept.items()} | first,
            *(carried(kept) | step for step in middle),
            {sql.name(column): key for key, column in kept.items()} | outputs,
        ]


def _reading_steps(
    sql: SqlDialect, model: Predictor, card: Scorecard, columns: dict[str, str]
) -> tuple[list[Step], dict[str, int]]:
    """Give the steps that read all the columns side by side, and the number in the names of each term's value."""
    for term in card.terms:
        if isinstance(term, WordsTerm) and not term.is_list:
            raise DataError(
                f"SQL cannot cut the column {term.column!r} into `words`. Export to `python`, or train without it."
            )
    places = {column: at for at, column in enumerate(columns)}
    spec_of = model.preparation.schema.spec_of
    readers = [_column_steps(sql, spec_of(name), name, columns[name], at) for name, at in places.items()]
    steps: list[Step] = [{} for _ in range(max(map(len, readers)))]
    for own in readers:
        for index, step in enumerate(steps):
            step.update(own[index] if index < len(own) else carried(own[-1]))
    from_dates: Step = {}
    origins = dict.fromkeys(origin for term in card.terms for origin in term.origins if origin.part)
    for at, origin in enumerate(origins, len(columns)):
        own_dates = [places[column] for column in origin.columns]
        if origin.part == "days":
            from_dates |= dates.days_between(sql, own_dates[0], own_dates[1], at)
        else:
            from_dates |= dates.calendar_part(sql, origin.part, own_dates[0], at)
        places[origin.name] = at
    if from_dates:
        steps.append(carried(steps[-1]) | from_dates)
    return steps, places


def _column_steps(sql: SqlDialect, spec: ColumnSpec, name: str, column: str, at: int) -> list[Step]:
    try:
        return _READERS[spec.kind](sql, spec, column, at)
    except DataError as error:
        raise DataError(f"column {name!r}: {error}. Export to `python`.") from error


def _scoring_steps(sql: SqlDialect, model: Predictor, cards: list[Scorecard], places: dict[str, int]) -> list[Step]:
    """Give the step that all classes share, and the step with the score of each."""
    shared: Step = {}
    sums = [[sql.as_double(number(card.bias))] for card in cards]
    for count, by_class in enumerate(zip(*(card.terms for card in cards), strict=True)):
        term = term_sql(sql, by_class, model.preparation.schema, places, count)
        shared |= term.shared
        for parts, effect in zip(sums, term.effects, strict=True):
            parts.append(effect)
    scores = {f"s{index}": total(parts) for index, parts in enumerate(sums)}
    return [scores] if shared == carried(shared) else [shared, scores]
