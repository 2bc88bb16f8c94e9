"""Update rules against `SGDClassifier` or a NumPy loop doing the same arithmetic, in file order."""

import itertools
import math
import shutil
import statistics
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
from harness import call, geometric_mean, heading, misses, race, row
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


def _numpy_rows(X):
    """Give each row's places and values. A sparse row has only its non-zeros, so NumPy too pays only for those."""
    if isinstance(X, np.ndarray):
        return ((slice(None), x) for x in X)
    return ((X.indices[start:end], X.data[start:end]) for start, end in itertools.pairwise(X.indptr.tolist()))


def numpy_arow(X, y, r=10.0):
    w, variances = np.zeros(X.shape[1]), np.ones(X.shape[1])
    for (places, x), label in zip(_numpy_rows(X), (2 * y - 1).tolist(), strict=True):
        if (s := label * (w[places] @ x)) < 1:
            direction = variances[places] * x
            size = 1 / (direction @ x + r)
            w[places] += (1 - s) * label * size * direction
            variances[places] -= size * direction * direction
    return w


def numpy_ftrl(X, y, alpha=0.1, beta=1.0, l1=1.0, l2=1.0):
    z, n = np.zeros((2, X.shape[1]))

    def weights(z, root):
        return np.where(np.abs(z) <= l1, 0, (np.sign(z) * l1 - z) / ((beta + root) / alpha + l2))

    for (places, x), label in zip(_numpy_rows(X), y.tolist(), strict=True):
        root = np.sqrt(n[places])
        w = weights(z[places], root)
        g = (1 / (1 + math.exp(-(w @ x))) - label) * x
        n[places] += g * g
        z[places] += g - (np.sqrt(n[places]) - root) / alpha * w
    return weights(z, np.sqrt(n))


def per_feature():
    heading("`arow` and `ftrl`, one epoch, 5% noise")
    tables = {f"{rows:,} x {width}": points(rows, width, 0.05) for rows, width in [(100_000, 20), (50_000, 100)]}
    tables["sparse 100,000 x 50,000"] = sparse_points(100_000, 50_000)
    loops = {"arow": numpy_arow, "ftrl": numpy_ftrl}
    for name, loop in loops.items():
        for shape, (X, y) in tables.items():
            ours, theirs = race(
                call(partial(pla_flow.fit, name, X, y, order="cyclic", max_epochs=1, x0=0)),
                call(partial(loop, X, y), warm=False),
            )
            np.testing.assert_allclose(ours.result.model.weights, theirs.result, atol=1e-9)
            row(f"`{name}`, {shape}", "a NumPy loop", ours, theirs, 20)
    for name in loops:
        narrow, wide = race(
            *(call(partial(pla_flow.fit, name, *sparse_points(100_000, width))) for width in (5_000, 500_000))
        )
        ratio = wide.seconds / narrow.seconds
        print(f"\n`{name}` takes {ratio:.1f}x as long on 100 times the width, at 50 values a row.")


_COUNTING = "signed < 0 if _wins_tie(label, self.tie_winner) else signed <= 0"
_TIMER = """
import sys, time
import pla_flow
from inputs import points
tables = {width: points(2_000_000 // (width + 8), width, 0.05) for width in (2, 20, 100)}
for line in sys.stdin:
    name, width = line.split()
    began = time.process_time()
    pla_flow.fit(name, *tables[int(width)], order="cyclic", max_epochs=20)
    print(time.process_time() - began, flush=True)
"""


def _timer_for(folder, *, counts):
    """Start a process that trains with a copy of the engine. If no prediction is ever wrong, nothing is counted."""
    shutil.copytree(Path(pla_flow.__file__).parent, folder / "pla_flow", ignore=shutil.ignore_patterns("__pycache__"))
    problem = folder / "pla_flow" / "online" / "loop" / "problem.py"
    assert _COUNTING in problem.read_text()
    if not counts:
        problem.write_text(problem.read_text().replace(_COUNTING, "False"))
    program = f"import sys; sys.path[:0] = {[str(folder.resolve()), str(Path(__file__).parent)]}\n{_TIMER}"
    return subprocess.Popen([sys.executable, "-c", program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def counting():
    print("\n### The cost of counting `mistakes`\n\n| Rule | 2 features | 20 | 100 |\n|---|--:|--:|--:|")

    def seconds(timer, name, width):
        print(name, width, file=timer.stdin, flush=True)
        return float(timer.stdout.readline())

    with _timer_for(Path("counts"), counts=True) as ours, _timer_for(Path("no-count"), counts=False) as without:
        for name in ("pla", "multiclass", "passive_aggressive", "adaline", "pegasos", "logistic", "arow"):
            costs = [
                statistics.median(seconds(ours, name, width) / seconds(without, name, width) for _ in range(15)) - 1
                for width in (2, 20, 100)
            ]
            print(f"| `{name}` | {' | '.join(f'{cost:+.1%}' for cost in costs)} |", flush=True)
            if max(costs) > 0.03:
                misses.append(f"counting the mistakes of `{name}`")
