from pla_flow import hookimpl
from pla_flow_plugins.transforms.impute import Filling, Impute
from pla_flow_plugins.transforms.minmax import MinMax
from pla_flow_plugins.transforms.one_hot import Grouping, OneHot
from pla_flow_plugins.transforms.polynomial import Polynomial, Products
from pla_flow_plugins.transforms.scaling import Scaling
from pla_flow_plugins.transforms.standardize import Standardize


@hookimpl
def plaflow_components() -> list[type]:
    return [Standardize, MinMax, Impute, Polynomial, OneHot, Grouping, Scaling, Filling, Products]
