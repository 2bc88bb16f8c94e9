"""New rows need only the columns that the model uses."""

import numpy as np
import pandas as pd
import pytest

import pla_flow
from support import plaflow, predictions, run_dir

RNG = np.random.default_rng(0)
COUNT = 300
ROWS = pd.DataFrame(
    {
        "noise": RNG.normal(size=COUNT).round(2),
        "shop": RNG.choice(["web", "till"], COUNT),
        "debt": RNG.uniform(0, 10, COUNT).round(2),
        "day": RNG.choice(pd.date_range("2024-01-01", periods=90).strftime("%Y-%m-%d"), COUNT),
        "note": [" ".join(RNG.choice(["late", "fine", "very", "parcel"], 6)) for _ in range(COUNT)],
        "tags": RNG.choice(["a,b", "b,c", "a"], COUNT),
        "plan": RNG.choice(["gold", "basic"], COUNT),
    }
)
LATE = np.where(ROWS["debt"] + 5 * (ROWS["plan"] == "gold") + RNG.logistic(size=COUNT) > 7, "yes", "no")
SPOILT = ROWS.assign(noise="broken", shop="new", day="never")


def trained(most):
    ROWS.assign(late=LATE).to_csv("train.csv", index=False)
    load = {"use": "csv", "path": "train.csv", "dates": ["day"], "lists": ["tags"]}
    transform = ["standardize", {"use": "words", "columns": ["note"]}]
    return run_dir(load=load, transform=transform, train={"use": "additive", "max_columns": most, "pairs": 0})


@pytest.mark.parametrize("used", [["debt"], ["plan", "debt"]])
def test_an_unused_column_may_be_absent_or_unreadable(used):
    run = trained(len(used))
    model = pla_flow.load_model(run)
    assert set(model.scorecards()[0].columns) == set(used)
    exported = {}
    exec(pla_flow.export(model, "python"), exported)
    expected = list(map(exported["score"], ROWS.to_dict("records")))
    for rows in (ROWS[used], SPOILT):
        assert model.decision_function(rows) == pytest.approx(expected)
        assert model.decision_function(rows[:3]) == pytest.approx(expected[:3])
        assert model.predict(rows.iloc[0].to_dict()) == ["yes" if expected[0] > 0 else "no"]
        rows.to_csv("new.csv", index=False)
        assert [float(line["score"]) for line in predictions(run, "new.csv", "--explain", 1)] == pytest.approx(expected)
        said = plaflow("predict", run, "new.csv").stderr
        assert "Column" not in said and "'shop'" not in said
        rows.assign(late=LATE).to_csv("new.csv", index=False)
        assert pla_flow.evaluate(run, "new.csv")["models"] == pla_flow.evaluate(run, "train.csv")["models"]


def test_a_used_column_is_still_needed_and_checked():
    run = trained(2)
    ROWS.drop(columns=["debt", "noise"]).to_csv("new.csv", index=False)
    assert "was trained on: debt. " in plaflow("predict", run, "new.csv", code=2).stderr
    with pytest.raises(pla_flow.DataError, match="'debt'"):
        pla_flow.load_model(run).predict({"debt": "broken", "plan": "gold"})


def test_columns_with_no_names_keep_their_positions():
    X = RNG.normal(size=(COUNT, 3))
    model = pla_flow.fit("additive", X, X[:, 1] > 0, max_columns=1).model
    spoilt = pd.DataFrame(X, columns=["a", "b", "c"]).assign(a="broken")
    assert (model.predict(spoilt) == model.predict(X)).all()
    assert np.mean(model.predict(X) == (X[:, 1] > 0)) > 0.95
