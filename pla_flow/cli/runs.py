from pathlib import Path
from typing import Any

import click

from pla_flow.cli import options
from pla_flow.cli.results import show_run
from pla_flow.cli.terminal import show, show_json, show_table
from pla_flow.errors import WorkflowError
from pla_flow.store.run_folder import RunFolder, open_run
from pla_flow.store.run_store import RunStore, run_stores
from pla_flow.text.formats import json_line
from pla_flow.text.names import counted, listing

_name = click.argument("name", required=False, type=options.PATH)


@click.group("runs")
def command() -> None:
    """Work with past runs. A RUN is a run's folder or id. A NAME is a workflow's name, file or folder of runs."""


@command.command("list")
@_name
@options.out
@options.as_json
def list_runs(name: Path | None, out: Path, as_json: bool) -> None:
    """List the runs, newest first."""
    rows: list[dict[str, Any]] = []
    for store in _run_stores(name, out):
        latest = store.latest
        rows += [_about(run) | {"latest": latest is not None and latest.name == run.path.name} for run in store.runs()]
    if as_json:
        show_json(rows)
    elif not rows:
        show(f"There are no runs in {out}.")
    else:
        table = [["run", "status", "started (UTC)", "trials", "best accuracy"]]
        for row in rows:
            run = f"{Path(row['run_dir']).parent.name}/{row['id']}"
            status = f"{row['status']} (latest)" if row["latest"] else row["status"]
            started = row["started"][:19].replace("T", " ")
            best = "" if row["accuracy"] is None else f"{row['accuracy']:.4f} {row['accuracy_on']}"
            table.append([run, status, started, f"{row['trials']:,}", best])
        show_table(table, left=3)


@command.command("show")
@click.argument("run", type=options.PATH)
@options.out
@options.as_json
def show_one(run: Path, out: Path, as_json: bool) -> None:
    """Show a run's results and where it came from."""
    folder = open_run(run, out)
    about = _about(folder)
    manifest = folder.manifest
    if as_json:
        show_json(manifest | about)
        return
    show(f"{manifest['name']}: {about['status']}, started {manifest['started']} on {manifest['host']}")
    known = manifest["fingerprint"]
    lines = [f"workflow {manifest['file'] or 'given in Python'}"]
    if git := manifest["git"]:
        changes = ", with uncommitted changes" if git["dirty"] else ""
        lines.append(f"git {git['commit']}{changes}")
    lines += [f"data {name} (sha256 {digest[:12]})" for name, digest in known["inputs"].items()]
    lines += [listing(f"{name} {version}" for name, version in known["versions"].items())]
    lines += [f"unmet: {shortfall}" for shortfall in manifest.get("unmet", [])]
    if manifest.get("error"):
        lines.append(f"error: {manifest['error']}")
    show("".join(f"  {line}\n" for line in lines))
    show_run(folder)


@command.command()
@click.argument("a", type=options.PATH)
@click.argument("b", type=options.PATH)
@options.out
@options.as_json
def compare(a: Path, b: Path, out: Path, as_json: bool) -> None:
    """Show the settings and results that differ between two runs."""
    from pla_flow.experiment import reproduce

    found = reproduce.compare(open_run(a, out), open_run(b, out))
    if as_json:
        show_json(found)
        return
    show(f"A: {found['a']}\nB: {found['b']}\n")
    for part, heading, keys in (
        ("settings", ["setting"], ["path"]),
        ("results", ["trainer", "mean"], ["trainer", "metric"]),
    ):
        rows = [[*(row[key] for key in keys), _cell(row["a"]), _cell(row["b"])] for row in found[part]]
        if rows:
            show_table([[*heading, "A", "B"], *rows], left=len(heading))
        else:
            show(f"The {part} are the same.")
        show()
    for change in found["changes"]:
        show(f"From A to B, {change}.")


@command.command()
@_name
@click.option("--keep", type=click.IntRange(min=0), required=True, help="How many runs of each workflow to keep.")
@click.option("--dry-run", is_flag=True, help="Only say what would go.")
@options.out
@options.as_json
def prune(name: Path | None, keep: int, dry_run: bool, out: Path, as_json: bool) -> None:
    """Delete old runs, but never `latest`, a run in progress, or anything that is not a run."""
    removed = [str(path) for store in _run_stores(name, out) for path in store.prune(keep, dry_run=dry_run)]
    if as_json:
        show_json({"removed": removed, "dry_run": dry_run})
    else:
        show("\n".join([*removed, f"{'Would remove' if dry_run else 'Removed'} {counted(len(removed), 'run')}."]))


@command.command()
@click.argument("run", type=options.PATH)
@options.out
@options.as_json
def promote(run: Path, out: Path, as_json: bool) -> None:
    """Make a complete run `latest`: to accept one that is unmet, or to roll back."""
    folder = RunFolder(open_run(run, out).path.resolve())
    store = RunStore(folder.path.parent)
    if not folder.complete:
        raise WorkflowError(f"the run {run} is {folder.status}. Only a complete run can be `latest`.")
    if store.owner is None or folder not in store.runs():
        raise WorkflowError(f"{run} is not in a workflow's folder of runs. Move it back there first.")
    store.promote(folder)
    if as_json:
        show_json(_about(folder) | {"latest": True})
    else:
        show(f"{store.path / 'latest'} is now {folder.path.name}.")


def _run_stores(name: Path | None, out: Path) -> list[RunStore]:
    everything = run_stores(out)
    if name is None:
        return everything
    if name.is_file():
        found = [store for store in everything if store.belongs_to(name.parent.resolve() / name.name)]
    elif RunStore(out / name).owner:
        found = [RunStore(out / name)]
    elif RunStore(name).owner:
        found = [RunStore(name)]
    else:
        found = run_stores(name)
    if not found:
        known = listing(store.path.name for store in everything) or "none"
        raise WorkflowError(f"{out} has no runs of {name}. Its workflows are: {known}.")
    return found


def _about(run: RunFolder) -> dict[str, Any]:
    status = run.status  # first, since it may read the manifest again
    summary = run.manifest.get("summary") or []
    part = "test" if summary and all("test.accuracy" in row for row in summary) else "train"
    return {
        "name": run.manifest["name"],
        "id": run.path.name,
        "run_dir": str(run.path.absolute()),
        "status": status,
        "started": run.manifest["started"],
        "trials": run.manifest["trials"],
        "accuracy": max((row[f"{part}.accuracy"]["mean"] for row in summary), default=None),
        "accuracy_on": part,
    }


def _cell(value: Any) -> str:
    if value is None:
        return "-"
    text = f"{value:.6g}" if isinstance(value, float) else json_line(value).strip('"')
    return text if len(text) <= 50 else text[:49] + "…"
