"""Trains LightGBM on four fifths of a file, saves the model, and prints its AUC on the rest: boosting.py FILE."""

import sys

import lightgbm
import numpy as np
import polars as pl

table = pl.read_csv(sys.argv[1]).drop("id", "date", strict=False)
y = (table["label"] == "yes").to_numpy()
table = table.drop("label")
categories = [at for at, kind in enumerate(table.dtypes) if kind == pl.String]
X = table.with_columns(pl.col(pl.String).rank("dense")).to_numpy().astype(np.float32)
del table
is_test = np.random.default_rng(0).random(len(y)) < 0.2
rows = lightgbm.Dataset(X[~is_test], y[~is_test], categorical_feature=categories)
model = lightgbm.train({"objective": "binary", "verbose": -1}, rows)
model.save_model("boosting.txt")
ordered = y[is_test][np.argsort(model.predict(X[is_test]))]
print(np.cumsum(~ordered)[ordered].mean() / (~ordered).sum())
