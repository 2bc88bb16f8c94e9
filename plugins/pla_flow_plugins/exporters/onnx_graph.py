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
        self.nodes.append(helper.make_node(operator, names, [output := output or self._fresh()], **attributes))
        return output

    def _constant(self, value: Any) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(value), name := self._fresh()))
        return name


def graph_of(model: Predictor) -> bytes:
    cards = model.scorecards()
    refuse_words(cards, "ONNX")
    columns = [term.column for term in cards[0].terms]
    graph, inputs = _Graph(columns), []
    scores: Any = np.array([[card.bias for card in cards]])
    for terms in zip(*(card.terms for card in cards), strict=True):
        name, is_number = terms[0].column, isinstance(terms[0], NumberTerm)
        while name in _OUTPUTS or (name != terms[0].column and name in columns):
            name += "_"
        kind = TensorProto.DOUBLE if is_number else TensorProto.STRING
        inputs.append(helper.make_tensor_value_info(name, kind, ["rows", 1]))
        scores = graph.add("Add", scores, (_of_numbers if is_number else _of_categories)(graph, model, name, terms))
    outputs = _outputs(graph, model, scores, len(cards))
    built = helper.make_graph(graph.nodes, "plaflow", inputs, outputs, graph.constants)
    sets = [helper.make_opsetid("", 17), helper.make_opsetid("ai.onnx.ml", 2)]
    return bytes(
        helper.make_model(built, opset_imports=sets, ir_version=8, producer_name="plaflow").SerializeToString()
    )


def _of_numbers(graph: _Graph, model: Predictor, x: str, terms: Sequence[Any]) -> str:
    curves, xs = [term.curve for term in terms], terms[0].curve.xs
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
    keys, flat = list(spelt[0]), graph.add("Reshape", text, np.array([-1]))
    places: dict[str, Any]
    places = {"keys_strings": keys, "values_int64s": list(range(len(keys))), "default_int64": len(keys)}
    effects = np.array([[*(own[key] for key in keys), 0.0] for own in spelt]).T
    return graph.add("Gather", effects, graph.add("LabelEncoder", flat, domain="ai.onnx.ml", **places))


def _outputs(graph: _Graph, model: Predictor, scores: str, count: int) -> list[Any]:
    """A row that cannot be scored has the score NaN and the prediction ""."""
    score = graph.add("ReduceMax" if count > 1 else "ReduceMean", scores, axes=[1], keepdims=0)
    is_unknown = graph.add("IsNaN", graph.add("ReduceMean", scores, axes=[1], keepdims=0))
    graph.add("Where", is_unknown, np.nan, score, output="score")
    if count > 1:
        index = graph.add("ArgMax", scores, axis=1, keepdims=0)
    else:
        cut, is_positive = cut_of(model)
        index = graph.add(
            "Cast", graph.add("GreaterOrEqual" if is_positive else "Greater", score, cut), to=TensorProto.INT64
        )
    labels = np.array([*model.class_names, ""], dtype=object)
    graph.add("Gather", labels, graph.add("Where", is_unknown, len(labels) - 1, index), output="prediction")
    kinds = [TensorProto.STRING, TensorProto.DOUBLE]
    if (slope := model.decision.slope) is not None:

        def sigmoid(values: str) -> str:
            odds = graph.add("Add", graph.add("Mul", values, -slope), -model.decision.intercept)
            return graph.add("Div", 1.0, graph.add("Add", graph.add("Exp", odds), 1.0))

        total = graph.add("ReduceSum", sigmoid(scores), np.array([1]), keepdims=0) if count > 1 else 1.0
        graph.add("Div", sigmoid("score"), total, output="probability")
        kinds.append(TensorProto.DOUBLE)
    return [helper.make_tensor_value_info(name, kind, ["rows"]) for name, kind in zip(_OUTPUTS, kinds, strict=False)]
