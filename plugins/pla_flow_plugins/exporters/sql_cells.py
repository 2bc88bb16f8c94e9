"""SQL that reads numbers, categories and lists as `ColumnSpec.read` does, and gives NULL wherever it cannot be sure.

A column is read in steps, and each step names its results for the next. Column 0 begins as the text `c0` and ends as
the value `x0`. A number also has `m0`, which says whether it is missing. SQLite has no regular expressions, so text
is tested with `trim`: `trim(c0, '0123456789') = ''` means that it has only digits.
"""

import math
import re
import string
from collections import Counter
from contextlib import suppress
from itertools import product
from typing import TypeAlias

from pla_flow import DataError
from pla_flow.toolkit import MONEY, TRUTHS, ColumnSpec, normalised
from pla_flow_plugins.exporters import categories
from pla_flow_plugins.exporters import sql_text as sql

Step: TypeAlias = dict[str, str]  # the SQL of each result, by its name

DIGITS = sql.text(string.digits)
_SIGNS = ("#", "+#", "-#", "−#", "–#", "#-", "(#)")
_TYPED_UNIT = str.maketrans("23μ¥", "²³µ￥")  # other ways to type a unit. The first two keep digits out of it
_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)


def as_text(column: str) -> str:
    return f"coalesce(trim(CAST({column} AS VARCHAR), ' \t\xa0'), '')"


def lower(text: str) -> str:
    """Databases turn the Turkish İ into a plain i, and `predict` does not."""
    return f"lower({sql.replaced(text, {'İ': 'İ'.casefold()})})"


def pattern(text: str) -> str:
    """Turn each digit into 9."""
    return sql.replaced(text, dict.fromkeys(string.digits, "9"))


def number_steps(spec: ColumnSpec, column: str, at: int) -> list[Step]:
    """Cut a cell such as `($1,262.02)` into its digits, `1,262.02`, and what stands around them, `($#)`."""
    cell, digits, x = f"c{at}", f"d{at}", f"x{at}"
    unit = spec.unit.translate(_TYPED_UNIT)
    text = _with_decimal_comma(column) if spec.decimal == "," else as_text(column)
    around = {*"".join(_SIGNS), " ", *unit} - {"#"}
    if re.fullmatch(MONEY, f"{unit}."):  # the point of Rs.5 is not a decimal point
        around.add(".")
    return [
        {cell: sql.replaced(text, {"\xa0": " ", "\u202f": " ", spec.unit: unit})},
        {cell: cell, digits: f"trim({cell}, {sql.text(''.join(sorted(around)))})"},
        {cell: cell, x: f"{_sign(spec, unit, cell, digits)}\n* {_size(spec, digits)}"},
        {x: _number_or_truth(spec, cell, x), f"m{at}": _is_missing(spec, cell, x)},
    ]


def _number_or_truth(spec: ColumnSpec, cell: str, x: str) -> str:
    if not spec.takes_unit("", largest=1):  # 0.55 after 55% could be either
        x = sql.case({f"{x} = 0 OR abs({x}) > 1 OR replace({cell}, '%', '') <> {cell}": x})
    read = _numbers_of(spec, {word: word for word in TRUTHS if word.isalpha()})
    truths = sql.case({sql.text(word): sql.number(value) for word, value in read.items()}, of=lower(cell))
    return f"coalesce({x}, {truths})" if read else x


def _is_missing(spec: ColumnSpec, cell: str, x: str) -> str:
    read = _numbers_of(spec, {word: word for word in sorted(spec.missing_words)})
    is_word = sql.among(lower(cell), [word for word, value in read.items() if math.isnan(value)])
    marks = [f"{x} = {sql.number(mark)}" for mark in spec.missing_numbers if math.isfinite(mark)]
    return " OR ".join([f"{x} IS NULL AND {is_word}", *marks])


def _with_decimal_comma(column: str) -> str:
    """The text 2.500 is 2500, but a column of numbers writes 2.5 so. Give that column a comma in place of its point.

    No function tells a cell's type in all three databases. But SQLite sorts numbers before all text, and the others
    give a constant the type of the column beside it.
    """
    text = as_text(column)
    is_typed = f"coalesce({column}, ' 0') < ' 0' OR CAST(coalesce(nullif({column}, {column}), ' 0') AS VARCHAR) <> ' 0'"
    is_text = f"trim(CAST({column} AS VARCHAR), '0123456789.e+-') <> ''"
    return sql.case({is_text: text, is_typed: sql.replaced(text, {".": ","})}, text)


def _numbers_of(spec: ColumnSpec, cells: dict[str, str]) -> dict[str, float]:
    """Ask the spec about each cell, and leave out those that it refuses."""
    found = {}
    for key, cell in cells.items():
        with suppress(ValueError):
            found[key] = spec.number(cell)
    return found


def _sign(spec: ColumnSpec, unit: str, cell: str, digits: str) -> str:
    """Give 1 or -1 by what stands around the digits. The spec says which signs and units it takes, and where."""
    with_unit = [f"{unit[:cut]}{middle}{unit[cut:]}".strip() for cut in range(len(unit) + 1) for middle in ("#", " # ")]
    forms = []
    for body, sign in product(["#", *with_unit], _SIGNS):
        forms += [sign.replace("#", body), body.replace("#", sign)]
    read = _numbers_of(spec, {form: form.replace("#", "2718") for form in forms})
    form = f"replace({cell}, {digits}, '#')"
    positive, negative = ([form for form in read if read[form] * sign > 0] for sign in (1, -1))
    return sql.case({f"{cell} = {digits} OR {sql.among(form, positive)}": "1", sql.among(form, negative): "-1"})


def _size(spec: ColumnSpec, digits: str) -> str:
    """Read digits with a decimal mark, and with an exponent or thousands marks."""
    point = spec.decimal or "."
    groups = [".", " ", "'", "’"] if point == "," else [",", " ", "'", "’"]
    starts_well = f"substr(ltrim({digits}, '{point}'), 1, 1) BETWEEN '0' AND '9'"
    is_broken = f"NOT {starts_well} OR length({digits}) > 40 OR {digits} LIKE '%{point}%{point}%'"
    exponent = f"lower(rtrim(ltrim({digits}, '0123456789{point}'), {DIGITS}))"
    last_digits = f"length({digits}) - length(rtrim({digits}, {DIGITS}))"
    has_exponent = f"{exponent} IN ('e', 'e+', 'e-') AND {last_digits} IN (1, 2)"
    # In the pattern of the whole part, each group of thousands becomes 0. So 12,345,678.5 gives 9900 and the point.
    whole = f"CASE WHEN {digits} LIKE '%{point}%' THEN rtrim({digits}, {DIGITS}) ELSE {digits} END"
    indian = [",99,99,999", ",99,999"] if point == "." else []
    thousands = sql.replaced(pattern(whole), dict.fromkeys([*indian, *(f"{mark}999" for mark in groups)], "0"))
    is_grouped = f"{digits} NOT LIKE '0%' AND rtrim({thousands}, '0{point}') IN ('9', '99', '999')"
    if spec.decimal is None:  # 1,234 could have either mark
        is_grouped += f" AND ({digits} NOT LIKE '%,___' OR {digits} LIKE '%,%,%')"
    plain = f"CAST({sql.replaced(digits, {point: '.'})} AS DOUBLE PRECISION)"
    grouped = f"CAST({sql.replaced(digits, dict.fromkeys(groups, '') | {point: '.'})} AS DOUBLE PRECISION)"
    is_plain = f"trim({digits}, {DIGITS}) IN ('', '{point}')"
    return sql.case({is_broken: "NULL", is_plain: plain, has_exponent: plain, f"{is_grouped}\n ": grouped})


def category_steps(spec: ColumnSpec, column: str, at: int) -> list[Step]:
    """Give the value that training had for the cell or, if it is certainly unseen, the cell itself."""
    cell, folded = f"c{at}", f"d{at}"
    unlisted = _by_number(spec, cell, folded) | {_is_plain(folded, categories.plain_letters(spec)): cell}
    respelt = {word: value for word, value in _folded_spellings(spec).items() if word != value or not word.isdigit()}
    listed = {sql.text(word): sql.text(value) for word, value in respelt.items()}
    is_exact = sql.among(cell, [value for value in spec.values if spec.category(value) == value])
    return [
        {cell: as_text(column)},
        {cell: cell, folded: _folded(cell)},
        {f"x{at}": sql.case({is_exact: cell}, sql.case(listed, sql.case(unlisted), of=folded))},
    ]


def _folded(text: str) -> str:
    return lower(sql.replaced(text, {"\xa0": " ", "  ": " "}))


def _folded_spellings(spec: ColumnSpec) -> dict[str, str | None]:
    """SQLite's `lower` changes only A to Z, so other capitals are listed. None is for values that differ only so."""
    counts = Counter(map(normalised, spec.values))
    spellings = [word.replace("İ", "İ".casefold()).translate(_ASCII_LOWER) for word in categories.usual_spellings(spec)]
    return {word: None if counts[normalised(word)] > 1 else categories.known_value(spec, word) for word in spellings}


def _by_number(spec: ColumnSpec, cell: str, folded: str) -> dict[str, str]:
    """Match 1234 with `01234`, and 1.10 with `1.1`. A double is exact only up to 15 digits."""
    values = {sql.number(number): sql.text(value) for number, value in categories.known_numbers(spec).items()}
    if not values:
        return {}
    size = f"ltrim({folded}, '-')"
    is_plain = f"trim({size}, {DIGITS}) IN ('', '.') AND {size} NOT IN ('', '.') AND {folded} NOT LIKE '--%'"
    may_be_number = f"trim(ltrim(replace({folded}, 'e-', 'e'), '-'), '0123456789.,e+') = '' AND {folded} NOT LIKE 'e%'"
    by_number = sql.case(values, cell, of=f"CAST({folded} AS DOUBLE PRECISION)")
    return {f"{is_plain} AND length({folded}) <= 15": by_number, may_be_number: "NULL"}


def _is_plain(text: str, letters: str) -> str:
    """Whether the text has only plain letters, or else has an ideograph that no known value has."""
    rest = f"ltrim({text}, {sql.text(letters)})"
    first, last = map(sql.text, categories.IDEOGRAPHS)
    # 'B' < 'a' is true where text is sorted by its characters' codes. Only there does the range mean what it says.
    is_plain = f"substr({rest} || {first}, 1, 1) BETWEEN {first} AND CASE WHEN 'B' < 'a' THEN {last} ELSE {first} END"
    return f"{text} NOT LIKE '%  %' AND {text} NOT LIKE '%.' AND {is_plain}"


def list_steps(spec: ColumnSpec, column: str, at: int) -> list[Step]:
    """Write the cell as `,music,sport,`. It is NULL if a choice is neither listed nor certainly unseen."""
    cell, folded = f"c{at}", f"d{at}"
    spellings = _folded_spellings(spec)
    if len(set(map(normalised, spec.values))) < len(spec.values):
        raise DataError("SQL cannot tell apart choices that differ only in letter case")
    spaces = {", ": ",", " ,": ","}
    quotes = {',"': ",", '",': ",", ",'": ",", "',": ",", "' '": ","}
    in_brackets = sql.replaced(f"',' || substr({cell}, 2, length({cell}) - 2) || ','", spaces | quotes)
    bare = sql.replaced(f"',' || {cell} || ','", dict.fromkeys(";|\n", ",") | spaces)
    choices = sql.case({f"{cell} LIKE '[%]' OR {cell} LIKE '{{%}}'": in_brackets}, bare)
    listed = [word for word, value in spellings.items() if word and value is not None and "," not in word]
    lengths = [f"CASE WHEN {_has(folded, word)} THEN {len(word)} ELSE 0 END" for word in listed]
    is_sure = {f"length(replace({folded}, ',', '')) = {sql.total(lengths)}": folded}
    # An unlisted choice could be another spelling of a known number, so then it must have no digits.
    unsure = "\"'[]{}." + (string.digits if categories.known_numbers(spec) else "")
    letters = "".join(char for char in categories.plain_letters(spec) if char not in unsure)
    is_plain = f"trim({folded}, {sql.text(letters)}) = '' AND {sql.replaced(folded, spaces | {'  ': ''})} = {folded}"
    return [{cell: as_text(column)}, {folded: _folded(choices)}, {f"x{at}": sql.case({is_plain: folded} | is_sure)}]


def choice_tests(spec: ColumnSpec, choices: str) -> dict[str, str]:
    """Give the test for each choice, in a cell that `list_steps` has read."""
    tests: dict[str, list[str]] = {}
    for word, value in _folded_spellings(spec).items():
        if value and "," not in word:
            tests.setdefault(value, []).append(_has(choices, word))
    return {value: " OR ".join(own) for value, own in tests.items()}


def _has(choices: str, word: str) -> str:
    return f"replace({choices}, {sql.text(f',{word},')}, '') <> {choices}"
