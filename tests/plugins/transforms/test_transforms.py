import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn import impute, preprocessing

from pla_flow import Context, Dataset, dense
from pla_flow_plugins.transforms.impute import Impute
from pla_flow_plugins.transforms.polynomial import Polynomial
from pla_flow_plugins.transforms.scaling import MinMax, Standardize
from support import run_dir, stored, write

RNG = np.random.default_rng(0)
FULL = RNG.normal(3, 2, (30_000, 4)) * (RNG.random((30_000, 4)) < [0.2, 0.7, 1, 0])
GAPPY = np.where(RNG.random(FULL.shape) < 0.05, np.nan, FULL)


@pytest.mark.parametrize(
    ("ours", "theirs", "X", "form"),
    [
        (Standardize(), preprocessing.StandardScaler(), GAPPY, np.array),
        (Standardize(), preprocessing.StandardScaler(with_mean=False), GAPPY, csr_array),
        (MinMax(), preprocessing.MinMaxScaler(), GAPPY, np.array),
        (MinMax(), preprocessing.MaxAbsScaler(), GAPPY, csr_array),
        (Impute(), impute.SimpleImputer(), GAPPY, np.array),
        (Impute(), impute.SimpleImputer(), GAPPY, csr_array),
        (Impute(strategy="median"), impute.SimpleImputer(strategy="median"), GAPPY, np.array),
        (Impute(strategy="median"), impute.SimpleImputer(strategy="median"), GAPPY, csr_array),
        (Polynomial(degree=3), preprocessing.PolynomialFeatures(3, include_bias=False), FULL, np.array),
    ],
)
def test_a_transform_agrees_with_scikit_learn(ours, theirs, X, form):
    result = ours.fit(Dataset(form(X[:20_000])), Context()).apply(form(X[20_000:]))
    assert isinstance(result, type(form(X[:1])))
    np.testing.assert_allclose(dense(result), theirs.fit(X[:20_000]).transform(X[20_000:]), atol=1e-9)


def test_products_are_named():
    fitted = Polynomial().fit(Dataset(FULL[:, :2]), Context())
    assert fitted.names(["a", "b"]) == ["a", "b", "a^2", "a*b", "b^2"]


def test_nothing_is_learned_from_the_test_rows():
    write("train.csv", "x,c,y\n1,p,a\n3,q,b\n,p,a\n")
    write("test.csv", "x,c,y\n1000,r,a\n")
    steps = {"load": {"use": "csv", "path": "train.csv"}, "test": {"path": "test.csv"}}
    model = stored(run_dir(transform=["impute", "minmax"], train="pla", **steps) / "models" / "pla.json")
    assert model["categories"] == {"c": ["p", "q"]}
    assert [step["state"].get("fill", step["state"].get("scale"))[0] for step in model["transforms"]] == [2, 2]
