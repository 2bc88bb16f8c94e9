from itertools import pairwise

from pydantic import Field

from pla_flow import DataError, Exporter, Predictor
from pla_flow.toolkit import CategoryTerm, ColumnSpec, NumberTerm, Scorecard, Term, WordsTerm
from pla_flow_plugins.exporters import sql_cells, sql_dates
from pla_flow_plugins.exporters import sql_text as sql
from pla_flow_plugins.exporters.sql_cells import Step

_MOST_RESULTS = 2000  # in one SELECT of SQLite
_MOST_CLASSES = 100
_READERS = {
    "number": sql_cells.number_steps,
    "category": sql_cells.category_steps,
    "list": sql_cells.list_steps,
    "date": sql_dates.date_steps,
}
_HEAD = """\
-- A model from plaflow. The first steps read the cells: column 0 begins as the text c0 and ends as the value x0, and
-- m0 says whether it is missing. The last step adds up the scores. A row that cannot be read gives NULL.
-- The LIMIT of each step drops no row. It keeps the database from working out a value again at each use.
"""


class Sql(Exporter, name="sql"):
    """One query for SQLite, DuckDB and PostgreSQL. It gives `prediction`, `score` and any `probability` for each row.

    A row gives NULL if `predict` would refuse it, or if SQL cannot be sure what one of its cells means.
    """

    table: str = Field("data", min_length=1, description="The table to read, as `name` or `schema.name`.")

    def export(self, model: Predictor) -> str:
        cards = model.scorecards()
        steps, places = _reading_steps(model, cards[0])
        if any(len(step) > _MOST_RESULTS for step in steps) or len(cards) > _MOST_CLASSES:
            raise DataError(
                f"SQL takes about {_MOST_RESULTS // 2} columns and {_MOST_CLASSES} classes at most. Export to `python`."
            )
        steps.append({f"s{index}": _score(model, card, places) for index, card in enumerate(cards)})
        if model.decision.softmax:
            steps.append({name: name for name in steps[-1]} | {"winner_odds": _of_winner(_log_odds(model))})
        source = ".".join(map(sql.name, self.table.split("."))) + " AS t"
        queries = []
        for number, step in enumerate(steps, 1):
            queries.append(f"step_{number} AS ({sql.select(step)}\nFROM {source} LIMIT {10**15} OFFSET 0)")
            source = f"step_{number}"
        outputs = _two_class_outputs(model) if len(cards) == 1 else _multiclass_outputs(model)
        return _HEAD + "WITH " + ",\n\n".join(queries) + f"\n\n{sql.select(outputs)}\nFROM {source}\n"


def _reading_steps(model: Predictor, card: Scorecard) -> tuple[list[Step], dict[str, int]]:
    """Give the steps that read all the columns side by side, and the number in the names of each term's results."""
    columns = list(dict.fromkeys(column for term in card.terms for column in term.columns))
    places = {column: at for at, column in enumerate(columns)}
    for term in card.terms:
        if isinstance(term, WordsTerm) and not term.is_list:
            raise DataError(
                f"SQL cannot cut the column {term.column!r} into `words`. Export to `python`, or train without it."
            )
    readers = [_column_steps(model.preparation.schema.spec_of(column), column, at) for column, at in places.items()]
    steps: list[Step] = [{} for _ in range(max(map(len, readers)))]
    for own in readers:
        for index, step in enumerate(steps):
            step.update(own[index] if index < len(own) else {name: name for name in own[-1]})
    from_dates: Step = {}
    for at, term in enumerate((term for term in card.terms if term.origin.part), len(columns)):
        dates = [columns.index(column) for column in term.columns]
        if term.origin.part == "days":
            from_dates |= sql_dates.days_between(dates[0], dates[1], at)
        else:
            from_dates[f"x{at}"] = sql_dates.calendar_part(term.origin.part, dates[0])
        places[term.column] = at
    if from_dates:
        steps.append({name: name for name in steps[-1]} | from_dates)
    return steps, places


def _column_steps(spec: ColumnSpec, column: str, at: int) -> list[Step]:
    try:
        return _READERS[spec.kind](spec, f"t.{sql.name(column)}", at)  # the `t.` makes an absent column an error
    except DataError as error:
        raise DataError(f"column {column!r}: {error}. Export to `python`.") from error


def _score(model: Predictor, card: Scorecard, places: dict[str, int]) -> str:
    return sql.total([sql.number(card.bias), *(_effect(model, term, places[term.column]) for term in card.terms)])


def _effect(model: Predictor, term: Term, at: int) -> str:
    x = f"x{at}"
    if isinstance(term, NumberTerm):
        return _curve(term, x, is_missing=f"m{at}")
    nothing = f"CASE WHEN {x} IS NOT NULL THEN 0e0 END"
    if isinstance(term, CategoryTerm):
        return sql.case({sql.text(value): sql.number(effect) for value, effect in term.effects.items()}, nothing, of=x)
    assert isinstance(term, WordsTerm)
    tests = sql_cells.choice_tests(model.preparation.schema.spec_of(term.column), x)
    weights = zip(term.vocabulary.terms, term.weights, strict=True)
    return sql.total([nothing, *(sql.case({tests[choice]: sql.number(weight)}, "0e0") for choice, weight in weights)])


def _curve(term: NumberTerm, x: str, *, is_missing: str) -> str:
    def rise(slope: float, start: float) -> str:
        return f" + {sql.number(slope)} * ({x} - {sql.number(start)})"

    curve = term.curve
    xs, ys = curve.xs.tolist(), curve.ys.tolist()
    cases = {is_missing: sql.number(curve.missing)}
    if len(xs) == 1:
        return sql.case(cases, sql.number(ys[0]) + rise(curve.slope, xs[0]))
    trend = rise(curve.slope, xs[0]) if curve.slope else ""
    cases[f"{x} <= {sql.number(xs[0])}"] = sql.number(ys[0]) + trend
    for (left, right), (low, high) in zip(pairwise(xs), pairwise(ys), strict=True):
        cases[f"{x} <= {sql.number(right)}"] = sql.number(low) + rise((high - low) / (right - left), left) + trend
    cases[f"{x} > {sql.number(xs[-1])}"] = sql.number(ys[-1]) + trend
    return sql.case(cases)


def _two_class_outputs(model: Predictor) -> Step:
    negative, positive = _labels(model)
    plain = model.as_plain_data()
    is_positive = f"s0 {'>=' if plain['cut_is_positive'] else '>'} {sql.number(plain['cut'])}"
    outputs = {"prediction": sql.case({is_positive: positive, "s0 IS NOT NULL": negative}), "score": "s0"}
    if model.decision.slope is not None:
        outputs["probability"] = _sigmoid(_log_odds(model)[0])
    return outputs


def _multiclass_outputs(model: Predictor) -> Step:
    scores = [f"s{index}" for index in range(len(model.classes))]
    outputs = {"prediction": _of_winner(_labels(model)), "score": _of_winner(scores)}
    if model.decision.softmax:
        outputs["probability"] = "1 / " + sql.total([_exp(f"({odds} - winner_odds)") for odds in _log_odds(model)])
    elif model.decision.slope is not None:
        chances = [_sigmoid(odds) for odds in _log_odds(model)]
        outputs["probability"] = f"{_of_winner(chances)} / {sql.total(chances)}"
    return outputs


def _of_winner(values: list[str]) -> str:
    """There is a value for each class. Give that of the class with the highest score."""
    scores = [f"s{index}" for index in range(len(values))]
    wins = [" AND ".join(f"{score} >= {later}" for later in scores[at:]) for at, score in enumerate(scores)]
    return sql.case(dict(zip(wins, values, strict=True)))


def _labels(model: Predictor) -> list[str]:
    return [sql.text(label) if isinstance(label, str) else repr(label) for label in model.classes]


def _log_odds(model: Predictor) -> list[str]:
    slope = model.decision.slope
    assert slope is not None
    intercepts = model.decision.intercepts(len(model.classes) if len(model.classes) > 2 else 1)
    return [f"({sql.number(slope)} * s{at} + {sql.number(intercept)})" for at, intercept in enumerate(intercepts)]


def _sigmoid(odds: str) -> str:
    return f"1 / (1 + {_exp(f'(-{odds})')})"


def _exp(x: str) -> str:
    """PostgreSQL's `exp` fails beyond about 700, in either direction."""
    return f"exp(CASE WHEN {x} < -700 THEN -700 WHEN {x} > 700 THEN 700 ELSE {x} END)"
