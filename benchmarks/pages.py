"""The playground's redraw, in Chromium, and the page of a run with very many classes."""

import shutil
import statistics
import subprocess
import time

from files import at_most
from harness import PLAFLOW, plaflow, race
from inputs import workflow

# From the moment that the page hears of the move, until the browser is ready to paint the engine's answer.
STOPWATCH = """() => {
  let began;
  addEventListener("pointermove", () => (began = performance.now()), { capture: true });
  addEventListener("pointermove", async (event) => {
    if (!event.buttons) return;
    await engine.running;
    await new Promise(requestAnimationFrame);
    times.push(performance.now() - began);
  });
}"""
SETTLED = "#plot[aria-busy=false]"


def drag_milliseconds(page):
    box = page.locator("#plot .mark").first.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(x, y)
    page.evaluate("times = []")
    page.mouse.down()
    for move in range(1, 42):
        page.mouse.move(x + 5 + move / 2, y + 4 * (move % 2))
        time.sleep(0.1)  # asking the browser at once would take time from the redraw
        page.wait_for_function("(count) => times.length >= count", arg=move)
    page.mouse.up()
    page.wait_for_selector(SETTLED)
    return statistics.median(page.evaluate("times"))


def pages():
    from playwright.sync_api import sync_playwright

    print("\n### Pages\n\n| Measure | Found | At most |\n|---|--:|--:|")
    with subprocess.Popen([*PLAFLOW, "play", "--no-browser"], stdout=subprocess.PIPE, text=True) as server:
        try:
            with sync_playwright() as playwright:
                page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
                page.goto(server.stdout.readline())
                page.evaluate(STOPWATCH)
                page.click("#shapes [value=blobs]")
                for what, keys in (("separable", ""), ("not separable", "nnf")):  # the keys flip the second point
                    page.locator("#plot").press_sequentially(keys)
                    page.wait_for_selector(SETTLED)
                    assert page.evaluate("lastAnswer.result.converged") == (what == "separable")
                    at_most(f"dragging a point among 100, {what}: ms to redraw", drag_milliseconds(page), 30)
        finally:
            server.terminate()
    load = {"use": "blobs", "n": 5000, "centres": [[at % 10, at // 10 % 10, at // 100] for at in range(1000)]}
    file = workflow("classes", load=load, train={"use": "pla", "max_epochs": 5})
    plain, with_page = race(plaflow("run", file), plaflow("run", file, "--set", "report=[metrics, html]"), rounds=1)
    at_most("1,000 classes: times the run's time, with `html`", with_page.seconds / plain.seconds, 3)
