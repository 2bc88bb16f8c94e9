import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

import pla_flow
from support import ROOT, WINDOWS, plaflow, workflow, write

FLOW = {"plugins": "webhook.py", "load": {"use": "csv", "path": "rows.csv"}, "train": "pla"}
NIGHTLY = {"cron": "0 3 * * *", "timezone": "UTC", "if_changed": True}


@pytest.fixture
def posts(monkeypatch):
    """What the manual's plugin sends to a server on loopback."""
    received = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["text"])
            self.send_response(204)
            self.end_headers()

        def log_message(self, *_):
            pass

    manual = (ROOT / "docs" / "runs.md").read_text(encoding="utf-8")
    write("webhook.py", re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1])
    write("rows.csv", "x,y\n1,a\n2,a\n8,b\n9,b\n")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        monkeypatch.setenv("WEBHOOK_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield received
        server.shutdown()


def night(day, code=0, minute=0):
    return plaflow(
        "schedule", "tick", "flow.yaml", "--quiet", "--now", f"2027-06-0{day}T03:0{minute}Z", code=code
    ).output


def test_a_workflow_that_cannot_start_calls_the_hook(posts):
    plaflow("run", workflow(**FLOW | {"train": "plaa"}), code=2)
    Path("rows.csv").unlink()
    with pytest.raises(pla_flow.WorkflowError):
        pla_flow.run(FLOW)
    assert len(posts) == 2 and "plaa" in posts[0] and "rows.csv" in posts[1]


def test_only_a_bad_night_prints_and_posts(posts):
    workflow(**FLOW, schedule=NIGHTLY)
    assert night(1) == night(1, minute=1) == "" and posts == []
    Path("rows.csv").unlink()
    assert "rows.csv" in night(2, code=2) and len(posts) == 1
    write("flow.yaml", "load: [")
    assert "not valid YAML" in night(3, code=2) and night(3, code=2, minute=1) == "" and len(posts) == 2
    assert "not valid YAML" in night(4, code=2) and "not valid YAML" in posts[2]


def test_each_held_night_prints_and_posts(posts):
    workflow(**FLOW, schedule=NIGHTLY, require={"updates": {"max": 0}})
    assert "unmet" in night(1, code=3) and "unmet" in night(2, code=3)
    assert ["unmet" in post for post in posts] == [True, True]


def test_a_killed_night_prints_and_posts(posts):
    write(
        "dies.py", "import os, pla_flow\n@pla_flow.hookimpl\ndef plaflow_run_started():\n    os.kill(os.getpid(), 9)\n"
    )
    workflow(**FLOW | {"plugins": ["webhook.py", "dies.py"]}, schedule=NIGHTLY)
    assert "failed" in night(1, code=1)
    assert ("with exit code 9" if WINDOWS else "killed by signal 9") in posts[0]


@pytest.mark.parametrize("code", [1, 5], ids=["as Task Manager ends it", "as a crash does"])
def test_a_night_that_ends_without_a_signal_or_a_word_prints_and_posts(posts, code):
    write("dies.py", f"import os, pla_flow\n@pla_flow.hookimpl\ndef plaflow_run_started():\n    os._exit({code})\n")
    workflow(**FLOW | {"plugins": ["webhook.py", "dies.py"]}, schedule=NIGHTLY)
    assert "failed" in night(1, code=1)
    assert len(posts) == 1 and f"with exit code {code}" in posts[0]


def test_a_night_that_fails_with_an_error_posts_once(posts):
    workflow(**FLOW, schedule=NIGHTLY)
    write("runs/flow", "a file, where the folder should be")
    assert "cannot write" in night(1, code=1) and len(posts) == 1
