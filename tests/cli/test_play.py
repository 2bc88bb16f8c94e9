"""The playground, in a real browser."""

import json
import re
import signal
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from support import WINDOWS, result, start, write

RULE = """
from pla_flow import Rule, hookimpl
class Timid(Rule, name="timid"):
    size: float = 0.25
    def step(self, row):
        return self.size * row.label if row.mistake else 0.0
plaflow_components = hookimpl(lambda: [Timid])
"""


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    plugin = write(tmp_path_factory.mktemp("play") / "timid.py", RULE)
    with start("play", "--no-browser", "--plugin", plugin) as running:
        yield running.stdout.readline().strip()
        if WINDOWS:  # which sends Ctrl-C only to a whole console
            running.kill()
        else:
            running.send_signal(signal.SIGINT)
            assert running.wait(30) == 0


def settled(page):
    page.locator("#plot[aria-busy=false]").wait_for()


def downloaded(page):
    settled(page)
    with page.expect_download() as download:
        page.click("#download")
    download.value.save_as("play.yaml")
    return "play.yaml"


def points(page):
    settled(page)
    return page.evaluate("state.points")


def place_of(page, index):
    page.locator("#plot").scroll_into_view_if_needed()
    (x, y), box = page.evaluate(f"pixelOf(state.points[{index}])"), page.locator("#plot").bounding_box()
    return box["x"] + x, box["y"] + y


@pytest.mark.parametrize("width", [390, 1280])
def test_a_student_edits_points_and_takes_the_same_numbers_away(browser, address, width):
    page, complaints = browser.new_page(viewport={"width": width, "height": 900}, has_touch=True), []
    page.on("pageerror", complaints.append)
    page.goto(address)
    page.select_option("#shape", "XOR")
    settled(page)
    assert "cycles" in page.inner_text("#outcome") and "not separable" in page.inner_text("#verdict")

    x, y = place_of(page, 3)
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(*(value + 25 * side for value, side in zip(place_of(page, 0), (1, -1), strict=True)), steps=5)
    page.mouse.up()
    settled(page)
    assert page.inner_text("#outcome").startswith("Converged") and "at most" in page.inner_text("#verdict")

    page.touchscreen.tap(x, y)
    assert len(points(page)) == 5
    page.focus("#plot")
    for key in ("a", "ArrowUp", "f"):
        page.keyboard.press(key)
    assert points(page)[-1] == [0, 0.2, -1]
    page.keyboard.press("Delete")
    page.select_option("#tool", "deletes")
    page.touchscreen.tap(*place_of(page, 4))
    assert len(points(page)) == 4

    page.select_option("#trainer", "timid")
    page.fill("[name=size]", "0.5")
    page.select_option("[name=order]", "shuffle")
    found, shown = result(downloaded(page)), page.locator("#state dd").all_inner_texts()
    assert list(map(float, shown)) == pytest.approx([*found["weights"], found["bias"]], rel=1e-5)
    assert f"{found['updates']} update" in page.inner_text("#outcome")

    page.goto("about:blank")
    for move in (page.go_back, page.reload):
        move()
        settled(page)
        assert page.locator("#state dd").all_inner_texts() == shown and page.input_value("#trainer") == "timid"
    assert not complaints and page.evaluate("document.documentElement.scrollWidth") <= width
    page.close()


def ask(address, body=None, **headers):
    connection = HTTPConnection(urlsplit(address).netloc)
    connection.request(*(("POST", "/train", json.dumps(body)) if body else ("GET", "/", None)), headers)
    response = connection.getresponse()
    return response.status, response.read().decode()


def test_only_its_own_page_may_ask_and_only_for_bounded_training(address):
    token = {"X-Token": re.search(r'"token":"([^"]+)"', ask(address)[1])[1]}
    good = {"points": [[0, 0, -1], [1, 1, 1]], "trainer": "pla", "options": {}}
    assert address.startswith("http://127.0.0.1:") and "Converged" in ask(address, good, **token)[1]
    assert (
        ask(address, good)[0]
        == ask(address, good, Origin="null", **token)[0]
        == ask(address, Host="other.test")[0]
        == 403
    )
    for change in (
        {"options": {"init": {"model": "runs"}}},
        {"options": {"init": "runs/latest"}},
        {"options": {"max_epochs": 10**9}},
        {"plugins": ["timid.py"]},
        {"points": good["points"] * 251},
    ):
        assert list(json.loads(ask(address, good | change, **token)[1])) == ["error"]
