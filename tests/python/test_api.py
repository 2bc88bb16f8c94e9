import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.linear_model import Perceptron
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import pla_flow
from pla_flow.sklearn import Classifier
from support import EXAMPLES, predictions, stored, write

X, Y = load_iris(return_X_y=True)
SHORT = {"max_epochs": 20}
TRAINERS = dict.fromkeys(("pla", "pocket", "averaged", "voted", "dual", "multiclass", "passive_aggressive"), SHORT)
TRAINERS |= {"logistic": SHORT, "pegasos": SHORT, "winnow": SHORT, "least_squares": {}, "additive": {}}
TRAINERS["adaline"] = SHORT | {"eta": 2e-5}  # some checks have unscaled features
TRAINERS["rcd"] = SHORT | {"searches": 20}  # `max_margin` is left out: it refuses classes that overlap


def test_run_gives_results_models_and_figures():
    run = pla_flow.run(EXAMPLES / "iris.yaml", set={"repeat": 3})
    assert run.status == "ok" and run.results == stored(run.run_dir / "metrics.json")["results"]
    assert run.frame["test.accuracy"].tolist() == [result["test"]["accuracy"] for result in run.results]
    assert run.models["pla"].predict([[5, 1.4], [7, 6]]).tolist() == ["setosa", "not setosa"]
    assert run.figures["playback-pla"]._repr_png_().startswith(b"\x89PNG") and "<table" in run._repr_html_()


def test_run_takes_a_mapping_and_raises_what_the_command_would_say():
    assert pla_flow.run({"load": {"use": "inline", "rows": np.eye(3)}, "train": "pla"}).results[0]["converged"]
    with pytest.raises(pla_flow.WorkflowError, match="Did you mean 'eta'"):
        pla_flow.run({"load": "iris", "train": {"use": "pla", "etta": 1}})


def test_fit_takes_a_frame_with_text_and_answers_in_its_labels():
    frame = pd.DataFrame({"size": [1, 2, 8, 9], "colour": ["red", None, "red", "blue"]})
    model = pla_flow.fit("pla", frame, pd.Series([False, False, True, True])).model
    assert model.predict(frame[["colour", "size"]].assign(extra=0)).tolist() == [False, False, True, True]
    assert len(model.weights) == 4


@pytest.mark.parametrize(
    ("X", "y", "expected"),
    [
        ([[1], [np.nan]], [0, 1], "row 2, column 'c0'"),
        ([[1], [np.inf]], [0, 1], "infinite"),
        ([[1], [2], [3], [np.nan]], [0, 1, 1, 0], "row 4, column 'c0'"),
        ([[1], [2]], [0, None], "row 2: the label is missing"),
        ([[1], [2], [3]], [0, 1, np.nan], "row 3: the label is missing"),
        ([[1], [2]], [1, 1], "one class"),
        ([[1], [2]], [1], "2 rows need"),
        ([1, 2], [0, 1], "rows and columns"),
        ([["a"], ["b"]], [0, 1], "numbers"),
    ],
)
@pytest.mark.parametrize("limit", ["max_updates", "max_epochs"])
def test_fit_refuses_bad_arrays(X, y, expected, limit):
    with pytest.raises(pla_flow.DataError, match=expected):
        pla_flow.fit("pla", X, y, **{limit: 1})


@pytest.mark.slow_except("[pla]", "least_squares")
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("trainer", TRAINERS)
def test_the_adapter_passes_check_estimator(trainer):
    excused = {f"check_sample_weight_equivalence_on_{kind}_data": "order matters" for kind in ("dense", "sparse")}
    assert len(check_estimator(Classifier(trainer, TRAINERS[trainer]), expected_failed_checks=excused)) > 40


def test_sample_weight_is_row_weights():
    weights = np.arange(150) % 3
    expected = pla_flow.fit("pla", X, Y, row_weights=weights, max_epochs=1).model.weights.tolist()
    assert Classifier("pla", {"max_epochs": 1}).fit(X, Y, weights).coef_.tolist() == expected
    assert Classifier().partial_fit(X, Y, [0, 1, 2], weights).coef_.tolist() == expected


def test_only_a_trainer_that_can_continue_has_partial_fit():
    assert [hasattr(Classifier(name), "partial_fit") for name in ("pla", "voted", "dual")] == [True, False, False]


PETS = pd.DataFrame({"pet": ["cat", "cat", "dog", "dog"], "size": [1, 2, 8, 9], "coat": ["red", "tan", "red", "tan"]})


def test_a_model_takes_dicts():
    model = pla_flow.fit("pla", PETS[["size", "coat"]], PETS["pet"]).model
    rows = [{"coat": "red", "size": 1}, {"size": 9, "coat": "tan", "other": 0}]
    assert model.predict(rows[0]).tolist() == ["cat"]
    assert model.predict(rows).tolist() == model.predict(PETS[::3].to_dict("list")).tolist() == ["cat", "dog"]
    with pytest.raises(pla_flow.DataError, match="size"):
        model.predict({"coat": "red"})


def test_run_takes_a_frame_and_knows_it_by_its_contents():
    def run(frame, **more):
        flow = {"load": {"use": frame, "label": "pet"}, "test": frame[1:3], "train": "pla"}
        return pla_flow.run(flow, if_changed=True, **more)

    first = run(PETS)
    assert first.results[0]["test"]["rows"] == 2 and first.models["pla"].predict(PETS).tolist() == list(PETS["pet"])
    PETS.to_csv("pets.csv", index=False)
    assert [row["prediction"] for row in predictions(first.run_dir, "pets.csv")] == list(PETS["pet"])
    assert [run(frame).status for frame in (PETS.copy(), PETS.assign(size=[1, 2, 8, 7]))] == ["unchanged", "ok"]


def test_run_takes_a_dataset():
    run = pla_flow.run({"load": pla_flow.Dataset(X[:100], Y[:100]), "train": "pla", "repeat": 2}, jobs=2)
    assert [result["train"]["accuracy"] for result in run.results] == [1, 1]


@pytest.mark.slow
def test_a_frame_reaches_workers_that_are_spawned(monkeypatch):
    monkeypatch.setattr("pla_flow.execution.local.CAN_FORK", False)
    flow = {"load": {"use": PETS, "label": "pet"}, "train": "pla", "repeat": 2}
    assert pla_flow.run(flow, jobs=2).results == pla_flow.run(flow, jobs=1).results


def test_run_works_inside_a_pool():
    script = """
import multiprocessing, pla_flow
def work(seed):
    return pla_flow.run({"load": "line", "train": "pla", "repeat": 3, "seed": seed}, jobs=2).status
if __name__ == "__main__":
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.map(work, [1]) == ["ok"]
"""
    subprocess.run([sys.executable, write("script.py", script)], check=True)


def test_the_adapter_works_in_a_pipeline_and_a_search():
    grid = {"classifier__trainer": ["pla", "pocket"], "classifier__options__max_updates": [1, 500]}
    search = GridSearchCV(make_pipeline(StandardScaler(), Classifier()), grid, cv=3).fit(X, Y)
    assert search.best_params_["classifier__options__max_updates"] == 500 and search.best_score_ > 0.85


def test_the_adapter_takes_a_local_plugin():
    classifier = Classifier("centroid", {"shift": 0.5}, plugins=(str(EXAMPLES / "centroid.py"),))
    assert classifier.fit(X[:100], Y[:100]).score(X[:100], Y[:100]) == 1


def test_partial_fit_matches_scikit_learn():
    ours, theirs = Classifier(), Perceptron(shuffle=False)
    for rows in np.array_split(np.random.default_rng(0).permutation(150), 30):
        for classifier in (ours, theirs):
            classifier.partial_fit(X[rows], Y[rows], classes=[0, 1, 2])
    assert (ours.coef_.tolist(), ours.intercept_.tolist()) == (theirs.coef_.tolist(), theirs.intercept_.tolist())
