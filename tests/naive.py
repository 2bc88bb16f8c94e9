"""The trainers as the manual defines them, one plain step at a time."""

import itertools
import math
from dataclasses import dataclass, field

import numpy as np

from pla_flow import Context


def score(x, w, x0):
    total = 0.0
    for value, weight in zip(x, w, strict=False):
        total += value * weight
    return total + w[-1] * x0


def is_mistake(value, label, tie="mistake", margin=0, **_):
    if margin > 0:
        return label * value <= margin
    if value == 0:
        return tie != ("positive" if label > 0 else "negative")
    return label * value < 0


def predicted(value, tie="mistake", **_):
    return 1 if value > 0 or (value == 0 and tie == "positive") else -1


def epochs_of(order, n, dice):
    def uniform():
        nonlocal dice
        dice = (dice * 6364136223846793005 + 1442695040888963407) % 2**62
        return (dice // 1024) / 2**52

    rows = list(range(n))
    for epoch in itertools.count():
        if order == "random":
            rows = [int(uniform() * n) for _ in range(n)]
        elif order == "shuffle" or (order == "shuffle_once" and epoch == 0):
            for at in range(n):
                other = int(uniform() * (at + 1))
                rows[at], rows[other] = rows[other], rows[at]
        yield list(rows)


@dataclass
class Walk:
    stop: str = ""
    steps: int = 0
    rows: list = field(default_factory=list)  # of each update
    states: list = field(default_factory=list)  # the first, and the one after each update
    update_steps: list = field(default_factory=list)

    def lifetimes(self):
        """How many steps end with each state."""
        return np.diff([1, *self.update_steps, self.steps + 1]).tolist()


def walk(n, first, wrong, updated, options, seed=0, to_the_limit=False):
    """`first(rng)` gives the first state, `wrong(state, row)` judges, and `updated(state, row)` gives the next."""
    order, rng = options["order"], Context(seed).rng
    dice = int(rng.bit_generator.random_raw()) >> 2 if order not in ("cyclic", "restart") else 0
    done, streak = Walk(states=[first(rng)]), 0
    for rows in epochs_of(order, n, dice):
        clean = True
        for row in rows:
            for name, reached in [
                ("max_updates", len(done.rows)),
                ("stop_after_correct", streak),
                ("max_steps", done.steps),
                ("max_epochs", done.steps // n),
            ]:
                if reached >= options.get(name, math.inf):
                    done.stop = name
                    return done
            done.steps, streak = done.steps + 1, streak + 1
            if wrong(done.states[-1], row):
                done.states.append(updated(done.states[-1], row))
                done.rows.append(row)
                done.update_steps.append(done.steps)
                clean, streak = False, 0
                if order == "restart":
                    break
        if clean and not to_the_limit and not any(wrong(done.states[-1], row) for row in range(n)):
            done.stop = "converged"
            return done


def first_weights(init, shape, rng):
    if isinstance(init, list):
        return np.broadcast_to([*init[1:], init[0]], shape).tolist()
    return (rng.uniform(-1, 1, shape) if init == "random" else np.full(shape, float(init == "ones"))).tolist()


def moved(w, x, step, x0):
    return [weight + step * value for weight, value in zip(w, [*x, x0], strict=True)]


def pla(X, y, options, gains=None, **more):
    eta, x0 = options.get("eta", 1), options.get("x0", 1)
    return walk(
        len(X),
        lambda rng: first_weights(options.get("init", "zeros"), (len(X[0]) + 1,), rng),
        lambda w, i: is_mistake(score(X[i], w, x0), y[i], **options),
        lambda w, i: moved(w, X[i], (eta * gains[i] if gains else eta) * y[i], x0),
        options,
        **more,
    )


def errors(X, y, w, options, gains=None):
    wrong = [predicted(score(x, w, options.get("x0", 1)), **options) != label for x, label in zip(X, y, strict=True)]
    return sum(gain for gain, is_wrong in zip(gains or [1] * len(X), wrong, strict=True) if is_wrong)


def pocket(X, y, options, gains=None):
    done = pla(X, y, options, gains)
    if done.stop == "converged":
        return done, done.states[-1]
    runs = (np.diff([0, *done.update_steps, done.steps + 1]) - 1).tolist()
    best, longest = done.states[0], 0
    for w, run in zip(done.states, runs, strict=True):
        gain = errors(X, y, best, options, gains) - errors(X, y, w, options, gains)
        better = gain > 0 or (gain == 0 and (options.get("keep") == "last" or w is best))
        if better and (run > longest or not options.get("ratchet")):
            best, longest = w, run
    return done, best


def kernel_of(x, z, kernel="linear", gamma=1, coef0=1, degree=2, **_):
    if kernel == "rbf":
        return math.exp(-gamma * sum((a - b) ** 2 for a, b in zip(x, z, strict=True)))
    product = score(x, [*z, 0], 0)
    return product if kernel == "linear" else (gamma * product + coef0) ** degree


def dual(X, y, options):
    eta, x0 = options.get("eta", 1), options.get("x0", 1)

    def updated(state, i):
        sums, constant, alpha = state
        sums = [total + eta * y[i] * kernel_of(X[i], z, **options) for total, z in zip(sums, X, strict=True)]
        return sums, constant + eta * y[i] * x0, [a + eta * (k == i) for k, a in enumerate(alpha)]

    return walk(
        len(X),
        lambda rng: ([0.0] * len(X), 0.0, [0.0] * len(X)),
        lambda state, i: is_mistake(state[0][i] + state[1] * x0, y[i], **options),
        updated,
        options,
    )
