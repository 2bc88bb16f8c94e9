"""Holds any rule to the naive reference."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

import naive
import pla_flow

RETURNS = ["last", "average", "vote", "pocket"]
FORMS = [np.array, csr_array, pd.DataFrame]


def assert_matches_naive(cls, X, y, options, form, returns, weights=None):
    trainer = cls(**options, returns=returns)
    model = pla_flow.fit(trainer, form(X), y, row_weights=weights).model
    done, after_each_step = naive.rule(trainer, X, y, options, weights)
    x0 = options.get("x0", 1)
    if returns == "vote":
        voters = list(zip(done.states, done.lifetimes(), strict=True))
        votes = [sum(count * naive.predicted(naive.score(x, w, x0), **options) for w, count in voters) for x in X]
        assert model.decision_function(X).tolist() == votes
        return
    if returns == "pocket":
        fewest = min(naive.errors(X, y, w, options, weights) for w in done.states)
        assert np.dot(model.predict(X) != y, weights or np.ones(len(X))) == fewest
        return
    w = after_each_step[-1] if returns == "last" else np.mean(after_each_step, axis=0)
    assert [*model.weights, model.bias] == pytest.approx([*w[:-1], w[-1] * x0], rel=1e-9, abs=1e-10)
