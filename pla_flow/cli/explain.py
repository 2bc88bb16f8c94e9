from pathlib import Path
from typing import Any

import click

from pla_flow.cli import options
from pla_flow.cli.terminal import show, show_json, show_table
from pla_flow.components.registry import Registry
from pla_flow.model.explanation import explained
from pla_flow.store.model_files import open_model
from pla_flow.text.names import listing

_MOST_COLUMNS, _MOST_CLASSES, _MOST_POINTS = 30, 12, 5


@click.command("explain")
@options.model_source
@options.model_id
@options.plugin
@options.as_json
def command(source: Path, id: str | None, plugins: tuple[Path, ...], as_json: bool) -> None:
    """Rank a model's columns by their effect on its scores, in the data's own units."""
    model = open_model(source, id, Registry(plugins))
    cards, names = [explained(card) for card in model.scorecards()], model.class_names
    cards = [{"class": name} | card for name, card in zip(names[-len(cards) :], cards, strict=True)]
    if as_json:
        show_json({"classes": names, **cards[0]} if len(cards) == 1 else {"classes": names, "scorecards": cards})
        return
    show("A row's score is the constant plus one effect for each column. Importance is how much that effect varies.")
    if not model.ranges:
        show("This model has no summary of its training rows, so importance takes each number to be 0 or 1.")
    for card in cards[:_MOST_CLASSES]:
        show(f"\nA positive effect speaks for {card['class']!r}. The constant is {card['constant']:.3g}.\n")
        rows = [[c["column"], f"{c['importance']:.3g}", _effects(c)] for c in card["columns"][:_MOST_COLUMNS]]
        show_table([["column", "importance", "effect"], *rows], left=3)
        for column in card["columns"][:_MOST_COLUMNS]:
            _show_words(column, card["class"])
    if len(cards) > _MOST_CLASSES or len(cards[0]["columns"]) > _MOST_COLUMNS:
        show(f"\nAt most {_MOST_COLUMNS} columns and {_MOST_CLASSES} classes are shown. --json has them all.")


def _effects(column: dict[str, Any]) -> str:
    if column["kind"] == "words":
        return "by its words, below"
    if column["kind"] == "category":
        values = column["values"]
        shown = [value for value in values if (value["share"] or 1) >= 0.01] or values
        shown = shown if len(shown) <= 4 else [*shown[:2], *shown[-2:]]
        text = ", ".join(f"{(value['value'] or '(missing)')[:24]} {value['effect']:+.2f}" for value in shown)
        return text + f" ({len(values):,} values)" * (len(shown) < len(values))
    points = column["points"]
    places = sorted({round(step * (len(points) - 1) / (_MOST_POINTS - 1)) for step in range(_MOST_POINTS)})
    text = ", ".join(f"{points[at][1]:+.2f} at {points[at][0]:,.6g}" for at in places)
    return text if column["per_unit"] is None else f"{column['per_unit']:+.4g} for each unit: {text}"


def _show_words(column: dict[str, Any], name: str) -> None:
    for sign, side in ((1, "for"), (-1, "against")) if column["kind"] == "words" else ():
        words = [f"{word['word']} {word['effect']:+.2f}" for word in column["words"] if sign * word["effect"] > 0]
        show(f"\nWords of {column['column']!r} {side} {name!r}: {listing(words[:15], 15) or 'none'}")
