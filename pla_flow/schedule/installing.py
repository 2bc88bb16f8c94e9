"""Keeps a schedule running: with one line in the user's crontab, or with a systemd user service."""

import os
import shlex
import subprocess

from pla_flow.errors import StepError, WorkflowError
from pla_flow.schedule.ticker import Ticker

_CONTROLS = {chr(code): f"\\x{code:02x}" for code in (*range(32), 127)}
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "%": "%%", "$": "$$"} | _CONTROLS)
# systemd has stricter rules for a program's path than for its arguments. So the program is sh, and Python an argument.
_LAUNCHER = ("/bin/sh", "-c", 'exec "$@"', "plaflow")


def crontab_line(ticker: Ticker) -> str:
    """The line ticks every minute, so the timetable and its time zone are only in the workflow.

    cron mails everything that a command prints, so this one prints only when something is wrong.
    """
    command = shlex.join(ticker.command("schedule", "tick", "--quiet"))
    if "\n" in command or "\r" in command:
        raise WorkflowError("a crontab line cannot hold a path with a line break in it. Rename the folder.")
    # cron reads % as a line break. Some crons also read two backslashes as one, unless a quote stands between them.
    command = command.replace("\\", "\\''").replace("%", "\\%")
    return f"* * * * * {command} {_mark(ticker)}"


def add_to_crontab(ticker: Ticker) -> None:
    line = os.fsencode(crontab_line(ticker))
    _write([*_others(_read(), ticker), line])


def remove_from_crontab(ticker: Ticker) -> bool:
    """Say whether the line was there. Every other line stays exactly as it was."""
    lines = _read()
    if (others := _others(lines, ticker)) != lines:
        _write(others)
    return others != lines


def _mark(ticker: Ticker) -> str:
    return f"# plaflow:{ticker.key}"


def _others(lines: list[bytes], ticker: Ticker) -> list[bytes]:
    return [line for line in lines if not line.rstrip().endswith(_mark(ticker).encode())]


def _read() -> list[bytes]:
    listed = _crontab("-l", may_be_absent=True)
    return listed.removesuffix(b"\n").split(b"\n") if listed else []


def _write(lines: list[bytes]) -> None:
    _crontab("-" if lines else "-r", b"".join(line + b"\n" for line in lines))


def _crontab(argument: str, text: bytes = b"", *, may_be_absent: bool = False) -> bytes:
    try:
        done = subprocess.run(["crontab", argument], input=text, capture_output=True, env=os.environ | {"LC_ALL": "C"})
    except FileNotFoundError as error:
        raise StepError("there is no `crontab` command. Install cron, or use `plaflow schedule start`.") from error
    # If listing fails for another reason, stop. Otherwise we would overwrite lines that we have not seen.
    if done.returncode and not (may_be_absent and b"no crontab" in done.stderr.lower()):
        raise StepError(
            f"`crontab {argument}` failed, so nothing changed: {done.stderr.decode(errors='replace').strip()}"
        )
    return done.stdout


def service_text(ticker: Ticker) -> str:
    unit = f"plaflow-{ticker.key}.service"
    command = " ".join(f'"{word.translate(_ESCAPES)}"' for word in (*_LAUNCHER, *ticker.command("schedule", "start")))
    return f"""\
# Save as ~/.config/systemd/user/{unit}, then: systemctl --user enable --now {unit}
# It stops when you log out, unless you once run: loginctl enable-linger
[Unit]
Description=plaflow schedule

[Service]
ExecStart={command}
Restart=on-failure
RestartSec=60
KillMode=mixed

[Install]
WantedBy=default.target"""
