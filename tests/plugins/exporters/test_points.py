"""The exporter `points`. The tests add up its CSV as a person would, from the text alone."""

import ast
import csv
import io
import re
import shutil
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split

import pla_flow
from support import plaflow, predictions, run_dir, settings, stored


def lines_of(text):
    reader = csv.DictReader(io.StringIO(text))
    assert reader.fieldnames == ["column", "value", "points"]
    return [(line["column"], line["value"], int(line["points"])) for line in reader]


@cache
def fits(text, cell):
    if text.startswith("missing") or pd.isna(cell):
        return text.startswith("missing") and pd.isna(cell)
    if text.startswith(("is ", "'", '"')):
        return cell in ast.literal_eval("[" + text.removeprefix("is ").replace(" or ", ", ") + "]")
    if text.startswith("any other"):
        return False
    if text.startswith("exactly "):
        return cell == float(text.split()[1])
    text, _, excepted = text.partition(" but not ")
    low, high = re.fullmatch(r"any number|(?:at least (\S+))?(?: and )?(?:below (\S+))?", text).groups()
    return float(low or "-inf") <= cell < float(high or "inf") and cell not in map(float, excepted.split()[::2])


def line_fits(column, text, row):
    if pair := re.fullmatch(r"if (\w+) is (.+), and (\w+) is (.+)", text):
        return fits(pair[2], row[pair[1]]) and fits(pair[4], row[pair[3]])
    return text != "any other case" and fits(text, row[column])


def added_up(lines, rows):
    """Exactly one line of each column must fit each row."""
    (name, _, base), *others = lines
    assert name == "(base)"
    totals = []
    for row in rows.to_dict("records"):
        totals.append(base)
        for column in {line[0] for line in others}:
            own = [line[1:] for line in others if line[0] == column]
            found = [points for text, points in own if line_fits(column, text, row)]
            [points] = found or [points for text, points in own if "any other" in text]
            totals[-1] += points
    return np.array(totals)


def loans(count, seed=0):
    rng = np.random.default_rng(seed)
    age, balance = rng.integers(18, 80, count), rng.normal(0, 3, count).round(2)
    months = np.where(rng.random(count) < 0.1, -9, rng.integers(0, 60, count))
    band = rng.choice(["1-3", "=SUM(A1)", "01", "it's"], count)
    gap = rng.random(count) < 0.1
    odds = (age - 45) / 25 + np.where(gap, 1.5, -balance / 3) + np.where(months == -9, -2, months / 40) - 2
    odds += (band == "1-3") * (age - 45) / 8 + (band == "01")
    status = np.where(rng.random(count) < 1 / (1 + np.exp(-odds)), "bad", "good")
    return pd.DataFrame(
        {"age": age, "balance": np.where(gap, np.nan, balance), "months": months, "band": band, "status": status}
    )


def trained(train, **keys):
    loans(2500).to_csv("loans.csv", index=False)
    loans(400, seed=1).to_csv("new.csv", index=False)
    load = {"use": "csv", "path": "loans.csv", "label": "status", "positive": "bad"}
    return run_dir(load=load, train=train, **{"test": {"use": "csv", "path": "new.csv"}} | keys)


def additive(step, X, y):
    return pla_flow.fit("additive", X, y, **{key: value for key, value in step.items() if key != "use"})


def export(run, *arguments, **options):
    done = plaflow("export", run, "--to", "points", *arguments, *settings(options))
    return lines_of(done.stdout), " ".join(done.stderr.split())


ALONE = {"use": "additive", "pairs": 0}
WITH_PAIR = {"use": "additive", "pairs": [["age", "band"], ["balance", "months"]]}


@pytest.mark.parametrize(
    ("train", "keys", "options"),
    [
        (WITH_PAIR, {}, {"lines": 100}),
        (ALONE | {"class_weight": "balanced"}, {}, {"base": 500, "double": 40, "odds": 50, "towards": "good"}),
        (ALONE, {"calibrate": True, "threshold": 0.2}, {}),
        ("logistic", {"transform": ["impute", "bins"]}, {}),
    ],
)
def test_totals_by_hand_mean_what_the_command_says(train, keys, options):
    run, rows = trained(train, **keys), loans(400, seed=1)
    lines, said = export(run, **options)
    totals, answers = added_up(lines, rows), pd.DataFrame(predictions(run, "new.csv"))
    favoured, is_bad = options.get("towards", "bad"), rows["status"] == "bad"
    assert f"likelier that status is '{favoured}'" in lines[0][1]

    base, double, odds = re.search(r"1 \+ 2 \^ \(\((\d+) - total\) / (\d+)\)(?: / (\d+))?\)", said).groups("1")
    by_hand = 1 / (1 + 2 ** ((int(base) - totals) / int(double)) / int(odds))
    errors = (by_hand if favoured == "bad" else 1 - by_hand) - answers["probability"].astype(float)
    assert abs(errors.mean()) < 0.01 and errors.abs().mean() < 0.03

    cut = int(re.search(rf"answer '{favoured}' at a total of (\d+) or more", said)[1])
    same = ((totals >= cut) == (answers["prediction"] == favoured)).sum()
    assert same > 375 and f"for {same} of the 400 test rows" in said
    exact = roc_auc_score(is_bad, answers["score"].astype(float))
    rounded = roc_auc_score(rows["status"] == favoured, totals)
    assert f"{exact:.4f} by the model and {rounded:.4f} by the points" in said


def test_gaps_codes_pairs_and_unseen_values_have_lines_that_stay_text():
    run = trained(WITH_PAIR)
    lines, _ = export(run)
    texts = {(column, text) for column, text, _ in lines}
    assert {("balance", "missing"), ("months", "exactly -9"), ("band", "missing or any other value")} <= texts
    assert ("age and band", "any other case") in texts
    assert all(re.match("[a-z]+ ?", text) for _, text in texts)
    limits = re.findall(r"below (\S+)", " ".join(text for column, text in texts if column == "balance"))
    assert len(limits) > 3 and all(float(limit) % 0.5 == 0 for limit in limits)

    odd = pd.DataFrame(
        {"age": [-1e9, 1e9, None], "balance": [0.001, -1e9, 1e9], "months": [-8, -9, None], "band": "new"}
    )
    assert len(added_up(lines, odd)) == 3


def test_more_lines_come_closer_to_the_model():
    run, rows = trained(WITH_PAIR), loans(400, seed=1)
    exact = 600 + 20 / np.log(2) * np.array([float(row["score"]) for row in predictions(run, "new.csv")])
    errors = []
    for most in (4, 30, 250):
        lines, said = export(run, lines=most)
        assert len(lines) <= most and (most > 4 or "too little to get lines" in said)
        errors.append(np.abs(added_up(lines, rows) - exact).mean())
    assert errors == sorted(errors, reverse=True) and errors[-1] < 2.5


@pytest.mark.parametrize("seed", range(2))
def test_monotone_columns_stay_monotone_with_their_pairs(seed):
    rows = loans(2500, seed)
    train = WITH_PAIR | {"monotone": {"age": "down", "balance": "up"}}  # the positive class is "good"
    fit = additive(train, rows.drop(columns="status"), rows["status"])
    for most in (30, 80):
        lines = lines_of(pla_flow.export(fit, "points", lines=most))
        for row in rows.drop_duplicates("band").to_dict("records"):
            by_age = added_up(lines, pd.DataFrame(row | {"age": np.arange(10, 90)}))
            by_balance = added_up(lines, pd.DataFrame(row | {"balance": np.arange(-12, 12, 0.25)}))
            assert (np.diff(by_age) <= 0).all() and (np.diff(by_balance) >= 0).all()
            assert by_balance[-1] > by_balance[0]


def test_the_cost_is_measured_on_the_split_or_on_a_named_file_and_never_guessed():
    run = trained(ALONE, test=None, split={"test": 0.2}, report="metrics")
    [result] = stored(run / "metrics.json")["results"]
    lines, said = export(run)
    assert f"{result['test']['auc']:.4f} by the model" in said and "500 test rows" in said

    loans(2500, seed=5).to_csv("loans.csv", index=False)
    shutil.copy(run / "models" / "additive.json", "model.json")
    for source, cause in ((run, "loans.csv changed"), ("model.json", "not in a run's folder")):
        same, said = export(source)
        assert same == lines and cause in said and "--test" in said and "AUC" not in said
        assert "400 test rows" in export(source, "--test", "new.csv")[1]
    Path("loans.csv").unlink()
    assert "was not measured" in export(run)[1]
    assert "trained on all the rows" in export(trained(ALONE, test=None, split={"folds": 2}))[1]
    assert "does not take --test" in plaflow("export", run, "--to", "sql", "--test", "new.csv", code=2).stderr


def test_column_names_stay_text_in_a_spreadsheet():
    rows = loans(600)
    X = rows[["age", "months"]].set_axis(["=cmd", "2024-01"], axis=1)
    lines = lines_of(pla_flow.export(additive(ALONE, X, rows["status"]), "points"))
    assert {line[0] for line in lines} == {"(base)", "'=cmd", "'2024-01"}


def test_what_points_cannot_cover_is_refused_by_name():
    rows = loans(200)
    X, y = rows[["age"]], rows["status"]
    texts = pd.DataFrame({"remark": [f"the loan went {status} this time" for status in y]})
    for fit, options, cause in (
        (additive(ALONE, X, rows["band"]), {}, "two classes, and this one has 4"),
        (pla_flow.fit("logistic", texts, y, transform={"use": "words", "columns": ["remark"]}), {}, "text.*'remark'"),
        (pla_flow.fit("pocket", X, y), {}, "calibrate: true"),
        (additive(ALONE, X, y), {"towards": "fine"}, "no class 'fine'"),
    ):
        with pytest.raises(pla_flow.DataError, match=cause):
            pla_flow.export(fit, "points", **options)


def test_each_choice_of_a_list_has_its_lines():
    rng = np.random.default_rng(0)
    has = rng.random((800, 3)) < 0.4
    hobbies = [", ".join(np.array(["music", "sport", "chess"])[row]) for row in has]
    rows = pd.DataFrame({"hobbies": hobbies, "joined": has @ [2, -2, 1] + rng.logistic(size=800) > 0})
    rows.to_csv("club.csv", index=False)
    run = run_dir(load={"use": "csv", "path": "club.csv", "label": "joined", "lists": ["hobbies"]}, train="additive")
    lines, said = export(run, "--test", "club.csv")
    points = {text: points for _, text, points in lines[1:]}
    totals = lines[0][2] + sum(
        np.where(own, points[f"has '{name}'"], points[f"lacks '{name}'"])
        for name, own in zip(["music", "sport", "chess"], has.T, strict=True)
    )
    scores = np.array([float(row["score"]) for row in predictions(run, "club.csv")])
    assert np.abs(totals - 600 - 20 / np.log(2) * scores).max() <= 2
    assert f"{roc_auc_score(rows['joined'], totals):.4f} by the points" in said


@cache
def credit_scorecards(file):
    """Give the lines and their held-out AUC for each of five splits."""
    rows = pd.read_csv(file).drop(columns="rownames")
    found = []
    for seed in range(5):
        train, test = train_test_split(rows, test_size=0.3, stratify=rows["Status"], random_state=seed)
        X, y = train.drop(columns="Status"), train["Status"]
        fit = pla_flow.fit("additive", X, y, max_columns=7, monotone="auto", pairs=0)
        lines = lines_of(pla_flow.export(fit, "points"))
        found.append((lines, roc_auc_score(test["Status"] == "good", added_up(lines, test))))
    return found


def test_a_monotone_credit_scorecard_of_45_lines_beats_optbinning(data):
    cards, aucs = zip(*credit_scorecards(data / "more" / "credit_data.csv"), strict=True)
    for lines in cards:
        columns = {line[0] for line in lines[1:]}
        assert len(lines) <= 45 and len(columns) <= 7
        for column in columns:
            steps = np.diff([points for name, text, points in lines if name == column and re.match("below|at ", text)])
            assert (steps > 0).all() or (steps < 0).all()
    assert np.mean(aucs) > 0.826  # what optbinning gets with 7 columns on these five splits


@pytest.mark.xfail(strict=True, reason="before any rounding, the model of 7 columns has only 0.836 on these splits")
def test_the_credit_scorecard_reaches_an_auc_of_084(data):
    assert np.mean([auc for _, auc in credit_scorecards(data / "more" / "credit_data.csv")]) >= 0.84
