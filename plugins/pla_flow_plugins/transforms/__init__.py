from pla_flow import hookimpl
from pla_flow_plugins.transforms.bins import Bins, Ramps
from pla_flow_plugins.transforms.calendar import Calendar, CalendarColumns
from pla_flow_plugins.transforms.impute import Filling, Impute
from pla_flow_plugins.transforms.one_hot import Grouping, OneHot
from pla_flow_plugins.transforms.polynomial import Polynomial, Products
from pla_flow_plugins.transforms.scaling import MinMax, Scaling, Standardize
from pla_flow_plugins.transforms.words import WordCoding, Words


@hookimpl
def plaflow_components() -> list[type]:
    transforms = [Standardize, MinMax, Impute, Polynomial, OneHot, Bins, Words, Calendar]
    fitted = [CalendarColumns, WordCoding, Ramps, Grouping, Scaling, Filling, Products]
    return [*transforms, *fitted]
