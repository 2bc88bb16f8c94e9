"""The command `explain`."""

from pathlib import Path

import click

from pla_flow.cli import options
from pla_flow.cli.terminal import show, show_json, show_table
from pla_flow.components.additive import AdditiveModel
from pla_flow.components.model import Explanation
from pla_flow.components.registry import Registry
from pla_flow.data.schema import Schema
from pla_flow.errors import WorkflowError
from pla_flow.model.effects.pair_terms import PairTerm
from pla_flow.model.effects.scorecard import Scorecard
from pla_flow.model.effects.terms import Term
from pla_flow.store.model_files import open_model
from pla_flow.text.names import find_class, listing, with_title

_MOST_COLUMNS = 30
_MOST_CLASSES = 12


@click.command("explain")
@options.model_source
@options.model_id
@options.plugin
@click.option("--class", "only", metavar="NAME", help="With more than two classes, explain this one alone.")
@options.as_json
def command(source: Path, id: str | None, plugins: tuple[Path, ...], only: str | None, as_json: bool) -> None:
    """Rank a model's columns by their effect on its scores, in the data's own units."""
    model = open_model(source, id, Registry(plugins))
    names, schema = model.class_names, model.preparation.schema
    if only is not None and (at := find_class(only, names)) is not None:
        only = names[at]
    if explanation := model.own_explanation(only):
        _show_explanation(explanation, as_json=as_json)
        return
    scorecards = model.scorecards()
    scored = names[1:] if len(scorecards) == 1 else names
    cards = list(zip(scored, scorecards, strict=True))
    if only is not None and not (cards := [(name, card) for name, card in cards if name == only]):
        raise WorkflowError(f"--class: the model has no score for {only!r}. It has one for {listing(scored)}.")
    if as_json:
        parts = [{"class": name} | card.as_json() for name, card in cards]
        show_json({"classes": names, **parts[0]} if len(parts) == 1 else {"classes": names, "scorecards": parts})
        return
    show("A row's score is the constant plus one effect for each column. Importance is how much that effect varies.")
    if not model.ranges:
        show("This model has no summary of its training rows, so importance takes each number to be 0 or 1.")
    if any(isinstance(term, PairTerm) for term in scorecards[0].terms):
        show("A line for two columns gives what they add together, on top of their own effects.")
    if isinstance(model.model, AdditiveModel) and any(effect.errors is not None for effect in model.model.effects):
        show("The number after ± says how far the effect's 95% band reaches to each side.")
    if len(cards) > 1:
        _show_overview(dict(cards), schema)
        if shares := dict(zip(names, model.predicted_shares, strict=False)):
            show("\nThe classes follow, starting with the one that is predicted most often.")
            cards.sort(key=lambda named: -shares[named[0]])
    for name, card in cards[:_MOST_CLASSES]:
        _show_card(card, name, schema)
    used = set(scorecards[0].columns)
    if unused := [column for column in schema.features if column not in used]:
        show(f"\nThe model does not use {listing(map(repr, unused))}.")
    if len(cards) > _MOST_CLASSES or len(scorecards[0].terms) > _MOST_COLUMNS:
        show(f"\nAt most {_MOST_COLUMNS} columns and {_MOST_CLASSES} classes are shown. --json has them all.")
    if len(cards) > _MOST_CLASSES:
        show("To see another class, add --class NAME.")


def _show_explanation(explanation: Explanation, *, as_json: bool) -> None:
    if as_json:
        show_json(explanation.data)
        return
    for at, (text, table) in enumerate(explanation.parts):
        show(f"\n{text}\n" if at else f"{text}\n")
        show_table(table, left=len(table[0]))


def _show_overview(cards: dict[str, Scorecard], schema: Schema) -> None:
    """Rank the columns by their mean importance over the classes."""
    by_column = zip(*(card.terms for card in cards.values()), strict=True)
    spreads = {
        _name(terms[0], schema): dict(zip(cards, (term.spread for term in terms), strict=True)) for terms in by_column
    }
    rows = []
    for column in sorted(spreads, key=lambda column: -sum(spreads[column].values()))[:_MOST_COLUMNS]:
        own = spreads[column]
        most = sorted(own, key=own.__getitem__, reverse=True)[: min(3, len(cards) // 2)]
        rows.append([column, f"{sum(own.values()) / len(cards):.3g}", listing(most)])
    show(f"\nOver all {len(cards):,} classes:\n")
    show_table([["column", "importance", "matters most for"], *rows], left=3)


def _show_card(card: Scorecard, class_name: str, schema: Schema) -> None:
    show(f"\nA positive effect speaks for {class_name!r}. The constant is {card.typical:.3g}.\n")
    terms = card.ranked()[:_MOST_COLUMNS]
    rows = [[_name(term, schema), f"{term.spread:.3g}", term.description()] for term in terms]
    show_table([["column", "importance", "effect"], *rows], left=3)
    for term in terms:
        for line in term.details(class_name):
            show(f"\n{line}")


def _name(term: Term, schema: Schema) -> str:
    return " and ".join(with_title(origin.name, schema.column_title(origin.name)) for origin in term.origins)
