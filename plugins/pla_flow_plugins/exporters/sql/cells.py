"""SQL that reads numbers, categories and lists as `ColumnSpec.read` does, and gives NULL wherever it cannot be sure.

A column is read in steps, and each step names its results for the next. Column 0 begins as the text `c0` and ends as
the value `x0`. A number also has `m0`, which says whether it is missing. SQLite has no regular expressions, so text
is tested by what is left of it after `trim`.
"""

import math
import re
from collections import Counter
from contextlib import suppress
from itertools import product
from string import digits as DIGITS

from pla_flow import DataError
from pla_flow.toolkit import MONEY, TRUTHS, ColumnSpec, normalised
from pla_flow_plugins.exporters import categories
from pla_flow_plugins.exporters.sql.dialects import ASCII_LOWER, SqlDialect
from pla_flow_plugins.exporters.sql.syntax import Step, case, number, total

_SIGNS = ("#", "+#", "-#", "−#", "–#", "#-", "(#)")
_TYPED_UNIT = str.maketrans("23μ¥", "²³µ￥")  # other ways to type a unit. The first two keep digits out of it


def unpadded(sql: SqlDialect, column: str) -> str:
    text = sql.trim(sql.as_text(column), " \t\xa0")
    return f"coalesce({text}, '')"


def lower(sql: SqlDialect, text: str) -> str:
    """Databases turn the Turkish İ into a plain i, and `predict` does not."""
    return f"lower({sql.replaced(text, {'İ': 'İ'.casefold()})})"


def pattern(sql: SqlDialect, text: str) -> str:
    """Turn each digit into 9."""
    return sql.replaced(text, dict.fromkeys(DIGITS, "9"))


def number_steps(sql: SqlDialect, spec: ColumnSpec, column: str, at: int) -> list[Step]:
    """Cut a cell such as `($1,262.02)` into its digits, `1,262.02`, and what stands around them, `($#)`."""
    cell, digits, x = f"c{at}", f"d{at}", f"x{at}"
    unit = spec.unit.translate(_TYPED_UNIT)
    text = _with_decimal_comma(sql, column) if spec.decimal == "," else unpadded(sql, column)
    around = {*"".join(_SIGNS), " ", *unit} - {"#"}
    if re.fullmatch(MONEY, f"{unit}."):  # the point of Rs.5 is not a decimal point
        around.add(".")
    return [
        {cell: sql.replaced(text, {"\xa0": " ", "\u202f": " ", spec.unit: unit})},
        {cell: cell, digits: sql.trim(cell, "".join(sorted(around)))},
        {cell: cell, x: f"{_sign(sql, spec, unit, cell, digits)}\n* {_size(sql, spec, digits)}"},
        {x: _number_or_truth(sql, spec, cell, x), f"m{at}": _is_missing(sql, spec, cell, x)},
    ]


def _number_or_truth(sql: SqlDialect, spec: ColumnSpec, cell: str, x: str) -> str:
    if not spec.takes_unit("", largest=1):  # 0.55 after 55% could be either
        x = case({f"{x} = 0 OR abs({x}) > 1 OR replace({cell}, '%', '') <> {cell}": x})
    read = _numbers_of(spec, {word: word for word in TRUTHS if word.isalpha()})
    truths = case({sql.text(word): number(value) for word, value in read.items()}, of=lower(sql, cell))
    return f"coalesce({x}, {truths})" if read else x


def _is_missing(sql: SqlDialect, spec: ColumnSpec, cell: str, x: str) -> str:
    read = _numbers_of(spec, {word: word for word in sorted(spec.missing_words)})
    is_word = sql.among(lower(sql, cell), [word for word, value in read.items() if math.isnan(value)])
    marks = [f"{x} = {number(mark)}" for mark in spec.missing_numbers if math.isfinite(mark)]
    return " OR ".join([f"{x} IS NULL AND {is_word}", *marks])


def _with_decimal_comma(sql: SqlDialect, column: str) -> str:
    """In text, 2.500 means 2500. But a column of numbers always has a decimal point, so make that point a comma."""
    text = unpadded(sql, column)
    is_text = f"NOT ({sql.has_only(sql.as_text(column), DIGITS + '.e+-')})"
    return case({is_text: text, sql.is_typed(column): sql.replaced(text, {".": ","})}, text)


def _numbers_of(spec: ColumnSpec, cells: dict[str, str]) -> dict[str, float]:
    """Ask the spec about each cell, and leave out those that it refuses."""
    found = {}
    for key, cell in cells.items():
        with suppress(ValueError):
            found[key] = spec.number(cell)
    return found


def _sign(sql: SqlDialect, spec: ColumnSpec, unit: str, cell: str, digits: str) -> str:
    """Give 1 or -1 by what stands around the digits. The spec says which signs and units it takes, and where."""
    with_unit = [f"{unit[:cut]}{middle}{unit[cut:]}".strip() for cut in range(len(unit) + 1) for middle in ("#", " # ")]
    forms = []
    for body, sign in product(["#", *with_unit], _SIGNS):
        forms += [sign.replace("#", body), body.replace("#", sign)]
    read = _numbers_of(spec, {form: form.replace("#", "2718") for form in forms})
    form = f"replace({cell}, {digits}, '#')"
    positive, negative = ([form for form in read if read[form] * sign > 0] for sign in (1, -1))
    return case({f"{cell} = {digits} OR {sql.among(form, positive)}": "1", sql.among(form, negative): "-1"})


def _size(sql: SqlDialect, spec: ColumnSpec, digits: str) -> str:
    """Read digits with a decimal mark, and with an exponent or thousands marks."""
    point = spec.decimal or "."
    groups = [".", " ", "'", "’"] if point == "," else [",", " ", "'", "’"]
    starts_well = f"substr(replace({digits}, '{point}', ''), 1, 1) BETWEEN '0' AND '9'"
    is_broken = f"NOT ({starts_well}) OR {sql.length(digits)} > 100 OR {digits} LIKE '%{point}%{point}%'"
    exponent = f"lower({sql.rtrim(sql.ltrim(digits, DIGITS + point), DIGITS)})"
    before_last_digits = sql.rtrim(digits, DIGITS)
    last_digits = f"{sql.length(digits)} - {sql.length(before_last_digits)}"
    has_exponent = f"{exponent} IN ('e', 'e+', 'e-') AND {last_digits} IN (1, 2)"
    # In the pattern of the whole part, each group of thousands becomes 0. So 12,345,678.5 gives 9900 and the point.
    whole = f"CASE WHEN {digits} LIKE '%{point}%' THEN {before_last_digits} ELSE {digits} END"
    indian = [",99,99,999", ",99,999"] if point == "." else []
    thousands = sql.replaced(pattern(sql, whole), dict.fromkeys([*indian, *(f"{mark}999" for mark in groups)], "0"))
    is_grouped = f"{digits} NOT LIKE '0%' AND {sql.rtrim(thousands, '0' + point)} IN ('9', '99', '999')"
    if spec.decimal is None:  # 1,234 could have either mark
        is_grouped += f" AND ({digits} NOT LIKE '%,___' OR {digits} LIKE '%,%,%')"
    plain = sql.as_double(sql.replaced(digits, {point: "."}))
    grouped = sql.as_double(sql.replaced(digits, dict.fromkeys(groups, "") | {point: "."}))
    is_plain = sql.has_only(digits, DIGITS + point)
    return case({is_broken: "NULL", is_plain: plain, has_exponent: plain, f"{is_grouped}\n ": grouped})


def category_levels(spec: ColumnSpec) -> list[str]:
    """Give training's values, and "" for a missing cell."""
    return list(dict.fromkeys([*spec.values, ""]))


def category_steps(sql: SqlDialect, spec: ColumnSpec, column: str, at: int) -> list[Step]:
    """Give the cell's place among the `category_levels`, from 1. If it is certainly unseen, give the next place."""
    cell, folded = f"c{at}", f"d{at}"
    places: dict[str | None, str] = {value: str(place) for place, value in enumerate(category_levels(spec), 1)}
    unseen = str(len(places) + 1)
    places[None] = "NULL"
    numbers = {number(key): places[value] for key, value in categories.known_numbers(spec).items()}
    unlisted = _by_number(sql, folded, numbers, unseen) | {_is_plain(sql, spec, folded): unseen}
    respelt = {word: value for word, value in _folded_spellings(spec).items() if word != value or not word.isdigit()}
    listed = {sql.text(word): places[value] for word, value in respelt.items()}
    exact = {sql.text(value): places[value] for value in spec.values if spec.category(value) == value}
    return [
        {cell: unpadded(sql, column)},
        {cell: cell, folded: _folded(sql, cell)},
        {f"x{at}": case(exact, case(listed, case(unlisted), of=folded), of=cell)},
    ]


def _folded(sql: SqlDialect, text: str) -> str:
    return lower(sql, sql.replaced(text, {"\xa0": " ", "  ": " "}))


def _folded_spellings(spec: ColumnSpec) -> dict[str, str | None]:
    """SQLite lowers only A to Z, so other capitals are listed. Values that differ only in case get None."""
    counts = Counter(map(normalised, spec.values))
    spellings = [word.replace("İ", "İ".casefold()).translate(ASCII_LOWER) for word in categories.usual_spellings(spec)]
    return {word: None if counts[normalised(word)] > 1 else categories.known_value(spec, word) for word in spellings}


def _by_number(sql: SqlDialect, folded: str, places: dict[str, str], unseen: str) -> dict[str, str]:
    """Match 1234 with `01234`, and 1.10 with `1.1`. A double is exact only up to 15 digits."""
    if not places:
        return {}
    size = sql.ltrim(folded, "-")
    is_plain = f"{sql.trim(size, DIGITS)} IN ('', '.') AND {size} NOT IN ('', '.') AND {folded} NOT LIKE '--%'"
    unsigned = sql.ltrim(sql.replaced(folded, {"e-": "e"}), "-")
    may_be_number = f"{sql.has_only(unsigned, DIGITS + '.,e+')} AND {folded} NOT LIKE 'e%'"
    by_number = case(places, unseen, of=sql.as_double(folded))
    return {f"{is_plain} AND {sql.length(folded)} <= 15": by_number, may_be_number: "NULL"}


def _is_plain(sql: SqlDialect, spec: ColumnSpec, text: str) -> str:
    """Whether the text has only plain letters, or else has an ideograph that no known value has."""
    first, last = categories.IDEOGRAPHS
    rest = sql.joined(sql.ltrim(text, categories.plain_letters(spec)), sql.text(first))
    return f"{text} NOT LIKE '%  %' AND {text} NOT LIKE '%.' AND {sql.is_between(f'substr({rest}, 1, 1)', first, last)}"


def list_steps(sql: SqlDialect, spec: ColumnSpec, column: str, at: int) -> list[Step]:
    """Write the cell as `,music,sport,`. It is NULL if a choice is neither listed nor certainly unseen."""
    cell, folded = f"c{at}", f"d{at}"
    spellings = _folded_spellings(spec)
    if len(set(map(normalised, spec.values))) < len(spec.values):
        raise DataError("SQL cannot tell apart choices that differ only in letter case")
    spaces = {", ": ",", " ,": ","}
    quotes = {',"': ",", '",': ",", ",'": ",", "',": ",", "' '": ","}
    in_brackets = sql.replaced(sql.joined("','", f"substr({cell}, 2, {sql.length(cell)} - 2)", "','"), spaces | quotes)
    bare = sql.replaced(sql.joined("','", cell, "','"), dict.fromkeys(";|\n", ",") | spaces)
    choices = case({f"{cell} LIKE '[%]' OR {cell} LIKE '{{%}}'": in_brackets}, bare)
    listed = [word for word, value in spellings.items() if word and value is not None and "," not in word]
    lengths = [f"CASE WHEN {_has(sql, folded, word)} THEN {len(word)} ELSE 0 END" for word in listed]
    is_listed = f"{sql.length(sql.replaced(folded, {',': ''}))} = {total(lengths)}"
    # An unlisted choice could be another spelling of a known number, so then it must have no digits.
    unsure = "\"'[]{}." + (DIGITS if categories.known_numbers(spec) else "")
    letters = "".join(char for char in categories.plain_letters(spec) if char not in unsure)
    is_plain = f"{sql.has_only(folded, letters)} AND {sql.replaced(folded, spaces | {'  ': ''})} = {folded}"
    return [
        {cell: unpadded(sql, column)},
        {folded: _folded(sql, choices)},
        {f"x{at}": case({is_plain: folded, is_listed: folded})},
    ]


def choice_tests(sql: SqlDialect, spec: ColumnSpec, choices: str) -> dict[str, str]:
    """Give the test for each choice, in a cell that `list_steps` has read."""
    tests: dict[str, list[str]] = {}
    for word, value in _folded_spellings(spec).items():
        if value and "," not in word:
            tests.setdefault(value, []).append(_has(sql, choices, word))
    return {value: " OR ".join(own) for value, own in tests.items()}


def _has(sql: SqlDialect, choices: str, word: str) -> str:
    return f"{sql.replaced(choices, {f',{word},': ''})} <> {choices}"
