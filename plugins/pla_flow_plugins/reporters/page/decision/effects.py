"""What matters to a model: its columns in order, with a chart for each, and the words for and against a class."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pla_flow import DataError
from pla_flow.toolkit import NumberTerm, Term, WordsTerm
from pla_flow_plugins.reporters.page.decision.confusion import worst_first
from pla_flow_plugins.reporters.page.decision.judged import Judged
from pla_flow_plugins.reporters.page.svg import WIDTH, svg_of
from pla_flow_plugins.reporters.plotting.labels import short, shown_name
from pla_flow_plugins.reporters.quality.columns import RankedColumn, ranked_columns
from pla_flow_plugins.reporters.quality.effects.charts import reach_of
from pla_flow_plugins.reporters.quality.effects.layout import drawing_of
from pla_flow_plugins.reporters.quality.effects.reporter import how_to_read, named_chart

_MOST_COLUMNS = 5000
_MOST_CLASSES = 200
_MOST_BARS = 10
_MOST_CHARTS = 300
_MAIN_CHARTS = 6
_MOST_WORD_LISTS = 200
_CHART_BYTES = 600_000
_WORDS_OF_ONE_CLASS, _WORDS_OF_MANY = 15, 6
_MOST_CLASSES_BY_SIZE = 10


class Bar(NamedTuple):
    name: str
    size: str
    percent: int  # of the longest
    remark: str = ""


class WordList(NamedTuple):
    column: str
    towards: list[Bar]
    against: list[Bar]


@dataclass
class ClassEffects:
    name: str
    charts: list[str] = field(default_factory=list)
    words: list[WordList] = field(default_factory=list)


class EffectsSection(NamedTuple):
    ranking: list[Bar]
    total: int  # of the columns and pairs
    classes: list[ClassEffects]  # just one, if the model has one score
    how_to_read: str
    not_shown: int  # charts and lists of words


def columns_of(judged: Judged) -> list[RankedColumn]:
    """Give an empty list if the model is not a sum over its columns, or is too large to show."""
    if len(judged.classes) > _MOST_CLASSES or len(judged.kept.raw_train.names) > _MOST_COLUMNS:
        return []
    try:
        return ranked_columns(judged.kept)
    except DataError:
        return []


def effects_of(judged: Judged, columns: Sequence[RankedColumn]) -> EffectsSection | None:
    if not columns:
        return None
    has_one_score = len(columns[0].terms) == 1
    classes = [ClassEffects(name) for name in (judged.classes[1:] if has_one_score else judged.classes)]
    terms = [(term, own) for column in columns for term, own in zip(column.terms, classes, strict=True)]
    terms.sort(key=lambda entry: -entry[0].spread)

    texts = [(term, own) for term, own in terms if _is_text(term)][:_MOST_WORD_LISTS]
    for term, own in texts:
        own.words.append(_word_list(judged, term, _WORDS_OF_ONE_CLASS if has_one_score else _WORDS_OF_MANY))

    drawn = [(term, own) for term, own in terms if not _is_text(term)][:_MOST_CHARTS]
    charts = [named_chart(judged.kept, term, "") for term, _ in drawn]
    room = _CHART_BYTES
    for chart, (_, own) in zip(charts, drawn, strict=True):
        # The axis is that of the main charts. A rare value's large effect stretches only its own chart.
        reach = reach_of([chart, *charts[:_MAIN_CHARTS]])
        picture = svg_of(drawing_of(chart, WIDTH, reach), f"The effect of {short(chart.title, 120)}")
        if (room := room - len(picture.encode())) < 0:
            break
        own.charts.append(picture)

    return EffectsSection(
        ranking=[_column_bar(judged, column, columns[0].importance) for column in columns[:_MOST_BARS]],
        total=len(columns),
        classes=classes if has_one_score else [classes[index] for index in _class_order(judged)],
        how_to_read=how_to_read(charts, judged.classes) if charts else "",
        not_shown=len(terms) - len(texts) - sum(len(own.charts) for own in classes),
    )


def _is_text(term: Term) -> bool:
    return isinstance(term, WordsTerm) and not term.is_list


def _class_order(judged: Judged) -> list[int]:
    """Start with the largest of a few classes, and with the worst of many."""
    indices = range(len(judged.classes))
    if len(indices) <= _MOST_CLASSES_BY_SIZE:
        return sorted(indices, key=lambda index: -judged.sizes[index])
    return list(dict.fromkeys([*(score.place for score in worst_first(judged)), *indices]))


def _column_bar(judged: Judged, column: RankedColumn, largest: float) -> Bar:
    name = " and ".join(shown_name(judged.kept, origin.name) for origin in column.terms[0].origins)
    remark = _remark(column.terms[0]) if len(column.terms) == 1 else ""
    return Bar(short(name, 80), f"{column.importance:.2f}", round(100 * column.importance / (largest or 1)), remark)


def _remark(term: Term) -> str:
    """If a missing cell has a larger effect than any number, say that in place of the term's summary."""
    if isinstance(term, NumberTerm) and (gap := term.gap_effect) is not None:
        of_numbers = term.curve(term.typical_values) - term.mean
        if abs(gap) > abs(of_numbers).max():
            return f"a missing cell has the largest effect: {gap:+.2f}"
    return short(term.summary(), 200)


def _word_list(judged: Judged, term: Term, most: int) -> WordList:
    words: list[dict[str, Any]] = term.as_json()["words"]
    sides = [[word for word in words if sign * word["effect"] > 0][:most] for sign in (1, -1)]
    largest = max((abs(word["effect"]) for side in sides for word in side), default=1)

    def bar(word: dict[str, Any]) -> Bar:
        return Bar(short(word["word"], 40), f"{word['effect']:+.2f}", round(100 * abs(word["effect"]) / largest))

    towards, against = ([bar(word) for word in sorted(side, key=lambda word: -abs(word["effect"]))] for side in sides)
    return WordList(short(shown_name(judged.kept, term.column), 60), towards, against)
