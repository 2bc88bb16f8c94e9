"""The functions of a model that was exported as Python. The exporter copies what follows the mark."""

import math
import re
import unicodedata
from bisect import bisect_right
from collections import Counter
from decimal import Decimal
from typing import Any

from pla_flow.toolkit import words_of

MODEL: dict[str, Any] = {}

# Copied from here on.


def score(row: dict[str, Any]) -> float:
    """Give the score. Among more than two classes, it is the winner's."""
    return max(scores(row))


def predict(row: dict[str, Any]) -> Any:
    """Give the label."""
    found = scores(row)
    if len(found) > 1:
        return MODEL["classes"][found.index(max(found))]
    return MODEL["classes"][found[0] > MODEL["cut"] or (found[0] == MODEL["cut"] and MODEL["cut_is_positive"])]


def probability(row: dict[str, Any]) -> float:
    """Give that of the positive class or, among more than two, of the winner."""
    if MODEL["slope"] is None:
        raise ValueError("this model has no probabilities")
    odds = [MODEL["slope"] * value + MODEL["intercept"] for value in scores(row)]
    logs = [min(value, 0) - math.log1p(math.exp(-abs(value))) for value in odds]
    return math.exp(logs[0]) if len(logs) == 1 else 1 / sum(math.exp(value - max(logs)) for value in logs)


def scores(row: dict[str, Any]) -> list[float]:
    """Give one score for two classes, or one for each class."""
    effects = {"number": _of_number, "category": _of_category, "words": _of_words}
    return [
        card["bias"] + sum(effects[term["kind"]](term, _cell(row, term["column"])) for term in card["terms"])
        for card in MODEL["scorecards"]
    ]


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _cell(row: dict[str, Any], column: str) -> Any:
    if column in row:
        return row[column]
    for name, cell in row.items():
        if re.sub("[ _-]+", " ", _folded(str(name))) == re.sub("[ _-]+", " ", _folded(column)):
            return cell
    raise KeyError(f"the row lacks the column {column!r}. For a missing cell, give None.")


def _number(term: dict[str, Any], cell: Any) -> float:
    if not isinstance(cell, str):
        return math.nan if cell is None else float(cell)
    if _folded(cell) in MODEL["no_number"]:
        return math.nan
    text = cell.replace(term["unit"], "").replace(" ", "")
    if term["decimal"] == "," and "," in text:
        text = text.replace(".", "").replace(",", ".")
    try:
        return float(re.sub(r"(?<=\d),(?=\d{3}\b)", "", text))
    except ValueError:
        raise ValueError(f"column {term['column']!r}: {cell!r} is not a number") from None


def _of_number(term: dict[str, Any], cell: Any) -> float:
    x, xs, ys = _number(term, cell), term["xs"], term["ys"]
    if math.isnan(x) or x in MODEL["missing_numbers"]:
        if term["missing"] is None:
            raise ValueError(f"column {term['column']!r} is missing, and the model was trained with no `impute`")
        return float(term["missing"])
    if math.isinf(x):
        raise ValueError(f"column {term['column']!r} is infinite")
    at = bisect_right(xs, x)
    y = ys[max(0, at - 1)]
    if 0 < at < len(xs):
        y += (ys[at] - y) * (x - xs[at - 1]) / (xs[at] - xs[at - 1])
    return float(y + term["slope"] * (x - xs[0]))


def _of_category(term: dict[str, Any], cell: Any) -> float:
    text = "" if cell is None or cell != cell else unicodedata.normalize("NFC", str(cell).strip())
    if text not in term["effects"] and re.fullmatch(r"[+-]?(0|[1-9]\d*)(\.0*)?", text):
        text = str(int(Decimal(text)))
    return float(term["effects"].get(text, term["any_case"].get(_folded(text), 0.0)))


def _of_words(term: dict[str, Any], cell: Any) -> float:
    is_missing = cell is None or cell != cell
    words = words_of("" if is_missing else str(cell))
    known = term["weights"]
    lengths = range(1, term["ngrams"] + 1)
    phrases = ("_".join(words[at : at + length]) for length in lengths for at in range(len(words) - length + 1))
    values: dict[str, float] = dict(Counter(phrase for phrase in phrases if phrase in known))
    if term["value"] == "tfidf":
        length = math.hypot(*(count * term["idf"][phrase] for phrase, count in values.items()))
        values = {phrase: count * term["idf"][phrase] / length for phrase, count in values.items()}
    return float(sum(known[phrase] * (1 if term["value"] == "presence" else value) for phrase, value in values.items()))
