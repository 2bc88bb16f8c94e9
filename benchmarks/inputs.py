"""The benchmarks' data. SEED draws other data of the same shapes."""

import json
import os
from pathlib import Path

import numpy as np
import pandas as pd

DATA = Path(__file__).parents[2] / "shared" / "data"
SEED = int(os.environ.get("SEED", 0))


def points(rows, width, noise=0.0, classes=2):
    """Gaussian rows labelled by random hyperplanes, with a share of the labels changed."""
    rng = np.random.default_rng([SEED, rows, width])
    X = rng.standard_normal((rows, width))
    scores = X @ rng.standard_normal((width, classes))
    y = scores.argmax(axis=1)
    return X, np.where(rng.random(rows) < noise, (y + 1) % classes, y)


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
