from pla_flow import hookimpl
from pla_flow_plugins.reporters.animation import Animation
from pla_flow_plugins.reporters.boundary import Boundary
from pla_flow_plugins.reporters.comparison import Comparison
from pla_flow_plugins.reporters.confusion import Confusion
from pla_flow_plugins.reporters.effects import Effects
from pla_flow_plugins.reporters.html import Html
from pla_flow_plugins.reporters.learning_curve import LearningCurve
from pla_flow_plugins.reporters.metrics import Metrics
from pla_flow_plugins.reporters.playback import Playback
from pla_flow_plugins.reporters.predictions import Predictions
from pla_flow_plugins.reporters.separability import Separability
from pla_flow_plugins.reporters.thresholds import Thresholds
from pla_flow_plugins.reporters.trace import Trace
from pla_flow_plugins.reporters.weights import Weights


@hookimpl
def plaflow_playground() -> object:
    from pla_flow_plugins.reporters.page.playground import Playground

    return Playground()


@hookimpl
def plaflow_components() -> list[type]:
    return [
        Animation,
        Boundary,
        Comparison,
        Confusion,
        Effects,
        Html,
        LearningCurve,
        Metrics,
        Playback,
        Predictions,
        Separability,
        Thresholds,
        Trace,
        Weights,
    ]
