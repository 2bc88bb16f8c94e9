from pathlib import Path
from typing import Any

import click

from pla_flow.cli import options
from pla_flow.cli.terminal import show, show_json, show_table
from pla_flow.components.registry import Registry
from pla_flow.model.explanation import explained
from pla_flow.store.model_files import open_model

_MOST_COLUMNS = 30
_MOST_CLASSES = 12
_MOST_POINTS = 5
_MOST_WORDS = 15


@click.command("explain")
@options.model_source
@options.model_id
@options.plugin
@options.as_json
def command(source: Path, id: str | None, plugins: tuple[Path, ...], as_json: bool) -> None:
    """Rank a model's columns by their effect on its scores, in the data's own units."""
    model = open_model(source, id, Registry(plugins))
    names = model.class_names
    scorecards = model.scorecards()
    scored_classes = names[1:] if len(scorecards) == 1 else names
    cards = [{"class": name} | explained(card) for name, card in zip(scored_classes, scorecards, strict=True)]
    if as_json:
        show_json({"classes": names, **cards[0]} if len(cards) == 1 else {"classes": names, "scorecards": cards})
        return
    show("A row's score is the constant plus one effect for each column. Importance is how much that effect varies.")
    if not model.ranges:
        show("This model has no summary of its training rows, so importance takes each number to be 0 or 1.")
    for card in cards[:_MOST_CLASSES]:
        _show_card(card)
    if len(cards) > _MOST_CLASSES or len(cards[0]["columns"]) > _MOST_COLUMNS:
        show(f"\nAt most {_MOST_COLUMNS} columns and {_MOST_CLASSES} classes are shown. --json has them all.")


def _show_card(card: dict[str, Any]) -> None:
    show(f"\nA positive effect speaks for {card['class']!r}. The constant is {card['constant']:.3g}.\n")
    columns = card["columns"][:_MOST_COLUMNS]
    rows = [[column["column"], f"{column['importance']:.3g}", _effects(column)] for column in columns]
    show_table([["column", "importance", "effect"], *rows], left=3)
    for column in columns:
        if column["kind"] == "words":
            _show_words(column, card["class"])


def _effects(column: dict[str, Any]) -> str:
    if column["kind"] == "words":
        return "by its words, below"
    if column["kind"] == "category":
        return _category_effects(column["values"])
    return _number_effects(column["points"], column["per_unit"])


def _category_effects(values: list[dict[str, Any]]) -> str:
    shown = [value for value in values if (value["share"] or 1) >= 0.01] or values
    if len(shown) > 4:
        shown = [*shown[:2], *shown[-2:]]
    text = ", ".join(f"{(value['value'] or '(missing)')[:24]} {value['effect']:+.2f}" for value in shown)
    return f"{text} ({len(values):,} values)" if len(shown) < len(values) else text


def _number_effects(points: list[list[float]], per_unit: float | None) -> str:
    places = sorted({round(step * (len(points) - 1) / (_MOST_POINTS - 1)) for step in range(_MOST_POINTS)})
    shown = [points[at] for at in places]
    text = ", ".join(f"{effect:+.2f} at {x:,.6g}" for x, effect in shown)
    return text if per_unit is None else f"{per_unit:+.4g} for each unit: {text}"


def _show_words(column: dict[str, Any], class_name: str) -> None:
    for sign, side in ((1, "for"), (-1, "against")):
        words = [f"{word['word']} {word['effect']:+.2f}" for word in column["words"] if sign * word["effect"] > 0]
        show(f"\nWords of {column['column']!r} {side} {class_name!r}: {', '.join(words[:_MOST_WORDS]) or 'none'}")
