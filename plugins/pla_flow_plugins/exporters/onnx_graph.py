"""Builds a model's ONNX graph. A tensor of effects has the shape [rows, scorecards]."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from datetime import date, timedelta
from functools import partial
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from pla_flow import Array, Curve, DataError, Predictor
from pla_flow.toolkit import CALENDAR_VALUES, ColumnSpec, NumberTerm, Origin, PairAxis, PairTerm, WordsTerm, normalised
from pla_flow_plugins.exporters import categories

_OUTPUTS = ("prediction", "score", "probability")
_INPUTS = {
    "number": "a double, or NaN if it is missing",
    "date": "a double: the seconds since 1970-01-01 00:00 on the clock that the cell shows, or NaN if it is missing",
    "category": 'a string, or "" if it is missing',
}
_LAST_DAY = 253_402_214_400.0  # 9999-12-31, which databases write for no date
_MOST_PATTERNS = 1000  # in one regular expression, whose size is limited

_ByValue = Callable[[Sequence[str | None]], Array]  # gives a row for each category. None is one that training never saw


class _Graph:
    def __init__(self, taken: Sequence[str]) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self._prefix = "v"
        while any(name.startswith(self._prefix) for name in taken):
            self._prefix += "_"

    def _fresh(self) -> str:
        return f"{self._prefix}{len(self.nodes) + len(self.constants)}"

    def add(self, operator: str, *inputs: Any, output: str = "", **attributes: Any) -> str:
        """Add a node, and give the name of its output. An input that is not a name becomes a constant."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = output or self._fresh()
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, value: Any) -> str:
        name = self._fresh()
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name


def graph_of(model: Predictor) -> bytes:
    cards = model.scorecards()
    for term in cards[0].terms:
        if isinstance(term, WordsTerm):
            raise DataError(
                f"ONNX cannot cut the column {term.column!r} into {'choices' if term.is_list else '`words`'}. "
                f"Export to `python`{' or `sql`' if term.is_list else ''}, or train without that column."
            )
    specs = {column: model.preparation.schema.spec_of(column) for column in cards[0].columns}
    if not specs:
        raise DataError("this model uses no column, so ONNX would have no input. Export to `python`.")
    names = {column: _input_name(column, list(specs)) for column in specs}
    graph = _Graph(list(specs))
    scores: Any = np.array([[card.bias for card in cards]])
    look_up = partial(_looked_up, graph, names, specs)
    for terms in zip(*(card.terms for card in cards), strict=True):
        scores = graph.add("Add", scores, _of_terms(graph, look_up, terms))
    for column, spec in specs.items():
        if spec.kind != "category":
            scores = graph.add("Where", _is_refused(graph, spec, names[column]), np.nan, scores)
    inputs = [_input(names[column], spec) for column, spec in specs.items()]
    outputs = _outputs(graph, model, scores, is_multiclass=len(cards) > 1)
    built = helper.make_graph(graph.nodes, "plaflow", inputs, outputs, graph.constants)
    operator_sets = [helper.make_opsetid("", 20), helper.make_opsetid("ai.onnx.ml", 2)]
    whole = helper.make_model(built, opset_imports=operator_sets, ir_version=9, producer_name="plaflow")
    helper.set_model_props(whole, {given.name: given.doc_string for given in inputs})
    return bytes(whole.SerializeToString())


def _input(name: str, spec: ColumnSpec) -> Any:
    kind = TensorProto.STRING if spec.kind == "category" else TensorProto.DOUBLE
    unit = f". It is in {spec.unit}, so 12 {spec.unit} is given as 12" if spec.unit else ""
    return helper.make_tensor_value_info(name, kind, ["rows", 1], f"Each cell is {_INPUTS[spec.kind]}{unit}.")


def _input_name(column: str, columns: list[str]) -> str:
    """An input may not have the name of an output, nor of another column."""
    name = column
    while name in _OUTPUTS or (name != column and name in columns):
        name += "_"
    return name


def _is_refused(graph: _Graph, spec: ColumnSpec, x: str) -> str:
    """`predict` refuses an infinite number, and 0.55 in a column that had 55%."""
    size = graph.add("Abs", x)
    if spec.kind == "date":
        return graph.add("GreaterOrEqual", size, _LAST_DAY)
    is_refused = graph.add("Equal", size, math.inf)
    if not spec.takes_unit("", largest=1):
        is_share = graph.add("And", graph.add("Greater", size, 0.0), graph.add("LessOrEqual", size, 1.0))
        is_refused = graph.add("Or", is_refused, is_share)
    return graph.add("And", is_refused, graph.add("Not", _is_missing(graph, spec, x)))


def _is_missing(graph: _Graph, spec: ColumnSpec, x: str) -> str:
    is_missing = graph.add("IsNaN", x)
    for mark in spec.missing_numbers:
        is_missing = graph.add("Or", is_missing, graph.add("Equal", x, mark))
    return is_missing


def _of_terms(graph: _Graph, look_up: Callable[[Origin, list[Curve] | _ByValue], str], terms: Sequence[Any]) -> str:
    """`terms` has the same term from each scorecard."""
    first = terms[0]
    if isinstance(first, NumberTerm):
        return look_up(first.origin, [term.curve for term in terms])
    if not isinstance(first, PairTerm):
        return look_up(first.origin, partial(_effects, terms))
    rows, columns = (look_up(axis.origin, _shares_of_entries(axis)) for axis in first.axes)
    table = np.stack([term.table for term in terms], axis=-1)
    by_column = graph.add("MatMul", rows, table.reshape(len(table), -1))
    by_column = graph.add("Reshape", by_column, np.array([-1, *table.shape[1:]]))
    parts = graph.add("Mul", by_column, graph.add("Unsqueeze", columns, np.array([2])))
    return graph.add("ReduceSum", parts, np.array([1]), keepdims=0)


def _shares_of_entries(axis: PairAxis) -> list[Curve] | _ByValue:
    """Give a cell's share of each entry of the axis, in the form of effects, so that `_looked_up` can read it."""
    entries, count = np.eye(axis.size), len(axis.knots)
    if not axis.is_number:
        return lambda values: entries[[-1 if value is None else axis.entries.get(value, -1) for value in values]]
    codes = axis.levels.tolist()
    return [Curve(axis.knots, own[:count], 0, own[-1], dict(zip(codes, own[count:-1], strict=True))) for own in entries]


def _looked_up(
    graph: _Graph,
    names: Mapping[str, str],
    specs: Mapping[str, ColumnSpec],
    origin: Origin,
    effects: list[Curve] | _ByValue,
) -> str:
    cells, spec = names[origin.columns[0]], specs[origin.columns[0]]
    if isinstance(effects, list):
        if origin.part == "days":
            cells, spec = graph.add("Div", graph.add("Sub", names[origin.columns[1]], cells), 86_400.0), ColumnSpec()
        return _of_numbers(graph, spec, cells, effects)
    if origin.part:
        return _of_calendar_part(graph, origin.part, cells, effects)
    return _of_categories(graph, spec, cells, effects)


def _of_numbers(graph: _Graph, spec: ColumnSpec, x: str, curves: Sequence[Curve]) -> str:
    xs = curves[0].xs
    sloped = graph.add("Mul", graph.add("Sub", x, xs[0]), np.array([curve.slope for curve in curves], float))
    effect = graph.add("Add", sloped, np.array([curve.ys[0] for curve in curves]))
    if len(xs) > 1:
        ramps = graph.add("Clip", graph.add("Div", graph.add("Sub", x, xs[:-1]), np.diff(xs)), 0.0, 1.0)
        effect = graph.add("Add", effect, graph.add("MatMul", ramps, np.diff([curve.ys for curve in curves]).T))
    for code in curves[0].special:
        levels = np.array([curve.special[code] for curve in curves])
        effect = graph.add("Where", graph.add("Equal", x, code), levels, effect)
    return graph.add("Where", _is_missing(graph, spec, x), np.array([curve.missing for curve in curves], float), effect)


def _effects(terms: Sequence[Any], values: Sequence[str | None]) -> Array:
    """Give a row for each value. One that training never saw has no effect."""
    return np.array([[term.effects.get(value, 0.0) for term in terms] for value in values])


def _of_categories(graph: _Graph, spec: ColumnSpec, cells: str, by_value: _ByValue) -> str:
    """Look each cell up among the usual spellings. Any other cell gives NaN, unless it is certainly unseen."""
    numbers = categories.known_numbers(spec)
    spellings = [*categories.usual_spellings(spec), *map(repr, numbers), *(f"{number:.15g}" for number in numbers)]
    spellings = list(dict.fromkeys(spellings))
    places = graph.add(
        "LabelEncoder",
        graph.add("Reshape", cells, np.array([-1])),
        domain="ai.onnx.ml",
        keys_strings=spellings,
        values_int64s=list(range(len(spellings))),
        default_int64=len(spellings),
    )
    effects = graph.add("Gather", by_value([*map(spec.category, spellings), None]), places)
    letters = re.escape(categories.plain_letters(spec)) + "-".join(categories.IDEOGRAPHS)
    is_unseen = graph.add("RegexFullMatch", cells, pattern=f"(?i)[{letters}]*")
    patterns = [" +".join(map(re.escape, normalised(word).split())) for word in categories.known_words(spec)]
    patterns += [*map(_number_pattern, numbers), r"[+-]?[\d.,]+e[+-]?\d+"] if numbers else []
    for start in range(0, len(patterns), _MOST_PATTERNS):
        known = f"(?i) *(?:{'|'.join(patterns[start : start + _MOST_PATTERNS])})[.]* *"
        is_unseen = graph.add("And", is_unseen, graph.add("Not", graph.add("RegexFullMatch", cells, pattern=known)))
    is_listed = graph.add("Unsqueeze", graph.add("Less", places, len(spellings)), np.array([1]))
    return graph.add("Where", graph.add("Or", is_listed, is_unseen), effects, np.nan)


def _number_pattern(number: float) -> str:
    """Match it with any sign, zeros and decimal mark. A double is exact only up to 15 digits."""
    whole, _, fraction = np.format_float_positional(abs(number)).partition(".")
    if len(whole + fraction) > 15:
        return r"[+-]?[\d.,]{15,}"
    return f"[+-]?0*{whole.lstrip('0')}([.,]{fraction}0*)?"


def _of_calendar_part(graph: _Graph, part: str, seconds: str, by_value: _ByValue) -> str:
    is_missing = graph.add("IsNaN", seconds)
    known = graph.add("Clip", graph.add("Where", is_missing, 0.0, seconds), -_LAST_DAY, _LAST_DAY)
    periods = graph.add("Floor", graph.add("Div", known, 3600.0 if part == "hour" else 86_400.0))
    place = graph.add("Cast", periods, to=TensorProto.INT64)
    values = list(CALENDAR_VALUES[part])
    if part == "weekday":
        place = graph.add("Add", place, date(1970, 1, 1).weekday())
    elif part != "hour":
        place = _days_since_march(graph, place)
        days = [date(1999, 3, 1) + timedelta(count) for count in range(366)]
        values = [values[getattr(day, part) - 1] for day in days]
    place = graph.add("Where", is_missing, len(values), graph.add("Mod", place, len(values)))
    return graph.add("Gather", by_value([*values, ""]), graph.add("Reshape", place, np.array([-1])))


def _days_since_march(graph: _Graph, days_since_1970: str) -> str:
    """Take away whole centuries, and then whole years. A century has 146,097 / 4 days, and a year has 1,461 / 4."""
    days = graph.add("Add", days_since_1970, (date(1970, 1, 1) - date(1600, 3, 1)).days)
    for quarters in (146_097, 1461):
        days = graph.add("Div", graph.add("Mod", graph.add("Add", graph.add("Mul", days, 4), 3), quarters), 4)
    return days


def _outputs(graph: _Graph, model: Predictor, scores: str, *, is_multiclass: bool) -> list[Any]:
    """A row that cannot be scored has the score NaN and the prediction ""."""
    score = graph.add("ReduceMax" if is_multiclass else "ReduceMean", scores, np.array([1]), keepdims=0)
    is_unknown = graph.add("IsNaN", graph.add("ReduceMean", scores, np.array([1]), keepdims=0))
    graph.add("Where", is_unknown, np.nan, score, output="score")
    if is_multiclass:
        index = graph.add("ArgMax", scores, axis=1, keepdims=0)
    else:
        plain = model.as_plain_data()
        is_positive = graph.add("GreaterOrEqual" if plain["cut_is_positive"] else "Greater", score, plain["cut"])
        index = graph.add("Cast", is_positive, to=TensorProto.INT64)
    labels = np.array([*model.class_names, ""], dtype=object)
    graph.add("Gather", labels, graph.add("Where", is_unknown, len(labels) - 1, index), output="prediction")
    kinds = {"prediction": TensorProto.STRING, "score": TensorProto.DOUBLE}
    if (slope := model.decision.slope) is not None:
        odds = graph.add("Add", graph.add("Mul", scores, slope), np.array(model.decision.intercept, float))
        chances = _chances(graph, odds, softmax=model.decision.softmax)
        if is_multiclass:
            chances = graph.add("Div", chances, graph.add("ReduceSum", chances, np.array([1]), keepdims=1))
            chances = graph.add("GatherElements", chances, graph.add("Unsqueeze", index, np.array([1])), axis=1)
        graph.add("Reshape", chances, np.array([-1]), output="probability")
        kinds["probability"] = TensorProto.DOUBLE
    return [helper.make_tensor_value_info(name, kind, ["rows"]) for name, kind in kinds.items()]


def _chances(graph: _Graph, odds: str, *, softmax: bool) -> str:
    """Give each class's probability, before a row's probabilities are scaled to add up to 1."""
    if softmax:
        return graph.add("Exp", graph.add("Sub", odds, graph.add("ReduceMax", odds, np.array([1]), keepdims=1)))
    return graph.add("Div", 1.0, graph.add("Add", graph.add("Exp", graph.add("Neg", odds)), 1.0))
