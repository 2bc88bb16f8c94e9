"""One small table, and how to save it in each format."""

import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd

from support import write

RNG = np.random.default_rng(0)
X = RNG.normal(size=(50, 20)).round(3) * (RNG.random((50, 20)) < 0.3)
Y = RNG.integers(0, 2, 50)
FRAME = pd.DataFrame(X).add_prefix("x").assign(y=Y)


def save_libsvm(name):
    pairs = (" ".join(f"{j + 1}:{value}" for j, value in enumerate(row) if value) for row in X)
    write(name, "".join(f"{label} {text} # a remark\n" for label, text in zip(Y, pairs, strict=True)))


def save_arff(name):
    head = "% made up\n@RELATION r\n" + "".join(f"@attribute 'x {j}' numeric\n" for j in range(20))
    write(name, head + "@attribute y {0, 1}\n@data\n" + FRAME.to_csv(index=False, header=False))


def save_npy(name):
    with Path(name).open("wb") as file:
        np.save(file, np.column_stack([X, Y]))


def save_sqlite(name):
    with closing(sqlite3.connect(name)) as database:
        FRAME.to_sql("rows", database, index=False)


SAVE = {
    "json": lambda name: FRAME.to_json(name, orient="records", lines=True),
    "sqlite": save_sqlite,
    "libsvm": save_libsvm,
    "arff": save_arff,
    "npy": save_npy,
    "parquet": lambda name: FRAME.sample(frac=1, random_state=0).sort_index().to_parquet(name, index=True),
    "feather": FRAME.to_feather,
    "excel": lambda name: FRAME.to_excel(name, index=False, engine="openpyxl"),
}
