"""Messages, tables and progress on the terminal."""

import json
import os
import re
import shlex
import shutil
import sys
import textwrap
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import click

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_PLAIN_ON_WINDOWS = re.compile(r"[\w.:/\\-]+")
_QUIET_SECONDS = 0.7
_WIDTH = 100
_NO_BREAK = "\N{NO-BREAK SPACE}"


def _escaped(text: str) -> str:
    """Spell out the control characters in a user's text, so that the terminal does not obey them."""
    return _CONTROL.sub(lambda found: f"\\x{ord(found[0]):02x}", text)


def show(text: str = "") -> None:
    click.echo(_escaped(text))


def tell(text: str, label: str = "") -> None:
    """Write a message to stderr."""
    lines = _escaped(f"{label}: {text}" if label else text).splitlines()
    if sys.stderr.isatty() and not label:
        width = min(_WIDTH, shutil.get_terminal_size().columns)
        lines = [textwrap.fill(line, width, break_long_words=False, break_on_hyphens=False) for line in lines]
    try:
        print("\n".join(lines) + "\n", end="", file=sys.stderr)  # one write, since workers share the stream
    except OSError:  # stderr is closed, but the run must go on
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())


def fitted(text: str, *, room: int = 0) -> str:
    """Break a long text into lines, between its sentences where that is enough. `room` is left for an indent."""
    lines, width = [""], _WIDTH - room
    text = re.sub(r"`[^`]*`", lambda code: code[0].replace(" ", _NO_BREAK), text)  # a setting stays on one line
    for sentence in re.split(r"(?<=\.) (?=[A-Z])", text):
        if len(longer := f"{lines[-1]} {sentence}".lstrip()) <= width:
            lines[-1] = longer
        else:
            lines += textwrap.wrap(sentence, width, break_long_words=False, break_on_hyphens=False)
    return "\n".join(filter(None, lines)).replace(_NO_BREAK, " ")


def command_line(*words: object) -> str:
    """Spell a command for the user to paste. Only double quotes work in both cmd.exe and PowerShell."""
    texts = [str(word) for word in words]
    if sys.platform == "win32":
        return " ".join(text if _PLAIN_ON_WINDOWS.fullmatch(text) else f'"{text}"' for text in texts)
    return shlex.join(texts)


def open_closed_streams() -> None:
    """Point each closed stream at the null device. Otherwise the next file to be opened would take its number."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_RDWR), mode))


def show_json(value: Any) -> None:
    click.echo(json.dumps(value, allow_nan=False))


def show_table(rows: Sequence[Sequence[str]], *, left: int = 1) -> None:
    """Print a heading and rows. Columns after the first `left` are aligned right. No number is ever cut."""
    from rich.cells import cell_len

    rows = [[_escaped(cell).replace("\n", " ") for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]

    def line(row: Sequence[str]) -> str:
        cells = []
        for at, cell in enumerate(row):
            gap = " " * (widths[at] - cell_len(cell))
            cells.append(cell + gap if at < left else gap + cell)
        return "  ".join(cells).rstrip()

    click.echo("\n".join([click.style(line(rows[0]), bold=True), *map(line, rows[1:])]))


@contextmanager
def progress_bar() -> Iterator[Callable[..., None]]:
    """Give a function of (done, total) that draws a bar if the work is slow and stderr is a terminal.

    With no total, `done` is the share of the data that has been read.
    """
    due = time.monotonic() + _QUIET_SECONDS if sys.stderr.isatty() else float("inf")
    bar: Any = None

    def update(done: float, total: int = 0) -> None:
        nonlocal bar, due
        if time.monotonic() < due:
            return
        if bar is None:
            from rich.console import Console
            from rich.progress import Progress

            # It does not refresh by itself. That needs a thread, and it is not safe to fork workers while one runs.
            bar = Progress(console=Console(stderr=True), transient=True, auto_refresh=False, redirect_stdout=False)
            stack.enter_context(bar).add_task("")
        label = "training" if total else "reading"
        if total > 1:
            label = f"{int(done):,} of {total:,} trials"
        bar.update(bar.task_ids[0], description=label, completed=done, total=total or 1, refresh=True)
        due = time.monotonic() + 0.1

    with ExitStack() as stack:
        yield update
