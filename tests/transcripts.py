"""Follows a page of the manual as a reader does, and gives the page with the output that really came.

    python tests/transcripts.py [PAGE ...]      writes that output into the pages

A `console` block has commands after `$ `, each with its output. A command that fails must be followed by `echo $?`.
A block after "Save this as `FILE`:" or "Add this to `FILE`:" goes into that file.
"""

import contextlib
import io
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import pytest

from pla_flow.cli import cli
from support import DATA, EXAMPLES, ROOT, plaflow

# These pages say that they continue from the files and the first run of the walk-through.
WITH_CUSTOMERS = ("additive", "choosing", "drafts", "explaining", "exporting", "predicting")
OTHERS = ("proof", "nightly", "workflows", "data", "trainers", "runs", "plugins")
PAGES = ["README.md", *(f"docs/{name}.md" for name in (*OTHERS, *WITH_CUSTOMERS))]
PUBLIC_FILE = "titanic_train.csv"

_BLOCK = re.compile(r"(?:(Save this as|Add this to) `(\S+)`:\n\n)?```(\w+)\n(.*?)```", re.DOTALL)
_COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
_RUN_ID = r"\d{8}-\d{6}-\d{6}"
_CLOCK_TIME = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d"
_FOLDER = "/home/you"
_FIRST_TIME_ONLY = "Compiling a loop for this machine. Later runs reuse it.\n"


def replayed(page):
    """Follow the page in the current folder, which must be empty."""
    shutil.copytree(EXAMPLES, "workflows")
    if (DATA / PUBLIC_FILE).exists():
        shutil.copy(DATA / PUBLIC_FILE, PUBLIC_FILE)
    if page.stem in WITH_CUSTOMERS:
        subprocess.run([sys.executable, "workflows/customers.py"], check=True, capture_output=True)
        plaflow("new", "workflow", "customers.csv", "--set", "label=churned")
        plaflow("run", "customers.yaml", "--set", "report=metrics")
    return _BLOCK.sub(_followed, page.read_text(encoding="utf-8"))


def _followed(block):
    verb, file, language, text = block.groups()
    if file:
        with Path(file).open("w" if verb == "Save this as" else "a", encoding="utf-8") as opened:
            opened.write(text)
    if language != "console" or (PUBLIC_FILE in text and not Path(PUBLIC_FILE).exists()):
        return block[0]
    real, code = "", 0
    for command, shown in _COMMAND.findall(text):
        if command == "echo $?":
            output, code = f"{code}\n", 0
        else:
            assert code == 0, real
            output, code = _run(command)
        real += f"$ {command}\n{shown if _masked(shown) == _masked(output) else output}"
    assert code == 0, real
    return f"```console\n{real}```"


def _run(command):
    program, *words = shlex.split(command)
    if program == "plaflow" and words[0] != "schedule" and "|" not in words:
        output, code = _in_this_process(words)
    else:
        env = os.environ | {"PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])}
        done = subprocess.run(command, shell=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=env)
        output, code = done.stdout, done.returncode
    return output.decode().replace(_FIRST_TIME_ONLY, "").replace(str(Path.cwd()), _FOLDER), code


def _in_this_process(words):
    """It is quicker than a new process. Both streams go to one place, so they keep the order that a terminal shows."""
    screen = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True)
    with contextlib.redirect_stdout(screen), contextlib.redirect_stderr(screen), pytest.raises(SystemExit) as ended:
        cli.main(words, "plaflow")
    return screen.buffer.getvalue(), ended.value.code


def _masked(output):
    return re.sub(_CLOCK_TIME, "TIME", re.sub(_RUN_ID, "RUN", output))


if __name__ == "__main__":
    for name in sys.argv[1:] or PAGES:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            (ROOT / name).write_text(replayed(ROOT / name), encoding="utf-8")
