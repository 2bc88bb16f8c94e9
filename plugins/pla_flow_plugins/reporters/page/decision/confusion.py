"""Which classes a model gets wrong, and what it predicts instead. All counts come from the run's results."""

from collections import Counter
from typing import NamedTuple

from pla_flow_plugins.reporters.page.decision.judged import Judged

_MOST_IN_THE_TABLE = 10
_MOST_PAIRS = 10


class ClassScore(NamedTuple):
    place: int
    name: str
    rows: int
    found: int
    false_alarms: int  # rows of other classes that were given this one

    @property
    def f1(self) -> float:
        return 2 * self.found / (self.rows + self.found + self.false_alarms)


class Pair(NamedTuple):
    true: str
    given: str
    rows: int
    of: int  # rows of the true class


class ConfusionTable(NamedTuple):
    names: list[str]
    counts: list[list[int]]  # by true class. If some classes are left out, a last column adds them up


def worst_first(judged: Judged) -> list[ClassScore]:
    """Order the classes that occur or are predicted by their F1."""
    predicted = Counter[int]()
    for (_, given), count in judged.confusion.items():
        predicted[given] += count
    scores = [
        ClassScore(at, name, rows, found := judged.confusion[at, at], predicted[at] - found)
        for at, (name, rows) in enumerate(zip(judged.classes, judged.sizes, strict=True))
        if rows or predicted[at]
    ]
    return sorted(scores, key=lambda score: (score.f1, -score.rows))


def _errors(judged: Judged) -> list[tuple[int, int]]:
    """Give the true and the predicted class of each kind of error, the commonest first."""
    return [(true, given) for (true, given), _ in judged.confusion.most_common() if true != given]


def confused_pairs(judged: Judged) -> list[Pair]:
    names = judged.classes
    return [
        Pair(names[true], names[given], judged.confusion[true, given], judged.sizes[true])
        for true, given in _errors(judged)[:_MOST_PAIRS]
    ]


def confusion_table(judged: Judged) -> ConfusionTable:
    """If there are many classes, show only those that are confused most often."""
    shown = list(range(len(judged.classes)))
    if is_partial := len(shown) > _MOST_IN_THE_TABLE:
        confused = [index for pair in _errors(judged) for index in pair]
        shown = list(dict.fromkeys(confused + shown))[: _MOST_IN_THE_TABLE - 2]
    counts = [[judged.confusion[true, given] for given in shown] for true in shown]
    if is_partial:
        counts = [[*row, judged.sizes[true] - sum(row)] for true, row in zip(shown, counts, strict=True)]
    return ConfusionTable([judged.classes[index] for index in shown], counts)
