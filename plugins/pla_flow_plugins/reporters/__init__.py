from pla_flow import hookimpl
from pla_flow_plugins.reporters.page.html import Html
from pla_flow_plugins.reporters.quality.comparison import Comparison
from pla_flow_plugins.reporters.quality.confusion import ConfusionReporter
from pla_flow_plugins.reporters.quality.effects.reporter import Effects
from pla_flow_plugins.reporters.quality.metrics import Metrics
from pla_flow_plugins.reporters.quality.mistakes import Mistakes
from pla_flow_plugins.reporters.quality.predictions import PredictionsReporter
from pla_flow_plugins.reporters.quality.thresholds import Thresholds
from pla_flow_plugins.reporters.quality.weights import WeightsReporter
from pla_flow_plugins.reporters.training.animation import Animation
from pla_flow_plugins.reporters.training.boundary import Boundary
from pla_flow_plugins.reporters.training.learning_curve import LearningCurve
from pla_flow_plugins.reporters.training.online import Online
from pla_flow_plugins.reporters.training.playback import Playback
from pla_flow_plugins.reporters.training.separability import Separability
from pla_flow_plugins.reporters.training.steps.reporter import StepsReporter
from pla_flow_plugins.reporters.training.trace import Trace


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
        ConfusionReporter,
        Effects,
        Html,
        LearningCurve,
        Metrics,
        Mistakes,
        Online,
        Playback,
        PredictionsReporter,
        Separability,
        StepsReporter,
        Thresholds,
        Trace,
        WeightsReporter,
    ]
