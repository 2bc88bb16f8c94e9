"""Builds a model's ONNX graph. Effects have a row for each row, and a column for each scorecard."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from pla_flow import Predictor
from pla_flow.toolkit import NumberTerm
from pla_flow_plugins.exporters.spellings import cut_of, missing_numbers, refuse_words, spelt_effects

_OUTPUTS = ("prediction", "score", "probability")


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
        """An input that is no name becomes a constant."""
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
    refuse_words(cards, "ONNX")
    columns = [term.column for term in cards[0].terms]
    graph = _Graph(columns)
    inputs = []
    scores: Any = np.array([[card.bias for card in cards]])
    for terms in zip(*(card.terms for card in cards), strict=True):
        name = _input_name(terms[0].column, columns)
        if isinstance(terms[0], NumberTerm):
            kind, effects = TensorProto.DOUBLE, _of_numbers(graph, model, name, terms)
        else:
            kind, effects = TensorProto.STRING, _of_categories(graph, model, name, terms)
        inputs.append(helper.make_tensor_value_info(name, kind, ["rows", 1]))
        scores = graph.add("Add", scores, effects)
    outputs = _outputs(graph, model, scores, is_multiclass=len(cards) > 1)
    built = helper.make_graph(graph.nodes, "plaflow", inputs, outputs, graph.constants)
    operator_sets = [helper.make_opsetid("", 17), helper.make_opsetid("ai.onnx.ml", 2)]
    whole = helper.make_model(built, opset_imports=operator_sets, ir_version=8, producer_name="plaflow")
    return bytes(whole.SerializeToString())


def _input_name(column: str, columns: list[str]) -> str:
    """An input may not have the name of an output, nor of another column."""
    name = column
    while name in _OUTPUTS or (name != column and name in columns):
        name += "_"
    return name


def _of_numbers(graph: _Graph, model: Predictor, x: str, terms: Sequence[Any]) -> str:
    curves = [term.curve for term in terms]
    xs = curves[0].xs
    sloped = graph.add("Mul", graph.add("Sub", x, xs[0]), np.array([curve.slope for curve in curves], float))
    effect = graph.add("Add", sloped, np.array([curve.ys[0] for curve in curves]))
    if len(xs) > 1:
        ramps = graph.add("Clip", graph.add("Div", graph.add("Sub", x, xs[:-1]), np.diff(xs)), 0.0, 1.0)
        effect = graph.add("Add", effect, graph.add("MatMul", ramps, np.diff([curve.ys for curve in curves]).T))
    is_gap = graph.add("IsNaN", x)
    for mark in missing_numbers(model):
        is_gap = graph.add("Or", is_gap, graph.add("Equal", x, mark))
    return graph.add("Where", is_gap, np.array([curve.missing for curve in curves], float), effect)


def _of_categories(graph: _Graph, model: Predictor, text: str, terms: Sequence[Any]) -> str:
    spelt = [spelt_effects(model, term) for term in terms]
    keys = list(spelt[0])
    effects = np.array([[*(own[key] for key in keys), 0.0] for own in spelt]).T  # the last is for any other value
    places = graph.add(
        "LabelEncoder",
        graph.add("Reshape", text, np.array([-1])),
        domain="ai.onnx.ml",
        keys_strings=keys,
        values_int64s=list(range(len(keys))),
        default_int64=len(keys),
    )
    return graph.add("Gather", effects, places)


def _outputs(graph: _Graph, model: Predictor, scores: str, *, is_multiclass: bool) -> list[Any]:
    """A row that cannot be scored has the score NaN and the prediction ""."""
    score = graph.add("ReduceMax" if is_multiclass else "ReduceMean", scores, axes=[1], keepdims=0)
    is_unknown = graph.add("IsNaN", graph.add("ReduceMean", scores, axes=[1], keepdims=0))
    graph.add("Where", is_unknown, np.nan, score, output="score")
    if is_multiclass:
        index = graph.add("ArgMax", scores, axis=1, keepdims=0)
    else:
        cut = cut_of(model)
        is_positive = graph.add("GreaterOrEqual" if cut.is_positive else "Greater", score, cut.score)
        index = graph.add("Cast", is_positive, to=TensorProto.INT64)
    labels = np.array([*model.class_names, ""], dtype=object)
    graph.add("Gather", labels, graph.add("Where", is_unknown, len(labels) - 1, index), output="prediction")
    kinds = {"prediction": TensorProto.STRING, "score": TensorProto.DOUBLE}
    if (slope := model.decision.slope) is not None:
        intercept = model.decision.intercept
        total: str | float = 1.0
        if is_multiclass:
            total = graph.add("ReduceSum", _sigmoid(graph, scores, slope, intercept), np.array([1]), keepdims=0)
        graph.add("Div", _sigmoid(graph, "score", slope, intercept), total, output="probability")
        kinds["probability"] = TensorProto.DOUBLE
    return [helper.make_tensor_value_info(name, kind, ["rows"]) for name, kind in kinds.items()]


def _sigmoid(graph: _Graph, scores: str, slope: float, intercept: float) -> str:
    odds_against = graph.add("Add", graph.add("Mul", scores, -slope), -intercept)
    return graph.add("Div", 1.0, graph.add("Add", graph.add("Exp", odds_against), 1.0))
