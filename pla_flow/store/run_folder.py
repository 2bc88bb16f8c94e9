"""One run's folder. Its manifest says `running` until everything else is safely on disk."""

from __future__ import annotations

import json
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from pla_flow.components.results import Manifest, Result
from pla_flow.errors import DataError, StepError, WorkflowError
from pla_flow.store.files import move, read_bytes, read_json, sync, temporary_path, write_json
from pla_flow.text.names import listing, suggestion

if TYPE_CHECKING:
    from filelock import BaseFileLock

COMPLETE = ("ok", "unmet")
OWN_FILES = ("manifest.json", "workflow.yaml", "results.jsonl", "models")


def lock_on(path: Path, seconds: float = -1) -> BaseFileLock:
    """Give a lock that the system frees when its process ends. By default, taking it waits without a limit."""
    from filelock import FileLock

    return FileLock(path, timeout=seconds)


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @cached_property
    def manifest(self) -> Manifest:
        manifest = read_json(self.path / "manifest.json", "run manifest")
        if not {"status", "name", "started", "fingerprint"} <= manifest.keys():
            raise DataError(f"{self.path / 'manifest.json'} is not the manifest of a plaflow run")
        return cast(Manifest, manifest)

    def record(self, **changes: Any) -> None:
        manifest = {**self.manifest, **changes}
        write_json(self.path / "manifest.json", manifest)
        vars(self)["manifest"] = manifest

    def reread(self) -> None:
        vars(self).pop("manifest", None)

    @property
    def complete(self) -> bool:
        return self.manifest["status"] in COMPLETE

    @property
    def status(self) -> str:
        """The manifest's status, except that a run whose process has died is `incomplete`."""
        if self.manifest["status"] == "running":
            try:
                with self.lock():
                    self.reread()
                    return "incomplete" if self.manifest["status"] == "running" else str(self.manifest["status"])
            except OSError:  # another process has the lock, or we have no permission to take it
                pass
        return str(self.manifest["status"])

    def lock(self, seconds: float = 0) -> BaseFileLock:
        """Whoever writes to the run holds this lock. Taking it raises TimeoutError if another process has it."""
        return lock_on(self.path / ".lock", seconds)

    @contextmanager
    def held(self) -> Iterator[None]:
        """Lock a stored run, to resume it or add to it."""
        try:
            lock = self.lock(2).acquire()  # wait a little, because `runs list` holds it for a moment
        except TimeoutError as error:
            raise WorkflowError(f"the run {self.path} is in progress. Wait until it ends.") from error
        with lock:
            self.reread()
            yield

    def finish(self, status: str, **changes: Any) -> None:
        sync(self.path / "models")
        sync(self.path)
        self.record(status=status, finished=now(), **changes)
        sync(self.path)

    def results(self) -> list[Result]:
        """Give the stored results. If a crash left half a line at the end, skip it."""
        file = self.path / "results.jsonl"
        results = []
        with file.open("rb") as lines:
            for number, line in enumerate(lines, 1):
                try:
                    result = json.loads(line) if line.endswith(b"\n") else None
                except ValueError:
                    result = None
                if isinstance(result, dict):
                    results.append(cast(Result, result))
                elif self.complete:
                    raise DataError(f"{file}, line {number} is damaged. Run the workflow again.")
        return results

    def model_path(self, id: str) -> Path:
        return self.path / "models" / f"{id}.json"

    def choose_model(self, id: str | None) -> Path:
        ids = list(self.manifest.get("models", {}))
        if not self.complete and not (self.manifest["status"] == "failed" and ids):
            raise WorkflowError(f"the run {self.path} is {self.status}. Use a complete one, such as `latest`.")
        if id is None and len(ids) == 1:
            return self.model_path(ids[0])
        if id is not None and id in ids:
            return self.model_path(id)
        cause = f"has no model {id!r}.{suggestion(id, ids)}" if id else "has several models."
        titles = [id if title == id else f"{id} = {title}" for id, title in self.manifest["models"].items()]
        raise WorkflowError(f"the run {self.path} {cause} Choose one with --model: {listing(titles)}.")

    @contextmanager
    def staging(self, written: list[Path]) -> Iterator[Path]:
        """Give a temporary folder. If the block succeeds, its files move into the run and are added to `written`."""
        folder = temporary_path(self.path / "report")
        folder.mkdir()
        try:
            yield folder
            files = sorted(folder.iterdir())
            if taken := [file.name for file in files if file.name.lower() in OWN_FILES]:
                raise StepError(f"a report cannot be called {taken[0]}: the run has its own. Rename it.")
            for file in files:
                sync(file)
                written.append(move(file, self.path / file.name))
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def files(self) -> list[Path]:
        everything = [*sorted(self.path.iterdir()), *sorted((self.path / "models").glob("*.json"))]
        return [file for file in everything if file.is_file() and not file.name.startswith(".")]


def open_run(path: Path, out: Path | None = None) -> RunFolder:
    """Open a run's folder or a `latest`. For a workflow's folder of runs, open its `latest`.

    If the path does not exist, look for it under `out` as NAME, NAME/ID or ID.
    """
    if out and not path.exists():
        places = [out / path]
        if path.name != "latest":
            places += [folder / path for folder in out.glob("*/")]
        path = next((place for place in places if place.exists()), path)
    if out and path == Path("latest") and not path.exists():
        raise WorkflowError(
            f"name the workflow before `latest`, as in {out / 'NAME' / 'latest'}. `plaflow runs list` shows the names."
        )
    if (path / ".owner.json").exists():
        path = path / "latest"
    if path.name == "latest":
        path = _follow(path)
    if not (path / "manifest.json").is_file():
        why = "no run has completed and met its requirements" if path.name == "latest" else "it has no manifest.json"
        raise WorkflowError(f"{path} is not a run: {why}. `plaflow runs list` shows the runs.")
    return RunFolder(path.resolve() if path.is_symlink() else path)


def run_of(model: Path) -> RunFolder | None:
    """Give the run in whose folder a model file lies, if there is one."""
    folder = model.resolve().parent.parent
    return RunFolder(folder) if (folder / "manifest.json").is_file() else None


def _follow(latest: Path) -> Path:
    """On Windows a link is replaced in two steps. Between them only a temporary link exists, so wait for the link."""
    for _ in range(100):
        if (run := _named_by(latest)) is not None:
            return run
        if not any(latest.parent.glob(".latest.*.part")):
            break
        time.sleep(0.01)
    return _named_by(latest) or latest


def _named_by(latest: Path) -> Path | None:
    if latest.is_file():
        return latest.with_name(read_bytes(latest).decode().strip())
    return latest.resolve() if latest.is_dir() else None
