"""The guard on `predict`."""

import re

import numpy as np
import pandas as pd
import pytest

import pla_flow
from support import plaflow, predictions, run_dir


def trained(rows, **load):
    rows.to_csv("train.csv", index=False)
    return run_dir(
        load={"use": "csv", "path": "train.csv"} | load, transform=["impute", "standardize"], train="logistic"
    )


def drafted(file, label):
    plaflow("new", "workflow", file, "--set", f"label={label}")
    return run_dir(file.removesuffix(".csv") + ".yaml", "--set", "report=[]")


def said(model, rows, *arguments, code=0):
    rows.to_csv("new.csv", index=False)
    return plaflow("predict", model, "new.csv", *arguments, code=code).stderr


def payments(seed, count=2000):
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame({"amt": rng.lognormal(4, 1.5, count).round(2), "noise": rng.normal(50, 5, count).round(1)})
    rows["shop"] = rng.choice(["web", "till", "phone"], count)
    rows["fee"] = np.where(rows["shop"] == "till", 0, rng.uniform(1, 20, count).round(2))
    risk = np.log(rows["amt"]) + rows["fee"] / 10 + rng.normal(0, 0.5, count)
    return rows.assign(flagged=np.where(risk > 6, "yes", "no"))


@pytest.mark.slow_except("larger")
@pytest.mark.parametrize(("factor", "word"), [(100, "larger"), (0.01, "smaller")])
def test_another_unit_in_a_skewed_column_is_refused(factor, word):
    model, new = trained(payments(0)), payments(1)
    new["amt"] *= factor
    message = said(model, new, code=2)
    found = re.search(rf"'amt' is about (\d+) times {word}.*: (\S+) to .* usual values are (\S+) to (\d+)", message)
    assert list(map(float, found.groups())) == pytest.approx([100, 4.6 * factor, 4.6, 644], rel=0.3)
    assert re.search(r"\d+% of the predictions change", message) and "--expect-drift amt," in message
    assert "'amt'" not in said(model, new, "--expect-drift", "amt")
    assert "'amt'" in said(model, new, "--expect-drift", "fee", code=2)
    assert "'amt'" in said(model, new, "--allow-drift")
    assert "Did you mean 'amt'" in said(model, new, "--expect-drift", "amts", code=2)


def test_good_batches_pass_and_their_shares_are_said():
    model, new = trained(payments(0)), payments(1)
    for batch in (new, new[:20], new[:1], *(rows for _, rows in new.groupby("shop")), new.assign(amt=new["amt"] * 1.3)):
        assert "Column" not in said(model, batch)
    shares = [np.mean([row["prediction"] == "yes" for row in predictions(model, f)]) for f in ("new.csv", "train.csv")]
    assert "'yes' for {:.1%} ({:.1%} in training)".format(*shares) in plaflow("predict", model, "new.csv").stderr


def test_a_column_of_nearly_all_zeros_has_another_unit_only_if_it_outgrows_training():
    rows = payments(0, 1000).assign(pixel=0, refund=0)
    rows.loc[:13, "pixel"] = [5, 9, *range(140, 260, 10)]  # the highest stored quantile is one of the two small values
    rows.loc[:10, "refund"] = [*range(1, 11), 900]  # every stored quantile is 0
    model = trained(rows, label="flagged")
    assert "Column" not in said(model, rows)
    grown = rows.assign(pixel=rows["pixel"] * 100)
    assert re.search(
        r"'pixel' is about \S+ times larger than in training: 0 to 25,000", said(model, grown, "--allow-drift")
    )


def test_a_broken_column_that_hardly_counts_is_only_a_note():
    model, new = trained(payments(0)), payments(1).assign(noise=None)
    assert re.search("'noise' is all blank.*hardly moves", said(model, new))
    assert "'noise'" not in said(model, new.assign(amt=0), code=2)


@pytest.mark.slow
def test_a_count_of_0_is_a_segment_if_other_columns_move_with_it():
    def families(seed):
        rng = np.random.default_rng(seed)
        age = rng.uniform(18, 60, 2000).round(1)
        rows = pd.DataFrame({"age": age, "children": rng.poisson(age / 16), "cars": rng.poisson(age / 16)})
        return rows.assign(moves=np.where(rows["children"] + rng.normal(size=2000) < 2, "yes", "no"))

    model, new = trained(families(0)), families(1)
    assert "Column" not in said(model, new[new["children"] == 0])
    for zeros in ({"children": 0}, {"children": 0, "cars": 0}):
        assert "'children' is 0 in 100%" in said(model, new.assign(**zeros), code=2)


def test_a_rare_category_is_not_called_unseen():
    rows = payments(0)
    rows.loc[:1, "shop"] = "fax"
    rows.to_csv("train.csv", index=False)
    forget = {"use": "one_hot", "min_count": 5, "rare": "forget"}
    model = run_dir(load={"use": "csv", "path": "train.csv"}, transform=[forget, "standardize"], train="logistic")
    assert "training saw 'fax' in fewer than 5 rows, or never, so it adds nothing." in said(model, rows)


def test_a_long_file_is_judged_by_all_its_parts():
    model, new = trained(payments(0)), payments(1, 30_000)
    new.loc[6000:, "amt"] = None
    for part in range(30):
        new[part * 1000 :][:1000].to_csv(f"part-{part:02}.csv", index=False)
    assert "'amt' is blank in" in plaflow("predict", model, "part-*.csv", code=2).stderr


def test_blank_and_constant_columns_are_refused_in_python_too(data):
    rows = pd.read_csv(data / "more" / "credit_data.csv")
    rows[:3000].to_csv("credit.csv", index=False)
    run, new = drafted("credit.csv", "Status"), rows[3000:]
    model = pla_flow.load_model(run)
    assert len(model.predict(new)) == len(new)
    blank = new.assign(Income=new["Income"].where(np.arange(len(new)) % 20 == 0))
    for column, batch in {"Income": blank, "Seniority": new.assign(Seniority=0)}.items():
        assert f"Column {column!r}" in said(run, batch, code=2)
        for method in (model.predict, model.predict_proba, model.decision_function):
            for X in (batch, batch[:60].to_dict("records")):
                with pytest.raises(pla_flow.DataError, match=rf"expect_drift=\['{column}'\]"):
                    method(X)
                assert len(method(X, expect_drift=[column])) == len(method(X, allow_drift=True)) == len(X)
        for excuse in ({"expect_drift": column}, {"allow_drift": True}):
            assert len(pla_flow.load_model(run, **excuse).predict(batch)) == len(batch)
        assert len(model.predict(batch[:19])) == 19


def test_a_model_from_fit_and_the_scikit_learn_adapter_have_no_guard():
    from pla_flow.sklearn import Classifier

    rows = payments(0)
    X, y = rows[["amt", "fee"]], rows["flagged"]
    for model in (pla_flow.fit("logistic", X, y).model, Classifier("logistic").fit(X, y)):
        assert len(model.predict(X * 100)) == len(X)


GERMAN = [
    "Hallo, ich komme heute etwas später nach Hause, warte bitte nicht mit dem Essen",
    "Sie haben gewonnen! Rufen Sie jetzt an und sichern Sie sich Ihren Preis",
    "Kannst du mich am Bahnhof abholen? Der Zug ist um 8 da",
    "Was machst du so am Wochenende? Wir sind in Berlin",
    "Danke für die Blumen, das war sehr nett von dir",
    "Ok, bis morgen in der Schule",
]


@pytest.mark.slow
def test_messages_in_another_language_are_refused(data):
    rows = pd.read_csv(data / "more" / "sms.tsv", sep="\t", names=["label", "text"], quoting=3)
    model = trained(rows[:2000], label="label", features=["text"])
    assert "In column 'text' the model knows" in said(model, pd.DataFrame({"text": GERMAN * 5}), code=2)
    new = rows[2000:]
    for batch in (new, new[:30], new[new["label"] == "spam"][:30]):
        assert "knows" not in said(model, batch)


@pytest.mark.parametrize("names", [("year", "month", "day_number"), ("Jahr", "Monat", "t")])
def test_calendar_values_and_counters_move_on(names):
    def days(first, last, count):
        rng = np.random.default_rng(first)
        day = rng.integers(first, last, count)
        when, x = pd.Timestamp("2023-01-01") + pd.to_timedelta(day, "D"), rng.normal(size=count)
        rows = pd.DataFrame(dict(zip(names, (when.year, when.month, day), strict=True)))
        return rows.assign(x=x, y=(x + day / 300 + when.month / 6 + rng.normal(size=count) > 2).astype(int))

    model = trained(days(0, 730, 2000), features=[*names, "x"])
    for first, last in [(731, 732), (731, 762), (1035, 1065), (731, 1096), (1500, 1530)]:
        assert "Column" not in said(model, days(first, last, 200))
    assert "is all blank" in said(model, days(731, 762, 200).assign(**{names[2]: None}), code=2)
    assert "is 0 in" in said(model, days(731, 762, 200).assign(**{names[0]: 0}), code=2)
