from pla_flow import hookimpl
from pla_flow_plugins.exporters.onnx import Onnx
from pla_flow_plugins.exporters.points.exporter import Points
from pla_flow_plugins.exporters.python import Python
from pla_flow_plugins.exporters.sql.query import Sql


@hookimpl
def plaflow_components() -> list[type]:
    return [Python, Sql, Onnx, Points]
