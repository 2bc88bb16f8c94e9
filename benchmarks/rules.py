"""Update rules against `SGDClassifier` doing the same arithmetic, in file order."""

from functools import partial

import numpy as np
from harness import call, geometric_mean, heading, race, row
from inputs import points, sparse_points
from sklearn.linear_model import SGDClassifier

import pla_flow

SHAPES = [(1_000_000, 2), (300_000, 8), (100_000, 20), (20_000, 100), (20_000, 784)]
EPOCHS = 10


class Relaxation(pla_flow.Rule, name="relaxation"):
    """The manual's plugin. Through the origin, it is scikit-learn's `pa1` with no cap on the step."""

    rate: float = 1.0

    def step(self, row):
        gap = 1 - row.label * row.score
        return self.rate * row.label * gap / row.norm2 if gap > 0 else 0.0


class Hinge(pla_flow.Rule, name="hinge"):
    """A rule with few updates, where scoring is nearly all of the work."""

    def step(self, row):
        return 0.01 * row.label if row.label * row.score <= 1 else 0.0


def against_sgd(work, X, y, trainer, options, peer_options, *, same_weights=True):
    settings = {"penalty": None, "shuffle": False, "tol": None, "max_iter": EPOCHS} | peer_options
    peer = SGDClassifier(**settings)
    ours, theirs = race(
        call(lambda: pla_flow.fit(trainer, X, y, order="cyclic", max_epochs=EPOCHS, **options)),
        call(lambda: peer.fit(X, y)),
    )
    assert ours.result.epochs == peer.n_iter_
    if same_weights:
        np.testing.assert_allclose(ours.result.model.weights, peer.coef_[0], rtol=1e-6, atol=1e-9)
    else:
        assert np.mean(ours.result.model.predict(X) == y) > peer.score(X, y) - 0.03
    return row(work, "scikit-learn", ours, theirs, 1.5)


def plugin_rule():
    heading(f"A plugin's rule, {EPOCHS} epochs, 5% noise")
    passive = {"learning_rate": "pa1", "eta0": 1e300, "fit_intercept": False}
    ratios = []
    for rows, width in SHAPES:
        X, y = points(rows, width, 0.05)
        ratios.append(against_sgd(f"`Relaxation`, {rows:,} x {width}", X, y, Relaxation, {"x0": 0}, passive))
        constant = {"learning_rate": "constant", "eta0": 0.01}
        ratios.append(against_sgd(f"hinge loss, {rows:,} x {width}", X, y, Hinge, {}, constant))
    geometric_mean("a plugin's rule", ratios, 2)


def family():
    heading(f"The rules that scikit-learn has, {EPOCHS} epochs, 5% noise")
    inverse_root = {"learning_rate": "invscaling", "eta0": 1, "power_t": 0.5, "penalty": "l2", "alpha": 0.01}
    rules = {
        "passive_aggressive": ({"x0": 0}, {"learning_rate": "pa1", "eta0": 0.1, "fit_intercept": False}),
        "adaline": ({"eta": 1e-4}, {"loss": "squared_error", "learning_rate": "constant", "eta0": 1e-4}),
        "pegasos": ({}, inverse_root),
        "logistic": ({"returns": "last"}, {"loss": "log_loss", "penalty": "l2"}),
    }
    tables = {f"{rows:,} x {width}": points(rows, width, 0.05) for rows, width in SHAPES[1::2]}
    tables["sparse 200,000 x 50,000"] = sparse_points(200_000, 50_000)
    ratios = []
    for name, (options, peer) in rules.items():
        for shape, (X, y) in tables.items():
            # scikit-learn damps the bias's step on sparse rows, and its logistic rule has one step size.
            same = name == "passive_aggressive" or (name != "logistic" and isinstance(X, np.ndarray))
            ratios.append(against_sgd(f"`{name}`, {shape}", X, y, name, options, peer, same_weights=same))
    geometric_mean("the rules", ratios, 2)
    narrow, wide = race(
        *(call(partial(pla_flow.fit, "pegasos", *sparse_points(100_000, width))) for width in (5_000, 500_000))
    )
    print(f"\n`pegasos` takes {wide.seconds / narrow.seconds:.1f}x as long on 100 times the width, at 50 values a row.")
