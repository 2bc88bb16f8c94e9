"""The playground's redraw, in Chromium, and the page of a run with very many classes."""

import shutil
import statistics
import subprocess

from files import at_most
from harness import PLAFLOW, plaflow, race
from inputs import workflow

DRAG = """async () => {
  dragging = true;
  state.points[0][0] += 0.02;
  const began = performance.now();
  await train();
  await new Promise(requestAnimationFrame);
  return performance.now() - began;
}"""


def pages():
    from playwright.sync_api import sync_playwright

    print("\n### Pages\n\n| Measure | Found | At most |\n|---|--:|--:|")
    with subprocess.Popen([*PLAFLOW, "play", "--no-browser"], stdout=subprocess.PIPE, text=True) as server:
        try:
            with sync_playwright() as playwright:
                page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
                page.goto(server.stdout.readline())
                for what, flip in (("separable", ""), ("not separable", "state.points[1][2] *= -1")):
                    page.select_option("#shape", "blobs")
                    page.locator("#plot[aria-busy=false]").wait_for()
                    page.evaluate(flip or "0")
                    milliseconds = statistics.median(page.evaluate(DRAG) for _ in range(21))
                    at_most(f"moving a point among 100, {what}: ms to redraw", milliseconds, 100)
        finally:
            server.terminate()
    load = {"use": "blobs", "n": 5000, "centres": [[at % 10, at // 10 % 10, at // 100] for at in range(1000)]}
    file = workflow("classes", load=load, train={"use": "pla", "max_epochs": 5})
    plain, with_page = race(plaflow("run", file), plaflow("run", file, "--set", "report=[metrics, html]"), rounds=1)
    at_most("1,000 classes: times the run's time, with `html`", with_page.seconds / plain.seconds, 3)
