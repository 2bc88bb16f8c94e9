"""Trains on the business file, or predicts its rows: business.py train|predict FILE STYLE."""

import sys

import joblib
import numpy as np
import polars as pl
from scipy import sparse
from sklearn.linear_model import SGDClassifier

job, path, style = sys.argv[1:]
options = {"semicolons": {"separator": ";", "decimal_comma": True}, "title": {"skip_rows": 2}}.get(style, {})
table = pl.read_csv(path, schema_overrides={"id": pl.String}, **options).drop("id", "date")
if style == "total":
    table = table.head(-1)
if style in ("dollars", "thousands"):
    table = table.with_columns(pl.col("amount").str.replace_all(r"[$,]", "").cast(pl.Float64))


def features(rows, means, scales, categories):
    numbers = (rows.select(list(means)).fill_null(np.nan).to_numpy() - list(means.values())) / scales
    codes, width = [], len(means)
    for name, values in categories.items():
        codes.append(rows[name].cast(pl.Enum(values)).to_physical().to_numpy().astype(np.int32) + width)
        width += len(values)
    places = np.column_stack([np.tile(np.arange(len(means), dtype=np.int32), (len(rows), 1)), *codes])
    cells = np.column_stack([np.nan_to_num(numbers), np.ones((len(rows), len(codes)))])
    starts = np.arange(0, places.size + 1, places.shape[1], dtype=np.int32)
    return sparse.csr_array((cells.ravel(), places.ravel(), starts), (len(rows), width))


if job == "train":
    table = table.sample(fraction=1, shuffle=True, seed=0)
    test, train = table.head(len(table) // 5), table.tail(-(len(table) // 5))
    numbers, texts = train.select(pl.selectors.numeric()), train.select(pl.col(pl.String)).drop("label")
    fitted = numbers.mean().row(0, named=True), numbers.std().row(0), {c.name: c.unique().to_list() for c in texts}
    model = SGDClassifier(
        "perceptron", penalty=None, learning_rate="constant", eta0=1, average=True, max_iter=10, tol=None
    )
    model.fit(X := features(train, *fitted), y := (train["label"] == "yes").to_numpy())
    joblib.dump((model, fitted), "business.joblib")
    print(model.score(X, y), model.score(features(test, *fitted), (test["label"] == "yes").to_numpy()))
else:
    model, fitted = joblib.load("business.joblib")
    scores = pl.DataFrame({"score": model.decision_function(features(table, *fitted))})
    label = pl.when(pl.col("score") > 0).then(pl.lit("yes")).otherwise(pl.lit("no"))
    scores.select(prediction=label, score="score").write_csv("theirs.csv")
