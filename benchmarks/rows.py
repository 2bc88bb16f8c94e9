"""A few rows at a time, as a service would predict them."""

import statistics
import time

import numpy as np
import pandas as pd
from harness import misses
from inputs import SEED
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import SGDClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import pla_flow

SCALED = ["impute", "standardize"]
BINNED = [{"use": "impute", "flag": True}, "bins"]


def customers(count, values):
    """Ten columns of numbers, and five of categories with this many values each."""
    rng = np.random.default_rng(SEED)
    numbers = {f"amount {at}": rng.lognormal(6, 1, count).round(2) for at in range(10)}
    categories = {f"kind {at}": [f"v{code}" for code in rng.permutation(count) % values] for at in range(5)}
    X = pd.DataFrame(numbers | categories)
    return X, X["amount 0"] + rng.normal(0, 200, count) > X["amount 1"]


def plaflow_model(X, y, transform):
    load = {"features": list(X.columns), "text": list(X.columns[10:])}
    return pla_flow.fit("logistic", X, y, transform=transform, load=load, max_epochs=3).model


def sklearn_model(X, y):
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), make_column_selector("amount")),
        (OneHotEncoder(handle_unknown="ignore"), make_column_selector("kind")),
    )
    return make_pipeline(columns, SGDClassifier("log_loss", max_iter=3)).fit(X, y)


def river_model(X, y):
    from river import compose, linear_model, preprocessing

    numbers = compose.SelectType(float) | preprocessing.StandardScaler()
    categories = compose.SelectType(str) | preprocessing.OneHotEncoder(drop_zeros=True)
    model = (numbers + categories) | linear_model.LogisticRegression()
    for cells, label in zip(X.to_dict("records"), y, strict=True):
        model.learn_one(cells, label)
    return model


def microseconds(function, inputs):
    """The median time of a call. Each call gets other rows, so that no cache of cells can help."""
    seconds = []
    for given in inputs:
        began = time.perf_counter()
        function(given)
        seconds.append(time.perf_counter() - began)
    return 1e6 * statistics.median(seconds)


def report(work, ours, limit, by_sklearn, by_river):
    if ours > limit:
        misses.append(work)
    missed = " **missed**" if ours > limit else ""
    print(f"| {work} | {ours:,.0f} | {limit:,}{missed} | {by_sklearn:,.0f} | {by_river:,.0f} |", flush=True)


def one_row():
    X, y = customers(5000, 12)
    as_text = X.assign(**{name: X[name].map("{:,.2f}".format) for name in X.columns[:10]})
    dicts, pipeline = X.to_dict("records"), sklearn_model(X, y)
    by_sklearn = microseconds(lambda cells: pipeline.predict(pd.DataFrame([cells])), dicts[:100])
    by_river = microseconds(river_model(X, y).predict_one, dicts)
    for work, rows, transform in (
        ("`standardize`", X, SCALED),
        ("`bins`", X, BINNED),
        ("`bins`, numbers as text such as `1,234.50`", as_text, BINNED),
    ):
        model, given = plaflow_model(rows, y, transform), rows.to_dict("records")
        report(f"one dict, {work}", microseconds(model.predict, given), 50, by_sklearn, by_river)
        assert [model.predict(cells)[0] for cells in given] == model.predict(rows).tolist()


def twenty_rows():
    X, y = customers(40_000, 8000)
    model, river = plaflow_model(X, y, BINNED), river_model(X, y)
    assert sum(map(len, model.preparation.schema.categories.values())) == 40_000
    frames = [X[start : start + 20] for start in range(0, 4000, 20)]
    dicts = [frame.to_dict("records") for frame in frames]
    by_sklearn = microseconds(sklearn_model(X, y).predict, frames[:30])
    by_river = microseconds(lambda rows: list(map(river.predict_one, rows)), dicts)
    for work, function, inputs in (
        ("dicts", model.predict, dicts),
        ("a DataFrame", model.predict, frames),
        ("a DataFrame, `predict_proba`", model.predict_proba, frames),
    ):
        report(f"20 rows, 40,000 categories, {work}", microseconds(function, inputs), 2000, by_sklearn, by_river)


def few_rows():
    print("\n### A few rows\n")
    print("| `predict`, in µs | plaflow | Limit | scikit-learn | River |\n|---|--:|--:|--:|--:|")
    one_row()
    twenty_rows()
