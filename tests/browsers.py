"""Drives Chromium and Firefox through WebDriver BiDi, the standard protocol that both speak.

Firefox speaks it by itself, and Chromium through `chromedriver`. Nothing is downloaded.
"""

import base64
import itertools
import json
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from websockets.sync.client import connect

from support import WINDOWS, start, wait_until

PROJECTOR, PHONE = (1280, 650), (390, 720)
_KEYS = {"Tab": 4, "Enter": 7, "Shift": 8, "Control": 9, "Escape": 12, "End": 16, "Home": 17, "Delete": 23}
_KEYS |= {"Left": 18, "Up": 19, "Right": 20, "Down": 21}


class Page:
    """One tab. Places are in pixels from the top left corner of the window."""

    def __init__(self, name, socket, downloads):
        self.name, self._socket, self._downloads = name, socket, downloads
        self._numbers = itertools.count()
        self.errors = []  # what the page's scripts have thrown

    def begin(self):
        self._tab = self._send("browsingContext.create", type="tab")["context"]
        self._send("session.subscribe", events=["log.entryAdded"], contexts=[self._tab])

    def _send(self, method, **params):
        number = next(self._numbers)
        self._socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (message := json.loads(self._socket.recv(timeout=120))).get("id") != number:
            if message.get("params", {}).get("type") == "javascript":
                self.errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    def open(self, address, size=PROJECTOR):
        """Open the playground as if for the first time, with no saved drawing."""
        self.resize(size)
        self.visit(f"{address}no-such-page")
        self.evaluate("localStorage.clear()")
        self.errors.clear()
        self.visit(address)
        self.settle()

    def resize(self, size):
        self._send("browsingContext.setViewport", context=self._tab, viewport={"width": size[0], "height": size[1]})

    def visit(self, address):
        self._send("browsingContext.navigate", context=self._tab, url=address, wait="complete")

    def reload(self):
        self._send("browsingContext.reload", context=self._tab, wait="complete")
        self.settle()

    def settle(self):
        """Wait until the page shows the engine's answer to the last change."""
        self.wait_for("document.querySelector('#plot[aria-busy=false]') !== null")

    def wait_for(self, expression):
        return wait_until(lambda: self.evaluate(expression))

    def evaluate(self, expression):
        code = f"(async () => JSON.stringify((await ({expression})) ?? null))()"
        answer = self._send("script.evaluate", expression=code, target={"context": self._tab}, awaitPromise=True)
        assert answer["type"] == "success", answer["exceptionDetails"]["text"]
        return json.loads(answer["result"]["value"])

    def each(self, selector, expression):
        """Evaluate an expression about `node` for each element that matches."""
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})].map((node) => {expression})")

    def text(self, selector):
        return " ".join(self.each(selector, "node.innerText"))

    def centre(self, selector):
        self.each(selector, "node.scrollIntoView({block: 'nearest'})")
        (box,) = self.each(selector, "node.getBoundingClientRect()")
        assert box["width"], f"{selector} is not shown"
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def drag(self, *places, pointer="mouse", button=0, hold=0):
        """Press at the first place, move through the others and let go. With one place, this is a click or a tap."""
        first, *others = [{"type": "pointerMove", "x": round(x), "y": round(y)} for x, y in places]
        down, up = ({"type": name, "button": button} for name in ("pointerDown", "pointerUp"))
        source = {"type": "pointer", "id": pointer, "parameters": {"pointerType": pointer}}
        self._perform(source | {"actions": [first, down, {"type": "pause", "duration": hold}, *others, up]})

    def click(self, selector, pointer="mouse"):
        self.drag(self.centre(selector), pointer=pointer)

    def wheel(self, place, pixels):
        turn = {"type": "scroll", "x": round(place[0]), "y": round(place[1]), "deltaX": 0, "deltaY": pixels}
        self._perform({"type": "wheel", "id": "wheel", "actions": [turn]})

    def press(self, *chords):
        """Press keys one after another, such as "a", "Left" or "Control+z"."""
        actions = []
        for chord in chords:
            keys = [chr(0xE000 + _KEYS[key]) if key in _KEYS else key for key in chord.split("+")]
            actions += [{"type": "keyDown", "value": key} for key in keys]
            actions += [{"type": "keyUp", "value": key} for key in reversed(keys)]
        self._perform({"type": "key", "id": "keyboard", "actions": actions})

    def _perform(self, source):
        self._send("input.performActions", context=self._tab, actions=[source])
        self.evaluate("new Promise(requestAnimationFrame)")

    def choose(self, selector, value):
        """Give a list or a field a value. The browser's own pop-up lists cannot be driven."""
        events = "['input', 'change'].map((name) => node.dispatchEvent(new Event(name, {bubbles: true})))"
        found = self.each(selector, f"(node.value = {json.dumps(str(value))}, {events}, node.value)")
        assert found == [str(value)], f"{selector} does not offer {value}"

    def download(self, selector="#download"):
        """Click, and return the text of the file that the browser saves."""
        self.click(selector)

        def finished():  # Firefox makes an empty file first, and fills a `.part` file beside it
            files = list(self._downloads.iterdir())
            return len(files) == 1 and files[0].suffix == ".yaml" and files[0].stat().st_size and files[0]

        file = wait_until(finished)
        text = file.read_text(encoding="utf-8")
        file.unlink()
        return text

    def screenshot(self, file):
        file.write_bytes(base64.b64decode(self._send("browsingContext.captureScreenshot", context=self._tab)["data"]))


def installed(*names):
    if found := next(filter(None, map(shutil.which, names)), None):
        return found
    stop = pytest.fail if os.environ.get("PLAFLOW_TEST_BROWSERS") == "required" else pytest.skip
    stop(f"{names[0]} is not installed")


def _launch(stack, folder, command, announcement):
    """Start a program, and return what it announces: where it listens."""
    log = folder / "log.txt"
    output = stack.enter_context(log.open("w"))
    process = stack.enter_context(subprocess.Popen(command, stdout=output, stderr=output))
    stack.callback(process.terminate)
    return wait_until(lambda: re.search(announcement, log.read_text(errors="replace")))[1]


def _chromium(stack, folder, downloads):
    options = {
        "binary": installed("chromium", "chromium-browser"),
        "args": ["--headless", "--disable-dev-shm-usage", *(["--no-sandbox"] if sys.platform == "linux" else [])],
        "prefs": {"download.default_directory": str(downloads)},
    }
    port = _launch(stack, folder, [installed("chromedriver"), "--port=0"], r"successfully on port (\d+)")
    sessions, direct = f"http://127.0.0.1:{port}/session", build_opener(ProxyHandler({}))
    wishes = {"capabilities": {"alwaysMatch": {"webSocketUrl": True, "goog:chromeOptions": options}}}
    with direct.open(sessions, json.dumps(wishes).encode()) as response:
        session = json.load(response)["value"]
    stack.callback(lambda: direct.open(Request(f"{sessions}/{session['sessionId']}", method="DELETE")).close())
    socket = stack.enter_context(connect(session["capabilities"]["webSocketUrl"], **_SOCKET))
    return Page("chromium", socket, downloads)


def _firefox(stack, folder, downloads):
    settings = {
        "browser.download.folderList": 2,
        "browser.download.dir": str(downloads),
        "browser.download.alwaysOpenPanel": False,
        "dom.w3c_touch_events.enabled": 1,
        "remote.events.async.touch.enabled": True,
    }
    (folder / "user.js").write_text("".join(f'user_pref("{k}", {json.dumps(v)});\n' for k, v in settings.items()))
    command = [installed("firefox-esr", "firefox"), "--headless", "--no-remote", "--profile", str(folder)]
    address = _launch(stack, folder, [*command, "--remote-debugging-port", "0"], r"listening on (ws://\S+)\n")
    page = Page("firefox", stack.enter_context(connect(f"{address}/session", **_SOCKET)), downloads)
    page._send("session.new", capabilities={})
    return page


_SOCKET = {"max_size": None, "proxy": None, "ping_interval": None, "open_timeout": 120}


@contextmanager
def browser_page(name, folder):
    (downloads := folder / "downloads").mkdir()
    with ExitStack() as stack:
        page = {"chromium": _chromium, "firefox": _firefox}[name](stack, folder, downloads)
        page.begin()
        yield page


@pytest.fixture(scope="session", params=["chromium", pytest.param("firefox", marks=pytest.mark.slow)])
def shared_page(request, tmp_path_factory):
    with browser_page(request.param, tmp_path_factory.mktemp(request.param)) as page:
        yield page


@pytest.fixture
def page(shared_page):
    """A tab in each browser in turn. A test fails if a script on the page throws."""
    shared_page.errors.clear()
    yield shared_page
    assert not shared_page.errors


@contextmanager
def playing(*arguments, port=0, env=None):
    """Run `plaflow play`, and yield its address."""
    with start("play", "--no-browser", "--port", port, *arguments, env=os.environ | (env or {})) as running:
        address = running.stdout.readline().strip()
        assert address, running.stderr.read()
        yield address
        if WINDOWS:  # which sends Ctrl-C only to a whole console
            running.kill()
        else:
            running.send_signal(signal.SIGINT)
            assert running.wait(30) == 0
