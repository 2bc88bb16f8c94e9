from pla_flow import hookimpl
from pla_flow_plugins.trainers.adaline import Adaline
from pla_flow_plugins.trainers.additive.trainer import Additive
from pla_flow_plugins.trainers.arow import Arow
from pla_flow_plugins.trainers.averaged import Averaged
from pla_flow_plugins.trainers.dual import Dual
from pla_flow_plugins.trainers.ftrl import Ftrl
from pla_flow_plugins.trainers.kernels.distance import Laplacian, Rbf
from pla_flow_plugins.trainers.kernels.dot import Linear, Poly
from pla_flow_plugins.trainers.least_squares import LeastSquares
from pla_flow_plugins.trainers.logistic import Logistic
from pla_flow_plugins.trainers.max_margin import MaxMargin
from pla_flow_plugins.trainers.mira import Mira
from pla_flow_plugins.trainers.multiclass import Multiclass
from pla_flow_plugins.trainers.passive_aggressive import PassiveAggressive
from pla_flow_plugins.trainers.pegasos import Pegasos
from pla_flow_plugins.trainers.pla import Pla
from pla_flow_plugins.trainers.pocket import Pocket
from pla_flow_plugins.trainers.rcd import Rcd
from pla_flow_plugins.trainers.voted import Voted
from pla_flow_plugins.trainers.winnow import Winnow


@hookimpl
def plaflow_components() -> list[type]:
    perceptrons = [Pla, Pocket, Dual, Averaged, Voted, Multiclass]
    kernels = [Linear, Poly, Rbf, Laplacian]
    rules = [PassiveAggressive, Mira, Arow, Adaline, Pegasos, Winnow, Logistic, Ftrl]
    return [*perceptrons, *rules, LeastSquares, Rcd, MaxMargin, Additive, *kernels]
