"""Draws the gallery's pictures again, by the commands in gallery.md. The pages' pictures need Chromium."""

import json
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

DOCS = Path(__file__).parent
ENTRIES = re.findall(r"    plaflow (.+)\n\n!\[(.+)\]\((.+)\)", (DOCS / "gallery.md").read_text())


def photograph(page_file, picture):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1060, "height": 1680})
        page.goto(page_file.as_uri())
        page.select_option("#playback", "pocket")
        page.fill("#slider", "40")
        page.screenshot(path=picture)


def photograph_playground(picture):
    command = [sys.executable, "-m", "pla_flow", "play", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server, sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 1280, "height": 650})
            page.goto(server.stdout.readline())
            for selector in ("#shapes [value=circles]", "#offer", "#back"):
                page.click(selector)
                page.wait_for_selector("#plot[aria-busy=false]")
            page.screenshot(path=picture)
        finally:
            server.terminate()


def photograph_decision(picture):
    """Show the page of the walk-through's model."""
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        subprocess.run([sys.executable, DOCS.parent / "workflows" / "customers.py"], cwd=folder, check=True)
        for arguments in ("new workflow customers.csv", "run customers.yaml"):
            subprocess.run([sys.executable, "-m", "pla_flow", *arguments.split()], cwd=folder, check=True)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1060, "height": 1400})
        page.goto(Path(folder, "runs/customers/latest/report.html").as_uri())
        page.screenshot(path=picture)


photograph_decision(DOCS / "pictures" / "report.png")
photograph_playground(DOCS / "pictures" / "playground.png")
with tempfile.TemporaryDirectory() as out:
    for arguments, stem, target in ENTRIES:
        command = [sys.executable, "-m", "pla_flow", *shlex.split(arguments), "--out", out, "--json"]
        folder = Path(json.loads(subprocess.check_output(command, cwd=DOCS.parent))["run_dir"])
        [made] = (file for file in folder.glob(f"{stem}.*") if file.suffix not in (".json", ".csv"))
        (photograph if made.suffix == ".html" else shutil.copy)(made, picture := DOCS / target)
        if picture.suffix == ".png":
            Image.open(picture).convert("RGB").save(picture, optimize=True)
