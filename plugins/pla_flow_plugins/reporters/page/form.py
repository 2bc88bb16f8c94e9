"""The form that scores one typed row: its fields, and the model as `form_scoring.js` reads it."""

import json
import math
from dataclasses import dataclass
from functools import partial
from itertools import chain, groupby
from typing import Any

from jinja2.utils import htmlsafe_json_dumps

from pla_flow import DataError, KeptModel, Model, Predictor
from pla_flow.toolkit import (
    CALENDAR_VALUES,
    EMAIL_ADDRESS,
    NumberTerm,
    Origin,
    Term,
    WordsTerm,
    column_ranges,
)
from pla_flow_plugins.reporters.plotting.labels import label_name, shown_name

_MOST_BYTES = 1_200_000
_MOST_FIELDS = 200
_MOST_CLASSES = 100
_FEWEST_BYTES_OF_A_WEIGHT, _FEWEST_BYTES_OF_A_CURVE = 4, 60
_TOO_LARGE = f"This model needs more than {_MOST_BYTES / 1e6:g} MB, which is too much for this page."
_NOT_A_SUM = "This page can score a row only if the model is a sum over the columns, and this model is not."

Plain = dict[str, Any]


@dataclass(frozen=True)
class Form:
    data: str = ""  # JSON that is safe inside a <script>
    refusal: str = ""  # why there is no form


def form_of(kept: KeptModel) -> Form:
    if refusal := _quick_refusal(kept):
        return Form(refusal=refusal)
    ranges = column_ranges(kept.raw_train, kept.preparation.schema)
    classes = kept.train.class_names
    predictor = Predictor(kept.fit.model, kept.preparation, classes, decision=kept.decision, ranges=ranges)
    try:
        plain = _plain_model(kept, predictor)
    except DataError:
        return Form(refusal=_NOT_A_SUM)
    # JSON has no NaN, so the script gets null.
    data = htmlsafe_json_dumps(json.loads(json.dumps(plain), parse_constant=lambda _: None), separators=(",", ":"))
    return Form(data) if len(data) <= _MOST_BYTES else Form(refusal=_TOO_LARGE)


def _quick_refusal(kept: KeptModel) -> str:
    """Find the reasons against a form that need no scorecards, since those are slow to build for a large model."""
    columns, classes = len(kept.preparation.schema.features), len(kept.train.class_names)
    if columns > _MOST_FIELDS:
        return f"This model reads {columns:,} columns, and the form takes at most {_MOST_FIELDS}."
    if classes > _MOST_CLASSES:
        return f"This model has {classes:,} classes, and the form takes at most {_MOST_CLASSES}."
    if type(kept.fit.model).decide is not Model.decide:
        return "This model chooses the class in its own way, which this page cannot repeat."
    bytes_of_a_score = kept.train.width * _FEWEST_BYTES_OF_A_WEIGHT
    bytes_of_a_score += len(kept.raw_train.number_names) * _FEWEST_BYTES_OF_A_CURVE
    return _TOO_LARGE if bytes_of_a_score * (classes if classes > 2 else 1) > _MOST_BYTES else ""


def _plain_model(kept: KeptModel, predictor: Predictor) -> Plain:
    """Give `as_plain_data`, and add what the fields and the reasons need."""
    schema, cards, plain = predictor.preparation.schema, predictor.scorecards(), predictor.as_plain_data()
    by_term = zip(*(card.terms for card in cards), strict=True)
    terms = [
        _plain_term(kept, kind, fields, by_class)
        for (kind, fields), by_class in zip(plain["terms"], by_term, strict=True)
    ]
    read = cards[0].columns
    in_file_order = dict.fromkeys(name for name in (*schema.columns, *read) if name in read)
    fields = [_field(predictor, name, cards[0].terms) | {"name": shown_name(kept, name)} for name in in_file_order]
    return plain | {
        "label": label_name(kept),
        "has_threshold": predictor.decision.threshold is not None,
        "constants": [card.typical for card in cards],
        "terms": terms,
        "fields": fields,
        "calendar": {part: [*values, ""] for part, values in CALENDAR_VALUES.items()},
        "spelling": _spelling() if any(field["kind"] == "text" for field in fields) else None,
    }


def _plain_term(kept: KeptModel, kind: str, fields: Plain, by_class: tuple[Term, ...]) -> Plain:
    """Dicts become lists in the order of the values. So a value is in the page only once, and keeps its place."""
    term = by_class[0]

    def listed(by_value: Plain, origin: Origin, default: object) -> list[object]:
        categories = kept.preparation.schema.categories
        values = (*CALENDAR_VALUES[origin.part], "") if origin.part in CALENDAR_VALUES else categories.get(origin.name)
        return [by_value.get(value, default) for value in values or ()]

    if isinstance(term, WordsTerm):
        if kind != "words":
            raise DataError("a loader gave the text as categories")
        known = term.vocabulary
        fields = fields | {
            "column": shown_name(kept, term.column),
            "terms": known.terms,
            "weights": list(fields["weights"].values()),
            "idf": list(fields["idf"].values()),
            "shares": [count / known.rows for count in known.counts] if term.is_list else None,
        }
    elif kind == "category":
        fields = {"effects": listed(fields["effects"], term.origin, None)}
    elif kind == "pair":
        for axis, origin in zip(fields["axes"], term.origins, strict=True):
            axis["entries"] = listed(axis["entries"], origin, axis["last"])
    shown = partial(shown_name, kept)
    origins = [
        {"name": shown(one.name), "columns": list(map(shown, one.columns)), "part": one.part} for one in term.origins
    ]
    return fields | {"kind": kind, "origins": origins, "means": [own.mean for own in by_class]}


def _field(predictor: Predictor, name: str, terms: tuple[Term, ...]) -> Plain:
    """A field starts with the column's median or commonest value. A text or a list starts empty."""
    spec, known = predictor.preparation.schema.spec_of(name), predictor.ranges.get(name)
    typical = list(known.typical) if known else []
    field: Plain = {"kind": spec.kind}
    if spec.kind == "number":
        median = typical[len(typical) // 2] if typical else 0.0
        return field | {
            "start": median if median.is_integer() else float(f"{median:.6g}"),
            "range": [known.low, known.high] if known and typical else None,
            "decimal": spec.decimal or ".",
            "unit": spec.unit,
            "missing": list(filter(math.isfinite, spec.missing_numbers)),
        }
    if spec.kind == "category":
        return field | {"values": spec.values, "start": typical.index(max(typical)) if typical else 0}
    if spec.kind == "date":
        return field | _date_field(name, terms) | {"missing": sorted(spec.missing_words)}
    if spec.kind == "list":
        choices = next(term.vocabulary.terms for term in terms if isinstance(term, WordsTerm) and term.column == name)
        return field | {"values": choices}
    return field | {"keeps_addresses": spec.keeps_addresses}


def _date_field(name: str, terms: tuple[Term, ...]) -> Plain:
    """A model stores no dates. So date fields start near today, with the typical number of days between them."""
    has_time = any(origin == Origin((name,), "hour") for term in terms for origin in term.origins)
    after_today: dict[str, float] = {}
    for term in terms:
        if isinstance(term, NumberTerm) and term.origin.part == "days":
            (first, second), days = term.columns, term.typical_values.tolist()
            median = days[len(days) // 2]
            after_today.setdefault(first, after_today.get(second, median) - median)
            after_today.setdefault(second, after_today[first] + median)
            has_time |= name in term.columns and any(day % 1 for day in days)
    return {"has_time": has_time, "start": after_today.get(name, 0)}


def _spelling() -> Plain:
    """What the script needs to cut words as this Python does. A browser knows other characters, and cannot casefold."""
    planes_in_use = chain(range(0x40000), range(0xE0000, 0xE1000))
    printable = list(filter(str.isprintable, map(chr, planes_in_use)))
    return {
        "printable": _character_class(printable),
        "digits": _character_class(list(filter(str.isdigit, printable))),
        "folded": {char: char.casefold() for char in printable if char.casefold() != char.lower()},
        "address": EMAIL_ADDRESS.pattern.replace("++", "+"),  # JavaScript has no ++, and here + matches the same
    }


def _character_class(chars: list[str]) -> str:
    """Give the ranges of these sorted characters, for a regular expression."""
    ranges = []
    for _, run in groupby(enumerate(map(ord, chars)), lambda entry: entry[1] - entry[0]):
        codes = [code for _, code in run]
        ranges.append(rf"\u{{{codes[0]:x}}}-\u{{{codes[-1]:x}}}")
    return "".join(ranges)
