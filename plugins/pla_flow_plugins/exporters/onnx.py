from pla_flow import Exporter, Predictor, WorkflowError


class Onnx(Exporter, name="onnx"):
    """An ONNX graph that gives `prediction`, `score` and any `probability`. It needs the `onnx` extra.

    Each column is an input of shape [rows, 1]. A number is a double, and so is a date, as seconds since 1970. They are
    NaN if missing. A category is a string, and "" if missing. A row that cannot be scored gives the score NaN.
    """

    def export(self, model: Predictor) -> bytes:
        try:
            from pla_flow_plugins.exporters.onnx_graph import graph_of
        except ImportError as error:
            raise WorkflowError("--to onnx needs the onnx package: install plaflow with its `onnx` extra") from error
        return graph_of(model)
