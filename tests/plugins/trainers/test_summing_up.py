"""The trainers that return something other than the last weights."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from sklearn.linear_model import SGDClassifier

import naive
import pla_flow
from problems import options, problems
from support import metrics, plaflow, refusal, result, run_dir, workflow, write


@given(problems(), options(), st.sampled_from([np.array, csr_array]))
def test_averaged(either_way, problem, given, form):
    X, y = problem
    fit, steps_taken = pla_flow.fit("averaged", form(X), y, **given), naive.pla(X, y, given, to_the_limit=True)
    mean = (
        np.average(steps_taken.states, axis=0, weights=steps_taken.lifetimes())
        if steps_taken.steps
        else steps_taken.states[0]
    )
    assert [*fit.model.weights, fit.model.bias] == pytest.approx([*mean[:-1], mean[-1] * given.get("x0", 1)], abs=1e-10)
    assert (fit.stop, fit.updates, fit.epochs) == (
        steps_taken.stop,
        len(steps_taken.rows),
        -(-steps_taken.steps // len(X)),
    )


def test_averaged_matches_scikit_learn():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(3000, 30)), rng.integers(0, 2, 3000)
    settings = {"learning_rate": "constant", "eta0": 1, "penalty": None, "average": True, "shuffle": False, "tol": None}
    theirs = SGDClassifier("perceptron", max_iter=20, **settings).fit(X, y)
    ours = pla_flow.fit("averaged", X, y, order="cyclic").model
    assert [*ours.weights, ours.bias] == pytest.approx([*theirs.coef_[0], *theirs.intercept_], abs=1e-9)


@given(problems(), options(), st.sampled_from([np.array, csr_array]))
def test_voted(either_way, problem, given, form):
    X, y = problem
    fit, steps_taken = pla_flow.fit("voted", form(X), y, **given), naive.pla(X, y, given, to_the_limit=True)
    voters = list(zip(steps_taken.states, steps_taken.lifetimes(), strict=True))
    votes = [
        sum(count * naive.predicted(naive.score(x, w, given.get("x0", 1)), **given) for w, count in voters) for x in X
    ]
    assert fit.model.decision_function(form(X)).tolist() == votes


@pytest.mark.slow_except("interpreted")
@given(problems(classes=4), options(without=["tie"], average=st.booleans()), st.sampled_from([np.array, csr_array]))
def test_multiclass(either_way, problem, given, form):
    X, y = problem
    eta, x0 = given.get("eta", 1), given.get("x0", 1)

    def contest(W, i):
        scores = [naive.score(X[i], w, x0) for w in W]
        rival = max((k for k in range(4) if k != y[i]), key=scores.__getitem__)
        return rival, scores[y[i]] - scores[rival]

    def updated(W, i):
        steps = {y[i]: eta, contest(W, i)[0]: -eta}
        return [naive.moved(w, X[i], steps[k], x0) if k in steps else w for k, w in enumerate(W)]

    steps_taken = naive.train(
        len(X),
        lambda rng: naive.first_weights(given.get("init", "zeros"), (4, len(X[0]) + 1), rng),
        lambda W, i: contest(W, i)[1] <= given.get("margin", 0),
        updated,
        given,
        to_the_limit=given.get("average"),
    )
    fit, W = pla_flow.fit("multiclass", form(X), y, **given), np.array(steps_taken.states[-1])
    assert (fit.stop, fit.updates) == (steps_taken.stop, len(steps_taken.rows))
    if given.get("average") and steps_taken.steps:
        assert fit.model.weights == pytest.approx(
            np.average(steps_taken.states, 0, steps_taken.lifetimes())[:, :-1], abs=1e-10
        )
    else:
        assert (fit.model.weights.tolist(), fit.model.bias.tolist()) == (W[:, :-1].tolist(), (W[:, -1] * x0).tolist())


@given(problems(), options(), st.booleans())
def test_rcd_is_never_worse_than_its_pocket(either_way, problem, given, weighted):
    X, y = problem
    weights = np.arange(1, len(X) + 1) if weighted else None
    pocket = pla_flow.fit("pocket", X, y, row_weights=weights, **given)
    rcd = pla_flow.fit("rcd", X, y, row_weights=weights, searches=10, **given)
    before, after = (np.average(fit.model.predict(X) != y, weights=weights) for fit in (pocket, rcd))
    assert after <= before and (given.get("x0") != 0 or rcd.model.bias == 0)


def test_rcd_finds_the_best_line_between_versicolor_and_virginica():
    load = {"use": "iris", "positive": "versicolor", "negative": "virginica"}
    assert result(load=load, train="rcd")["train"]["errors"] == 1


def test_balanced_classes_make_the_pocket_minimise_weighted_errors():
    X, y = [[0]] * 9 + [[1]] * 5, [0] * 9 + [0, 0, 0, 1, 1]
    assert pla_flow.fit("pocket", X, y).model.predict([[1]]) == [0]
    assert pla_flow.fit("pocket", X, y, class_weight="balanced").model.predict([[1]]) == [1]


@pytest.mark.parametrize("trainer", ["pla", "pocket", "dual", "averaged", "voted", "multiclass"])
def test_early_stopping_returns_the_best_epoch_and_never_looks_at_the_test_rows(trainer):
    step = {"use": trainer, "early_stopping": {"fraction": 0.2, "patience": 3}, "max_epochs": 500}
    load = {"use": "line", "n": 200, "noise": 0.2}
    found, other = (result(load=load, test={"n": 50, "noise": noise}, train=step) for noise in (0, 1))
    assert found | {"test": None} == other | {"test": None}
    assert (found["stop"], found["details"]["validation_rows"]) == ("early_stopping", 40)
    best = result(load=load, train=step | {"max_epochs": found["details"]["best_epoch"]})
    assert (best["weights"], best["train"]) == (found["weights"], found["train"])


@pytest.mark.parametrize("trainer", ["pla", "multiclass"])
def test_continuing_from_a_model_is_the_same_as_not_stopping(trainer):
    def step(epochs, **more):
        return {"use": trainer, "max_epochs": epochs, **more}

    first = run_dir(load="iris", transform="standardize", train=step(3))
    again = result(load="iris", train=step(2, init={"model": first}))
    assert again["weights"] == result(load="iris", transform="standardize", train=step(5))["weights"]


def test_continuing_needs_the_same_columns_and_classes_and_no_split():
    load = {"use": "csv", "path": write("rows.csv", "x,z,y\n1,1,a\n2,1,a\n8,1,b\n9,1,b\n")}
    step = {"use": "pla", "init": {"model": run_dir(load=load, train="pla")}}
    assert "may have seen" in refusal(load=load, split={"test": 1}, train=step)
    assert "has the classes a, b" in refusal(load=load | {"positive": "a"}, train=step)
    write("rows.csv", "x,z,y\n1,1,a\n2,1,a\n8,1,c\n")
    assert "'c' is not among" in refusal(load=load, train=step)
    write("rows.csv", "x,w,y\n1,1,a\n2,1,a\n8,1,b\n")
    assert "lacks columns" in refusal(load=load, train=step)


def test_a_saved_model_of_each_trainer_scores_as_it_did_in_the_run():
    names = ["averaged", "voted", "multiclass", "rcd", "max_margin"]
    load = {"use": "iris", "positive": "setosa"}
    folder = run_dir(load=load, train=[*names, {"use": "dual", "kernel": "rbf"}], report="predictions")
    from sklearn.datasets import load_iris

    for name in [*names, "dual"]:
        scores = np.loadtxt(folder / f"predictions-{name}.csv", delimiter=",", skiprows=1, usecols=5)
        assert pla_flow.load_model(folder, model=name).decision_function(load_iris().data) == pytest.approx(scores)


def test_max_margin_says_where_the_classes_overlap():
    assert "classes overlap at rows" in plaflow("run", workflow(load="iris", train="max_margin"), code=1).stderr
    assert metrics(load="line", train="max_margin", repeat=20)["summary"][0]["converged"]["mean"] == 1
