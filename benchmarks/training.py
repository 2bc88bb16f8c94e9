"""Calls to `pla_flow.fit` against scikit-learn's and mlpack's, input checks included."""

import mlpack
import numpy as np
from harness import call, geometric_mean, heading, race, row
from inputs import DATA, points, sparse_points
from sklearn.linear_model import Perceptron, SGDClassifier

import pla_flow

# Rows, columns and epochs.
SHAPES = [(1_000_000, 2, 10), (300_000, 8, 10), (100_000, 20, 20), (20_000, 100, 30)]
SHAPES += [(20_000, 200, 10), (10_000, 500, 10), (60_000, 784, 10), (5_000, 2_000, 10)]


def pla_race(work, X, y, epochs, order="cyclic", jobs=None):
    # If plaflow converges early, the peers get only the epochs that it used.
    epochs = pla_flow.fit("pla", X, y, order=order, max_epochs=epochs).epochs
    peer = Perceptron(shuffle=order == "shuffle", tol=None, max_iter=epochs, n_jobs=jobs)
    contestants = {
        "plaflow": call(lambda: pla_flow.fit("pla", X, y, order=order, max_epochs=epochs).model),
        "scikit-learn": call(lambda: peer.fit(X, y)),
    }
    if order == "cyclic" and isinstance(X, np.ndarray) and not jobs:  # mlpack neither shuffles nor takes sparse rows
        contestants["mlpack"] = call(lambda: mlpack.perceptron(training=X, labels=y, max_iterations=epochs))
    timings = dict(zip(contestants, race(*contestants.values()), strict=True))
    ours = timings.pop("plaflow")
    assert peer.n_iter_ == epochs
    if order == "cyclic" and isinstance(X, np.ndarray) and X.dtype == np.float64:
        assert np.array_equal(np.atleast_2d(ours.result.weights), peer.coef_)
    else:  # another shuffle, float32 sums, or scikit-learn's damped bias on sparse rows
        assert np.mean(ours.result.predict(X) == y) > 0.5 < peer.score(X, y)
    if "mlpack" in timings:
        called = mlpack.perceptron(input_model=timings["mlpack"].result["output_model"], test=X)["predictions"]
        assert np.mean(called == y) > 0.5
    fastest = min(timings, key=lambda name: timings[name].seconds)
    return row(f"{work}, {epochs:,} epochs", fastest, ours, timings[fastest], 2)


def pla():
    heading("`pla` at equal epochs, against the faster of scikit-learn and mlpack")
    ratios = [
        pla_race(f"{rows:,} x {width}, {kind}, {order}", *points(rows, width, noise), epochs, order)
        for rows, width, epochs in SHAPES
        for kind, noise in (("separable", 0), ("5% noise", 0.05))
        for order in ("cyclic", "shuffle")
    ]
    if DATA.is_dir():
        cells = np.loadtxt(DATA / "sonar.all-data", delimiter=",", dtype=str)
        ratios.append(pla_race("sonar", cells[:, :-1].astype(float), (cells[:, -1] == "M").astype(int), 300_000))
    geometric_mean("`pla`", ratios, 4)


def variants():
    heading("Other inputs and trainers, against scikit-learn with the same cores")
    X, y = points(100_000, 50, 0.05)
    peer = SGDClassifier(
        "perceptron", learning_rate="constant", eta0=1, penalty=None, average=True, shuffle=False, tol=None, max_iter=20
    )
    ours, theirs = race(call(lambda: pla_flow.fit("averaged", X, y, order="cyclic")), call(lambda: peer.fit(X, y)))
    np.testing.assert_allclose(ours.result.model.weights, peer.coef_[0], rtol=1e-7, atol=1e-7)
    row("`averaged`, 100,000 x 50, 20 epochs", "scikit-learn", ours, theirs, 2)
    pla_race("float32, 100,000 x 50", X.astype(np.float32), y, 20)
    pla_race("Fortran order, 100,000 x 50", np.asfortranarray(X), y, 20)
    pla_race("10 classes, 60,000 x 100", *points(60_000, 100, 0.05, classes=10), 10, jobs=-1)
    pla_race("sparse 200,000 x 50,000, 50 a row", *sparse_points(200_000, 50_000), 20)
