from pla_flow import hookimpl
from pla_flow_plugins.kernel_model import KernelModel
from pla_flow_plugins.trainers.averaged import Averaged
from pla_flow_plugins.trainers.dual import Dual
from pla_flow_plugins.trainers.pla import Pla
from pla_flow_plugins.trainers.pocket import Pocket


@hookimpl
def plaflow_components() -> list[type]:
    return [Pla, Pocket, Dual, Averaged, KernelModel]
