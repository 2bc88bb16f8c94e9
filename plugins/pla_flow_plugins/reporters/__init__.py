from pla_flow import hookimpl
from pla_flow_plugins.reporters.metrics import Metrics


@hookimpl
def plaflow_components() -> list[type]:
    return [Metrics]
