"""Which cells an exported model takes for missing, and which spellings for a category."""

from collections import Counter

from pla_flow import DataError, Predictor
from pla_flow.toolkit import MISSING_WORDS, NO_NUMBER, CategoryTerm, Scorecard, WordsTerm, is_number, normalised


def missing_words(model: Predictor, *, among_numbers: bool) -> list[str]:
    never = set(map(normalised, model.loader.get("not_missing", [])))
    usual = (NO_NUMBER if among_numbers else MISSING_WORDS) - never
    return sorted(usual | set(map(normalised, model.loader.get("missing", []))))


def missing_numbers(model: Predictor) -> list[float]:
    return [float(word) for word in model.loader.get("missing", []) if is_number(word)]


def loose_effects(model: Predictor, term: CategoryTerm) -> dict[str, float]:
    """Give the effects by normalised spelling, for a cell that is spelt as no value is."""
    counts = Counter(map(normalised, term.effects))
    found = dict.fromkeys(missing_words(model, among_numbers=False), term.effects.get("", 0.0))
    return found | {
        normalised(value): effect for value, effect in term.effects.items() if counts[normalised(value)] == 1
    }


def spelt_effects(model: Predictor, term: CategoryTerm) -> dict[str, float]:
    """Give the effects of each value's usual spellings, for a target that cannot fold all letter cases."""
    loose, found = loose_effects(model, term), dict[str, float]()
    for value in [*loose, *(value for value in term.effects if normalised(value) in loose)]:
        forms = [value.lower(), value.upper(), value.title(), value.capitalize()]
        forms += [f"{value}.0"] if value.lstrip("-").isdigit() else []
        forms += [{"true": "1", "false": "0"}[value]] if value in ("true", "false") else []
        found |= dict.fromkeys(forms, loose[normalised(value)])
    return found | term.effects


def cut_of(model: Predictor) -> tuple[float, bool]:
    """Give the score at which the positive class begins, and whether that score itself is positive."""
    threshold = model.decision.threshold
    return (0.0, model.model.tie_is_positive()) if threshold is None else (threshold, True)


def refuse_words(cards: list[Scorecard], target: str) -> None:
    for term in cards[0].terms:
        if isinstance(term, WordsTerm):
            raise DataError(
                f"{target} cannot cut text into words, as `words` does with {term.column!r}. "
                "Export to `python`, or train without that column."
            )
