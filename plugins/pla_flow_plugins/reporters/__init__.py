from pla_flow import hookimpl
from pla_flow_plugins.reporters.boundary import Boundary
from pla_flow_plugins.reporters.metrics import Metrics
from pla_flow_plugins.reporters.playback import Playback


@hookimpl
def plaflow_components() -> list[type]:
    return [Metrics, Boundary, Playback]
