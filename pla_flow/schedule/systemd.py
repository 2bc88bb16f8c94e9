"""A systemd user service that keeps a schedule running."""

from pla_flow.schedule.ticker import Ticker

_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "%": "%%", "$": "$$", "\n": "\\n"})


def service_text(ticker: Ticker) -> str:
    unit = f"plaflow-{ticker.key}.service"
    command = " ".join(f'"{word.translate(_ESCAPES)}"' for word in ticker.command("schedule", "start"))
    return f"""\
# Save as ~/.config/systemd/user/{unit}, then: systemctl --user enable --now {unit}
[Unit]
Description=plaflow schedule

[Service]
ExecStart={command}
Restart=on-failure
RestartSec=60
KillMode=mixed

[Install]
WantedBy=default.target"""
