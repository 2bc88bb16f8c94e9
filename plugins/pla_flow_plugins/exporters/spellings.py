"""Which cells an exported model takes for missing, and which spellings for a category."""

from collections import Counter
from typing import NamedTuple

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
    for value, effect in term.effects.items():
        if counts[normalised(value)] == 1:
            found[normalised(value)] = effect
    if set(counts) <= {"true", "false", ""}:
        found |= {digit: found[word] for digit, word in (("1", "true"), ("0", "false")) if word in found}
    return found


def spelt_effects(model: Predictor, term: CategoryTerm) -> dict[str, float]:
    """Give the effects of each value's usual spellings, for a target that cannot fold all letter cases."""
    loose = loose_effects(model, term)
    found: dict[str, float] = {}
    for value in [*loose, *term.effects]:
        if normalised(value) in loose:
            found |= dict.fromkeys(_usual_spellings(value), loose[normalised(value)])
    return found | term.effects


def _usual_spellings(value: str) -> list[str]:
    spellings = [value.lower(), value.upper(), value.title(), value.capitalize()]
    if value.lstrip("-").isdigit():
        spellings.append(f"{value}.0")
    return spellings


class Cut(NamedTuple):
    """Where the positive class begins."""

    score: float
    is_positive: bool  # whether that score itself is


def cut_of(model: Predictor) -> Cut:
    threshold = model.decision.threshold
    return Cut(0.0, model.model.tie_is_positive()) if threshold is None else Cut(threshold, is_positive=True)


def refuse_words(cards: list[Scorecard], target: str) -> None:
    for term in cards[0].terms:
        if isinstance(term, WordsTerm):
            raise DataError(
                f"{target} cannot cut text into words, as `words` does with {term.column!r}. "
                "Export to `python`, or train without that column."
            )
