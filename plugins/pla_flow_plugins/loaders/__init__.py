from pla_flow import hookimpl
from pla_flow_plugins.loaders.arff import Arff
from pla_flow_plugins.loaders.arrow_files import Feather, Parquet
from pla_flow_plugins.loaders.csv import Csv
from pla_flow_plugins.loaders.database.loader import Database
from pla_flow_plugins.loaders.excel import Excel
from pla_flow_plugins.loaders.frame import plaflow_loader_for as plaflow_loader_for
from pla_flow_plugins.loaders.generators import Blobs, Circles, CurveGenerator, Hyperplane, LineGenerator, Semicircles
from pla_flow_plugins.loaders.idx import Idx
from pla_flow_plugins.loaders.inline import Inline
from pla_flow_plugins.loaders.iris import Iris
from pla_flow_plugins.loaders.json import Json
from pla_flow_plugins.loaders.libsvm import Libsvm
from pla_flow_plugins.loaders.npy import Npy
from pla_flow_plugins.loaders.sqlite import Sqlite


@hookimpl
def plaflow_components() -> list[type]:
    generators = [LineGenerator, CurveGenerator, Hyperplane, Blobs, Circles, Semicircles]
    return [Iris, Csv, Excel, Parquet, Feather, Json, Sqlite, Database, Arff, Libsvm, Npy, Idx, Inline, *generators]
