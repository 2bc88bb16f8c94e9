"""A class that is given in Python counts by the code that runs, whatever its file says."""

import importlib
import sys

import pytest

import pla_flow
from support import write

TRAINER = """
import numpy as np
import pla_flow
import my_sizes


class Fixed(pla_flow.Trainer, name="fixed"):
    def fit(self, data, context):
        return pla_flow.Fit(pla_flow.LinearModel(np.full(data.width, my_sizes.size())))
"""


@pytest.fixture
def modules(monkeypatch):
    write("my_trainer.py", TRAINER)
    write("my_sizes.py", "def size():\n    return 1.0\n")
    monkeypatch.syspath_prepend(".")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield importlib.import_module("my_trainer"), importlib.import_module("my_sizes")
    del sys.modules["my_trainer"], sys.modules["my_sizes"]


def status(trainer):
    return pla_flow.run({"name": "mine", "load": "line", "train": trainer.Fixed}, if_changed=True).status


def test_an_edit_counts_once_it_is_reloaded(modules):
    trainer, sizes = modules
    assert [status(trainer), status(trainer)] == ["ok", "unchanged"]
    write("my_sizes.py", "def size():\n    return 2.0\n")
    assert status(trainer) == "unchanged"
    importlib.reload(sizes)
    assert [status(trainer), status(trainer)] == ["ok", "unchanged"]
    importlib.reload(trainer)
    assert status(trainer) == "unchanged"


def test_a_value_counts_even_if_the_code_has_it_elsewhere(modules):
    trainer, sizes = modules
    sizes.SMALL, sizes.LARGE = 1.0, 2.0
    sizes.A_SIZE = sizes.SMALL
    assert status(trainer) == "ok"
    sizes.A_SIZE = sizes.LARGE
    assert status(trainer) == "ok"
