"""The benchmarks' data. SEED draws other data of the same shapes."""

import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from scipy import sparse

DATA = Path(__file__).parents[2] / "shared" / "data"
SEED = int(os.environ.get("SEED", 0))


def points(rows, width, noise=0.0, classes=2):
    """Gaussian rows labelled by random hyperplanes, with a share of the labels changed."""
    rng = np.random.default_rng([SEED, rows, width])
    X = rng.standard_normal((rows, width))
    scores = X @ rng.standard_normal((width, classes))
    y = scores.argmax(axis=1)
    return X, np.where(rng.random(rows) < noise, (y + 1) % classes, y)


def sparse_points(rows, width):
    """About 50 values a row, and 5% of the labels changed."""
    rng = np.random.default_rng(SEED)
    X = sparse.random_array((rows, width), density=50 / width, format="csr", rng=rng)
    y = ((X @ rng.standard_normal(width) > 0) ^ (rng.random(rows) < 0.05)).astype(int)
    X.indices, X.indptr = X.indices.astype(np.int32), X.indptr.astype(np.int32)
    return X, y


def csv_file(rows, width=20):
    if not (path := Path(f"rows-{rows}x{width}.csv")).exists():
        X, y = points(rows, width, 0.05)
        pd.DataFrame(X.round(6)).add_prefix("x").assign(label=y).to_csv(path, index=False)
    return path


def workflow(name, **keys):
    (path := Path(f"{name}.yaml")).write_text(json.dumps(keys, default=str))
    return path


def metrics(output):
    return json.loads((Path(json.loads(output)["run_dir"]) / "metrics.json").read_text())


def business_rows(rows, part=0):
    """An id, a date, 8 numbers (one with gaps), 6 categories of 5 to 300 values, and a label."""
    fixed, rng = np.random.default_rng(SEED), np.random.default_rng([SEED, rows, part])
    days = pd.date_range("2020-01-01", periods=1500).strftime("%Y-%m-%d").to_numpy()
    table = {"id": np.arange(part * rows, (part + 1) * rows), "date": rng.choice(days, rows)}
    X, score = rng.standard_normal((8, rows)), 0.5 * rng.logistic(size=rows)
    score += fixed.standard_normal(8) @ X
    table |= {"amount": np.exp(7 + X[0]).round(2), "balance": (5000 * X[1]).round(2)}
    table |= {"age": (45 + 12 * X[2]).astype(int), "visits": (20 + 4 * X[3]).astype(int)}
    table |= {f"rate{at}": X[at].round(4) for at in range(4, 8)}
    table["rate7"][rng.random(rows) < 0.05] = np.nan
    for name, count in {"plan": 5, "channel": 8, "region": 20, "job": 50, "product": 120, "city": 300}.items():
        codes = rng.integers(count, size=rows)
        table[name] = np.array([f"{name}_{code}" for code in range(count)], dtype=object)[codes]
        score += 0.5 * fixed.standard_normal(count)[codes]
    return pl.DataFrame(table | {"label": np.where(score > 0, "yes", "no")}, nan_to_null=True)


def business_file(rows, style="plain"):
    if (path := Path(f"business-{rows}-{style}.csv")).exists():
        return path
    size = min(rows, 1_000_000)
    options = {"separator": ";", "decimal_comma": True} if style == "semicolons" else {}
    money = {"dollars": "${:.2f}".format, "thousands": "{:,.2f}".format}.get(style)
    with path.open("wb") as file:
        file.write(b"Customer export\n\n" * (style == "title"))
        for part in range(rows // size):
            table = business_rows(size, part)
            if money:
                table = table.with_columns(amount=pl.Series(map(money, table["amount"])))
            table.write_csv(file, include_header=part == 0, **options)
        file.write((b"Total" + b"," * 16 + b"\n") * (style == "total"))
    return path


def libsvm_file(rows, width, per_row=50):
    rng = np.random.default_rng([SEED, rows, width])
    places = np.sort(rng.integers(width - per_row, size=(rows, per_row)), axis=1) + np.arange(per_row)
    values = rng.random((rows, per_row)).round(4)
    y = (values * rng.standard_normal(width)[places]).sum(axis=1) + 0.3 * rng.standard_normal(rows) > 0
    pairs = np.stack([places + 1, values], axis=2).reshape(rows, -1)
    np.savetxt(path := Path(f"rows-{rows}x{width}.svm"), np.column_stack([2 * y - 1, pairs]), "%d" + " %d:%g" * per_row)
    return path


def curves_file(rows):
    """10 numbers with curved effects, of which two also act together, and 4 categories."""
    if (path := Path(f"curves-{rows}.csv")).exists():
        return path
    fixed, rng = np.random.default_rng(SEED), np.random.default_rng([SEED, rows])
    X = rng.standard_normal((10, rows))
    score = np.sin(2 * X[0]) + 0.5 * X[1] ** 2 + (X[2] > 0.5) + np.abs(X[3]) + 0.8 * X[4] * X[5] + 0.5 * X[6] - 2
    table = {f"x{at}": column.round(4) for at, column in enumerate(X)}
    for name, count in {"plan": 4, "region": 12, "job": 40, "shop": 150}.items():
        codes = rng.integers(count, size=rows)
        table[name] = np.array([f"{name}_{code}" for code in range(count)], dtype=object)[codes]
        score += 0.5 * fixed.standard_normal(count)[codes]
    pl.DataFrame(table | {"label": np.where(score + rng.logistic(size=rows) > 0, "yes", "no")}).write_csv(path)
    return path
