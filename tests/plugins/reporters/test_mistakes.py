import numpy as np
import pandas as pd
import pytest

from support import plaflow, run_dir, workflow

LOAD = {"use": "csv", "path": "rows.csv", "features": ["x", "town", "day", "note"], "label": "y"}


def saved(classes):
    rng = np.random.default_rng(0)
    y = rng.integers(classes, size=300)
    rows = pd.DataFrame({"x": (y + rng.normal(0, 0.7, 300)).round(3), "town": rng.choice(["=Ulm", "Bonn, W"], 300)})
    rows["day"] = (pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(9, size=300), "D")).astype(str)
    rows["note"] = [" ".join(rng.choice(["late", "fine", "very", "parcel", "the"], 7)) for _ in range(300)]
    rows.assign(y=y).to_csv("rows.csv", index=False)
    return rows.assign(y=y)


@pytest.mark.parametrize("split", [{"test": 0.4}, {"folds": 3}])
@pytest.mark.parametrize(("classes", "trainer"), [(2, "logistic"), (2, "averaged"), (3, "logistic"), (3, "averaged")])
def test_it_lists_the_surest_wrong_rows_with_their_cells(split, classes, trainer):
    rows = saved(classes)
    run = run_dir(load=LOAD, split=split, train=trainer, report=["predictions", {"use": "mistakes", "rows": 10}])
    found, scored = (pd.read_csv(run / f"{name}-{trainer}.csv") for name in ("mistakes", "predictions"))
    wrong = scored[(scored["part"] == "test") & ~scored["correct"]].set_index("line")
    assert len(found) == 10 and found["prediction"].tolist() == wrong["prediction"][found["line"]].tolist()
    assert found["probability" if trainer == "logistic" else "margin"].is_monotonic_decreasing
    if classes == 2:
        assert found["line"].tolist() == wrong["score"].abs().nlargest(10).index.tolist()
    cells = found.assign(y=found["label"], town=found["town"].replace("'=Ulm", "=Ulm"))[rows.columns]
    assert cells.to_numpy().tolist() == rows.loc[found["line"] - 2].to_numpy().tolist()


def test_it_says_when_no_rows_are_held_out():
    saved(2)
    assert "no held-out rows" in plaflow("run", workflow(load=LOAD, train="logistic", report="mistakes")).output


def test_a_model_with_no_mistakes_gets_only_a_heading():
    pd.DataFrame({"x": [-5, 5] * 20, "y": ["a", "b"] * 20}).to_csv("rows.csv", index=False)
    run = run_dir(load={"use": "csv", "path": "rows.csv"}, split={"test": 0.5}, train="logistic", report="mistakes")
    assert (run / "mistakes-logistic.csv").read_text() == "line,label,prediction,probability,x\n"
