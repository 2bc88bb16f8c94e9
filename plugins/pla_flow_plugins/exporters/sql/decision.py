"""SQL that turns the scores `s0`, `s1` and so on into `prediction`, `score` and `probability`."""

from pla_flow import Predictor
from pla_flow_plugins.exporters.sql.dialects import SqlDialect
from pla_flow_plugins.exporters.sql.syntax import Step, carried, case, number, total

_MOST_COMPARED = 8


def decision_steps(sql: SqlDialect, model: Predictor, scores: Step) -> list[Step]:
    """The last step is the query's result."""
    labels = [sql.text(label) if isinstance(label, str) else repr(label) for label in model.classes]
    return [_two_class_outputs(model, labels)] if len(scores) == 1 else _multiclass_steps(model, labels, scores)


def _two_class_outputs(model: Predictor, labels: list[str]) -> Step:
    negative, positive = labels
    plain = model.as_plain_data()
    is_positive = f"s0 {'>=' if plain['cut_is_positive'] else '>'} {number(plain['cut'])}"
    outputs = {"prediction": case({is_positive: positive, "s0 IS NOT NULL": negative}), "score": "s0"}
    if model.decision.slope is not None:
        outputs["probability"] = _sigmoid(_log_odds(model)[0])
    return outputs


def _multiclass_steps(model: Predictor, labels: list[str], scores: Step) -> list[Step]:
    # The highest score is found in rounds. To compare each score with every other would cost the square of the classes.
    steps, rivals = [], list(scores)
    while len(rivals) > 1:
        groups = [rivals[start : start + _MOST_COMPARED] for start in range(0, len(rivals), _MOST_COMPARED)]
        winners = {f"top{at}": _highest(group) for at, group in enumerate(groups)}
        steps.append(carried(scores) | winners)
        rivals = list(winners)

    def of_winner(values: list[str]) -> str:
        return case(dict(zip(scores, values, strict=True)), of="top0")

    outputs = {"prediction": of_winner(labels), "score": "top0"}
    if model.decision.softmax:
        steps.append(carried(steps[-1]) | {"top_odds": of_winner(_log_odds(model))})
        outputs["probability"] = "1 / " + total([_exp(f"({odds} - top_odds)") for odds in _log_odds(model)])
    elif model.decision.slope is not None:
        chances = [_sigmoid(odds) for odds in _log_odds(model)]
        outputs["probability"] = f"{of_winner(chances)} / {total(chances)}"
    return [*steps, outputs]


def _highest(values: list[str]) -> str:
    wins = {" AND ".join(f"{own} >= {later}" for later in values[at:]): own for at, own in enumerate(values[:-1], 1)}
    return case(wins, values[-1])


def _log_odds(model: Predictor) -> list[str]:
    slope = model.decision.slope
    assert slope is not None
    intercepts = model.decision.intercepts(len(model.classes) if len(model.classes) > 2 else 1)
    return [f"({number(slope)} * s{at} + {number(intercept)})" for at, intercept in enumerate(intercepts)]


def _sigmoid(odds: str) -> str:
    return f"1 / (1 + {_exp(f'(-{odds})')})"


def _exp(x: str) -> str:
    """PostgreSQL's `exp` fails beyond about 700, in either direction."""
    return f"exp(CASE WHEN {x} < -700 THEN -700 WHEN {x} > 700 THEN 700 ELSE {x} END)"
