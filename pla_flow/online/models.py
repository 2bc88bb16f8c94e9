"""Registers the engine's own models, through the hook that any plugin uses."""

from pla_flow.components.additive import AdditiveModel
from pla_flow.components.hooks import hookimpl
from pla_flow.components.model import LinearModel
from pla_flow.model.saving import DenseOneHot
from pla_flow.online.dual.models import KernelModel, VotedKernelModel
from pla_flow.online.returns.voted_models import VotedModel, VotersModel


@hookimpl
def plaflow_components() -> list[type]:
    return [LinearModel, KernelModel, VotedModel, VotersModel, VotedKernelModel, DenseOneHot, AdditiveModel]
