from pathlib import Path

import click

from pla_flow.cli import options
from pla_flow.cli.terminal import show, show_json, show_table
from pla_flow.components.registry import Registry
from pla_flow.model.scorecard import Scorecard
from pla_flow.store.model_files import open_model

_MOST_COLUMNS = 30
_MOST_CLASSES = 12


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
    cards = list(zip(names[1:] if len(scorecards) == 1 else names, scorecards, strict=True))
    if as_json:
        parts = [{"class": name} | card.as_json() for name, card in cards]
        show_json({"classes": names, **parts[0]} if len(parts) == 1 else {"classes": names, "scorecards": parts})
        return
    show("A row's score is the constant plus one effect for each column. Importance is how much that effect varies.")
    if not model.ranges:
        show("This model has no summary of its training rows, so importance takes each number to be 0 or 1.")
    for name, card in cards[:_MOST_CLASSES]:
        _show_card(card, name)
    if len(cards) > _MOST_CLASSES or len(scorecards[0].terms) > _MOST_COLUMNS:
        show(f"\nAt most {_MOST_COLUMNS} columns and {_MOST_CLASSES} classes are shown. --json has them all.")


def _show_card(card: Scorecard, class_name: str) -> None:
    show(f"\nA positive effect speaks for {class_name!r}. The constant is {card.typical:.3g}.\n")
    terms = card.ranked()[:_MOST_COLUMNS]
    rows = [[term.column, f"{term.spread:.3g}", term.description()] for term in terms]
    show_table([["column", "importance", "effect"], *rows], left=3)
    for term in terms:
        for line in term.details(class_name):
            show(f"\n{line}")
