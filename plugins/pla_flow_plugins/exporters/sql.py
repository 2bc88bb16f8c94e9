import math
import string
from collections.abc import Iterable

from pydantic import Field

from pla_flow import DataError, Exporter, Predictor
from pla_flow.toolkit import CategoryTerm, NumberTerm, Term
from pla_flow_plugins.exporters.spellings import cut_of, missing_numbers, missing_words, refuse_words, spelt_effects

_MOST_COLUMNS, _MOST_CLASSES = 900, 100  # SQLite takes 2,000 columns, and each number needs two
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
        cells = [text for at, term in enumerate(cards[0].terms) for text in _cells(model, at, term)]
        scores = []
        for index, card in enumerate(cards):
            effects = [_effect(model, at, term) for at, term in enumerate(card.terms)]
            scores.append(f"{_sum([_number(card.bias), *effects])} AS s{index}")
        table = ".".join(map(_name, self.table.split(".")))
        inner = f"SELECT\n    {_listed(cells)}\n  FROM {table} AS t"
        middle = f"SELECT\n    {_listed(scores)}\n  FROM ({inner}) AS cells"
        return f"SELECT\n    {_listed(_outputs(model, len(cards)))}\nFROM ({middle}) AS scores\n"


def _cells(model: Predictor, at: int, term: Term) -> list[str]:
    """Give the cell as text and, for a number column, as a number. The `t.` makes an absent column an error."""
    column = f"t.{_name(term.column)}"
    text = f"coalesce(trim(CAST({column} AS VARCHAR)), '')"
    if not isinstance(term, NumberTerm):
        return [f"{text} AS c{at}"]
    is_number = f"trim({text}, '0123456789+-.eE') = '' AND trim({text}, '+-.eE') <> ''"
    return [f"{text} AS c{at}", f"CASE WHEN {is_number} THEN CAST({column} AS DOUBLE PRECISION) END AS x{at}"]


def _effect(model: Predictor, at: int, term: Term) -> str:
    if isinstance(term, CategoryTerm):
        # SQLite's lower() changes only ASCII letters, so the other spellings are listed.
        spelt = spelt_effects(model, term)
        loose = {value.translate(_ASCII_LOWER): effect for value, effect in spelt.items()}
        exact = {value: effect for value, effect in spelt.items() if loose[value.translate(_ASCII_LOWER)] != effect}
        found = _lookup(f"lower(c{at})", loose, "0e0")
        return _lookup(f"c{at}", exact, found) if exact else found
    assert isinstance(term, NumberTerm)
    curve, x = term.curve, f"x{at}"
    gaps = [f"lower(c{at}) IN ({', '.join(map(_text, missing_words(model, among_numbers=True)))})"]
    gaps += [f"{x} = {_number(mark)}" for mark in missing_numbers(model)]
    xs, ys = curve.xs.tolist(), curve.ys.tolist()
    cases = [f"WHEN {' OR '.join(gaps)} THEN {_number(curve.missing)}"]
    line = f" + {_number(curve.slope)} * ({x} - {_number(xs[0])})" if curve.slope or len(xs) == 1 else ""
    if len(xs) == 1:
        return f"CASE {cases[0]}\n        ELSE {_number(ys[0])}{line} END"
    cases.append(f"WHEN {x} <= {_number(xs[0])} THEN {_number(ys[0])}{line}")
    for left, right, low, high in zip(xs, xs[1:], ys, ys[1:], strict=False):
        rise = f"{_number((high - low) / (right - left))} * ({x} - {_number(left)})"
        cases.append(f"WHEN {x} <= {_number(right)} THEN {_number(low)} + {rise}{line}")
    cases.append(f"WHEN {x} > {_number(xs[-1])} THEN {_number(ys[-1])}{line}")
    return "CASE " + "\n        ".join(cases) + " END"


def _outputs(model: Predictor, count: int) -> list[str]:
    labels = [_text(label) if isinstance(label, str) else repr(label) for label in model.classes]
    slope, intercept = model.decision.slope, model.decision.intercept

    def sigmoid(score: str) -> str:
        odds = f"({_number(slope or 0)} * {score} + {_number(intercept)})"
        return f"1 / (1 + exp(CASE WHEN {odds} < -700 THEN 700 ELSE -{odds} END))"

    if count == 1:
        cut, is_positive = cut_of(model)
        test = f"s0 {'>=' if is_positive else '>'} {_number(cut)}"
        outputs = [f"CASE WHEN {test} THEN {labels[1]} WHEN s0 IS NOT NULL THEN {labels[0]} END", "s0", sigmoid("s0")]
    else:
        wins = [" AND ".join(f"s{at} >= s{other}" for other in range(at, count)) for at in range(count)]

        def of_winner(values: Iterable[str]) -> str:
            return (
                "CASE " + " ".join(f"WHEN {win} THEN {value}" for win, value in zip(wins, values, strict=True)) + " END"
            )

        chances = [sigmoid(f"s{at}") for at in range(count)]
        outputs = [
            of_winner(labels),
            of_winner(f"s{at}" for at in range(count)),
            f"{of_winner(chances)} / {_sum(chances)}",
        ]
    names = ["prediction", "score", *["probability"] * (slope is not None)]
    return [f"{output} AS {name}" for output, name in zip(outputs, names, strict=False)]


def _lookup(subject: str, effects: dict[str, float], otherwise: str) -> str:
    cases = "".join(f"\n        WHEN {_text(value)} THEN {_number(effect)}" for value, effect in effects.items())
    return f"CASE {subject}{cases}\n        ELSE {otherwise} END"


def _sum(parts: list[str]) -> str:
    """In groups, since databases limit how deep an expression may be."""
    if len(parts) > 50:
        parts = [_sum(parts[start : start + 50]) for start in range(0, len(parts), 50)]
    return "(" + "\n      + ".join(parts) + ")"


def _listed(parts: list[str]) -> str:
    return ",\n    ".join(parts)


def _number(value: float) -> str:
    """With an exponent, it is a float and not a decimal."""
    text = repr(float(value))
    text = "NULL" if math.isnan(value) else text if "e" in text else f"{text}e0"
    return f"({text})" if text.startswith("-") else text


def _text(value: str) -> str:
    return "'" + value.replace("'", "''").replace("\0", "") + "'"


def _name(name: str) -> str:
    return '"' + name.replace('"', '""').replace("\0", "") + '"'
