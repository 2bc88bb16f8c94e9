import string
from itertools import pairwise

from pydantic import Field

from pla_flow import DataError, Exporter, Predictor
from pla_flow.toolkit import CategoryTerm, NumberTerm, Scorecard, Term
from pla_flow_plugins.exporters import sql_text as sql
from pla_flow_plugins.exporters.spellings import cut_of, missing_numbers, missing_words, refuse_words, spelt_effects

_MOST_COLUMNS = 900  # SQLite takes 2,000 columns, and each number needs two
_MOST_CLASSES = 100
_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)


class Sql(Exporter, name="sql"):
    """One SELECT that gives `prediction`, `score` and any `probability` for each row of a table.

    A row that cannot be scored, for a word among numbers or a gap with no `impute`, gives NULL.
    """

    table: str = Field("data", min_length=1, description="The table to read. A dot parts it from its schema.")

    def export(self, model: Predictor) -> str:
        cards = model.scorecards()
        refuse_words(cards, "SQL")
        if len(cards[0].terms) > _MOST_COLUMNS or len(cards) > _MOST_CLASSES:
            raise DataError(f"SQL takes up to {_MOST_COLUMNS} columns and {_MOST_CLASSES} classes. Export to `python`.")
        table = ".".join(map(sql.name, self.table.split(".")))
        cells = [cell for at, term in enumerate(cards[0].terms) for cell in _cells(at, term)]
        scores = [f"{_score(model, card)} AS s{index}" for index, card in enumerate(cards)]
        outputs = _two_class_outputs(model) if len(cards) == 1 else _multiclass_outputs(model)
        named = [f"{expression} AS {name}" for name, expression in outputs.items()]
        inner = f"{sql.select(cells)}\n  FROM {table} AS t"
        middle = f"{sql.select(scores)}\n  FROM ({inner}) AS cells"
        return f"{sql.select(named)}\nFROM ({middle}) AS scores\n"


def _cells(at: int, term: Term) -> list[str]:
    """Give the cell as the text `c0` and, for a number column, as the number `x0`."""
    column = f"t.{sql.name(term.column)}"  # the `t.` makes an absent column an error
    text = f"coalesce(trim(CAST({column} AS VARCHAR)), '')"
    if not isinstance(term, NumberTerm):
        return [f"{text} AS c{at}"]
    is_number = f"trim({text}, '0123456789+-.eE') = '' AND trim({text}, '+-.eE') <> ''"
    return [f"{text} AS c{at}", f"CASE WHEN {is_number} THEN CAST({column} AS DOUBLE PRECISION) END AS x{at}"]


def _score(model: Predictor, card: Scorecard) -> str:
    parts = [sql.number(card.bias)]
    for at, term in enumerate(card.terms):
        if isinstance(term, CategoryTerm):
            parts.append(_category_effect(model, term, cell=f"c{at}"))
        else:
            assert isinstance(term, NumberTerm)
            parts.append(_number_effect(model, term, cell=f"c{at}", x=f"x{at}"))
    return sql.total(parts)


def _category_effect(model: Predictor, term: CategoryTerm, *, cell: str) -> str:
    # SQLite's lower() changes only ASCII letters, so the other spellings are listed.
    spelt = spelt_effects(model, term)
    loose = {value.translate(_ASCII_LOWER): effect for value, effect in spelt.items()}
    exact = {value: effect for value, effect in spelt.items() if loose[value.translate(_ASCII_LOWER)] != effect}
    in_any_case = sql.lookup(f"lower({cell})", loose, otherwise="0e0")
    return sql.lookup(cell, exact, otherwise=in_any_case) if exact else in_any_case


def _number_effect(model: Predictor, term: NumberTerm, *, cell: str, x: str) -> str:
    def rise(slope: float, start: float) -> str:
        return f" + {sql.number(slope)} * ({x} - {sql.number(start)})"

    curve = term.curve
    xs, ys = curve.xs.tolist(), curve.ys.tolist()
    cases = [f"WHEN {_is_missing(model, cell=cell, x=x)} THEN {sql.number(curve.missing)}"]
    if len(xs) == 1:
        cases.append(f"ELSE {sql.number(ys[0])}{rise(curve.slope, xs[0])}")
    else:
        trend = rise(curve.slope, xs[0]) if curve.slope else ""
        cases.append(f"WHEN {x} <= {sql.number(xs[0])} THEN {sql.number(ys[0])}{trend}")
        for (left, right), (low, high) in zip(pairwise(xs), pairwise(ys), strict=True):
            slope = (high - low) / (right - left)
            cases.append(f"WHEN {x} <= {sql.number(right)} THEN {sql.number(low)}{rise(slope, left)}{trend}")
        cases.append(f"WHEN {x} > {sql.number(xs[-1])} THEN {sql.number(ys[-1])}{trend}")
    return "CASE " + "\n        ".join(cases) + " END"


def _is_missing(model: Predictor, *, cell: str, x: str) -> str:
    words = ", ".join(map(sql.text, missing_words(model, among_numbers=True)))
    marks = [f"{x} = {sql.number(mark)}" for mark in missing_numbers(model)]
    return " OR ".join([f"lower({cell}) IN ({words})", *marks])


def _two_class_outputs(model: Predictor) -> dict[str, str]:
    negative, positive = _labels(model)
    cut = cut_of(model)
    is_positive = f"s0 {'>=' if cut.is_positive else '>'} {sql.number(cut.score)}"
    outputs = {"prediction": sql.first_true([is_positive, "s0 IS NOT NULL"], [positive, negative]), "score": "s0"}
    if (slope := model.decision.slope) is not None:
        outputs["probability"] = _sigmoid("s0", slope, model.decision.intercept)
    return outputs


def _multiclass_outputs(model: Predictor) -> dict[str, str]:
    scores = [f"s{index}" for index in range(len(model.classes))]
    wins = [" AND ".join(f"{score} >= {later}" for later in scores[at:]) for at, score in enumerate(scores)]
    outputs = {"prediction": sql.first_true(wins, _labels(model)), "score": sql.first_true(wins, scores)}
    if (slope := model.decision.slope) is not None:
        chances = [_sigmoid(score, slope, model.decision.intercept) for score in scores]
        outputs["probability"] = f"{sql.first_true(wins, chances)} / {sql.total(chances)}"
    return outputs


def _labels(model: Predictor) -> list[str]:
    return [sql.text(label) if isinstance(label, str) else repr(label) for label in model.classes]


def _sigmoid(score: str, slope: float, intercept: float) -> str:
    odds = f"({sql.number(slope)} * {score} + {sql.number(intercept)})"
    return f"1 / (1 + exp(CASE WHEN {odds} < -700 THEN 700 ELSE -{odds} END))"
