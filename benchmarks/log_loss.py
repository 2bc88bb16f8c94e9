"""`logistic` against scikit-learn, by the time that each needs to reach the same held-out log loss."""

from functools import partial

import numpy as np
from harness import call, heading, misses, race, row
from inputs import DATA, points, sparse_points
from sklearn.datasets import load_svmlight_file
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.metrics import log_loss

import pla_flow

SLACK = 1.01  # the goal is this many times the log loss of a converged `LogisticRegression`
BUDGETS = (1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 17, 20, 25, 30, 40)


def ours(X, y, epochs):
    return pla_flow.fit("logistic", X, y, max_epochs=epochs).model


def lbfgs(X, y, iterations):
    return LogisticRegression(max_iter=iterations).fit(X, y)


def sgd(X, y, epochs, **options):
    return SGDClassifier("log_loss", max_iter=epochs, tol=None, random_state=0, **options).fit(X, y)


PEERS = {
    "`LogisticRegression`": lbfgs,
    "`SGDClassifier`": sgd,
    "`SGDClassifier`, averaged with a constant step": partial(sgd, average=True, learning_rate="constant", eta0=0.01),
}


def _tables():
    for rows, width in ((300_000, 8), (100_000, 100), (20_000, 784)):
        yield f"{rows:,} x {width}", *points(rows, width, 0.05)
    yield "sparse 200,000 x 50,000", *sparse_points(200_000, 50_000)
    if DATA.is_dir():
        X, y = load_svmlight_file(DATA / "a1a.t")
        X.indices, X.indptr = X.indices.astype(np.int32), X.indptr.astype(np.int32)
        yield "a1a.t, sparse 30,956 x 123", X, (y > 0).astype(int)


def _smallest_budget(train, X, y, loss_of, goal):
    """Give the fewest epochs or iterations that reach the goal, or None."""
    return next((budget for budget in BUDGETS if loss_of(train(X, y, budget)) <= goal), None)


def _compare(work, X, y):
    cut = len(y) * 4 // 5
    X, y, held_X, held_y = X[:cut], y[:cut], X[cut:], y[cut:]

    def loss_of(model):
        return log_loss(held_y, model.predict_proba(held_X))

    goal = SLACK * loss_of(lbfgs(X, y, 1000))
    epochs = _smallest_budget(ours, X, y, loss_of, goal)
    if epochs is None:
        print(f"| {work}: it does not reach {goal:.4f} | | | | | **missed** | |")
        misses.append(f"`logistic` on {work}")
        return
    budgets = {name: _smallest_budget(train, X, y, loss_of, goal) for name, train in PEERS.items()}
    peers = {name: call(partial(PEERS[name], X, y, budget)) for name, budget in budgets.items() if budget}
    own, *others = race(call(partial(ours, X, y, epochs)), *peers.values())
    name, fastest = min(zip(peers, others, strict=True), key=lambda pair: pair[1].seconds)
    row(f"{work}: {goal:.4f}, in {epochs} epochs", f"{name}, in {budgets[name]}", own, fastest, 2)


def logistic():
    heading("`logistic`, to within 1% of the held-out log loss of a converged `LogisticRegression`")
    for work, X, y in _tables():
        _compare(work, X, y)
