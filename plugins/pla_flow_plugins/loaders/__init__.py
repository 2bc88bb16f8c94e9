from pla_flow import hookimpl
from pla_flow_plugins.loaders.arff import Arff
from pla_flow_plugins.loaders.csv import Csv
from pla_flow_plugins.loaders.excel import Excel
from pla_flow_plugins.loaders.feather import Feather
from pla_flow_plugins.loaders.frame import plaflow_loader_for as plaflow_loader_for
from pla_flow_plugins.loaders.generators.blobs import Blobs
from pla_flow_plugins.loaders.generators.hyperplane import Hyperplane
from pla_flow_plugins.loaders.generators.rings import Circles, Semicircles
from pla_flow_plugins.loaders.generators.square import CurveGenerator, LineGenerator
from pla_flow_plugins.loaders.inline import Inline
from pla_flow_plugins.loaders.iris import Iris
from pla_flow_plugins.loaders.json import Json
from pla_flow_plugins.loaders.libsvm import Libsvm
from pla_flow_plugins.loaders.npy import Npy
from pla_flow_plugins.loaders.parquet import Parquet
from pla_flow_plugins.loaders.sqlite import Sqlite


@hookimpl
def plaflow_components() -> list[type]:
    generators = [LineGenerator, CurveGenerator, Hyperplane, Blobs, Circles, Semicircles]
    return [Iris, Csv, Excel, Parquet, Feather, Json, Sqlite, Arff, Libsvm, Npy, Inline, *generators]
