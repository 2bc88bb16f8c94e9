import re
from pathlib import Path

import pytest

from support import EXAMPLES, plaflow, run_dir, workflow, write


@pytest.fixture
def open_report(browser):
    complaints, pages = [], []

    def open_report(folder, width=1280, **settings):
        pages.append(page := browser.new_page(viewport={"width": width, "height": 800}, **settings))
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
    page.select_option("#playback", "pla")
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
    assert page.locator("script").count() == 4 and page.evaluate("document.documentElement.scrollWidth") <= 360
    assert str(folder.parents[2]) not in page.content()


@pytest.mark.slow
def test_the_page_stays_small(open_report):
    load = {"use": "hyperplane", "n": 20_000, "dimensions": 30, "noise": 0.1}
    sweep = {"train.pocket.max_updates": list(range(300, 310))}
    folder = run_dir(load=load, train="pocket", sweep=sweep, report=["html", "playback"])
    assert (folder / "report.html").stat().st_size < 3_000_000
    assert open_report(folder).locator("#plot circle").count() > 100


def customers():
    rows = "".join(
        f"{20 + i % 50},{['basic', 'plus'][i % 3 > 0]},{['no', 'yes'][i % 50 + 9 * (i % 3) + i % 11 > 45]}\n"
        for i in range(400)
    )
    return {"use": "csv", "path": write("private/customers.csv", f"age,plan,left\n{rows}").resolve()}


@pytest.mark.slow_except("390")
@pytest.mark.parametrize("width", [390, 1280])
def test_the_page_opens_with_the_answer_also_without_javascript(open_report, width):
    steps = {"split": {"test": 0.25}, "transform": "standardize", "train": ["pla", "logistic"], "report": "html"}
    said = plaflow("run", workflow(load=customers(), **steps, require={"test.accuracy": 0.999}), code=3).stderr
    page = open_report(next(Path("runs/flow").glob("2*")).resolve(), width, java_script_enabled=False)
    answer = page.inner_text("#answer")
    assert "predicts left: yes" in answer and "commonest class" in answer and " tie: " in page.inner_text("#verdict")
    assert page.locator("#verdict").bounding_box()["y"] < 500 and "below the required 0.999" in page.inner_text(
        ".alert"
    )
    assert all(
        note in said for note in page.locator(".advice").all_inner_texts()
    ) and "did not converge" in page.inner_text("main")
    assert page.locator("#columns strong").all_inner_texts() == ["age", "plan"] and page.locator("tr.best").count() == 2
    assert page.locator("#columns").bounding_box()["y"] < page.locator("#player").bounding_box()["y"]
    assert "private" not in page.content()


@pytest.mark.slow
def test_a_failed_trial_shows_and_a_long_sweep_keeps_its_best(open_report):
    sweep = {"train.pla.max_updates": [*range(118), 900], "train.adaline.eta": [1e9]}
    plaflow(
        "run", workflow(load={"use": "line", "n": 300}, train=["adaline", "pla"], sweep=sweep, report="html"), code=1
    )
    page = open_report(next(Path("runs/flow").glob("2*")).resolve())
    assert "This run failed" in page.inner_text(".alert") and "19 more rows" in page.inner_text("main")
    assert "=900" in page.inner_text("tr.best") and "=900" in page.locator("#playback option").first.inner_text()


@pytest.mark.slow_except("390")
@pytest.mark.parametrize("width", [390, 1280])
def test_the_player_survives_back_reload_touch_and_the_arrow_keys(open_report, width):
    page = open_report(run_dir(EXAMPLES / "six_points.yaml", "--set", "report=html"), width, has_touch=True)
    page.select_option("#playback", "pocket")
    page.focus("#playback")
    page.keyboard.press("ArrowRight")
    page.tap("#forward")
    assert page.input_value("#playback") == "pocket" and page.inner_text("#caption").startswith("update 3:")
    assert "and scored" in page.inner_text("#why") and page.locator(".before").count() == 1
    page.goto("about:blank")
    for move in (page.go_back, page.reload):
        move()
        page.click("#forward")
        assert ("pocket" in page.inner_text("#caption")) == (page.input_value("#playback") == "pocket")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
