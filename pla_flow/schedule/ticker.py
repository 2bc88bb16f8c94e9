"""Runs a workflow when it is due, each time in a process of its own."""

import hashlib
import logging
import os
import subprocess
import sys
import threading
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import takewhile
from pathlib import Path
from time import sleep

from pla_flow.errors import PlaflowError, WorkflowError
from pla_flow.schedule.run_process import INTERRUPTED, RunProcess
from pla_flow.schedule.timetable import due
from pla_flow.store.files import read_json, write_json
from pla_flow.store.run_folder import lock_on
from pla_flow.store.run_folder import now as stamp
from pla_flow.store.run_store import RunStore
from pla_flow.system.paths import in_real_folder
from pla_flow.workflow.builder import read_heading
from pla_flow.workflow.sections import Schedule

Attempt = dict[str, str] | None  # a run that was started, and whose end has not been recorded

_MOST_LOG_BYTES = 5 << 20
_CLOCK_SLACK = timedelta(minutes=5)  # if the clock is set back by less than this, no run is repeated


class Ticker:
    def __init__(self, file: Path, out: Path) -> None:
        self.file = in_real_folder(file)
        self.out = out.resolve()
        self.key = hashlib.sha256(os.fsencode(self.file)).hexdigest()[:12]
        self.log_file = self.out / "schedule.log"
        self.stopping = threading.Event()
        self._state_file = self.out / ".schedules" / f"{self.key}.json"

    def command(self, *words: str) -> list[str]:
        """A command on this workflow that works from any folder, with any PATH."""
        return [sys.executable, "-P", "-m", "pla_flow", *words, str(self.file), "--out", str(self.out)]

    def read(self) -> tuple[str, Schedule]:
        """Give the name and timetable as they are now. Plugins are left to the run's own process."""
        name, heading = read_heading(self.file)
        if heading.schedule is None:
            raise WorkflowError(f'{self.file} has no timetable. Add one, as in `schedule: {{cron: "0 3 * * *"}}`.')
        return name, heading.schedule

    def begin(self, now: datetime) -> None:
        """Start the schedule. Due times before now do not count as missed."""
        self._state_file.parent.mkdir(parents=True, exist_ok=True)
        self._write_state(now)

    def tick(self, now: datetime, *, quiet: bool = False) -> int | None:
        """Run the workflow if it is due, and give the exit code. Give None if it did not run.

        If the workflow cannot be read, raise its error. With `quiet`, raise the same error only once a day.
        """
        self._state_file.parent.mkdir(parents=True, exist_ok=True)
        try:
            lock = lock_on(self._state_file.with_suffix(".lock"), 0).acquire()
        except TimeoutError:
            return None
        with lock:
            checked, known_error, attempt = self._read_state(now)
            try:
                name, schedule = self.read()
            except PlaflowError as error:
                # `checked` stays the same, so that a run that is missed now is made after the workflow is fixed.
                if (dated_error := f"{now.astimezone(UTC).date()} {error}") != known_error:
                    self._log(f"cannot be read, and waits to be fixed: {error}", logging.DEBUG)
                    self._write_state(checked, dated_error, attempt)
                    self._notify_failure(str(error))
                elif quiet:
                    return error.exit_code
                raise
            store = RunStore.find(self.out, name, self.file)
            if (time := due(schedule, checked, now)) is None:
                self._write_state(max(checked, now))
                return None
            if any(run.status == "running" for run in store.runs()):
                self._write_state(checked, attempt=attempt)
                return None
            if attempt and self._finished_anyway(store, attempt):
                checked = datetime.fromisoformat(attempt["for"])
                self._write_state(checked)
                if (time := due(schedule, checked, now)) is None:
                    return None
            elif attempt:
                self._log("the last run did not finish, so it runs again")
            # `checked` changes only after the run, so that a run that a power cut stops is made again.
            self._write_state(checked, attempt={"for": now.isoformat(), "began": stamp()})
            code = self._run(time, schedule)
            self._write_state(checked if code == INTERRUPTED else now)
            store = RunStore.find(self.out, name, self.file)  # a first run may have claimed another folder
            if schedule.keep and code != INTERRUPTED and store.owner:
                store.prune(schedule.keep)
            return code

    def _finished_anyway(self, store: RunStore, attempt: dict[str, str]) -> bool:
        """Whether the run finished, although the scheduler that had started it was stopped."""
        since = takewhile(lambda run: run.manifest["started"] >= attempt["began"], store.runs())
        return any(run.status in ("ok", "unmet", "failed") for run in since)

    def _run(self, time: datetime, schedule: Schedule) -> int:
        command = [*self.command("run"), "--json"]
        if schedule.if_changed:
            command.append("--if-changed")
        process = RunProcess(command, self.file.parent)
        try:
            process.wait(self.stopping)
        finally:
            level = logging.WARNING if process.exit_code else logging.INFO
            self._log(f"due {time.isoformat(timespec='minutes')}: {process.outcome}", level)
        if process.crash:
            self._notify_failure(f"the run of {self.file} {process.crash}")
        return process.exit_code

    def _notify_failure(self, message: str) -> None:
        command = [sys.executable, "-P", "-m", "pla_flow.experiment.failure_hook", str(self.file), str(self.out)]
        try:
            subprocess.run(command, input=message.encode(errors="replace"), cwd=self.file.parent, timeout=60)
        except (OSError, subprocess.TimeoutExpired) as error:
            self._log(f"its plugins could not be told of the failure: {error}", logging.WARNING)

    def _read_state(self, now: datetime) -> tuple[datetime, str | None, Attempt]:
        with suppress(PlaflowError, KeyError, ValueError):
            state = read_json(self._state_file, "schedule state")
            # A check in the future came from a wrong clock. Ignore it, or the schedule would wait until then.
            if (checked := datetime.fromisoformat(state["checked"])) < now + _CLOCK_SLACK:
                return checked, state["error"], state["attempt"]
        return now.replace(second=0, microsecond=0) - timedelta(seconds=1), None, None

    def _write_state(self, checked: datetime, error: str | None = None, attempt: Attempt = None) -> None:
        write_json(
            self._state_file,
            {"workflow": str(self.file), "checked": checked.isoformat(), "error": error, "attempt": attempt},
        )

    def _log(self, text: str, level: int = logging.INFO) -> None:
        entry = f"{datetime.now(UTC).isoformat(timespec='seconds')} {self.file} {text}".replace("\n", "\n    ")
        logging.getLogger("plaflow").log(level, entry)
        with suppress(OSError):
            if self.log_file.stat().st_size > _MOST_LOG_BYTES:
                self.log_file.replace(self.log_file.with_suffix(".old.log"))
        with suppress(OSError), self.log_file.open("a", encoding="utf-8", errors="backslashreplace") as log:
            log.write(entry + "\n")


def keep_ticking(tickers: list[Ticker]) -> None:
    """Tick each workflow every minute. Each has its own thread, so that a long run does not delay the others."""

    def loop(ticker: Ticker) -> None:
        last_error = None
        while not ticker.stopping.is_set():
            began = datetime.now(UTC)
            try:
                ticker.tick(began)
                last_error = None
            except Exception as error:
                if str(error) != last_error:
                    last_error = str(error)
                    logging.getLogger("plaflow").error(last_error)
            minute = began.replace(second=0, microsecond=0) + timedelta(minutes=1)
            ticker.stopping.wait(min(60, (minute - datetime.now(UTC)).total_seconds() + 0.01))

    threads = [threading.Thread(target=loop, args=(ticker,)) for ticker in tickers]
    try:
        for thread in threads:
            thread.start()
        while True:
            sleep(60)  # on Windows, Ctrl-C can end a sleep, but not a wait for a thread or an event
    except KeyboardInterrupt:
        for ticker in tickers:
            ticker.stopping.set()
        for thread in filter(threading.Thread.is_alive, threads):
            thread.join()
