"""`evaluate`, as a command and from Python."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import pla_flow
from support import plaflow, run_dir


def loans(seed, count=800):
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame({"debt": rng.normal(size=count).round(3), "age": rng.normal(size=count).round(3)})
    rows["region"] = rng.choice(["north", "south"], count)
    rows["day"] = (pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 90, count), "D")).strftime("%d/%m/%Y")
    return rows.assign(late=np.where(rng.logistic(size=count) < 2 * rows["debt"] + rows["age"] - 1, "yes", "no"))


def trained(name, rows=None, **load):
    (loans(0) if rows is None else rows).to_csv(f"{name}.csv", index=False)
    return run_dir(name=name, load={"use": "csv", "path": f"{name}.csv", **load}, train="logistic")


def evaluated(*arguments, rows):
    rows.to_csv("new.csv", index=False)
    return json.loads(plaflow("evaluate", *arguments, "new.csv", "--json").stdout)


def test_the_scores_and_groups_are_those_of_scikit_learn():
    model, new = trained("all"), loans(1)
    said, is_late = pla_flow.load_model(model).predict_proba(new)[:, 1], new["late"] == "yes"
    [found] = evaluated(model, "--by", "region", rows=new)["models"]
    assert found["auc"] == pytest.approx(metrics.roc_auc_score(is_late, said))
    assert found["log_loss"] == pytest.approx(metrics.log_loss(is_late, said))
    assert found["calibration"]["probability"] == pytest.approx(said.mean())
    assert found["calibration"]["error"] < 0.06
    north = new["region"] == "north"
    assert list(found["groups"]) == ["north", "south"]
    assert found["groups"]["north"]["f1"] == pytest.approx(metrics.f1_score(is_late[north], said[north] > 0.5))
    for data in (new, "new.csv"):
        assert pla_flow.evaluate(model, data, by="region")["models"] == [found]


@pytest.mark.slow
@pytest.mark.parametrize("classes", [2, 3])
def test_the_intervals_hold_the_truth_95_times_in_100(classes):
    rng = np.random.default_rng(0)

    def drawn(count):
        y = rng.integers(0, classes, count)
        return rng.normal(size=(count, 3)) + np.eye(3)[y], y

    fit = pla_flow.fit("logistic", *drawn(300))
    [truth] = pla_flow.evaluate(fit, *drawn(100_000))["models"]
    samples = [pla_flow.evaluate(fit, *drawn(250))["models"][0]["intervals"] for _ in range(200)]
    for metric in samples[0]:
        held = np.mean([low <= truth[metric] <= high for low, high in (sample[metric] for sample in samples)])
        assert 0.9 <= held <= 0.99, metric


def test_the_interval_of_precision_goes_by_the_rows_that_are_predicted_positive():
    model, new = trained("all"), loans(1)
    is_flagged = pla_flow.load_model(model).predict(new) == "yes"
    wrong = new[is_flagged & (new["late"] == "no")]
    for count, high in ((0, 1), (2, 0.658)):
        [found] = evaluated(model, rows=pd.concat([new[~is_flagged], wrong[:count]]))["models"]
        assert found["intervals"]["precision"] == pytest.approx([0, high], abs=0.001)


def test_a_group_with_no_positive_row_has_no_recall():
    model = trained("all")
    assert evaluated(model, "--by", "late", rows=loans(1))["models"][0]["groups"]["no"]["intervals"]["recall"] == [0, 1]
    [line] = [
        line for line in plaflow("evaluate", model, "new.csv", "--by", "late").stdout.split("\n") if line[:3] == "no "
    ]
    assert line.split()[7:9] == ["-", "-"]


def test_the_spellings_of_one_number_are_one_group_as_they_are_in_a_split():
    rows = loans(1).assign(branch=["7", "7.0", "07", "8"] * 200)
    groups = evaluated(trained("all"), "--by", "branch", rows=rows)["models"][0]["groups"]
    assert {name: group["rows"] for name, group in groups.items()} == {"7": 400, "07": 200, "8": 200}


def test_a_broken_column_is_mentioned():
    model, new = trained("all"), loans(1)
    assert not evaluated(model, rows=new)["notes"]
    [note] = evaluated(model, rows=new.assign(debt=new["debt"] * 100))["notes"]
    assert "'debt' is about" in note and "times larger" in note


def test_a_date_goes_by_month_and_a_doubtful_one_is_refused():
    model, new = trained("all"), loans(1)
    new.loc[0, "day"] = None
    groups = evaluated(model, "--by", "day", rows=new)["models"][0]["groups"]
    assert list(groups) == ["2024-01", "2024-02", "2024-03", "(missing)"]
    assert groups["2024-02"]["rows"] == new["day"].str.contains("/02/").sum()
    new.assign(day=["01/02/2024", "01/03/2024"] * 400).to_csv("new.csv", index=False)
    assert "--set 'dates=" in plaflow("evaluate", model, "new.csv", "--by", "day", code=2).stderr
    said = plaflow("evaluate", model, "new.csv", "--by", "day", "--set", 'dates={day: "%d/%m/%Y"}').stdout
    assert "2024-02" in said and "2024-03" in said


def test_only_a_real_difference_is_beyond_chance():
    models = trained("all"), trained("poor", features=["age"]), trained("twin", loans(5), positive="no")
    _, poor, twin = evaluated(*models, rows=loans(1))["models"]
    assert all(found["beyond_chance"] and not found["better"] for found in poor["against_first"].values())
    assert not any(found["beyond_chance"] for found in twin["against_first"].values())
    assert "model 2 is worse, beyond chance" in plaflow("evaluate", *models, "new.csv", "--by", "region").stdout


@pytest.mark.parametrize("choice, rows", [({"positive": "c"}, 90), ({"positive": "c", "negative": "b"}, 60)])
def test_classes_are_joined_or_left_out_as_in_training(choice, rows):
    table = pd.DataFrame({"x": np.repeat([-6, -3, 3], 30) + np.linspace(0, 1, 90), "kind": np.repeat([*"abc"], 30)})
    [found] = evaluated(trained("some", table, **choice), rows=table)["models"]
    assert (found["rows"], found["accuracy"]) == (rows, 1)


@pytest.mark.parametrize(
    "change, more, message",
    [
        (lambda rows: rows.drop(columns="late"), [], "late"),
        (lambda rows: rows.assign(late="maybe"), [], "line 2: the label 'maybe'"),
        (lambda rows: rows.assign(late=[None, *rows["late"][1:]]), [], "drop_missing"),
        (lambda rows: rows, ["--by", "town"], "--by"),
        (lambda rows: rows, ["--by", "debt"], "different values"),
    ],
)
def test_bad_input_is_refused(change, more, message):
    change(loans(1, 2000)).to_csv("new.csv", index=False)
    assert message in plaflow("evaluate", trained("all"), "new.csv", *more, code=2).stderr
