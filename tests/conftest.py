import pytest
from hypothesis import HealthCheck, settings

from browsers import installed, page, shared_page  # noqa: F401 - fixtures
from exported import engine  # noqa: F401 - a fixture
from servers import mysql, postgres  # noqa: F401 - fixtures
from support import DATA

settings.register_profile(
    "plaflow", derandomize=True, deadline=None, database=None, max_examples=80, suppress_health_check=list(HealthCheck)
)
settings.load_profile("plaflow")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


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
