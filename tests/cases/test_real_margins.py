import numpy as np
import pytest
from sklearn.linear_model import Perceptron
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from pla_flow import Context
from pla_flow_plugins.loaders.csv import Csv
from support import TRUTHS, inspect, metrics, result, run_dir, stored

PROBLEMS = [(name, problem) for name, truth in TRUTHS.items() for problem in truth.get("separable", [])]
# Each file's training errors under logistic regression.
NOISY = {
    "hw1_18_train.dat": 50,
    "data_banknote_authentication.txt": 11,
    "ionosphere.csv": 22,
    "breast-cancer-wisconsin.data": 21,
    "pima_diabetes.csv": 167,
    "spambase.data": 316,
}


def verdict(data, name, **options):
    label = {} if TRUTHS[name]["label"] == "label" else {"label": TRUTHS[name]["label"]}
    load = {"use": inspect(data / name, **label)["loader"], "path": data / name, **label, **options}
    if TRUTHS[name]["missing_cells"]:
        load["drop_missing"] = True
    folder = run_dir(load=load, train={"use": "pla", "max_updates": 0}, report="separability")
    return stored(folder / "separability.json")["results"][0]


@pytest.mark.parametrize(("name", "problem"), PROBLEMS)
def test_each_verdict(data, name, problem):
    positive, negative = problem.split(" vs ")
    found = verdict(data, name, positive=positive, negative=None if negative == "rest" else negative)
    assert found["separable"] is TRUTHS[name]["separable"][problem]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("lihang_2_1.txt", {"radius": 5.09902, "margin": 0.4714045, "mistake_bound": 117}),
        ("hw1_15_train.dat", {"radius": 2.05053, "margin": 0.06645797, "mistake_bound": 952}),
        ("sonar.all-data", {"radius": 4.05347, "margin": 0.001079313, "mistake_bound": 1.410454e7}),
        ("wdbc_kaggle.csv", {"margin": 4.137073e-5}),
    ],
)
def test_radius_margin_and_bound(data, name, expected):
    found = verdict(data, name)
    assert {key: found[key] for key in expected} == pytest.approx(expected, rel=1e-4)


def test_max_margin_separates_sonar(data):
    found = result(load={"use": "csv", "path": data / "sonar.all-data"}, train="max_margin")
    assert found["converged"] and found["train"]["errors"] == 0


def noisy(data, name, **steps):
    return metrics(load={"use": "csv", "path": data / name, "drop_missing": True}, transform="standardize", **steps)


@pytest.mark.slow
def test_rcd_beats_the_pocket_and_logistic_regression(data):
    total = 0
    for name, logistic in NOISY.items():
        pocket, rcd = (found["train"]["errors"] for found in noisy(data, name, train=["pocket", "rcd"])["results"])
        assert rcd <= pocket and rcd < logistic
        total += rcd
    assert total <= 500


def test_averaged_errs_30_percent_less_than_scikit_learn_on_held_out_rows(data):
    ours, theirs = [], []
    for name in NOISY:
        ours.append(noisy(data, name, split={"folds": 5}, train="averaged")["summary"][0]["test.error_rate"]["mean"])
        rows = Csv(path=data / name, drop_missing=True).load(Context()).dataset()
        peer, folds = make_pipeline(StandardScaler(), Perceptron()), StratifiedKFold(5, shuffle=True, random_state=0)
        theirs.append(1 - cross_val_score(peer, rows.X, rows.y, cv=folds).mean())
    assert np.mean(ours) <= 0.7 * np.mean(theirs), (ours, theirs)
