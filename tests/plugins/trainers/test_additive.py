import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score

import pla_flow
from support import plaflow, process, run_dir, workflow


def labels(rng, scores):
    return (rng.random(len(scores)) < expit(scores)).astype(int)


def fit(X, y, **options):
    return pla_flow.fit("additive", X, y, **options)


def result_of(folder):
    return json.loads((folder / "metrics.json").read_text())["results"][0]


def drafted(frame, *arguments):
    frame.to_csv("rows.csv", index=False)
    plaflow("new", "workflow", "rows.csv")
    return result_of(run_dir("rows.yaml", "--set", "report=[metrics]", *arguments))


@pytest.mark.parametrize("classes", [2, 4])
def test_a_fixed_penalty_gives_the_scores_of_logistic_regression(classes):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({name: rng.choice(list("pqrst"), 400) for name in "ab"}).assign(flag=rng.integers(2, size=400))
    # A number with two values is the feature -1 or +1.
    features = pd.get_dummies(frame.assign(flag=2 * frame.flag - 1)).to_numpy(float)
    y = (features @ rng.normal(size=(11, classes)) + rng.gumbel(size=(400, classes))).argmax(axis=1)
    theirs = LogisticRegression(C=1 / 3, solver="newton-cg", tol=1e-13).fit(features, y)
    ours = fit(frame, y, l2=3, pairs=0).model
    assert np.abs(np.log(ours.predict_proba(frame) / theirs.predict_proba(features))).max() < 1e-6


def test_curves_and_a_pair_with_a_fixed_penalty_are_logistic_regression_on_their_features(monkeypatch):
    from pla_flow_plugins.trainers.additive import trainer

    solvers, effects_of = [], trainer.effects_of
    monkeypatch.setattr(trainer, "effects_of", lambda solver: solvers.append(solver) or effects_of(solver))
    rng = np.random.default_rng(1)
    X = rng.integers(8, size=(500, 3)).astype(float)
    X[rng.random(500) < 0.1, 0] = np.nan
    y = labels(rng, np.sin(X[:, 1]) + (X[:, 1] - 4) * (X[:, 2] - 4) / 8)
    ours = fit(X, y, l2=2, pairs=[["c1", "c2"]]).model.decision_function(X)
    [solver] = solvers
    columns = []
    for term in solver.terms:
        entries = [axis.positions(X[:, axis.column.start]).astype(int) for axis in term.axes]
        shapes = term.shapes[np.ravel_multi_index(entries, [axis.size for axis in term.axes])]
        columns.append(shapes * np.sqrt(sum(term.spectra.values())))
    features = np.hstack(columns)
    theirs = LogisticRegression(C=1 / 2, solver="newton-cholesky", tol=1e-13).fit(features, y)
    assert np.abs(ours - theirs.decision_function(features)).max() < 1e-6


@pytest.mark.slow
def test_the_bands_cover_known_curves():
    curves = [lambda x: x, lambda x: np.sin(2 * x), lambda x: x * x / 2, lambda x: np.tanh(4 * x)]
    covered = []
    for seed in range(200):
        rng = np.random.default_rng(seed)
        X = rng.uniform(-2, 2, (600, 4))
        y = labels(rng, sum(curve(x) for curve, x in zip(curves, X.T, strict=True)) - 0.7)
        effects = fit(X, y, pairs=0).model.model.effects
        for effect, curve, x in zip(effects, curves, X.T, strict=True):
            truth = curve(effect.axes[0].knots) - curve(x).mean()
            covered.append(np.mean(np.abs(effect.values[:-1, 0] - truth) <= 1.96 * effect.errors[:-1, 0]))
    by_curve = np.reshape(covered, (200, 4)).mean(axis=0)
    assert ((by_curve >= 0.9) & (by_curve <= 0.99)).all(), by_curve


def test_the_draft_finds_a_pair_whose_columns_do_nothing_alone():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(1500, 12))).add_prefix("x")
    result = drafted(frame.assign(label=labels(rng, 3 * np.sign(frame.x3 * frame.x8))))
    assert result["details"]["pairs"][0] == ["x3", "x8"]
    assert result["test"]["auc"] > 0.9


def test_it_seldom_keeps_a_pair_where_there_is_none():
    kept = 0
    for seed in range(30):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(1000, 12)) + seed % 2 * rng.normal(size=(1000, 1))
        kept += bool(fit(X, labels(rng, X[:, 0] + np.sin(2 * X[:, 1]) + (X[:, 2] > 0.5))).details["pairs"])
    assert kept <= 3


@pytest.mark.parametrize("codes", [(-9, -8, -7), (997, 998, 999), (-999, -99, 9999)])
@pytest.mark.parametrize("monotone", [{}, {"months": "up"}], ids=["free", "monotone"])
def test_codes_have_their_own_levels(codes, monotone):
    rng = np.random.default_rng(0)
    months = np.where(rng.random(6000) < 0.15, rng.choice(codes, 6000), rng.integers(100, size=6000))
    rates = np.select([months == code for code in codes], [0.1, 0.9, 0.05], 0.2 + months / 200)
    model = fit(pd.DataFrame({"months": months}), rng.random(6000) < rates, monotone=monotone).model
    found = model.predict_proba(pd.DataFrame({"months": [*codes, 0, 99]}))[:, 1]
    assert found == pytest.approx([0.1, 0.9, 0.05, 0.2, 0.7], abs=0.05)


@pytest.mark.parametrize("code", [-1, -9])
def test_a_common_negative_value_beside_amounts_is_a_code(code):
    rng = np.random.default_rng(0)
    amounts = np.where(rng.random(2000) < 0.1, code, rng.integers(20_000, size=2000))
    y = rng.random(2000) < np.where(amounts == code, 0.9, 0.1 + amounts / 40_000)
    model = fit(amounts[:, None], y, monotone={"c0": "up"}).model
    assert model.predict_proba([[code], [0]])[:, 1] == pytest.approx([0.9, 0.1], abs=0.07)


def test_a_common_value_inside_the_range_and_a_gap_have_their_own_levels():
    rng = np.random.default_rng(0)
    x = np.select([rng.random(5000) < 0.1, rng.random(5000) < 0.1], [0, np.nan], rng.normal(size=5000))
    y = rng.random(5000) < np.select([x == 0, np.isnan(x)], [0.9, 0.6], 0.2)
    found = fit(x[:, None], y).model.predict_proba([[0], [np.nan], [0.001], [-0.001]])[:, 1]
    assert found == pytest.approx([0.9, 0.6, 0.2, 0.2], abs=0.05)


def test_round_amounts_get_no_levels_of_their_own():
    rng = np.random.default_rng(0)
    x = rng.uniform(1000, 9000, 5000)
    x = np.where(rng.random(5000) < 0.5, x.round(-3), x)
    [effect] = fit(x[:, None], labels(rng, x / 4000 - 1)).model.model.effects
    assert not len(effect.axes[0].levels)


@settings(max_examples=12)
@given(st.integers(0, 10_000), st.sampled_from([0, 3]), st.sampled_from(["auto", {"a": "up", "b": "down"}]))
def test_monotone_is_exact_on_unseen_rows(seed, pairs, monotone):
    rng = np.random.default_rng(seed)

    def rows(count, spread):
        numbers = {name: spread * rng.normal(size=count) for name in "abc"}
        return pd.DataFrame(numbers).assign(
            a=numbers["a"] * (rng.random(count) > 0.1),
            c=np.where(rng.random(count) < 0.1, np.nan, numbers["c"]),
            kind=rng.choice(list("pqr"), count),
        )

    X, new = rows(600, 1), rows(1000, 2)
    y = labels(rng, np.sin(3 * X.a) + 2 * X.a * X.b - X.b * (X.kind == "p") + 2 * (X.a == 0))
    found = fit(X, y, pairs=pairs, monotone=monotone)
    assert len(found.details["pairs"]) == pairs
    assert found.details["monotone"] == monotone or list(found.details["monotone"]) == ["a", "b", "c"]
    before = found.model.decision_function(new)
    assert before.std() > 0
    for name, way in found.details["monotone"].items():
        larger = new.assign(**{name: new[name] + rng.choice([0.001, 0.1, 2], len(new))})
        assert ((found.model.decision_function(larger) - before) * (1 if way == "up" else -1) >= 0).all()


def test_monotone_loses_nothing_where_it_is_true():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(6000, 3))
    y = labels(rng, 2 * np.tanh(2 * X[:, 0]) - X[:, 1] + np.maximum(X[:, 0], 0) * (X[:, 2] > 0) * 2)
    free, held = (fit(X[:3000], y[:3000], monotone=way) for way in ({}, "auto"))
    assert (held.details["monotone"]["c0"], held.details["monotone"]["c1"]) == ("up", "down")
    losses = [log_loss(y[3000:], one.model.predict_proba(X[3000:])) for one in (free, held)]
    assert losses[1] < losses[0] + 0.002


def test_max_columns_keeps_the_best_and_only_one_of_two_copies():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 20))
    X[:, 1] = X[:, 0]
    found = fit(X, labels(rng, 2 * X[:, 0] + X[:, 7] ** 2 - X[:, 12] - 1), max_columns=3)
    assert found.details["columns"][1:] == ["c7", "c12"] and found.details["columns"][0] in ("c0", "c1")
    changed = np.where(np.isin(np.arange(20), [0, 1, 7, 12]), X, 0)
    assert (found.model.decision_function(changed) == found.model.decision_function(X)).all()


@pytest.mark.parametrize("classes", [2, 3])
def test_balanced_classes_move_the_predictions_but_not_the_probabilities(classes):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4000, 2))
    y = np.where(labels(rng, X[:, 0] - 3), 1, 2 * (classes == 3) * labels(rng, X[:, 1]))
    plain, balanced = fit(X, y).model, fit(X, y, class_weight="balanced").model
    assert (balanced.predict(X) == 1).sum() > 5 * (plain.predict(X) == 1).sum()
    assert balanced.predict_proba(X).mean(axis=0) == pytest.approx(np.bincount(y) / len(y), abs=0.01)


def test_whole_weights_are_copies_and_the_scale_of_others_does_not_matter():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.choice(list("pqrs"), 300)})
    y, counts = labels(rng, 1.0 * (X.a == "p")), rng.integers(1, 5, 300)
    copies = np.repeat(np.arange(300), counts)

    def scores(X_train, y_train, weights=None):
        return fit(X_train, y_train, row_weights=weights).model.decision_function(X)

    assert scores(X, y, counts) == pytest.approx(scores(X.iloc[copies], y[copies]), abs=0.01)
    assert scores(X, y, counts * 1e5) == pytest.approx(scores(X, y, counts * 1e-5))


def test_it_does_not_learn_the_luck_of_a_group():
    rng = np.random.default_rng(0)
    people = np.repeat(np.arange(150), 6)
    frame = pd.DataFrame(rng.normal(size=(150, 4))[people]).add_prefix("x")
    frame.assign(person=people, y=rng.integers(2, size=150)[people]).to_csv("rows.csv", index=False)
    load = {"use": "csv", "path": "rows.csv", "label": "y"}
    result = result_of(run_dir(load=load, split={"test": 0.3, "group": "person"}, train="additive", report=["metrics"]))
    assert result["test"]["log_loss"] < 0.75  # a coin has 0.69. A model that knows each person has over 1.5


@pytest.mark.slow
def test_a_long_file_gives_the_same_bits_on_any_number_of_threads():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(140_000, 3))
    y = labels(rng, X[:, 0] * X[:, 1] + np.sin(2 * X[:, 2]) - 3)
    pd.DataFrame(X.round(3)).add_prefix("x").assign(y=y).to_csv("rows.csv", index=False)
    file = workflow(load={"use": "csv", "path": "rows.csv"}, train="additive", repeat=2, report=["metrics"])
    folders = [
        json.loads(process("run", file, "--json", "--jobs", jobs, env=env).stdout)["run_dir"]
        for jobs, env in ((1, {"OPENBLAS_NUM_THREADS": "4"}), (2, {"OPENBLAS_NUM_THREADS": "1"}))
    ]
    first, second = (pla_flow.load_model(folder).predict_proba(X[:5000])[:, 1] for folder in folders)
    assert (first == second).all()
    assert np.abs(first - expit(X[:, 0] * X[:, 1] + np.sin(2 * X[:, 2]) - 3)[:5000]).mean() < 0.01


def hard_inputs():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 2))
    y = (X[:, 0] > 0).astype(int)
    yield pytest.param(X, y, id="separable")
    yield pytest.param(np.c_[X, X, np.ones(300), np.full(300, np.nan)], y, id="copied, constant and blank columns")
    yield pytest.param(X, np.r_[2, 2, y[2:]], id="a class of two rows")
    yield pytest.param(X * 1e300, y, id="huge")
    yield pytest.param(np.c_[X, X * 1e-310], y, id="tiny")
    yield pytest.param(np.c_[X, rng.normal(size=(300, 1998))], y, id="2,000 columns", marks=pytest.mark.slow)


@pytest.mark.parametrize(("X", "y"), list(hard_inputs()))
def test_hard_input_gives_a_finite_model(X, y):
    model = fit(X, y).model
    assert np.abs(model.decision_function(X)).max() < 100
    assert (model.predict(X) == y).mean() > 0.97


def test_only_constant_columns_give_the_share_of_the_class():
    model = fit(np.ones((40, 2)), np.arange(40) < 10).model
    assert model.predict_proba([[1, 5]])[0, 1] == pytest.approx(0.25, abs=0.01)


@pytest.mark.slow
def test_a_category_of_100_000_values():
    rng = np.random.default_rng(0)
    codes = np.tile(np.arange(100_000), 2)
    X = pd.DataFrame({"shop": pd.Categorical(np.char.add("s", codes.astype(str)))})
    truth = 2 * rng.normal(size=100_000)[codes]
    scores = fit(X, labels(rng, truth), load={"features": ["shop"]}).model.decision_function(X)
    assert roc_auc_score(truth > 0, scores) > 0.8


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"monotone": {"agee": "up"}}, "no column 'agee'. Did you mean 'age'"),
        ({"monotone": {"kind": "up"}}, "'kind' is not a number"),
        ({"pairs": [["age", "age"]]}, "two different columns"),
        ({"pairs": [["age", "kind"]], "max_columns": 1}, "Raise it to 2"),
    ],
)
def test_wrong_options_are_refused(options, message):
    with pytest.raises(pla_flow.PlaflowError, match=message):
        fit(pd.DataFrame({"age": [3, 1, 4, 1.5], "kind": list("abab")}), [0, 1, 1, 0], **options)


def test_what_it_cannot_take_is_refused():
    with pytest.raises(pla_flow.PlaflowError, match="needs two classes"):
        fit(np.eye(6), [0, 1, 2] * 2, monotone="auto")
    with pytest.raises(pla_flow.PlaflowError, match="at most 10,000"):
        fit(np.zeros((4, 10_001)), [0, 1] * 2)
    with pytest.raises(pla_flow.PlaflowError, match="infinite"):
        fit([[1.0], [np.inf]], [0, 1])
