"""A systemd user service that keeps a schedule running."""

from pla_flow.schedule.ticker import Ticker

_CONTROLS = {chr(code): f"\\x{code:02x}" for code in (*range(32), 127)}
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "%": "%%", "$": "$$"} | _CONTROLS)
# systemd reads a program's own path by other rules than its arguments, and refuses some. So Python is an argument.
_LAUNCHER = ("/bin/sh", "-c", 'exec "$@"', "plaflow")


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
