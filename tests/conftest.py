"""What all tests share. The other files in this folder are helpers, and each folder has the tests of one subject.

`cases` has published and frozen results, `python` the use from Python, and `project` the docs and the package.
"""

import gc
import os

import pytest
from hypothesis import HealthCheck, settings

from browsers import installed, page, shared_page  # noqa: F401 - fixtures
from exported import engine  # noqa: F401 - a fixture
from pla_flow.compiling import jit
from servers import mysql, postgres  # noqa: F401 - fixtures
from support import DATA

settings.register_profile(
    "plaflow", derandomize=True, deadline=None, database=None, max_examples=80, suppress_health_check=list(HealthCheck)
)
settings.load_profile("plaflow")

# Many tests start plaflow in a new process. Without bytecode files, each of those would compile all its source again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
# Idle BLAS threads keep a core busy, and the other worker needs it. The tests of threads choose their own number.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# With Python's default, an eighth of the time goes on looking for garbage among the libraries' objects.
gc.set_threshold(100_000)


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests that are marked slow")


def _leaves_out_slow_tests(config):
    names_a_test = any("::" in argument for argument in config.args)
    return not (config.option.slow or config.option.markexpr or names_a_test)


def pytest_report_header(config):
    return "The slow tests are left out. Add --slow to run them too." if _leaves_out_slow_tests(config) else []


def pytest_itemcollected(item):
    if mark := item.get_closest_marker("slow_except"):
        case = item.name.removeprefix(item.originalname)
        if not any(word in case for word in mark.args):
            item.add_marker("slow")


def pytest_collection_modifyitems(config, items):
    if _leaves_out_slow_tests(config):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("slow")])
        items[:] = [item for item in items if not item.get_closest_marker("slow")]


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def compile_only_for_much_work(request, monkeypatch):
    """Once plaflow has loaded numba, it compiles every loop, and a loop's first compilation takes seconds.

    So here a test's loops run as Python until they have taken 0.05 s. With --slow, plaflow decides as usual.
    """
    if not request.config.option.slow:
        monkeypatch.setattr(jit, "_numba_loaded", False)
        monkeypatch.setattr(jit, "_interpreted_seconds", 0.0)
        monkeypatch.setattr(jit, "_INTERPRETED_SECONDS", 0.05)


@pytest.fixture
def data():
    if not DATA.parent.exists():
        pytest.skip("the public data sets are not in ../shared/data")
    assert DATA.is_dir(), "../shared is there, but not its data"
    return DATA


@pytest.fixture(params=["never", "always"], ids=["interpreted", "compiled"])
def either_way(request, monkeypatch, caplog):
    monkeypatch.setenv("PLAFLOW_JIT", request.param)
    yield
    assert not [record for record in caplog.get_records("call") if "cannot be compiled" in record.getMessage()]


@pytest.fixture(scope="module")
def browser():
    program = installed("chromium", "chromium-browser")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)
