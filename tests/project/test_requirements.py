"""The versions that plaflow asks for."""

import tomllib

import pytest
from packaging.requirements import Requirement

from support import ROOT


@pytest.mark.parametrize(
    ("name", "version", "allowed"),
    [
        pytest.param("pandas", "2.2.2", True, id="Colab's pandas"),
        pytest.param("threadpoolctl", "3.1.0", False, id="a threadpoolctl that finds no BLAS under NumPy 2"),
        pytest.param("click", "8.2.0", False, id="a click that fails the tests"),
    ],
)
def test_a_version_that_matters_is_on_the_right_side(name, version, allowed):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    ranges = {required.name: required.specifier for required in map(Requirement, project["dependencies"])}
    assert ranges[name].contains(version) == allowed
