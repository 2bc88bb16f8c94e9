"""Where a run came from, for its manifest."""

import platform
import subprocess
from pathlib import Path
from typing import Any

from pla_flow.components.results import Fingerprint, Provenance
from pla_flow.store.run_store import RunStore
from pla_flow.workflow import Workflow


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
    """Untracked files do not make a tree dirty, or the runs themselves would."""
    if not any((parent / ".git").exists() for parent in (folder, *folder.parents)):
        return None
    command = ["git", "--no-optional-locks", "status", "--porcelain=v2", "--branch", "--untracked-files=no"]
    try:
        lines = subprocess.run(command, cwd=folder, capture_output=True, check=True, timeout=10).stdout.splitlines()
    except (OSError, subprocess.SubprocessError):
        return None
    commit = next((line.split()[-1].decode() for line in lines if line.startswith(b"# branch.oid")), "")
    return {"commit": commit if commit.isalnum() else None, "dirty": any(line[:1] != b"#" for line in lines)}
