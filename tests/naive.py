"""The trainers as the manual defines them, one plain step at a time."""

import itertools
import math
from dataclasses import dataclass, field

import numpy as np

from pla_flow import Context, Feature, Visit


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


def epochs_of(order, n, rng_state):
    def uniform():
        nonlocal rng_state
        rng_state = (rng_state * 6364136223846793005 + 1442695040888963407) % 2**62
        return (rng_state // 1024) / 2**52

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
class Training:
    stop: str = ""
    steps: int = 0
    rows: list = field(default_factory=list)  # of each update
    states: list = field(default_factory=list)  # the first, and the one after each update
    update_steps: list = field(default_factory=list)
    mispredicted: list = field(default_factory=list)  # for each visit

    def lifetimes(self):
        """How many steps end with each state."""
        return np.diff([1, *self.update_steps, self.steps + 1]).tolist()


def train(n, first, wrong, updated, options, seed=0, to_the_limit=False):
    """`first(rng)` gives the first state, `wrong(state, row)` judges, and `updated(state, row)` gives the next."""
    order, rng = options["order"], Context(seed).rng
    rng_state = int(rng.bit_generator.random_raw()) >> 2 if order not in ("cyclic", "restart") else 0
    done, streak = Training(states=[first(rng)]), 0
    for rows in epochs_of(order, n, rng_state):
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


def pla(X, y, options, weights=None, **more):
    eta, x0 = options.get("eta", 1), options.get("x0", 1)
    return train(
        len(X),
        lambda rng: first_weights(options.get("init", "zeros"), (len(X[0]) + 1,), rng),
        lambda w, i: is_mistake(score(X[i], w, x0), y[i], **options),
        lambda w, i: moved(w, X[i], (eta * weights[i] if weights else eta) * y[i], x0),
        options,
        **more,
    )


def rule(trainer, X, y, options, weights=None, **more):
    """Any Rule, from its own methods. A state is the weights, and the rule's own number for each."""
    x0, n = options.get("x0", 1), len(X)
    counts = [*np.count_nonzero(X, axis=0).tolist(), n]
    done, t = Training(), 0
    order, rng = options["order"], Context(more.get("seed", 0)).rng
    rng_state = int(rng.bit_generator.random_raw()) >> 2 if order != "cyclic" else 0
    w = first_weights(options.get("init", "zeros"), (len(X[0]) + 1,), rng)
    own, after_each_step = [0.0] * len(w), []
    done.states.append(w)
    for rows in itertools.islice(epochs_of(order, n, rng_state), options["max_epochs"]):
        for i in rows:
            t, x, value = t + 1, [*X[i], x0], score(X[i], w, x0)
            row = Visit(y[i], value, score(X[i], x, x0), is_mistake(value, y[i], **options), t)
            step = trainer.step(row) * (weights[i] if weights else 1) if row.norm2 else 0
            done.mispredicted.append(is_mistake(value, y[i], options.get("tie", "mistake")))
            factor = trainer.shrink(row)
            w = [*(weight * factor for weight in w[:-1]), w[-1]]
            for j in (j for j in range(len(x)) if step and x[j]):
                w[j], own[j] = trainer.update(Feature(x[j], w[j], own[j], counts[j], j == len(x) - 1), step)
            if step:
                done.states.append(w)
                done.rows.append(i)
                done.update_steps.append(t)
            after_each_step.append(w)
    done.steps = t
    return done, after_each_step


def errors(X, y, w, options, weights=None):
    wrong = [predicted(score(x, w, options.get("x0", 1)), **options) != label for x, label in zip(X, y, strict=True)]
    return sum(weight for weight, is_wrong in zip(weights or [1] * len(X), wrong, strict=True) if is_wrong)


def pocket(X, y, options, weights=None):
    done = pla(X, y, options, weights)
    if done.stop == "converged":
        return done, done.states[-1]
    runs = (np.diff([0, *done.update_steps, done.steps + 1]) - 1).tolist()
    best, longest = done.states[0], 0
    for w, run in zip(done.states, runs, strict=True):
        gain = errors(X, y, best, options, weights) - errors(X, y, w, options, weights)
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

    return train(
        len(X),
        lambda rng: ([0.0] * len(X), 0.0, [0.0] * len(X)),
        lambda state, i: is_mistake(state[0][i] + state[1] * x0, y[i], **options),
        updated,
        options,
    )
