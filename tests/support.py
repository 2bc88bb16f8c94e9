"""Drives plaflow as its users do."""

import csv
import gzip
import html
import io
import json
import os
import re
import signal
import struct
import subprocess
import sys
import time
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

from pla_flow.cli import cli

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "workflows"
DATA = ROOT.parent / "shared" / "data"
TRUTHS = json.loads((DATA / "files.json").read_bytes()) if DATA.is_dir() else {"absent": {}}
COMMAND = [sys.executable, "-m", "pla_flow"]
WINDOWS = sys.platform == "win32"


def needs_posix(what):
    return pytest.mark.skipif(WINDOWS, reason=f"it needs {what}, which Windows lacks")


def slow_if(is_slow, case):
    return pytest.param(case, marks=[pytest.mark.slow] if is_slow else [])


class _WindowsSys:
    platform = "win32"

    def __getattr__(self, name):
        return getattr(sys, name)


def as_on_windows(monkeypatch, *modules):
    """Have only these modules believe it, since the libraries could not act on it."""
    for module in modules:
        monkeypatch.setattr(f"{module}.sys", _WindowsSys())


def plaflow(*arguments, code=0):
    result = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == code, result.output
    assert "Traceback" not in result.output or "--debug" in arguments
    return result


def process(*arguments, code=0, env=None, **more):
    """Run the command in a process of its own."""
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, env=os.environ | (env or {}), **more
    )
    assert done.returncode == code, done.stderr
    return done


def peak_megabytes(*arguments):
    """Start it from a small process, since a child's peak begins at its parent's size."""
    if WINDOWS:
        pytest.skip("it needs getrusage, which Windows lacks")
    line = [sys.executable, "-S", ROOT / "benchmarks" / "stopwatch.py", *COMMAND, *arguments]
    done = subprocess.run(list(map(str, line)), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return float(done.stderr.split()[-1])


class _Running(subprocess.Popen):
    def __exit__(self, kind, *rest):
        if kind:  # a failed test must not wait for an endless run
            self.kill()
        super().__exit__(kind, *rest)


def start(*arguments, **more):
    def hear_ctrl_c():  # a shell ignores it for whatever it starts in the background
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    if not WINDOWS:
        more["preexec_fn"] = hear_ctrl_c
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return _Running([*COMMAND, *map(str, arguments)], text=True, **pipes, **more)


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return found


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return Path(name)


def words_in(svg):
    """matplotlib puts each text, as it was given, in a comment before its outlines."""
    return [html.unescape(text) for text in re.findall(r"<!-- (.*?) -->", Path(svg).read_text(encoding="utf-8"))]


def example(name):
    """Give an example workflow. The one for MNIST is copied, beside a few small images in place of its data."""
    if name != "mnist.yaml":
        return EXAMPLES / name
    Path("mnist").mkdir(exist_ok=True)
    labels = bytes(range(3)) * 10
    pixels = bytes(200 * (at == label) + row for row, label in enumerate(labels) for at in range(4))
    for part in ("train", "t10k"):
        files = {"images-idx3": ([len(labels), 2, 2], pixels), "labels-idx1": ([len(labels)], labels)}
        for kind, (shape, cells) in files.items():
            header = struct.pack(f">HBB{len(shape)}I", 0, 8, len(shape), *shape)
            Path(f"mnist/{part}-{kind}-ubyte.gz").write_bytes(gzip.compress(header + cells))
    return write(name, (EXAMPLES / name).read_text(encoding="utf-8"))


def install(name, code):
    """Lay a plugin out as pip would."""
    write(f"site/{name}.py", code)
    write(f"site/{name}-1.0.dist-info/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
    write(f"site/{name}-1.0.dist-info/entry_points.txt", f"[plaflow]\n{name} = {name}\n")
    folders = [str(Path("site").resolve()), os.environ.get("PYTHONPATH")]
    return {"PYTHONPATH": os.pathsep.join(filter(None, folders))}


def workflow(file="flow.yaml", **keys):
    plain = json.loads(json.dumps(keys, default=str))
    return write(file, yaml.safe_dump(plain, sort_keys=False, allow_unicode=True))


def run_dir(file=None, *arguments, **keys):
    return Path(json.loads(plaflow("run", file or workflow(**keys), "--json", *arguments).stdout)["run_dir"])


def latest(runs="runs/flow"):
    """The run that `latest` stands for: it is a link or, on Windows, mostly a file."""
    path = Path(runs, "latest")
    if path.is_file():
        path = path.with_name(path.read_text().strip())
    return path.resolve()


def stored(path):
    path = Path(path)
    if path.parent.name == "latest":
        path = latest(path.parent.parent) / path.name
    return json.loads(path.read_text(encoding="utf-8"))


def metrics(file=None, *arguments, **keys):
    return stored(run_dir(file, *arguments, **keys) / "metrics.json")


def result(file=None, *arguments, **keys):
    [only] = metrics(file, *arguments, **keys)["results"]
    return only


def refusal(code=2, **keys):
    return plaflow("run", workflow(**keys), code=code).stderr


def settings(options):
    return [part for key, value in options.items() for part in ("--set", f"{key}={value}")]


def inspect(file, **options):
    return json.loads(plaflow("inspect", file, "--json", *settings(options)).stdout)


def predictions(model, file, *arguments):
    return list(csv.DictReader(io.StringIO(plaflow("predict", model, file, *arguments).stdout)))


def without_links(monkeypatch):
    def refuse(*_, **__):
        raise OSError(22, "A required privilege is not held by the client")

    monkeypatch.setattr(Path, "symlink_to", refuse)


def inline(X, y):
    return {"use": "inline", "rows": [[*row, label] for row, label in zip(X, y, strict=True)]}
