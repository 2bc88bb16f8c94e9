import re
import shutil

import pytest

from support import EXAMPLES, run_dir, write


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def open_report(browser):
    complaints, pages = [], []

    def open_report(folder, width=1000):
        pages.append(page := browser.new_page(viewport={"width": width, "height": 800}))
        address = (folder / "report.html").as_uri()
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.on(
            "request", lambda sent: sent.url == address or sent.url.startswith("data:") or complaints.append(sent.url)
        )
        page.goto(address)
        return page

    yield open_report
    for page in pages:
        page.close()
    assert not complaints


def test_the_player_moves(open_report):
    page = open_report(run_dir(EXAMPLES / "six_points.yaml", "--set", "report=[html, separability]"))
    assert "at most 522 updates" in page.inner_text("main")
    assert page.inner_text("#caption").startswith("update 1:")
    page.keyboard.press("ArrowRight")
    page.click("#forward")
    assert page.inner_text("#caption").startswith("update 3:")
    earlier = page.get_attribute(".boundary", "d")
    page.fill("#slider", "76")
    assert page.inner_text("#caption") == "update 77: 0 errors" and page.get_attribute(".boundary", "d") != earlier
    assert page.locator("#state dd").all_inner_texts()[-3:] == ["1", "7", "-16"]
    page.select_option("#playback", "pocket")
    page.click("#play")
    page.locator("#caption", has_text=re.compile(r"update ([4-9]|\d\d):")).wait_for()
    page.click("#play")
    assert page.inner_text("#play") == "Play" and page.locator(".boundary").count() == 2


def test_words_stay_text_and_fit_a_phone(open_report):
    words = ["<script>alert(1)</script>", "</script><img src=x>", "{{ 7*7 }}"]
    write(
        "rows.csv", f"{words[1]},{'long' * 40},y\n" + "".join(f"{x},{x * x % 7},{words[x // 4]}\n" for x in range(12))
    )
    steps = {"train": {"use": "pla", "max_epochs": 5}, "report": ["html", "separability"]}
    folder = run_dir(load={"use": "csv", "path": "rows.csv"}, split={"test": 3}, **steps)
    page = open_report(folder, width=360)
    assert all(word in page.inner_text("main") for word in words) and words[1] in page.inner_text("#state")
    assert page.locator("script").count() == 2 and page.evaluate("document.documentElement.scrollWidth") <= 360
    assert str(folder.parents[2]) not in page.content()


def test_the_page_stays_small(open_report):
    load = {"use": "hyperplane", "n": 20_000, "dimensions": 30, "noise": 0.1}
    sweep = {"train.pocket.max_updates": list(range(300, 310))}
    folder = run_dir(load=load, train="pocket", sweep=sweep, report=["html", "playback"])
    assert (folder / "report.html").stat().st_size < 3_000_000
    assert open_report(folder).locator("#plot circle").count() > 100
