"""A probability is true: of the rows that get 0.6, about 60% are in that class."""

import json

import numpy as np
import pandas as pd
import pytest

import pla_flow
from pla_flow.components.decision import Decision
from pla_flow.model.quality.calibration import with_true_rates
from support import plaflow, predictions, result, run_dir

BALANCED = {"use": "logistic", "class_weight": "balanced"}
LOAD = {"use": "csv", "path": "train.csv", "label": "y"}


def overlapping(shares, count=4000, width=3, seed=0):
    """Give rows whose classes overlap, and have these shares of the rows."""
    centres = np.random.default_rng(0).normal(size=(len(shares), width))
    rng = np.random.default_rng(seed + 1)
    y = rng.choice(len(shares), count, p=shares)
    return pd.DataFrame(centres[y] + rng.normal(size=(count, width))).add_prefix("x").assign(y=y)


@pytest.mark.parametrize("shares", [[0.95, 0.05], [0.8, 0.15, 0.05]])
@pytest.mark.parametrize("calibrate", [False, True])
def test_under_class_weight_the_mean_probability_is_the_true_rate(shares, calibrate):
    rows = overlapping(shares)
    rows.to_csv("train.csv", index=False)
    model = pla_flow.load_model(run_dir(load=LOAD, train=BALANCED, calibrate=calibrate))
    X = rows.drop(columns="y")
    assert model.predict_proba(X).mean(axis=0) == pytest.approx(shares, abs=0.02)
    assert (model.predict(X) == len(shares) - 1).mean() > 0.15  # the weighting still favours the rare class


@pytest.mark.parametrize("shares", [[0.987, 0.013], [0.9, 0.087, 0.013]])
def test_under_class_weight_a_class_with_few_rows_gets_its_true_rate(shares):
    rows = overlapping(shares, width=3)
    X, y = np.column_stack([rows.drop(columns="y"), np.random.default_rng(5).normal(size=(len(rows), 20))]), rows.y
    model = pla_flow.fit("logistic", X, y, class_weight="balanced").model
    assert model.predict_proba(X).mean(axis=0) == pytest.approx(np.bincount(y) / len(y), rel=0.01)


@pytest.mark.parametrize("softmax", [False, True])
def test_true_rates_follow_row_weights_and_pass_over_an_absent_class(softmax):
    rng = np.random.default_rng(0)
    y, weights = rng.choice(3, 2000, p=[0.9, 0.08, 0.02]), rng.integers(0, 4, 2000).astype(float)
    scores = rng.normal(size=(2000, 4)) + 2 * np.eye(4)[y] - [0, 0, 0, 30]
    decision = with_true_rates(Decision(1.0, softmax=softmax), y, scores, weights)
    expected = weights @ np.exp(decision.log_probabilities(scores))
    assert expected == pytest.approx(np.bincount(y, weights, 4), rel=0.002, abs=1e-6)


def test_class_weight_trains_as_row_weights_do_and_corrects_only_the_probabilities():
    rows = overlapping([0.95, 0.05])
    X, y = rows.drop(columns="y"), rows.y.to_numpy()
    balanced = pla_flow.fit("logistic", X, y, class_weight="balanced").model
    weighted = pla_flow.fit("logistic", X, y, row_weights=len(y) / (2 * np.bincount(y)[y])).model
    assert balanced.weights.tolist() == weighted.weights.tolist()
    assert balanced.predict(X).tolist() == weighted.predict(X).tolist()
    assert balanced.predict_proba(X)[:, 1].mean() == pytest.approx(y.mean(), abs=0.005)


@pytest.mark.parametrize("more", [{}, {"select": {"by": "log_loss"}, "sweep": {"train.logistic.l2": [1, 2]}}])
def test_under_class_weight_a_threshold_is_a_true_probability(more):
    overlapping([0.9, 0.1]).to_csv("train.csv", index=False)
    found = pd.DataFrame(predictions(run_dir(load=LOAD, train=BALANCED, threshold=0.3, **more), "train.csv"))
    probability = found.probability.astype(float)
    assert probability.mean() == pytest.approx(0.1, abs=0.015)
    assert ((probability >= 0.3) == (found.prediction == "1")).all()


def assert_calibrated(model, rows):
    rows.to_csv("new.csv", index=False)
    found = pd.DataFrame(predictions(model, "new.csv"))
    probability, is_right = found.probability.astype(float), found.prediction.astype(int) == rows.y
    assert is_right[probability.between(0.5, 0.7)].mean() == pytest.approx(0.6, abs=0.05)
    assert (probability - is_right).groupby(probability // 0.1).sum().abs().sum() / len(rows) < 0.03


@pytest.mark.parametrize("trainer", ["logistic", "multiclass"])
def test_calibrate_gives_true_probabilities_among_many_classes(trainer):
    shares = [1 / 20] * 20
    overlapping(shares, width=8).to_csv("train.csv", index=False)
    model = run_dir(load=LOAD, train={"use": trainer, "max_epochs": 5, "returns": "average"}, calibrate=True)
    assert_calibrated(model, overlapping(shares, 20_000, width=8, seed=1))


def test_calibrate_is_not_certain_of_classes_that_never_overlap():
    rows = overlapping([1 / 3] * 3, 90)
    rows.assign(x0=rows.x0 + 50 * (rows.y == 0), x1=rows.x1 + 50 * (rows.y == 1)).to_csv("train.csv", index=False)
    found = result(load=LOAD, transform="standardize", train="logistic", calibrate=True)
    assert 0.001 < found["train"]["log_loss"] < 0.05


@pytest.mark.slow
def test_the_draft_gives_true_probabilities_for_text_of_many_classes():
    rng = np.random.default_rng(0)
    words = np.array(["".join(letters) for letters in rng.choice(list("abcdefghijklmnop"), (400, 6))])
    y = rng.integers(40, size=12_000)
    own = 10 * y[:, None] + rng.integers(10, size=(len(y), 9))
    chosen = np.where(rng.random(own.shape) < 0.3, own, rng.integers(400, size=own.shape))
    rows = pd.DataFrame({"text": list(map(" ".join, words[chosen])), "y": y})
    rows[:4000].to_csv("train.csv", index=False)
    plaflow("new", "workflow", "train.csv", "-o", "flow.yaml", "--set", "label=y")
    assert_calibrated(run_dir("flow.yaml", "--set", "report=[metrics]"), rows[4000:].reset_index(drop=True))


@pytest.mark.slow
def test_the_draft_is_accurate_and_calibrated_on_banking77(data):
    plaflow("new", "workflow", data / "more/banking77_train.csv.gz", "-o", "flow.yaml")
    run = run_dir("flow.yaml", "--set", "split=null", "--set", "report=[metrics]")
    [model] = json.loads(plaflow("evaluate", run, data / "more/banking77_test.csv.gz", "--json").stdout)["models"]
    assert model["accuracy"] >= 0.90 and model["calibration"]["error"] <= 0.03
