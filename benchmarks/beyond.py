"""What the peers lack, against NumPy and SciPy versions."""

import tracemalloc
from functools import partial

import numpy as np
from harness import call, heading, race, row
from inputs import SEED, points
from scipy.optimize import linprog

import pla_flow
from pla_flow_plugins.separability.verdict import decide_separability


def numpy_pocket(X, y, updates):
    w, bias, at = np.zeros(X.shape[1]), 0.0, 0
    positive, signs = y > 0, 2.0 * y - 1
    scores = np.zeros(len(X))
    best = np.count_nonzero(positive), w, bias
    for _ in range(updates):
        while not len(wrong := np.flatnonzero(signs[at : at + 256] * scores[at : at + 256] <= 0)):
            at = at + 256 if at + 256 < len(X) else 0
        at += wrong[0]
        w, bias, at = w + signs[at] * X[at], bias + signs[at], at + 1
        scores = X @ w
        scores += bias
        if (errors := np.count_nonzero((scores > 0) != positive)) < best[0]:
            best = errors, w, bias
    return best[1]


def numpy_dual(X, y, gamma, epochs):
    squares = (X * X).sum(axis=1)
    gram = X @ X.T
    gram *= 2
    gram -= squares
    gram -= squares[:, None]
    gram *= gamma
    np.exp(gram, out=gram)
    signs, signed_alpha, bias = 2.0 * y - 1, np.zeros(len(X)), 0.0
    for _ in range(epochs):
        for i, sign in enumerate(signs):
            if sign * (gram[i] @ signed_alpha + bias) <= 0:
                signed_alpha[i] += sign
                bias += sign
    return np.abs(signed_alpha)


def pocket():
    heading("`pocket`, 2,000 updates")
    for rows, width in ((100_000, 20), (20_000, 100)):
        X, y = points(rows, width, 0.05)
        ours, theirs = race(
            call(lambda X=X, y=y: pla_flow.fit("pocket", X, y, order="cyclic", max_updates=2000)),
            call(lambda X=X, y=y: numpy_pocket(X, y, 2000)),
        )
        assert np.array_equal(ours.result.model.weights, theirs.result)
        row(f"{rows:,} x {width}, 5% noise", "a NumPy recount", ours, theirs, 10)


def dual():
    heading("`dual`")

    def rings(rows):
        X = points(rows, 10)[0]
        return X, ((X * X).sum(axis=1) > 9.34).astype(int)

    X, y = rings(10_000)
    ours, theirs = race(
        call(lambda: pla_flow.fit("dual", X, y, kernel="rbf", gamma=0.1, max_epochs=10)),
        call(lambda: numpy_dual(X, y, 0.1, 10)),
    )
    assert np.array_equal(ours.result.details["alpha"], theirs.result) and ours.result.epochs == 10
    row("rbf, 10,000 x 10, 10 epochs", "NumPy on a Gram matrix", ours, theirs, 10)

    rng = np.random.default_rng(SEED)
    X = rng.standard_normal((300, 10)) @ rng.standard_normal((10, 50_000)) + 0.02 * rng.standard_normal((300, 50_000))
    y = rng.integers(0, 2, 300)
    ours, theirs = race(
        *(call(lambda n=n: pla_flow.fit(n, X, y, max_epochs=2000), warm=False) for n in ("dual", "pla")), rounds=1
    )
    assert ours.result.updates == theirs.result.updates
    row(f"linear, 300 x 50,000, {ours.result.epochs:,} epochs", "plaflow's `pla`", ours, theirs, 1)

    X, y = rings(100_000)
    large = call(lambda: pla_flow.fit("dual", X, y, kernel="rbf", gamma=0.1, max_epochs=10), warm=False)()
    print(
        f"\nrbf on 100,000 x 10, 10 epochs: {large.seconds:.3g} s and {large.megabytes:.0f} MB (target: under 1,000)."
    )


def separability():
    heading("The separability verdict, with the widest margin or a witness")

    def verdict(X, y):
        return decide_separability(pla_flow.Dataset(X, 2 * y - 1)).separable

    def whole_program(X, y):
        Z = np.column_stack([X, np.ones(len(X))]) * (1 - 2 * y)[:, None]
        return linprog(np.zeros(Z.shape[1]), Z, -np.ones(len(Z)), bounds=(None, None)).success

    for kind, noise in (("separable", 0), ("one wrong label in 10,000", 1e-4), ("5% noise", 0.05)):
        rows = points(100_000, 20, noise)
        ours, theirs = race(call(partial(verdict, *rows)), call(partial(whole_program, *rows), warm=False), rounds=1)
        assert ours.result == theirs.result
        row(f"100,000 x 20, {kind}", "one `linprog`", ours, theirs, 20)
    tracemalloc.start()
    X, y = points(1_000_000, 20)
    tracemalloc.reset_peak()
    assert verdict(X, y)
    factor = tracemalloc.get_traced_memory()[1] / X.nbytes
    print(f"\nOn 1,000,000 x 20 its peak, data included, is {factor:.2f}x the data.")
    tracemalloc.stop()
