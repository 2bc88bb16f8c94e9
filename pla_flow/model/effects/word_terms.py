"""The term for a column of free text, or of lists."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pla_flow.data.arrays import Array
from pla_flow.data.origin import Cells
from pla_flow.data.table import CategoryColumn
from pla_flow.data.text_column import TextColumn
from pla_flow.data.vocabulary import Vocabulary
from pla_flow.model.effects.terms import Levels, RowEffects, Term, band, effect_text

_MOST_WORDS_SHOWN = 15
_MOST_WORDS_IN_JSON = 25


@dataclass(frozen=True)
class WordsTerm(Term):
    """The words of a free text, or the choices of a list column."""

    vocabulary: Vocabulary
    weights: Array
    is_list: bool = False
    weight_margins: Array | None = None  # each weight's 95% band reaches this far to both sides

    @cached_property
    def effects(self) -> Array:
        """The weights as they are shown. A word's effect includes its character n-grams, which are not shown."""
        known = self.vocabulary
        if not known.char_ngrams:
            return self.weights
        values = known.idf if known.value == "tfidf" else 1.0
        of_parts = known.char_ngrams_by_term @ (self.weights * values) / values
        return np.where(known.is_char_ngram, 0.0, self.weights + of_parts)

    @cached_property
    def margins(self) -> Array | None:
        """The margins of the `effects`. A word and its character n-grams are taken to be independent."""
        known, margins = self.vocabulary, self.weight_margins
        if margins is None or not known.char_ngrams:
            return margins
        values = known.idf if known.value == "tfidf" else 1.0
        return np.asarray(np.sqrt(margins**2 + known.char_ngrams_by_term @ (margins * values) ** 2 / values**2))

    @cached_property
    def spreads(self) -> Array:
        """The standard deviation of each word's effect."""
        return np.asarray(np.abs(self.effects) * self.vocabulary.typical * np.sqrt(self._shares * (1 - self._shares)))

    def on_rows(self, columns: Mapping[str, Cells]) -> RowEffects:
        cells = self.origin.cells(columns)
        keeps_addresses = self.vocabulary.keeps_addresses
        text = cells.as_text(keeps_addresses=keeps_addresses) if isinstance(cells, CategoryColumn) else cells
        assert isinstance(text, TextColumn)
        matrix = self.vocabulary.features(text).matrix
        totals = matrix @ self.weights

        def reason(row: int) -> str:
            """Name up to three words that move the score the same way as the whole text does."""
            own = slice(matrix.indptr[row], matrix.indptr[row + 1])
            places = matrix.indices[own]
            sign = np.sign(totals[row] - self.mean)
            if self.is_list and sign:  # a choice that is absent can matter most
                has = np.bincount(places, minlength=len(self.weights))
                if not has[most := int(np.argmax(sign * self.weights * (has - self._shares)))]:
                    return f"{self.column} lacks {self._word(most)}"
            names, effects = self._by_word(text, row, places, matrix.data[own] * self.weights[places] * sign)
            words = ", ".join(names[at] for at in np.argsort(-effects, kind="stable")[:3] if effects[at] > 0)
            return f"{self.column} has {words}" if words else f"{self.column} lacks the usual {self._noun}s"

        return RowEffects(totals, reason)

    def _by_word(self, text: TextColumn, row: int, places: Array, effects: Array) -> tuple[list[str], Array]:
        """Give a row's words and their effects. The words that have a character n-gram share its effect."""
        known = self.vocabulary
        if not known.char_ngrams:
            return list(map(self._word, places)), effects
        by_place = dict(zip(places.tolist(), effects.tolist(), strict=True))
        by_word = {self._word(place): effect for place, effect in by_place.items() if not known.is_char_ngram[place]}
        words = [text.words[code] for code in text.codes[text.starts[row] : text.starts[row + 1]]]
        parts = [(word, place) for word in words for place in known.places_in(word)]
        sharers = Counter(place for _, place in parts)
        for word, place in parts:
            by_word[word] = by_word.get(word, 0.0) + by_place[place] / sharers[place]
        return list(by_word), np.array(list(by_word.values()))

    def in_training(self) -> tuple[Array, Array]:
        """Make up two effects that have the term's mean and spread. This assumes that words occur independently."""
        mean = (self.weights * self._shares).sum() * self.vocabulary.typical
        spread = np.sqrt((self.spreads**2).sum())
        return np.array([mean - spread, mean + spread]), np.array([0.5, 0.5])

    def as_json(self) -> dict[str, Any]:
        words = [
            {self._noun: self._word(at), "effect": self.effects[at], "rows": self.vocabulary.counts[at]}
            | band(self.effects[at], self._margin_of(at))
            for sign in (1, -1)
            for at in self._strongest(sign, _MOST_WORDS_IN_JSON)
        ]
        plural = f"{self._noun}s"
        return {"kind": plural, plural: words, f"no_{plural}": -self.mean}

    def description(self) -> str:
        return f"by its {self._noun}s, below"

    def summary(self) -> str:
        return f"up for {', '.join(map(self._word, self._strongest(1, 5))) or 'none'}"

    def details(self, class_name: str) -> Iterator[str]:
        for sign, side in ((1, "for"), (-1, "against")):
            shown = self._strongest(sign, _MOST_WORDS_SHOWN)
            words = [f"{self._word(at)} {effect_text(self.effects[at], self._margin_of(at))}" for at in shown]
            yield f"{self._noun.title()}s of {self.column!r} {side} {class_name!r}: {', '.join(words) or 'none'}"

    def levels(self) -> Levels:
        shown = np.flatnonzero(~self.vocabulary.is_char_ngram)
        margins = None if self.margins is None else self.margins[shown]
        return Levels(list(map(self._word, shown.tolist())), self.effects[shown], self.spreads[shown], False, margins)

    @property
    def _noun(self) -> str:
        return "choice" if self.is_list else "word"

    @property
    def _shares(self) -> Array:
        return np.asarray(np.divide(self.vocabulary.counts, self.vocabulary.rows))

    def _margin_of(self, place: int) -> float | None:
        return None if self.margins is None else float(self.margins[place])

    def _word(self, place: int) -> str:
        """A phrase is stored with `_` between its words."""
        term = self.vocabulary.terms[place]
        return term if self.is_list else term.replace("_", " ")

    def _strongest(self, sign: int, count: int) -> list[int]:
        """Give the places of the most important words whose weights have this sign."""
        order = np.argsort(-self.spreads, kind="stable")
        return list(order[sign * self.effects[order] > 0][:count].tolist())
