"""A few rows are read cell by cell, and must get the answers that they get among many."""

import pickle

import numpy as np
import pandas as pd
import pytest

import pla_flow
from pla_flow.sklearn import Classifier
from support import run_dir

RNG = np.random.default_rng(0)
X = pd.DataFrame(
    {
        "age": np.where(RNG.random(300) < 0.1, np.nan, RNG.uniform(20, 70, 300)),
        "city": RNG.choice(["Bonn", "Ulm", "Köln", ""], 300),
        "pay": [f"${pay:,.2f}" for pay in RNG.lognormal(7, 1, 300)],
        "owns": RNG.random(300) < 0.5,
    }
)
LEAN = X["age"].fillna(30) / 10 + 2 * (X["city"] == "Ulm") + X["owns"] + RNG.logistic(size=300)
NOTES = [" ".join(RNG.choice(["late", "fine", "very", "parcel", "the"], 7)) for _ in range(300)]
DRAFTED = [{"use": "impute", "flag": True}, "bins"]


@pytest.mark.parametrize("cuts", [[5.5], [4.5, 6.5]], ids=["two classes", "three classes"])
@pytest.mark.parametrize(
    ("trainer", "transform"),
    [
        ("logistic", DRAFTED),
        ("averaged", ["impute", {"use": "one_hot", "min_count": 75}, "standardize"]),
        (
            "logistic",
            [{"use": "words", "columns": ["note"], "ngrams": 2, "char_ngrams": 3, "value": "tfidf"}, *DRAFTED],
        ),
        ("pla", ["impute", "standardize", "polynomial"]),
        ("voted", ["impute", "minmax"]),
    ],
    ids=["drafted", "scaled", "words", "polynomial", "voted"],
)
def test_a_row_gets_the_same_bits_alone_as_among_many(trainer, transform, cuts):
    rows = X.assign(note=NOTES) if "words" in str(transform) else X
    model = pla_flow.fit(trainer, rows, np.digitize(LEAN, cuts), transform=transform, max_epochs=5).model
    scores, labels = model.decision_function(rows)[:20], model.predict(rows)[:20]
    dicts = rows[:20].to_dict("records")
    for few in (dicts, rows[:20], rows[:20].to_numpy()):
        assert model.decision_function(few).tolist() == scores.tolist()
        assert model.predict(few).tolist() == labels.tolist()
    assert [model.predict(row).item() for row in dicts] == labels.tolist()
    assert model.predict(dicts[0]).dtype == labels.dtype


def test_a_row_on_the_cut_is_decided_as_among_many():
    model = pla_flow.fit("logistic", X, LEAN > 5.5, transform=["impute", "standardize", "bins"]).model
    for score, row in zip(model.decision_function(X)[:30], X.to_dict("records"), strict=False):
        for cut, expected in ((score, True), (np.nextafter(score, np.inf), False)):
            model.decision = type(model.decision)(threshold=cut)
            assert model.predict(row).tolist() == [expected]


@pytest.mark.parametrize("cell", ["old", None, np.inf, "12 kg"])
def test_an_error_is_worded_as_for_many_rows(cell):
    rows = X.dropna()
    model = pla_flow.fit("pla", rows, LEAN[rows.index] > 5.5, max_epochs=1).model
    messages = []
    for count in (1, 200):
        with pytest.raises(pla_flow.DataError, match="row 1, column 'age'") as raised:
            model.predict([rows.iloc[0].to_dict() | {"age": cell}] * count)
        messages.append(str(raised.value))
    assert messages[0] == messages[1]


def test_an_unseen_category_in_one_dict_is_logged(caplog):
    model = pla_flow.fit("logistic", X, LEAN > 5.5, transform=DRAFTED).model
    for city in ("Jena", "BONN ", None):
        model.predict(X.iloc[0].to_dict() | {"city": city})
    assert caplog.messages == ["In 'city', training never saw 'Jena', so it adds nothing."]


def test_what_is_cached_for_few_rows_is_not_pickled():
    model = pla_flow.fit("logistic", X, LEAN > 5.5, transform=DRAFTED).model
    label = model.predict(row := X.iloc[0].to_dict())
    assert b"RowScorer" not in pickle.dumps(model) and pickle.loads(pickle.dumps(model)).predict(row) == label


A = RNG.normal(size=(200, 3))
Y = A[:, 0] - A[:, 1] > 0
FRAME = pd.DataFrame(A, columns=["a", "b", "c"])


def test_an_array_has_the_columns_of_the_training_array():
    assert Classifier("logistic", load={"features": [1, 0]}).fit(A[:, :2], Y).score(A[:, :2], Y) > 0.97


@pytest.mark.parametrize("weights", [None, np.ones(200)], ids=["plain", "weighted"])
@pytest.mark.parametrize("features", [["c", "b", "a"], ["b", "a"], ["a", "b"]], ids="".join)
def test_an_array_has_the_columns_of_the_training_frame(features, weights):
    model = pla_flow.fit("logistic", FRAME, Y, load={"features": features}, row_weights=weights).model
    for rows in (A, A.tolist(), A.astype(object), A.astype(str)):
        assert model.decision_function(rows).tolist() == model.decision_function(FRAME).tolist()


def test_an_array_has_the_columns_of_the_training_file_without_its_label():
    rows = FRAME.assign(note=NOTES[:200])[["note", "a", "b", "c"]]
    rows.assign(y=Y)[["note", "a", "y", "b", "c"]].to_csv("train.csv", index=False)
    load = {"use": "csv", "path": "train.csv", "label": "y", "features": ["b", "note", "a"]}
    model = pla_flow.load_model(run_dir(load=load, train="logistic"))
    assert model.decision_function(rows.to_numpy()).tolist() == model.decision_function(rows).tolist()


def test_an_array_of_only_the_features_is_refused_if_it_could_have_two_orders():
    in_order, swapped = (pla_flow.fit("logistic", FRAME, Y, load={"features": list(own)}).model for own in ("ab", "ba"))
    assert in_order.decision_function(A[:, :2]).tolist() == in_order.decision_function(FRAME).tolist()
    with pytest.raises(pla_flow.DataError, match="could be a, b as in the training table, or b, a"):
        swapped.predict(A[:, :2])
    with pytest.raises(pla_flow.DataError, match="takes 2, or all 3 columns"):
        swapped.predict(A[:, :1])


def test_an_array_of_numbers_is_held_to_the_training_unit():
    shares = pd.DataFrame({"share": [f"{share}%" for share in range(2, 100)]})
    model = pla_flow.fit("logistic", shares, np.arange(2, 100) > 50, transform="standardize").model
    assert model.predict(np.array([[20.0], [80.0]])).tolist() == [False, True]
    with pytest.raises(pla_flow.DataError, match="%"):
        model.predict(np.array([[0.55]]))


@pytest.mark.parametrize("other", [1.234, "1,234", None])
def test_a_float_among_objects_has_no_thousands_mark(other):
    prices = pd.DataFrame({"price": ["1.822,29", "3,50", "12.000,00", "7,25"]})
    model = pla_flow.fit("logistic", prices, [1, 0, 1, 0], transform=["impute", "standardize"]).model
    cells = np.array([[1.234], [other]] * 100, dtype=object)
    assert model.decision_function(cells)[0] == model.decision_function({"price": "1,234"})[0]
    assert cells[1, 0] is other


def test_a_numpy_duration_in_one_dict_is_its_hours():
    model = pla_flow.fit("logistic", FRAME, Y).model
    row = {"b": 1.5, "c": 0.5}
    assert model.decision_function(row | {"a": np.timedelta64(90, "m")}) == model.decision_function(row | {"a": 1.5})


def test_an_array_has_the_columns_of_any_loader():
    load = {"use": pla_flow.Dataset(A[:, :2], Y.astype(int)), "features": [1, 0]}
    model = pla_flow.run({"load": load, "train": "logistic"}).models["logistic"]
    assert (model.predict(A[:, :2]) == Y).mean() > 0.97


def test_a_model_of_chosen_columns_is_continued_with_the_same_options():
    first = pla_flow.fit("logistic", A, Y, load={"features": [0, 2]})
    pla_flow.save_model(first.model, "first.json")
    second = pla_flow.fit("logistic", A, Y, load={"features": [0, 2]}, init={"model": "first.json"})
    assert second.model.predict(A).tolist() == second.model.predict(A[:, [0, 2]]).tolist()
