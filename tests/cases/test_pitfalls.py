"""Where other perceptrons go wrong."""

import numpy as np
import pytest

import pla_flow
from pla_flow_plugins.trainers.pocket import Pocket
from support import inline, metrics, plaflow, predictions, refusal, result, run_dir, workflow, write

XOR = inline([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0])


def test_it_does_not_stop_early():
    found = result(load=inline([[1], [2], [3], [4]], [0, 0, 0, 1]), train="pla")
    assert found["converged"] and found["train"]["errors"] == 0


def test_it_says_that_it_did_not_converge_and_what_to_try():
    load = inline([[10], [11]], [-1, 1])
    said = plaflow("run", workflow(load=load, train={"use": "pla", "max_epochs": 100})).stderr
    assert "did not converge" in said and "raise max_epochs" in said
    assert result(load=load, train="pla")["updates"] == 445


def test_xor():
    kernels = [{"use": "dual", "id": kernel, "kernel": kernel} for kernel in ("rbf", "poly")]
    pla, *bent = metrics(load=XOR, train=["pla", *kernels])["results"]
    assert (pla["converged"], pla["stop"], pla["epochs"]) == (False, "max_epochs", 1000)
    assert [(found["converged"], found["train"]["errors"]) for found in bent] == [(True, 0)] * 2


def test_one_point_with_both_labels_ends():
    results = metrics(load=inline([[1, 2], [1, 2]], [0, 1]), train=["pla", "pocket", "dual"])["results"]
    assert [(found["converged"], found["train"]["errors"]) for found in results] == [(False, 1)] * 3


@pytest.mark.parametrize("trainer", ["pla", "pocket", "dual"])
@pytest.mark.parametrize("width", [2, 20])
def test_overflow_is_an_error(either_way, trainer, width):
    X = np.pad([[1e200, 1e200], [1e200, -1e200], [-1e200, 1e200]], [(0, 0), (0, width - 2)]).tolist()
    said = refusal(1, load=inline(X, [1, -1, -1]), train=trainer)
    assert "overflowed" in said and "standardize" in said
    assert result(load=inline(X, [1, -1, -1]), transform="standardize", train=trainer)["converged"]


@pytest.mark.parametrize("labels", [(0, 1), (2, 4), (9, 10), ("no", "yes"), ("false", "true"), ("No", "yes")])
def test_any_two_labels_give_the_same_model(labels):
    write("rows.csv", "".join(f"{x},{labels[x > 2]}\n" for x in (4, 1, 3, 2)))
    folder = run_dir(load={"use": "csv", "path": "rows.csv"}, train="pla")
    model = pla_flow.load_model(folder)
    plain = pla_flow.fit("pla", [[4], [1], [3], [2]], [1, -1, 1, -1]).model
    assert (model.weights.tolist(), model.bias) == (plain.weights.tolist(), plain.bias)
    assert [row["prediction"] for row in predictions(folder, "rows.csv")] == [str(labels[k]) for k in (1, 0, 1, 0)]


def test_measurements_are_not_labels():
    write(
        "rows.csv",
        "size,kind,price\n" + "".join(f"{i * 7 % 11},{'ab'[i % 2]},{0.1 + 0.4 * i:.1f}\n" for i in range(12)),
    )
    said = refusal(load={"use": "csv", "path": "rows.csv"}, train="pla")
    assert "'price' does not look like classes" in said and "look like classes: kind" in said


def test_a_misspelt_class_lists_the_classes():
    assert "setosa, versicolor, virginica" in refusal(load={"use": "iris", "positive": "Setosaa"}, train="pla")


@pytest.mark.parametrize("spelling", [5, 5.0, "+5", "5.00"])
def test_a_number_matches_however_it_is_spelt(spelling):
    write("rows.csv", "1,5.0\n2,+5\n8,7\n9,1e1\n")
    folder = run_dir(load={"use": "csv", "path": "rows.csv", "positive": spelling}, train="pla")
    assert [row["prediction"] for row in predictions(folder, "rows.csv")] == ["5", "5", "not 5", "not 5"]


def test_test_labels_match_or_are_refused():
    write("train.csv", "1,<=50K\n2,<=50K\n8,>50K\n9,>50K\n")
    write("dots.csv", "1,<=50K.\n9,>50K.\n")
    write("other.csv", "1,<=50K\n9,rich\n")
    load = {"use": "csv", "path": "train.csv"}
    assert result(load=load, test={"use": "csv", "path": "dots.csv"}, train="pla")["test"]["accuracy"] == 1
    said = refusal(load=load, test={"use": "csv", "path": "other.csv"}, train="pla")
    assert "other.csv, line 2" in said and "'rich'" in said and "'>50K'" in said


def test_labels_never_become_formulas():
    write("rows.csv", "x,y,label\n1,0,=1+1\n0,1,-1\n-1,-1,是\n" + "1,0,=1+1\n0,1,-1\n-1,-1,是\n")
    folder = run_dir(load={"use": "csv", "path": "rows.csv"}, train="pla")
    assert [row["prediction"] for row in predictions(folder, "rows.csv")][:3] == ["'=1+1", "-1", "是"]


def test_one_trainer_fitted_twice_gives_one_model():
    rng, trainer = np.random.default_rng(0), Pocket(init="random", max_updates=50)
    X, y = rng.normal(size=(40, 3)), rng.integers(0, 2, 40)
    first, second, other = (pla_flow.fit(trainer, X, y, seed=seed).model.weights.tolist() for seed in (3, 3, 4))
    assert first == second != other
