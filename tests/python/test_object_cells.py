"""A cell that is a Python object means the same in training, in few or many rows, and in the Python export."""

import sqlite3
from contextlib import closing
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import pla_flow


@pytest.mark.parametrize("load", [{}, {"decimal": ","}])
@pytest.mark.parametrize(
    "cells",
    [
        [1.234, 2.5, 3.125, None],
        [1.234, "2,5", np.float64(3.125), "NA"],
        [Decimal("1.234"), Decimal("2.500"), Decimal("3.125"), pd.NA],
    ],
)
def test_a_number_among_objects_needs_no_decimal_mark(cells, load):
    def frame(x):
        return pd.DataFrame({"x": x, "price": ["1,5", "2,5", "1,0", "3,5"]})

    def model(X):
        return pla_flow.fit("least_squares", X, list("abba"), load=load, transform="impute").model

    objects, floats = frame(pd.Series(cells, dtype=object)), frame([1.234, 2.5, 3.125, np.nan])
    expected = model(floats).decision_function(floats)
    assert model(objects).decision_function(floats) == pytest.approx(expected)
    assert model(floats).decision_function(pd.concat([objects] * 30))[:4] == pytest.approx(expected)


@pytest.mark.parametrize("kind", [list, tuple, set, frozenset, np.array])
def test_a_list_may_be_any_collection(kind):
    lists = [["a", "b"], ["c"], [], ["b", "kid's\xa0room"], ["a", "c"], ["a"]]
    fit = pla_flow.fit("logistic", pd.DataFrame({"l": lists, "x": 1.5}), list("pqqpqp"), load={"lists": "l"})
    expected = fit.model.decision_function([{"l": "; ".join(cell), "x": 1.5} for cell in lists])
    rows = [{"l": kind(cell), "x": 1.5} for cell in lists]
    exported = {}
    exec(pla_flow.export(fit, "python"), exported)
    assert fit.model.decision_function(rows) == pytest.approx(expected)
    assert fit.model.decision_function(rows * 20)[:6] == pytest.approx(expected)
    assert list(map(exported["score"], rows)) == pytest.approx(expected)


def test_a_list_that_pandas_wrote_from_an_array_has_its_choices():
    frame = pd.DataFrame({"l": ["a,b", "c", "b", "a,c"], "x": 1.5})
    fit = pla_flow.fit("logistic", frame, list("pqqp"), load={"lists": "l"})
    written = frame.assign(l=[str(np.array(cell.split(","))) for cell in frame.l])
    expected = fit.model.decision_function(frame)
    assert fit.model.decision_function(pd.concat([written] * 30))[:4] == pytest.approx(expected)
    with closing(sqlite3.connect(":memory:")) as database:
        written.to_sql("data", database)
        assert pd.read_sql(pla_flow.export(fit, "sql"), database).score.tolist() == pytest.approx(expected)
