"""One pipeline: a table gives the same model whichever way it comes in, and categories stay compact."""

import sys
import tracemalloc
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pla_flow
from pla_flow.sklearn import Classifier
from support import peak_megabytes, predictions, result, run_dir, stored, workflow, write

KINDS = {
    "size": lambda rng, n: rng.normal(size=n).round(3),
    "count": lambda rng, n: rng.integers(0, 5, n),
    "gappy": lambda rng, n: np.where(np.arange(n) % 5 == 2, np.nan, rng.normal(size=n).round(2)),
    "colour": lambda rng, n: rng.choice(["red", "Red", "blue", None], n),
    "flag": lambda rng, n: rng.random(n) < 0.5,
    "typed": lambda rng, n: [f"{x:.2f}" for x in rng.normal(size=n)],
    "price": lambda rng, n: [f"${x:,.2f}" for x in rng.uniform(0, 9000, n)],
    "id": lambda rng, n: np.arange(n) + 1,
    "day": lambda rng, n: pd.date_range("2024-01-01", periods=n),
}


@settings(max_examples=40)
@given(
    st.integers(0, 10**6),
    st.lists(st.sampled_from(list(KINDS)[1:]), unique=True),
    st.sampled_from([["impute"], ["impute", "standardize"], ["impute", "polynomial", "minmax"]]),
    st.sampled_from([["no", "yes"], [3, 10], ["a", "b", "c"]]),
)
def test_a_file_a_frame_and_the_adapter_give_the_same_weights(seed, kinds, transform, classes):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({kind: KINDS[kind](rng, 30) for kind in rng.permutation(["size", *kinds]).tolist()})
    y, options = rng.permutation(classes * 15)[:30], {"max_epochs": 3}
    frame.assign(y=y).to_csv("rows.csv", index=False)
    run = pla_flow.run(
        {"load": {"use": "csv", "path": "rows.csv"}, "transform": transform, "train": {"use": "averaged", **options}}
    )
    fitted = pla_flow.fit("averaged", frame, y, transform=transform, **options).model
    adapter = Classifier("averaged", options, transform_steps=transform).fit(frame, y)
    assert run.results[0]["weights"] == fitted.weights.tolist() == adapter.fit_.model.weights.tolist()
    from_file = [row["prediction"] for row in predictions(run.run_dir, "rows.csv")]
    for model in (run.models["averaged"], fitted, adapter):
        assert list(map(str, model.predict(frame))) == from_file


@pytest.mark.parametrize("cells", [["1.5", "2.5", " ", "9"], [1.5, 2.5, pd.NA, 9], [Decimal("1.5"), 2.5, None, 9]])
def test_numbers_in_an_object_column_are_numbers(cells):
    model = pla_flow.fit(
        "pla", pd.DataFrame({"x": pd.Series(cells, dtype=object)}), [0, 0, 1, 1], transform="impute"
    ).model
    assert (
        model.weights.tolist()
        == pla_flow.fit("pla", [[1.5], [2.5], [13 / 3], [9]], [0, 0, 1, 1]).model.weights.tolist()
    )


@pytest.mark.parametrize("form", [np.array, pd.DataFrame])
def test_measurements_are_not_labels_in_python_either(form):
    X, y = form(np.arange(50.0)[:, None] / 7), np.random.default_rng(0).random(50)
    with pytest.raises(pla_flow.DataError, match="does not look like classes"):
        pla_flow.fit("pla", X, y)
    assert len(pla_flow.fit("pla", X, y, load={"many_classes": True}, max_epochs=1).model.classes) == 50


def test_a_frame_to_predict_has_the_training_files_missing_marks():
    write("rows.csv", "x,y\n1,a\n-999,a\n8,b\n9,b\n")
    folder = run_dir(load={"use": "csv", "path": "rows.csv", "missing": -999}, transform="impute", train="pla")
    scores = pla_flow.load_model(folder).decision_function(pd.read_csv("rows.csv"))
    assert scores.tolist() == [float(row["score"]) for row in predictions(folder, "rows.csv")]


def test_a_row_of_weight_0_shapes_nothing():
    X, y = [[1], [2], [8], [9], [1e9]], [0, 0, 1, 1, 0]
    with_it = pla_flow.fit("pla", X, y, row_weights=[1, 1, 1, 1, 0], transform="standardize").model
    without = pla_flow.fit("pla", X[:4], y[:4], transform="standardize").model
    assert with_it.decision_function(X).tolist() == without.decision_function(X).tolist()


@pytest.mark.slow_except("interpreted", "pla")
@pytest.mark.parametrize("trainer", ["pla", "averaged", "pocket", "voted", "dual", "multiclass", "rcd"])
def test_coded_categories_give_the_bits_of_their_dense_form(either_way, trainer):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({kind: KINDS[kind](rng, 60) for kind in ("colour", "size", "typed", "flag", "count")})
    y, options = rng.integers(0, 2, 60), {"max_epochs": 4} | ({"searches": 20} if trainer == "rcd" else {})
    coded, dense = (
        pla_flow.fit(trainer, frame, y, transform=steps, **options).model.decision_function(frame.assign(colour="new"))
        for steps in ([], [{"use": "polynomial", "degree": 1}])
    )
    assert coded.tolist() == dense.tolist()


@pytest.mark.parametrize("scaling", ["standardize", "minmax"])
def test_scaling_leaves_one_hot_columns_as_0_and_1(scaling):
    write("rows.csv", "c,x,y\np,10,a\nq,30,b\nq,30,b\nq,10,a\n")
    steps = {"transform": ["one_hot", scaling], "train": {"use": "pla", "max_updates": 1}}
    assert result(load={"use": "csv", "path": "rows.csv"}, **steps)["weights"][:2] == [-1, 0]


def test_rare_values_share_a_column_and_an_unseen_one_adds_nothing():
    write("rows.csv", "c,y\n" + "p,a\nq,b\n" * 3 + "r,b\ns,b\n")
    load = {"use": "csv", "path": "rows.csv", "header": True}
    folder = run_dir(load=load, transform={"use": "one_hot", "min_count": 2}, train="pla")
    [found] = stored(folder / "metrics.json")["results"]
    scores = [float(row["score"]) - found["bias"] for row in predictions(folder, write("new.csv", "c\nr\ns\nt\n"))]
    assert len(found["weights"]) == 3 and scores == [found["weights"][2]] * 2 + [0]


def test_a_plugin_gets_dense_numbers_or_if_it_asks_sparse_ones():
    seen = []

    class Spy(pla_flow.Trainer, name="spy"):
        def fit(self, data, context):
            seen.append(data.X)
            return pla_flow.Fit(pla_flow.LinearModel(np.zeros(data.width)))

    class SparseSpy(Spy, name="sparse_spy"):
        sparse = True

    for trainer in (Spy, SparseSpy):
        pla_flow.fit(trainer, pd.DataFrame({"c": ["p", "q", "p"], "x": [5, 6, 7]}), [0, 1, 0])
    assert seen[0].tolist() == seen[1].toarray().tolist() == [[1, 0, 5], [0, 1, 6], [1, 0, 7]]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it measures memory the Linux way")
def test_a_million_rows_of_categories_train_and_predict_in_500_megabytes():
    codes = np.random.default_rng(0).integers(0, 200, (1_000_000, 3))
    frame = pd.DataFrame(
        {
            name: pd.Categorical.from_codes(codes[:, at], [f"{name}_{k}" for k in range(200)])
            for at, name in enumerate("abc")
        }
    )
    frame.assign(y=np.where(codes.sum(axis=1) > 300, "high", "low")).to_csv("rows.csv", index=False)
    steps = {"split": {"test": 0.2}, "transform": ["impute", "standardize"], "train": "averaged"}
    assert peak_megabytes("run", workflow(load={"use": "csv", "path": "rows.csv"}, **steps)) < 500
    assert peak_megabytes("predict", "runs/flow/latest", "rows.csv", "-o", "out.csv") < 500
    assert stored("runs/flow/latest/metrics.json")["results"][0]["test"]["accuracy"] > 0.97


@pytest.mark.slow
def test_looking_for_leaks_holds_one_category_column_at_a_time():
    rows, columns = 200_000, 100
    codes = np.random.default_rng(0).integers(2, size=(columns, rows))
    frame = pd.DataFrame({f"c{at}": pd.Categorical.from_codes(codes[at], ["p", "q"]) for at in range(columns)})

    def peak_bytes(**split):
        tracemalloc.start()
        pla_flow.run({"load": frame, "train": {"use": "pla", "max_epochs": 1}, **split}, jobs=1)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    pla_flow.run({"load": frame, "train": {"use": "pla", "max_epochs": 1}})  # imports and compiles
    extra = peak_bytes(split={"test": 0.1}) - peak_bytes()
    assert extra < 4 * rows * columns
