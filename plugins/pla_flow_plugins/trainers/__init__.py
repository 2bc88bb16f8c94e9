from pla_flow import hookimpl
from pla_flow_plugins.trainers.averaged import Averaged
from pla_flow_plugins.trainers.dual import Dual
from pla_flow_plugins.trainers.max_margin import MaxMargin
from pla_flow_plugins.trainers.multiclass import Multiclass
from pla_flow_plugins.trainers.pla import Pla
from pla_flow_plugins.trainers.pocket import Pocket
from pla_flow_plugins.trainers.rcd import Rcd
from pla_flow_plugins.trainers.voted import Voted


@hookimpl
def plaflow_components() -> list[type]:
    return [Pla, Pocket, Dual, Averaged, Voted, Multiclass, Rcd, MaxMargin]
