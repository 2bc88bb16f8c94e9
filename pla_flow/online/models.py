"""Registers the engine's own models, through the hook that any plugin uses."""

from pla_flow.components.hooks import hookimpl
from pla_flow.components.model import LinearModel
from pla_flow.model.saving import DenseOneHot
from pla_flow.online.kernel_model import KernelModel
from pla_flow.online.voted_models import VotedKernelModel, VotedModel, VotersModel


@hookimpl
def plaflow_components() -> list[type]:
    return [LinearModel, KernelModel, VotedModel, VotersModel, VotedKernelModel, DenseOneHot]
