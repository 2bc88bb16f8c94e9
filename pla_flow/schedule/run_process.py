"""The process in which a scheduled run is made, and how it ended."""

import json
import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

INTERRUPTED = 130
_ENDED_BY_CTRL_C = 0xC000013A  # on Windows, if Ctrl-C came before the process could handle it


class RunProcess:
    def __init__(self, command: list[str], folder: Path) -> None:
        self._child = subprocess.Popen(
            command,
            cwd=folder,
            env=os.environ | {"PYTHONIOENCODING": "utf-8"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,  # so that Ctrl-C reaches it only once, when we pass it on
        )
        self._stdout = ""
        self._stderr = ""
        self._stopped = False

    def wait(self, stopping: threading.Event) -> None:
        """Wait until the process ends. On Ctrl-C, or when `stopping` is set, stop it."""
        with self._child:
            ended = False
            try:
                while not ended and not stopping.is_set():
                    ended = self._ends_within(0.2)
            finally:
                if not ended:
                    self._stop()

    def _ends_within(self, seconds: float) -> bool:
        try:
            self._stdout, self._stderr = self._child.communicate(timeout=seconds)
        except subprocess.TimeoutExpired:
            return False
        return True

    def _stop(self) -> None:
        self._stopped = True
        # On Windows the process has already received the Ctrl-C, and `terminate` would kill it at once.
        if sys.platform != "win32":
            self._child.terminate()
        if not self._ends_within(10):
            self._child.kill()

    @property
    def exit_code(self) -> int:
        if self._child.returncode == _ENDED_BY_CTRL_C:
            return INTERRUPTED
        if self._crashed:
            return INTERRUPTED if self._stopped else 1
        return self._child.returncode

    @property
    def _crashed(self) -> bool:
        """Windows has no signals. There, a crash has its own exit code, and a kill gives 1 with no error message."""
        if self._child.returncode == 1:
            return "error: " not in self._stderr
        return self._child.returncode not in (0, 2, 3, INTERRUPTED)

    @property
    def crash(self) -> str | None:
        """Say how the process ended, if it ended too suddenly to report that itself."""
        code = self._child.returncode
        if not self._crashed or self.exit_code == INTERRUPTED:
            return None
        return f"was killed by signal {-code}" if code < 0 else f"was killed, or crashed, with exit code {code}"

    @property
    def outcome(self) -> str:
        """Say how the run went, for the log."""
        outcome = f"failed with exit code {self._child.returncode}"
        if self.exit_code == INTERRUPTED:
            outcome = "interrupted"
        with suppress(ValueError, LookupError, TypeError):
            answer = json.loads(self._stdout.splitlines()[-1])
            outcome = f"{answer['status']}, {answer['run_dir']}"
        return f"{outcome}\n{self._stderr.strip()[-4000:]}" if self.exit_code else outcome
