"""The numbers and words in the pictures of `separability` and `max_margin`."""

import re

import numpy as np
import pytest
from scipy.optimize import minimize

from support import inline, run_dir, words_in, write

SIX = np.array([[1, 4], [2, 3], [-2, 3], [-2, 2], [0, 1], [1, 2]]), np.array([1, 1, 1, -1, -1, -1])
LI_HANG = np.array([[3, 3], [4, 3], [1, 1]]), np.array([1, 1, -1])
AROUND_ORIGIN = np.array([[3, 1], [1, 2], [-1, -1], [1, -4]]), np.array([1, 1, -1, -1])


def words(reporter, stem, **steps):
    folder = run_dir(report={"use": reporter, "format": "svg"}, **steps)
    return words_in(folder / f"{stem}.svg")


def widest_margin(Z, y, *, free_bias=False):
    """Find the shortest weights that give each row a score of at least 1. A free bias is no part of their length."""
    counted = slice(-1 if free_bias else None)
    rule = {"type": "ineq", "fun": lambda w: y * (Z @ w) - 1}
    w = minimize(lambda w: w[counted] @ w[counted], np.zeros(Z.shape[1]), constraints=rule, tol=1e-10).x
    return 1 / np.linalg.norm(w[counted])


def with_ones(X):
    return np.column_stack([X, np.ones(len(X))])


@pytest.mark.parametrize(("rows", "x0"), [(SIX, 1), (LI_HANG, 1), (AROUND_ORIGIN, 1), (AROUND_ORIGIN, 0)])
def test_the_proof_gives_the_radius_the_margin_and_their_space(rows, x0):
    X, y = rows
    load = inline(X.tolist(), y.tolist())
    said = " ".join(words("separability", "separability-pla", load=load, train={"use": "pla", "x0": x0}))
    Z = with_ones(X) if x0 else X
    radius, margin = np.linalg.norm(Z, axis=1).max(), widest_margin(Z, y)
    shown = re.search(r"R = ([\d.]+), γ = ([\d.]+) \d+ updates?; the bound is (\d+)", said).groups()
    assert list(map(float, shown)) == pytest.approx([radius, margin, int((radius / margin) ** 2 + 1e-4)], rel=1e-3)
    assert ("the features and the constant input 1" in said) == bool(x0)


@pytest.mark.parametrize("rows", [SIX, LI_HANG])
@pytest.mark.parametrize("transform", [[], ["standardize"]])
def test_max_margin_gives_its_margin_and_its_space(rows, transform):
    X, y = rows
    load = inline(X.tolist(), y.tolist())
    said = " ".join(words("boundary", "boundary-max_margin", load=load, train="max_margin", transform=transform))
    seen = (X - X.mean(axis=0)) / X.std(axis=0) if transform else X
    margin = widest_margin(with_ones(seen), y, free_bias=True)
    assert float(re.search(r"The margin is ([\d.]+):", said)[1]) == pytest.approx(margin, rel=1e-3)
    assert "without the constant input" in said and ("after the transforms" in said) == bool(transform)


@pytest.mark.parametrize(("reporter", "stem"), [("separability", "witness-pla"), ("boundary", "boundary-pla")])
@pytest.mark.parametrize(
    ("header", "label", "axes"), [("", "c0", {"column 2", "column 3"}), ("kind,c1,c2\n", "kind", {"c1", "c2"})]
)
def test_axes_count_unnamed_columns_from_1_and_keep_a_files_own_names(reporter, stem, header, label, axes):
    file = write("xor.csv", header + "0,0.5,0.5\n1,0.5,1.5\n1,1.5,0.5\n0,1.5,1.5\n")
    said = words(reporter, stem, load={"use": "csv", "path": file, "label": label}, train="pla")
    assert {text for text in said if re.fullmatch(r"c\d|column \d", text)} == axes


def test_the_witness_names_its_marks_in_whole_words():
    said = words(
        "separability", "witness-pla", load=inline([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]), train="pla"
    )
    assert {"rows of the proof", "where the classes overlap", "column 1", "column 2"} <= set(said)
    assert not re.search("large|…", " ".join(said))


def test_the_bars_count_unnamed_columns_from_1_and_keep_their_values():
    file = write("mixed.csv", "".join(f"{at % 2},{at % 5}.5,c{at % 2}\n" for at in range(30)))
    load = {"use": "csv", "path": file, "label": 0, "header": False}
    assert {"column 2", "column 3=c0", "column 3=c1"} <= set(words("weights", "weights-pla", load=load, train="pla"))
