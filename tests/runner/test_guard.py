"""The guard on `latest` judges outcomes, and stable splits keep each row on its side."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import pla_flow
from support import latest, plaflow, run_dir, workflow

LOAD = {"use": "csv", "path": "export.csv", "label": "late", "features": ["debt", "age", "region"]}
FLOW = {"load": LOAD, "split": {"test": 0.2}, "transform": "impute", "train": {"use": "logistic", "max_epochs": 5}}
STABLE = {"test": 0.2, "stable": True}


def loans(count=1000, seed=0):
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame({"id": range(count), "debt": rng.normal(size=count), "age": rng.normal(size=count)}).round(4)
    rows = rows.assign(region=rng.choice(["north", "south"], count), customer=rng.integers(0, 200, count))
    return rows.assign(late=np.where(rng.logistic(size=count) < 2 * rows["debt"] + rows["age"] - 1, "yes", "no"))


def night(rows, **changes):
    rows.to_csv("export.csv", index=False)
    return pla_flow.run(workflow(**FLOW | changes), jobs=1)


def is_refused(run, reason):
    return run.status == "unmet" and reason in " ".join(run.notes) and latest() != run.run_dir


def swapped(rows):
    return rows.assign(late=rows["late"].map({"yes": "no", "no": "yes"}))


@pytest.mark.parametrize("split", [{"test": 0.2}, STABLE, {"folds": 3}, {"test": 0.2, "time": "id"}])
def test_bad_nights_are_unmet(split):
    night(rows := loans(), split=split)
    assert is_refused(night(swapped(rows), split=split), "labels are swapped")
    assert is_refused(night(rows.assign(late=rows["late"].to_numpy()[::-1]), split=split), "close to guessing")
    assert is_refused(night(rows.assign(debt=rows["debt"][::100]), split=split), "'debt' is blank in 99%")
    assert night(loans(seed=1), split=split).status == "ok"


@pytest.mark.parametrize("moves", [{3: 7, 7: 3}, {1: 2, 2: 5, 5: 1}])
def test_a_few_of_many_labels_may_not_change_places(moves):
    def rows(seed):
        kinds = np.arange(3000) % 14
        noise = np.random.default_rng(seed).normal(0, 0.1, (2, 3000))
        return loans(3000).assign(late=kinds, debt=np.cos(kinds) + noise[0], age=np.sin(kinds * 2) + noise[1])

    train = {"use": "additive", "pairs": 0}
    night(rows(0), train=train)
    changed = rows(1).assign(late=lambda rows: rows["late"].replace(moves))
    label, other = next(iter(moves.items()))
    assert is_refused(night(changed, train=train), f"'{label}' for the rows of '{other}'")
    assert night(rows(1), train=train).status == "ok"


def test_a_weak_model_may_fail_in_one_later_period():
    rows, split = loans(10_000).assign(debt=lambda rows: rows["id"] % 2), {"test": 0.2, "time": "id"}
    assert 0.6 < night(rows, split=split).summary[0]["test.auc"]["mean"] < 0.7
    shuffled = rows.assign(late=rows["late"].to_numpy()[::-1])
    assert is_refused(night(shuffled, split=split), "close to guessing")
    assert night(pd.concat([rows[:8000], shuffled[8000:]]), split=split).status == "ok"


def test_the_checks_hold_across_edits_outside_load():
    night(loans(40))
    assert is_refused(night(loans(14), require={"train.accuracy": 0.1}), "there are 14 rows")
    edited = night(loans(14), load=LOAD | {"features": ["debt"]})
    assert edited.status == "ok" and "because `load` was edited" in " ".join(edited.notes)


def test_a_feature_may_become_the_group():
    load = LOAD | {"features": None, "ignore": ["id"]}
    night(loans()[:900], load=load)
    assert night(loans(), load=load, split={"test": 0.2, "group": "customer"}).status == "ok"


def test_a_worse_model_is_unmet_only_on_new_data():
    rows, poor = loans(3000), {"use": "logistic", "max_epochs": 1, "init": [0, -40, 400, 0, 0], "eta": 1e-6}
    good = night(rows[:2900], split=STABLE)
    assert night(rows[:2900], split=STABLE, train=poor).status == "ok"
    plaflow("runs", "promote", good.run_dir)
    assert is_refused(night(rows, split=STABLE, train=poor), "beyond chance")
    held = night(rows[:2900], split=STABLE, train=poor, require={"test.auc": {"max_drop": 0.02}})
    assert is_refused(held, "test rows, test.auc is")


@pytest.mark.parametrize("split", [{"test": 0.2}, STABLE])
@pytest.mark.parametrize("rolls", [False, True])
def test_good_nights_pass_with_max_drop(split, rolls):
    rows = loans()
    for start in range(0, 240, 20):
        run = night(rows[start * rolls : 500 + start], split=split, require={"test.auc": {"max_drop": 0.02}})
        assert run.status == "ok" and "not compared" not in " ".join(run.notes), run.notes


@pytest.mark.slow
def test_a_model_that_knows_its_rows_by_heart_gets_no_lead():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.normal(size=(420, 300)).round(2)).add_prefix("x").assign(late=rng.choice([*"ab"], 420))
    flow = {"load": {"use": "csv", "path": "export.csv"}, "require": {"test.auc": {"max_drop": 0.02}}}
    assert night(rows[:400], **flow).summary[0]["train.auc"]["mean"] > 0.95
    assert night(rows, **flow, seed=1).status == "ok"


def test_a_skipped_check_is_said():
    (night(loans()).run_dir / ".training-rows").unlink()
    assert "no record of its training rows" in " ".join(night(loans(seed=1)).notes)


def held_out_ids(rows, split, **more):
    run = night(rows, split=split, report="predictions", **more)
    [file] = run.run_dir.glob("predictions*.csv")
    return set(rows["id"].to_numpy()[pd.read_csv(file).query("part == 'test'")["row"]].tolist())


@pytest.mark.parametrize("group", [None, "customer"])
def test_a_stable_split_moves_no_old_row(group):
    rows, split = loans(), STABLE | {"group": group}
    before = held_out_ids(rows[:700], split)
    after = held_out_ids(swapped(rows).sample(frac=1, random_state=0).iloc[:, ::-1], split)
    assert before == {id for id in after if id < 700} and 130 < len(after) < 270
    assert held_out_ids(rows, split, seed=1) != after
    if group:
        assert rows["id"].isin(after).groupby(rows[group]).nunique().max() == 1


def test_a_stable_split_is_the_same_in_every_version():
    rows = pd.DataFrame({"id": range(40), "region": ["north", "south"] * 20, "late": ["no"] * 20 + ["yes"] * 20})
    rows = rows.assign(debt=rows["id"] ** 2 / 4, age=rows["id"] % 7)
    assert held_out_ids(rows, STABLE) == {1, 11, 13, 17, 23, 29, 30, 33, 35, 36}


def test_stable_folds_test_each_row_once():
    assert sum(result["test"]["rows"] for result in night(loans(), split={"folds": 4, "stable": True}).results) == 1000


@pytest.mark.parametrize("split", [{"test": 50}, {"test": 0.2, "time": "id"}, {"test": 1e-9}])
def test_an_impossible_stable_split_is_refused(split):
    with pytest.raises(pla_flow.PlaflowError, match="`stable`"):
        night(loans(), split=split | {"stable": True})


@pytest.mark.parametrize("columns, is_stable", [(["debt", "age"], True), (["region"], False)])
def test_the_draft_is_stable_if_its_rows_differ(columns, is_stable):
    loans()[[*columns, "late"]].to_csv("loans.csv", index=False)
    plaflow("new", "workflow", "loans.csv")
    assert yaml.safe_load(Path("loans.yaml").read_text())["split"].get("stable", False) == is_stable


def test_compare_says_when_the_test_rows_differ():
    first = night(loans()).run_dir
    same = run_dir(**FLOW | {"load": LOAD | {"features": ["debt"]}})
    other = night(loans()[:990]).run_dir
    assert json.loads(plaflow("runs", "compare", first, same, "--json").stdout)["same_test_rows"] is True
    assert "tested on different rows" in plaflow("runs", "compare", first, other).stdout
