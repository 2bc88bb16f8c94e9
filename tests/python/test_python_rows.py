"""Rows, labels and options in the forms that Python has them."""

from collections import namedtuple

import numpy as np
import pandas as pd
import polars
import pyarrow
import pytest

import pla_flow
from pla_flow.sklearn import Classifier
from pla_flow_plugins.trainers.pla import Pla
from support import ROOT, plaflow, predictions

RNG = np.random.default_rng(0)
X = pd.DataFrame({"age": RNG.uniform(20, 70, 60), "income": RNG.uniform(0, 9000, 60), "owns": RNG.random(60) < 0.5})
Y = (X["age"] + 30 * X["owns"] > 60).to_numpy()
NUMBERS = X[["age", "income"]]
FORMS = {
    "polars": lambda frame: polars.DataFrame(frame.to_dict("list")),
    "arrow": pyarrow.table,
    "named tuples": lambda frame: [namedtuple("Row", frame.columns)(*row) for row in frame.itertuples(index=False)],
    "rows of a frame": lambda frame: [row for _, row in frame.iterrows()],
    "records": lambda frame: frame.to_records(index=False),
    "dict of dicts": lambda frame: frame.to_dict(),
}


def fitted(rows=X, labels=Y, **more):
    return pla_flow.fit("logistic", rows, labels, transform=["impute", "standardize"], **more)


@pytest.mark.parametrize("form", FORMS)
def test_columns_with_names_are_matched_by_them(form):
    expected = fitted().model.decision_function(X).tolist()
    backwards = FORMS[form](X[X.columns[::-1]])
    assert fitted().model.decision_function(backwards).tolist() == expected
    assert fitted(FORMS[form](X)).model.decision_function(backwards).tolist() == expected


def test_a_dataset_keeps_a_frames_names():
    [model] = pla_flow.run({"load": pla_flow.Dataset(NUMBERS, Y), "train": "averaged"}).models.values()
    assert model.decision_function(X[["income", "age"]]).tolist() == model.decision_function(NUMBERS.values).tolist()


def test_keys_may_differ_in_case_from_row_to_row():
    scores = fitted(NUMBERS).model.decision_function([{"age": 30, "income": 1}, {"Age": 30, "income": 1}])
    assert scores[0] == scores[1]


def test_1_and_0_are_true_and_false():
    model, as_numbers = fitted().model, X.astype({"owns": int})
    expected = model.decision_function(X)
    for rows in (as_numbers, X.to_numpy(float)):
        assert model.decision_function(rows).tolist() == expected.tolist()
    pla_flow.save_model(model, "model.json")
    as_numbers.to_csv("new.csv", index=False)
    assert [float(row["score"]) for row in predictions("model.json", "new.csv")] == pytest.approx(expected)


def test_an_array_has_the_training_frames_missing_marks():
    marked = NUMBERS.assign(age=NUMBERS["age"].where(np.arange(60) % 5 > 0, -999))
    model = fitted(marked, load={"missing": [-999]}).model
    assert (
        model.decision_function(marked.values).tolist() == model.decision_function(marked.replace(-999, None)).tolist()
    )


def test_a_model_of_some_features_takes_the_whole_array_too():
    rows = X.to_numpy(float)
    expected = fitted(chosen := rows[:, [2, 0]]).model.decision_function(chosen)
    assert fitted(rows, load={"features": [2, 0]}).model.decision_function(rows).tolist() == expected.tolist()


@pytest.mark.parametrize("labels", [Y, Y.astype(int), Y.astype(int).astype(str)], ids=["bool", "int", "text"])
def test_a_saved_model_answers_in_the_same_type(labels):
    pla_flow.save_model(fit := fitted(labels=labels), "model.json")
    assert repr(pla_flow.load_model("model.json").predict(X).tolist()) == repr(fit.model.predict(X).tolist())
    assert fit.model.predict(X).dtype.kind == labels.dtype.kind


def test_no_rows_give_no_predictions():
    model = fitted().model
    assert model.predict(X[:0]).tolist() == model.predict([]).tolist() == []
    assert model.predict_proba(X[:0]).shape == (0, 2)


def test_what_is_left_out_or_unseen_is_said_once(caplog):
    rows = NUMBERS.assign(visit_id=np.arange(60) * 7, hue=["teal", "plum"] * 30)
    for _ in range(2):
        fitted(rows).model.predict(rows.assign(hue="mauve"))
    assert [("'visit_id'" in said, "'mauve'" in said) for said in caplog.messages] == [(True, False), (False, True)]


def test_the_adapters_fit_answers_in_its_labels():
    labels = np.where(Y, "yes", "no")
    classifier = Classifier("logistic", transform_steps="standardize").fit(FORMS["polars"](X), labels)
    pla_flow.save_model(classifier.fit_, "model.json")
    assert pla_flow.load_model("model.json").predict(X).tolist() == classifier.predict(X).tolist()
    assert classifier.score(X, labels) > 0.9 and pla_flow.draw("confusion", classifier.fit_, X, labels).path.exists()
    with pytest.raises(ValueError, match="takes the classes from y"):
        Classifier(load={"positive": "0"}).fit(X, labels)


class Lossy(pla_flow.Model, name="lossy"):
    def decision_function(self, X):
        return X[:, 0] * getattr(self, "scale", 1)


class Forgets(pla_flow.Trainer, name="forgets"):
    def fit(self, data, context):
        (model := Lossy()).scale = -2
        return pla_flow.Fit(model)


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (lambda: pla_flow.save_model(pla_flow.fit(Forgets, X, Y), "m.json", plugins=[Lossy]), "scores differently"),
        (lambda: pla_flow.save_model(pla_flow.fit(Forgets, X, Y), "m.json"), "in Python, under `plugins`"),
        (lambda: pla_flow.draw("boundary", fitted().model, X, Y), "takes what `pla_flow.fit` returns"),
        (lambda: pla_flow.draw("playback", fitted(history="sample"), X[:9], Y[:9]), "needs the 60 rows"),
        (lambda: pla_flow.draw("trace", fitted(history="sample"), X, Y), 'history="all"'),
        (lambda: pla_flow.fit("pla", X, Y, transform=Forgets), "Forgets is not a transform"),
        (lambda: pla_flow.fit("pla", X, None), "y is None"),
        (lambda: pla_flow.fit("pla", X, Y, load={"label": "owns"}), "takes the labels as `y`"),
        (lambda: pla_flow.export(X, "sql"), "expected a fit or a model"),
    ],
)
def test_a_slip_says_what_to_do(call, expected):
    with pytest.raises(pla_flow.PlaflowError, match=expected):
        call()


def test_runs_with_no_name_do_not_guard_each_other():
    def status(rows, **keys):
        return pla_flow.run({"load": X.assign(y=Y)[:rows], "train": "averaged", **keys}).status

    assert [status(60), status(20), status(60, name="mine"), status(20, name="mine")] == ["ok", "ok", "ok", "unmet"]


def test_a_run_on_a_frame_says_why_it_cannot_be_reproduced_and_keeps_its_files():
    run = pla_flow.run({"load": X.assign(y=Y), "train": "averaged"})
    assert "was given its rows in Python" in plaflow("reproduce", run.run_dir, code=2).stderr
    with pytest.raises(pla_flow.WorkflowError, match="a run's own files"):
        pla_flow.export(pla_flow.load_model(run), "sql", run.run_dir / "metrics.json")


def test_a_model_of_format_1_with_scaled_categories_is_explained():
    store = ROOT / "tests" / "store"
    rows = predictions(store / "scaled-categories-1.json", store / "format-1" / "mixed.csv", "--explain", 1)
    for row in rows:
        parts = [float(row[name]) for name in ("effect_1", "other_effects", "constant")]
        assert sum(parts) == pytest.approx(float(row["score"]), abs=1e-8)
    assert rows


def test_run_takes_a_polars_frame_and_one_rule_twice():
    steps = [{"use": Pla(eta=eta), "id": id, "max_epochs": 1} for id, eta in (("whole", 1), ("half", 0.5))]
    whole, half = pla_flow.run({"load": FORMS["polars"](X.assign(y=Y)), "train": steps}).results
    assert whole["weights"] == [2 * weight for weight in half["weights"]] and half["epochs"] == 1


def test_the_python_export_takes_1_for_true():
    model, names = fitted().model, {}
    exec(pla_flow.export(model, "python"), names)
    row = {"age": 30, "income": 5, "owns": 1}
    assert names["score"](row) == pytest.approx(model.decision_function(row | {"owns": True})[0])


def test_true_and_false_are_1_and_0():
    model = fitted(as_numbers := X.astype({"owns": int})).model
    assert model.decision_function(X).tolist() == model.decision_function(as_numbers).tolist()


def test_lists_are_left_out_and_sparse_columns_are_read():
    expected = fitted().model.decision_function(X).tolist()
    nested = X.assign(tags=[["a"], {"b": 1}] * 30)
    sparse = X.astype({"income": pd.SparseDtype(float), "owns": pd.SparseDtype(bool)})
    for rows in (nested, sparse):
        assert fitted(rows).model.decision_function(rows).tolist() == expected


def test_a_duration_is_its_hours():
    waits = NUMBERS.assign(age=pd.to_timedelta(NUMBERS["age"], unit="h"))
    assert fitted(waits).model.decision_function(NUMBERS) == pytest.approx(
        fitted(NUMBERS).model.decision_function(waits)
    )


def test_a_label_given_apart_may_be_called_na():
    assert set(fitted(labels=np.where(Y, "NA", "EU")).model.predict(X)) == {"NA", "EU"}


def test_a_run_on_true_and_false_answers_in_them():
    run = pla_flow.run({"load": X.assign(y=Y), "train": "averaged"})
    for model in (*run.models.values(), pla_flow.load_model(run.run_dir)):
        assert model.predict(X).dtype == bool


def test_an_empty_dict_lacks_the_features():
    with pytest.raises(pla_flow.DataError, match="age"):
        fitted().model.predict({})
