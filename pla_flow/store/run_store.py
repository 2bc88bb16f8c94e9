"""The folder that holds one workflow's runs, and its `latest`."""

import logging
import os
import platform
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path
from typing import Any

from pla_flow.cells.spelling import normalised
from pla_flow.components.results import Fingerprint, Provenance
from pla_flow.errors import PlaflowError
from pla_flow.store.files import move, read_json, retrying, sync, temporary_path, write_json, write_text
from pla_flow.store.run_folder import RunFolder, lock_on, now, open_run
from pla_flow.system.paths import RUN_ID
from pla_flow.workflow import Workflow
from pla_flow.workflow.nodes import Problems
from pla_flow.workflow.yaml_text import read_yaml

_ID_FORMAT = "%Y%m%d-%H%M%S-%f"


@dataclass(frozen=True)
class RunStore:
    path: Path

    @classmethod
    def find(cls, out: Path, name: str, file: Path | None) -> "RunStore":
        """Give a workflow's folder, which may not exist yet. If another workflow file owns `name`, it is `name-N`."""
        name = os.fsdecode(name.encode(errors="surrogateescape"))  # the same folder in any locale
        candidates = (cls(out / (name if number == 1 else f"{name}-{number}")) for number in count(1))
        return next(store for store in candidates if store.owner is None or store.belongs_to(file))

    @classmethod
    def claim(cls, out: Path, name: str, file: Path | None) -> "RunStore":
        out.mkdir(parents=True, exist_ok=True)
        with lock_on(out / ".lock"):
            store = cls.find(out, name, file)
            if store.owner is None:
                store.path.mkdir(exist_ok=True)
                owner = {"workflow": file and str(file), "relative": file and store.relative(file)}
                write_json(store.path / ".owner.json", owner)
        if os.fsencode(store.path.name) != name.encode(errors="surrogateescape"):
            other = (cls(out / name).owner or {}).get("workflow") or "a workflow given in Python"
            logging.getLogger("plaflow").warning(
                f"{out / name} holds the runs of {other}, so those of this workflow go to "
                f"{store.path}. Give it its own `name` to choose the folder."
            )
        return store

    @property
    def owner(self) -> dict[str, Any] | None:
        file = self.path / ".owner.json"
        return read_json(file, "owner file") if file.exists() else None

    def relative(self, file: Path) -> str:
        try:
            return Path(os.path.relpath(file, self.path.resolve())).as_posix()
        except ValueError:  # another drive
            return str(file)

    def belongs_to(self, file: Path | None) -> bool:
        """Whether these are the runs of this workflow file. That stays so if both are moved or copied together."""
        owner = self.owner or {}
        if file is None:
            return owner["workflow"] is None
        if self.relative(file) == owner["relative"]:
            return True
        if owner["relative"] and _differ_only_in_spelling(file, self.path.resolve() / owner["relative"]):
            return True
        # The runs may have been moved without the workflow. That is not so if a file exists at the relative path.
        return str(file) == owner["workflow"] and not (self.path.resolve() / owner["relative"]).exists()

    def runs(self) -> Iterator[RunFolder]:
        """Give the runs, newest first. Skip anything else in the folder."""
        for id in self._ids():
            with suppress(PlaflowError):
                run = RunFolder(self.path / id)
                if not run.path.is_symlink() and run.manifest:
                    yield run

    def _ids(self) -> list[str]:
        names = [entry.name for entry in os.scandir(self.path)] if self.path.is_dir() else []
        return sorted(filter(RUN_ID.fullmatch, names), reverse=True)

    @contextmanager
    def new_run(self, provenance: Provenance, workflow_text: str) -> Iterator[RunFolder]:
        """Make a run's folder, and hold its lock. The folder appears only once it has its manifest."""
        with ExitStack() as held:
            with lock_on(self.path / ".lock"):
                self._delete_unfinished()
                run = RunFolder(self.path / self._next_id())
                temporary = temporary_path(run.path)
                temporary.mkdir()
                (temporary / "models").mkdir()
                (temporary / "results.jsonl").touch()
                write_text(temporary / "workflow.yaml", workflow_text)
                write_json(temporary / "manifest.json", {"status": "running", "started": now(), **provenance})
                move(temporary, run.path)
                held.enter_context(run.lock(-1))
            yield run

    def _next_id(self) -> str:
        """A new id must be higher even if the clock is set back, because ids say which run is the newest."""
        moment = datetime.now(UTC).replace(tzinfo=None)
        if ids := self._ids():
            newest = "{}T{}.{}".format(*ids[0].split("-"))
            with suppress(ValueError):
                moment = max(moment, datetime.fromisoformat(newest) + timedelta(microseconds=1))
        return moment.strftime(_ID_FORMAT)

    @property
    def latest(self) -> Path | None:
        try:
            return open_run(self.path / "latest").path.resolve()
        except PlaflowError:
            return None

    def promote(self, run: RunFolder) -> None:
        """Make a run `latest`. It stays so until a run that starts later meets its requirements."""
        with lock_on(self.path / ".lock"):
            write_json(self.path / ".promoted.json", {"run": run.path.name, "newest": self._ids()[0]})
        self.point_latest()

    def _best(self) -> RunFolder | None:
        file = self.path / ".promoted.json"
        promoted = read_json(file, "record of the promoted run") if file.exists() else {"run": "", "newest": ""}
        newest = promoted["newest"] if promoted["run"] in self._ids() else ""
        for run in self.runs():
            if run.path.name == promoted["run"] or (run.manifest["status"] == "ok" and run.path.name > newest):
                return run
        return None

    def point_latest(self) -> None:
        """Point `latest` at the newest run that is complete and met its requirements, or that was promoted."""
        with lock_on(self.path / ".lock"):
            best = self._best()
            link = self.path / "latest"
            if best is None or best.path.resolve() == self.latest:
                return
            if link.is_dir() and not link.is_symlink():  # copying the folder turned the link into one
                link.rename(self.path / f"latest-copy-{best.path.name}")
            try:
                _link(link, best.path.name)
            except OSError:  # this file system has no links, so write a file that names the run
                if link.is_symlink():
                    link.unlink()
                write_text(link, best.path.name + "\n")
            sync(self.path)

    def prune(self, keep: int, *, dry_run: bool = False) -> list[Path]:
        """Delete old runs, and give their paths.

        Keep the newest `keep` runs, the newest `keep` that are `ok`, `latest`, and every run that is in progress.
        """
        if not dry_run:
            self.point_latest()
        removed = []
        with lock_on(self.path / ".lock"):
            latest = self.latest
            idle = [run for run in self.runs() if run.status != "running"]
            good = [run for run in idle if run.manifest["status"] == "ok"][: max(keep, 1)]
            for run in idle[keep:]:
                if run.path.resolve() == latest or run in good:
                    continue
                if dry_run or _rename_for_deleting(run):
                    removed.append(run.path)
            if not dry_run:
                self._delete_unfinished()
        return removed

    def _delete_unfinished(self) -> None:
        for temporary in self.path.glob(".[0-9]*-*-*.part"):
            shutil.rmtree(temporary, ignore_errors=True)


def _differ_only_in_spelling(one: Path, other: Path) -> bool:
    """Windows and macOS open a file by its name in any letter case."""
    try:
        same_name = normalised(one.name) == normalised(other.name)
        return same_name and one.parent.samefile(other.parent) and one.samefile(other)
    except (OSError, UnicodeError):  # the system cannot spell a name in its encoding
        return False


def _link(link: Path, target: str) -> None:
    temporary = temporary_path(link)
    temporary.symlink_to(target, target_is_directory=True)
    try:
        temporary.replace(link)
    except PermissionError:  # Windows does not replace a link to a folder
        retrying(link.unlink, 1)
        move(temporary, link)
    finally:
        temporary.unlink(missing_ok=True)


def _rename_for_deleting(run: RunFolder) -> bool:
    """Rename a run that is not in use, before it is deleted. Then a crash cannot leave half of a complete run."""
    try:
        with run.lock(), suppress(PermissionError):
            run.path.rename(temporary_path(run.path))
            return True
    except TimeoutError:
        return False
    # Windows cannot rename a folder that has an open file, such as our lock. So try again without the lock. This is
    # safe, because another process's lock would also stop the renaming.
    try:
        retrying(lambda: run.path.rename(temporary_path(run.path)), 1)
    except PermissionError as error:
        logging.getLogger("plaflow").warning(
            f"{run.path} is kept, because it cannot be moved: {error.strerror}. Close its files, and prune again."
        )
        return False
    return True


def run_stores(out: Path) -> list[RunStore]:
    return [RunStore(owner.parent) for owner in sorted(out.glob("*/.owner.json"))]


def settings_of(run: RunFolder) -> dict[str, Any]:
    """Give a run's stored workflow as plain values. This checks nothing, and imports no plugin."""
    settings: dict[str, Any] = read_yaml(run.path / "workflow.yaml", Problems()).plain()
    return settings


def manifest_for(workflow: Workflow, store: RunStore, fingerprint: Fingerprint) -> Provenance:
    return {
        "name": workflow.name,
        "file": str(workflow.file) if workflow.file else None,
        "base": {"absolute": str(workflow.base), "relative": store.relative(workflow.base)},
        "host": platform.node(),
        "git": _git(workflow.base),
        "trials": workflow.plan.trials,
        "fingerprint": fingerprint,
    }


def _git(folder: Path) -> dict[str, Any] | None:
    """Give the folder's commit, and whether it has changes. Untracked files, such as the runs, do not count."""
    if not any((parent / ".git").exists() for parent in (folder, *folder.parents)):
        return None
    command = ["git", "--no-optional-locks", "status", "--porcelain=v2", "--branch", "--untracked-files=no"]
    try:
        lines = subprocess.run(command, cwd=folder, capture_output=True, check=True, timeout=10).stdout.splitlines()
    except (OSError, subprocess.SubprocessError):
        return None
    commit = next((line.split()[-1].decode() for line in lines if line.startswith(b"# branch.oid")), "")
    return {"commit": commit if commit.isalnum() else None, "dirty": any(line[:1] != b"#" for line in lines)}
