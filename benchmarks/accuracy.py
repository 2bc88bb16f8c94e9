"""The drafted workflow beside CatBoost, EBM and logistic regression, on the same held-out rows."""

import subprocess
import time
from pathlib import Path

import numpy as np
import pandas as pd
from data_sets import SETS
from harness import PLAFLOW, misses
from inputs import DATA, SEED
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import StratifiedShuffleSplit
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
    began = time.process_time()
    run = pla_flow.run("train.yaml", set={"split": None, "report": []})
    seconds, [model] = time.process_time() - began, run.models.values()
    return model.predict_proba(new)[:, np.argsort(model.classes)], seconds


def fitted(build):
    def probabilities(X, y, new):
        began = time.process_time()
        model = build(X).fit(X, y)
        seconds = time.process_time() - began
        return model.predict_proba(new), seconds

    return probabilities


def logistic(X):
    numbers, texts = X.select_dtypes("number").columns, X.select_dtypes("category").columns
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), numbers), (OneHotEncoder(handle_unknown="ignore"), texts)
    )
    return make_pipeline(columns, LogisticRegression(max_iter=2000))


def catboost(X):
    from catboost import CatBoostClassifier

    categories = list(X.select_dtypes("category"))
    return CatBoostClassifier(cat_features=categories, thread_count=1, verbose=0, allow_writing_files=False)


def ebm(_):
    from interpret.glassbox import ExplainableBoostingClassifier

    return ExplainableBoostingClassifier(outer_bags=4, n_jobs=1)


CONTESTANTS = {
    "plaflow": drafted,
    "CatBoost": fitted(catboost),
    "EBM": fitted(ebm),
    "logistic regression": fitted(logistic),
}


def accuracy():
    print(f"\n### Held-out AUC\n\n| Data | {' | '.join(CONTESTANTS)} |\n|---|--:|--:|--:|--:|")
    found = []
    for name, (file, label) in SETS.items():
        (X, y), splits = frame_of(file, label), []
        for train, test in StratifiedShuffleSplit(3 if len(y) < 2000 else 1, test_size=0.3, random_state=SEED).split(
            X, y
        ):
            answers = (contestant(X.iloc[train], y[train], X.iloc[test]) for contestant in CONTESTANTS.values())
            splits.append([(roc_auc_score(y[test], p[:, 1]), log_loss(y[test], p), seconds) for p, seconds in answers])
        found.append(np.mean(splits, axis=0).T)
        print(f"| {name} | {' | '.join(f'{auc:.3f}' for auc in found[-1][0])} |", flush=True)
        misses.extend([f"{name} against logistic regression"] * int(found[-1][0, 0] < found[-1][0, 3] - 0.01))
    aucs, losses, seconds = np.mean(found, axis=0)
    print(f"| **mean** | {' | '.join(f'{auc:.4f}' for auc in aucs)} |")
    print(f"| mean log loss | {' | '.join(f'{loss:.4f}' for loss in losses)} |")
    print(f"| CPU seconds a fit | {' | '.join(f'{one:.2f}' for one in seconds)} |")
    targets = {
        "mean AUC": aucs[0] == aucs.max(),
        "mean log loss": losses[0] == losses.min(),
        "a fifth of CatBoost's time": 5 * seconds[0] <= seconds[1],
        "a tenth of EBM's time": 10 * seconds[0] <= seconds[2],
    }
    misses.extend(name for name, is_met in targets.items() if not is_met)
