import inspect
import math
import pprint
from typing import Any

from pla_flow import Exporter, Predictor
from pla_flow.toolkit import CategoryTerm, NumberTerm, Term, WordsTerm, words_of
from pla_flow_plugins.exporters.spellings import cut_of, loose_effects, missing_numbers, missing_words

_HEAD = '''"""A model from plaflow. score(row), predict(row) and probability(row) take a dict of a row's cells."""

'''


class Python(Exporter, name="python"):
    """One module that needs only the standard library, with `score(row)`, `predict(row)` and `probability(row)`."""

    def export(self, model: Predictor) -> str:
        from pla_flow_plugins.exporters import python_scoring

        cards = model.scorecards()
        cut = cut_of(model)
        data = {
            "classes": list(model.classes),
            "cut": cut.score,
            "cut_is_positive": cut.is_positive,
            "slope": model.decision.slope,
            "intercept": model.decision.intercept,
            "no_number": missing_words(model, among_numbers=True),
            "missing_numbers": missing_numbers(model),
            "scorecards": [{"bias": card.bias, "terms": [_term(model, term) for term in card.terms]} for card in cards],
        }
        top, _, functions = inspect.getsource(python_scoring).partition("# Copied from here on.")
        imports = top[top.index("import math") : top.index("\nfrom pla_flow")]
        values = pprint.pformat(data, width=120, compact=True, sort_dicts=False)
        return f"{_HEAD}{imports}\nMODEL = {values}{functions}\n\n{inspect.getsource(words_of)}"


def _term(model: Predictor, term: Term) -> dict[str, Any]:
    if isinstance(term, CategoryTerm):
        return _category_term(model, term)
    if isinstance(term, WordsTerm):
        return _words_term(term)
    return _number_term(model, term)


def _category_term(model: Predictor, term: CategoryTerm) -> dict[str, Any]:
    return {"column": term.column, "kind": "category", "effects": term.effects, "any_case": loose_effects(model, term)}


def _words_term(term: WordsTerm) -> dict[str, Any]:
    known = term.vocabulary
    return {
        "column": term.column,
        "kind": "words",
        "ngrams": known.ngrams,
        "value": known.value,
        "weights": dict(zip(known.terms, term.weights.tolist(), strict=True)),
        "idf": dict(zip(known.terms, known.idf.tolist(), strict=True)) if known.value == "tfidf" else {},
    }


def _number_term(model: Predictor, term: NumberTerm) -> dict[str, Any]:
    curve = term.curve
    spec = model.preparation.schema.spec_of(term.column)
    return {
        "column": term.column,
        "kind": "number",
        "unit": spec.unit,
        "decimal": spec.decimal,
        "xs": curve.xs.tolist(),
        "ys": curve.ys.tolist(),
        "slope": float(curve.slope),
        "missing": None if math.isnan(curve.missing) else float(curve.missing),
    }
