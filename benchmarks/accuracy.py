"""The drafted workflow beside logistic regression, gradient boosting and EBM, on the same outer folds."""

import subprocess
import time
from pathlib import Path

import numpy as np
import pandas as pd
from data_sets import SETS
from harness import PLAFLOW, misses
from inputs import DATA, SEED
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import pla_flow
from pla_flow_plugins.loaders.csv import Csv
from pla_flow_plugins.loaders.excel import Excel


def frame_of(file, label):
    """Every contestant gets the columns that plaflow reads."""
    table = (Excel if file.endswith(".xlsx") else Csv)(path=DATA / file, label=label).load(pla_flow.Context())
    columns = dict(zip(table.number_names, table.numbers.whole().T, strict=True))
    columns |= {column.name: pd.Categorical.from_codes(column.codes, column.values) for column in table.categories}
    return pd.DataFrame(columns), table.y


def drafted(X, y, new):
    """Draft from the training rows alone, and train on all of them."""
    X.assign(outcome=y).to_csv("train.csv", index=False)
    Path("train.yaml").unlink(missing_ok=True)
    draft = [*PLAFLOW, "new", "workflow", "train.csv", "--set", "header=true", "--set", "last_row_is_data=true"]
    subprocess.run(draft, check=True, capture_output=True)
    began = time.perf_counter()
    run = pla_flow.run("train.yaml", set={"split": None, "report": []})
    seconds, [model] = time.perf_counter() - began, run.models.values()
    return model.decision_function(new) * (1 if model.classes[1] == 1 else -1), seconds


def fitted(build):
    def scores(X, y, new):
        began = time.perf_counter()
        model = build(X).fit(X, y)
        seconds = time.perf_counter() - began
        return model.predict_proba(new)[:, 1], seconds

    return scores


def logistic(X):
    numbers, texts = X.select_dtypes("number").columns, X.select_dtypes("category").columns
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), numbers), (OneHotEncoder(handle_unknown="ignore"), texts)
    )
    return make_pipeline(columns, LogisticRegression(max_iter=2000))


def ebm(_):
    from interpret.glassbox import ExplainableBoostingClassifier

    return ExplainableBoostingClassifier(interactions=0)


CONTESTANTS = {
    "plaflow": drafted,
    "logistic regression": fitted(logistic),
    "boosting": fitted(lambda _: HistGradientBoostingClassifier(random_state=0)),
    "EBM": fitted(ebm),
}


def accuracy():
    print(f"\n### Held-out AUC over 4 folds\n\n| Data | {' | '.join(CONTESTANTS)} |\n|---|--:|--:|--:|--:|")
    found = []
    for name, (file, label) in SETS.items():
        (X, y), folds = frame_of(file, label), []
        for train, test in StratifiedKFold(4, shuffle=True, random_state=SEED).split(X, y):
            answers = (contestant(X.iloc[train], y[train], X.iloc[test]) for contestant in CONTESTANTS.values())
            folds.append([(roc_auc_score(y[test], scores), seconds) for scores, seconds in answers])
        found.append(np.mean(folds, axis=0).T)
        print(f"| {name} | {' | '.join(f'{auc:.3f}' for auc in found[-1][0])} |", flush=True)
        misses.extend([f"{name} against logistic regression"] * int(found[-1][0, 0] < found[-1][0, 1] - 0.01))
    aucs, seconds = np.mean(found, axis=0)
    print(f"| **mean** | {' | '.join(f'{auc:.4f}' for auc in aucs)} |")
    print(f"| seconds a fit | {' | '.join(f'{one:.2f}' for one in seconds)} |")
    misses.extend(
        ["mean AUC"] * int(aucs[0] < aucs.max()) + ["a fifth of EBM's time"] * int(5 * seconds[0] > seconds[3])
    )
