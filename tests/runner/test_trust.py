"""Honest scores, leaks, selection, probabilities and thresholds."""

import csv
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as theirs

import pla_flow
from support import (
    inline,
    metrics,
    plaflow,
    predictions,
    refusal,
    result,
    run_dir,
    start,
    stored,
    wait_until,
    workflow,
    write,
)


def table(count=600, seed=0, signal=1.5, share=0.0):
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame(rng.normal(size=(count, 3)).round(3), columns=["a", "b", "c"])
    return rows.assign(y=np.where(signal * rows["a"] + rng.logistic(size=count) > share, "yes", "no"))


def saved(rows, name="rows.csv", **options):
    rows.to_csv(name, index=False)
    return {"use": "csv", "path": name, **options}


def run(code=0, **keys):
    return plaflow("run", workflow(**keys), code=code)


def predicted(folder):
    return pd.read_csv(next(Path(folder).glob("predictions-*.csv")))


@pytest.mark.parametrize("tied", [False, True])
def test_the_metrics_are_scikit_learns(tied):
    rows = table(share=1).round(0) if tied else table(share=1)
    folder = run_dir(load=saved(rows), split={"test": 0.5}, train="logistic", report=["metrics", "predictions"])
    found, test = stored(folder / "metrics.json")["results"][0]["test"], predicted(folder).query("part == 'test'")
    model, y = pla_flow.load_model(folder), test["label"] == "yes"
    scores, chances = model.decision_function(rows.iloc[test["row"]]), model.predict_proba(rows.iloc[test["row"]])
    expected = {
        "auc": theirs.roc_auc_score(y, scores),
        "average_precision": theirs.average_precision_score(y, scores),
        "balanced_accuracy": theirs.balanced_accuracy_score(test["label"], test["prediction"]),
        "log_loss": theirs.log_loss(y, chances),
        "baseline_accuracy": 1 - y.mean(),
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-12)


def test_among_several_classes_they_are_means_against_the_rest():
    rows = table().assign(y=lambda rows: np.where(rows["b"] > 0.8, "maybe", rows["y"]))
    found = result(load=saved(rows), train="logistic", calibrate=True)["train"]
    chances = pla_flow.load_model("runs/flow/latest").predict_proba(rows)
    assert found["auc"] == pytest.approx(theirs.roc_auc_score(rows["y"], chances, multi_class="ovr"), abs=1e-12)
    assert found["log_loss"] == pytest.approx(theirs.log_loss(rows["y"], chances), abs=1e-12)


def test_a_model_that_never_finds_the_rare_class_is_not_praised():
    load = saved(table(1000).assign(y=["bad"] * 10 + ["good"] * 990, a=lambda rows: rows["c"].to_numpy()[::-1]))
    steps = {"split": {"test": 0.3}, "train": "averaged"}
    done = run(load=load, **steps)
    assert "never predicts 'bad'" in done.stderr and "no better than the baseline" in done.stderr
    words = ("baseline", "AUC", "interval", "finds 0 of the 3 test rows of class 'bad'", "positive class is 'good'")
    assert all(word in done.stdout for word in words)
    assert "`positive: bad`" in refusal(load=load, **steps, require={"test.recall": 0.99})
    run(3, load=load | {"positive": "bad"}, **steps, require={"test.recall": 0.99})


def test_printed_weights_are_named_and_in_the_datas_units():
    rows = pd.DataFrame({"income": [100, 200, 300, 700, 800, 950], "y": list("aaabbb")})
    line = next(
        line
        for line in run(load=saved(rows), transform="standardize", train="pla").stdout.splitlines()
        if "weights" in line
    )
    weight, bias = float(line.split("income ")[1].split(")")[0]), float(line.split("bias ")[1].split(",")[0])
    assert "own units" in line
    assert weight * rows["income"].to_numpy() + bias == pytest.approx(
        pla_flow.load_model("runs/flow/latest").decision_function(rows)
    )


def test_a_right_argmax_is_not_blamed_on_the_boundary():
    said = run(load=inline([[0], [1], [2]], ["a", "b", "c"]), train={"use": "pla", "max_epochs": 1001}).stderr
    assert "did not converge for b" in said and "on the boundary" not in said


def people(count=150):
    return table(count).assign(customer_id=[f"C{i}" for i in range(count)])[["customer_id", "a", "b", "c", "y"]]


@pytest.mark.parametrize(
    ("rows", "word"),
    [
        (pd.concat([people()] * 4).assign(c=np.arange(600) % 37 / 7), "`group: customer_id`"),
        (
            pd.concat([people().assign(customer_id=np.arange(150) * 7)] * 4).assign(c=np.arange(600) % 37 / 7),
            "`group: ",
        ),
        (pd.concat([table()] * 3), "repeat a training row"),
        (table().assign(c=lambda rows: (rows["y"] == "yes") * 5.0 + rows["c"].abs()), "'c' alone gives the label away"),
        (table().assign(c=lambda rows: np.where(rows["y"] == "yes", "left", "stayed")), "'c' alone gives"),
        (people(), None),
        (table().round(0), None),
    ],
)
def test_leaks_are_named_and_sound_data_is_left_alone(rows, word):
    said = run(load=saved(rows), split={"test": 0.25}, train="logistic").stderr
    assert word in said if word else not any(text in said for text in ("repeat", "gives the label"))


def test_the_training_file_is_no_test_file():
    assert "training data too" in refusal(load=saved(table()), test={"path": "./rows.csv"}, train="pla")


@pytest.mark.parametrize("how", [{"test": 0.3}, {"folds": 4}])
def test_a_group_stays_on_one_side(how):
    rows = pd.concat([people()] * 3, ignore_index=True)
    folder = run_dir(
        load=saved(rows), split=how | {"group": "customer_id"}, train="pla", report=["metrics", "predictions"]
    )
    parts = predicted(folder).set_index("row").join(rows["customer_id"]).groupby("customer_id")
    assert parts["part"].nunique().max() == parts["score"].nunique().max() == 1
    sizes = [found["test"]["rows"] for found in stored(folder / "metrics.json")["results"]]
    assert sizes == pytest.approx([450 / how["folds"]] * 4 if "folds" in how else [135], abs=7)


SPY = '''
import numpy as np
import pla_flow

class Spy(pla_flow.Trainer, name="spy"):
    """Scores a row by whether it trained on a row with the same first feature, or a higher one."""

    later: bool = False

    def fit(self, data, context):
        return pla_flow.Fit(Seen(data.X[:, 0], self.later))


class Seen(pla_flow.Model, name="seen"):
    values: np.ndarray
    later: bool

    def decision_function(self, X):
        seen = X[:, 0] <= self.values.max() if self.later else np.isin(X[:, 0], self.values)
        return np.where(seen, 1.0, -1.0)

plaflow_components = pla_flow.hookimpl(lambda: [Spy, Seen])
'''


@pytest.mark.parametrize("key", ["group", "time"])
def test_inner_folds_respect_groups_and_times_too(key):
    days = np.random.default_rng(0).permutation(np.arange(400) // 4)
    rows = table(400).assign(
        a=days + 0.5, c=(pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D")).strftime("%d/%m/%Y")
    )
    steps = {"split": {"folds": 3, key: "c"}, "select": {"by": "recall"}}
    train = {"use": "spy", "later": key == "time"}
    done = pla_flow.run({"plugins": [write("spy.py", SPY)], "load": saved(rows), "train": train, **steps})
    found = stored(done.run_dir / "metrics.json")
    assert found["selection"][0]["value"] == 0 and [r["test"]["recall"] for r in found["results"]] == [0, 0, 0]
    assert stored(done.run_dir / "models/spy.json")["features"] == ["a", "b"]


def test_early_stopping_holds_out_the_latest_rows():
    rows = table(200).assign(day=np.arange(200))[["day", "a", "y"]]
    train = {"use": "pla", "early_stopping": {"fraction": 0.25}}
    folder = run_dir(load=saved(rows), split={"test": 40, "time": "day"}, train=train, report="trace")
    assert pd.read_csv(next(folder.glob("trace*.csv")))["row"].max() < 120


@pytest.mark.parametrize(
    ("days", "cause"), [(["01/02/2024", "02/01/2024"], "month first"), (["2024-01-02", "soon"], "line 3")]
)
def test_times_that_cannot_be_ordered_are_refused(days, cause):
    assert cause in refusal(load=saved(table(40).assign(c=days * 20)), split={"test": 0.5, "time": "c"}, train="pla")


GRID = {
    "train.logistic.l2": [0.01, 0.1, 1, 10, 100],
    "train.logistic.eta": [0.1, 0.3, 1, 3],
    "train.logistic.x0": [0, 1],
}
SELECT = {"train": {"use": "logistic", "max_epochs": 3}, "sweep": GRID, "select": {"by": "auc", "folds": 3}}


@pytest.mark.slow
def test_selecting_on_noise_gains_nothing():
    load = {"use": "blobs", "n": 120, "centres": [[0] * 6, [0] * 6]}
    found = metrics(load=load, split={"test": 0.5}, repeat=60, **SELECT)
    [row] = found["summary"]
    assert row["trials"] == 60 and row["test.auc"]["mean"] == pytest.approx(0.5, abs=0.025)
    assert len(found["selection"]) == 40 and found["selected"] == {key: row[key] for key in ("trainer", "params")}


def test_test_rows_change_neither_the_winner_nor_the_threshold_nor_the_model():
    steps = {"load": saved(table()), **SELECT, "transform": "standardize", "calibrate": True, "threshold": "f1"}
    tests = {f"run{seed}": saved(table(seed=seed, signal=2 - 2 * seed), f"{seed}.csv") for seed in (1, 2)}
    runs = [run_dir(name=name, test=test, **steps) for name, test in tests.items()]  # two names, so no guard
    one, other = ([(file.name, file.read_text()) for file in folder.glob("models/*")] for folder in runs)
    assert one == other and len(one) == 1
    assert list(predictions(runs[0], "1.csv")[0]) == ["prediction", "score", "probability"]
    assert "identical" in plaflow("reproduce", runs[0]).output
    plaflow("report", runs[0], "thresholds", "predictions")


@pytest.mark.slow
def test_selection_gives_the_same_on_all_cores_and_after_a_kill():
    file = workflow(
        load=saved(table(3000)), split={"test": 0.2}, **SELECT | {"train": {"use": "logistic", "max_epochs": 150}}
    )
    with start("run", file, "--jobs", 1) as running:
        wait_until(
            lambda: any(path.read_text().count("\n") > 5 for path in Path().glob("runs/flow/2*/.validation.jsonl"))
        )
        running.kill()
    resumed = metrics(file, "--resume", "--jobs", 2)
    assert len(json.loads(plaflow("runs", "list", "--json").stdout)) == 1 and resumed == metrics(file)


def test_a_candidate_that_fails_is_passed_over():
    done = run(load=saved(table()), train="adaline", sweep={"train.adaline.eta": [50, 0.01]}, select={})
    assert "could not be selected" in done.stderr and stored("runs/flow/latest/metrics.json")["selected"]["params"] == {
        "train.adaline.eta": 0.01
    }


def test_calibrated_probabilities_are_true_ones():
    model = run_dir(load=saved(table(4000)), train="averaged", calibrate=True)
    new = table(500, seed=1)
    found = [float(row["probability"]) for row in predictions(model, saved(new, "new.csv")["path"])]
    assert found == pytest.approx(1 / (1 + np.exp(-1.5 * new["a"].to_numpy())), abs=0.07)


@pytest.mark.parametrize(("threshold", "metric"), [({"recall": 0.9}, "recall"), ({"precision": 0.7}, "precision")])
def test_a_threshold_holds_on_new_rows(threshold, metric):
    found = result(load=saved(table(8000, share=1.5)), split={"test": 0.5}, train="logistic", threshold=threshold)
    assert found["test"][metric] == pytest.approx(threshold[metric], abs=0.04)


def test_a_number_is_a_probability_where_there_are_any():
    rows = predictions(run_dir(load=saved(table()), train="logistic", threshold=0.2), "rows.csv")
    assert all((row["prediction"] == "yes") == (float(row["probability"]) >= 0.2) for row in rows)
    rows = predictions(run_dir(load=saved(table()), train="averaged", threshold=-2), "rows.csv")
    assert all((row["prediction"] == "yes") == (float(row["score"]) >= -2) for row in rows)


@pytest.mark.slow
def test_the_recall_asked_for_holds_on_bad_loans(data):
    load = {"use": "csv", "path": data / "more/lending_club.csv", "positive": "bad"}
    steps = {"transform": ["impute", "standardize"], "train": "logistic", "threshold": {"recall": 0.8}}
    [row] = metrics(load=load, split={"test": 0.2}, repeat=10, **steps)["summary"]
    assert row["test.recall"]["mean"] == pytest.approx(0.8, abs=0.05)


def test_out_of_fold_predictions_and_thresholds_agree_with_the_results():
    folder = run_dir(
        load=saved(table()),
        split={"folds": 3},
        train="logistic",
        threshold="f1",
        report=["metrics", "predictions", "thresholds"],
    )
    rows, results = predicted(folder), stored(folder / "metrics.json")["results"]
    assert sorted(rows["row"]) == list(range(600)) and (~rows["correct"]).sum() == sum(
        r["test"]["errors"] for r in results
    )
    for line in list(csv.DictReader((folder / "thresholds-logistic.csv").read_text().splitlines()))[::40]:
        flagged = rows["label"][rows["score"] >= float(line["threshold"])]
        assert float(line["precision"]) == pytest.approx((flagged == "yes").mean())


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"select": {"by": "log_loss"}}, "calibrate: true"),
        ({"require": {"train.log_loss": {"max": 1}}}, "calibrate: true"),
        ({"threshold": "f1"}, "needs two"),
        ({"threshold": {"recall": 0.5, "precision": 0.5}}, "either"),
        ({"select": {}, "sweep": {"load.positive": ["setosa", "virginica"]}}, "share their rows"),
        ({"select": {"folds": 500}}, "too few rows"),
    ],
)
def test_what_cannot_be_chosen_is_refused(keys, cause):
    assert cause in refusal(load="iris", train="pla", **keys)


@pytest.mark.slow
def test_a_cluster_selects_as_one_process_does():
    from distributed import LocalCluster

    file = workflow(load=saved(table(200)), split={"folds": 2}, **SELECT, calibrate=True, threshold="f1")
    with LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        assert metrics(file, "--cluster", cluster.scheduler_address) == metrics(file, "--jobs", 1)
