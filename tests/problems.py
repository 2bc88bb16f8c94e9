"""Small random problems and options for the property tests."""

import numpy as np
from hypothesis import strategies as st


@st.composite
def problems(draw, kinds=("integers", "tenths", "reals"), classes=2):
    """Integers and tenths make exact ties and near-ties common. Wide rows take the vectorised path."""
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    shape = draw(st.integers(classes, 14)), draw(st.sampled_from([1, 2, 3, 5, 9, 17, 40]))
    kind = draw(st.sampled_from(kinds))
    X = rng.normal(size=shape) if kind == "reals" else rng.integers(-2, 3, shape) * (0.1 if kind == "tenths" else 1.0)
    y = rng.integers(0, classes, len(X))
    y[:classes] = range(classes)
    return X.tolist(), (2 * y - 1 if classes == 2 else y).tolist()


@st.composite
def options(draw, without=(), **more):
    choices = {
        "eta": st.sampled_from([0.25, 0.1, 2]),
        "init": st.sampled_from(["zeros", "ones", "random"]),
        "x0": st.sampled_from([0, 0.5, -1]),
        "tie": st.sampled_from(["mistake", "positive", "negative"]),
        "margin": st.sampled_from([0, 0.3, 1]),
        "max_updates": st.integers(0, 200),
        "max_steps": st.integers(0, 200),
        "stop_after_correct": st.integers(1, 30),
    } | more
    always = {
        "order": st.sampled_from(["cyclic", "restart", "shuffle_once", "shuffle", "random"]),
        "max_epochs": st.integers(1, 40),
    }
    return draw(st.fixed_dictionaries(always, optional={k: v for k, v in choices.items() if k not in without}))
