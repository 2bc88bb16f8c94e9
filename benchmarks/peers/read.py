"""Reads a CSV file once, with pandas or with plaflow, and prints the seconds and the first column's sum."""

import sys
import time
from pathlib import Path

import pandas as pd

reader, path = sys.argv[1], Path(sys.argv[2])
if reader == "plaflow":
    from pla_flow import Context
    from pla_flow_plugins.loaders.csv import Csv

    loader, began = Csv(path=path), time.perf_counter()
    first = loader.load(Context()).dataset().X[:, 0]
else:
    began = time.perf_counter()
    first = pd.read_csv(path).iloc[:, 0].to_numpy()
print(time.perf_counter() - began, first.copy().sum())
