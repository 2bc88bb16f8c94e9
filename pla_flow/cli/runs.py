"""The commands that take a stored run: `runs`, `report` and `reproduce`."""

import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from pla_flow.cli import options
from pla_flow.cli.terminal import command_line, fitted, progress_bar, show, show_json, show_table, tell
from pla_flow.components.results import Manifest, SummaryRow
from pla_flow.errors import WorkflowError
from pla_flow.store.run_folder import RunFolder, open_run
from pla_flow.store.run_store import RunStore, run_stores
from pla_flow.system.paths import in_real_folder
from pla_flow.text.formats import json_line
from pla_flow.text.names import counted, listing
from pla_flow.text.summaries import is_brief, judged_part, row_title, showing_convergence, summary_table

_run = click.argument("run", type=options.PATH)
_name = click.argument("name", required=False, type=options.PATH)
_MOST_DIFFERENCES = 12
_MOST_ROWS = 60
_OF_CONVERGENCE = ("converged", "updates", "epochs")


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
    others = []
    for store in _run_stores(name, out):
        latest = store.latest
        for run in store.runs():
            rows.append(_about(run) | {"latest": latest is not None and latest.name == run.path.name})
            others.append(_score_for_classes(run.manifest.get("summary") or []))
    if as_json:
        show_json(rows)
    elif not rows:
        show(f"There are no runs in {out}.")
    else:
        table = [["run", "status", "started (UTC)", "trials", "best accuracy"]]
        for row in rows:
            place = f"{Path(row['run_dir']).parent.name}/{row['id']}"
            status = f"{row['status']} (latest)" if row["latest"] else row["status"]
            started = row["started"][:19].replace("T", " ")
            best = "" if row["accuracy"] is None else f"{row['accuracy']:.4f} {row['accuracy_on']}"
            table.append([place, status, started, f"{row['trials']:,}", best])
        if any(others):
            table = [[*cells, other] for cells, other in zip(table, ["also", *others], strict=True)]
        show_table(table, left=3)


@command.command("show")
@_run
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
    show_run(folder, manifest.get("notes", []))


@command.command()
@click.argument("a", type=options.PATH)
@click.argument("b", type=options.PATH)
@options.out
@options.as_json
def compare(a: Path, b: Path, out: Path, as_json: bool) -> None:
    """Show the settings and results that differ between two runs."""
    from pla_flow.experiment import comparison

    runs = open_run(a, out), open_run(b, out)
    found = comparison.compare(*runs)
    if as_json:
        show_json(found)
        return
    converging = {row_title(row) for run in runs for row in showing_convergence(run.manifest.get("summary", []))}
    found["results"] = [
        row for row in found["results"] if row["trainer"] in converging or row["metric"] not in _OF_CONVERGENCE
    ]
    a_dir, b_dir = found["a"], found["b"]
    show(f"A: {a_dir}\nB: {b_dir}\n")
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
    if found["same_test_rows"] is False:
        show("A and B were tested on different rows, so their test scores can differ by chance alone.")
        show("To score both on the same new rows: " + command_line("plaflow", "evaluate", a_dir, b_dir, "DATA"))


@command.command()
@_name
@click.option("--keep", type=click.IntRange(min=0), required=True, help="How many runs of each workflow to keep.")
@click.option("--dry-run", is_flag=True, help="Only list the runs that would be deleted.")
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
@_run
@options.out
@options.as_json
def promote(run: Path, out: Path, as_json: bool) -> None:
    """Make a complete run `latest`. Use it to accept an unmet run, or to go back to an older one."""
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
        found = [store for store in everything if store.belongs_to(in_real_folder(name))]
    else:
        found = [store for store in (RunStore(out / name), RunStore(name)) if store.owner][:1] or run_stores(name)
    if not found:
        known = listing(store.path.name for store in everything) or "none"
        raise WorkflowError(f"{out} has no runs of {name}. Its workflows are: {known}.")
    return found


def _about(run: RunFolder) -> dict[str, Any]:
    status = run.status  # this may read the manifest again, so it comes first
    summary = run.manifest.get("summary") or []
    part = judged_part(summary)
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


def _score_for_classes(summary: list[SummaryRow]) -> str:
    """Give the best macro-F1 or AUC, because accuracy says little if the classes are many or uneven."""
    tested = [row for row in summary if "held_out" in row]
    if f1s := [row["test.f1"]["mean"] for row in tested if row["held_out"]["positive"] is None]:
        return f"{max(f1s):.4f} macro-F1"
    aucs = [row["test.auc"]["mean"] for row in tested if row["held_out"]["uneven"] and "test.auc" in row]
    return f"{max(aucs):.4f} AUC" if aucs else ""


def _cell(value: Any) -> str:
    if value is None:
        return "-"
    text = f"{value:.6g}" if isinstance(value, float) else json_line(value).strip('"')
    return text if len(text) <= 50 else text[:49] + "…"


@click.command()
@_run
@click.argument("reporters", metavar="REPORTER...", nargs=-1, required=True)
@click.option("--set", "settings", multiple=True, metavar="REPORTER.OPTION=VALUE", help="As in boundary.format=svg.")
@options.plugin
@options.out
def report(
    run: Path, reporters: tuple[str, ...], settings: tuple[str, ...], plugins: tuple[Path, ...], out: Path
) -> None:
    """Add reports to a stored run, and to its page. Its results stay as they are."""
    from pla_flow.experiment.later_reports import add_reports
    from pla_flow.experiment.predict.files import options_from

    wanted = _options_by_reporter(reporters, options_from(settings))
    reporting, failures = add_reports(open_run(run, out), wanted, plugins)
    for note in reporting.notes:
        tell(note)
    for file in reporting.written:
        show(f"Wrote {file}")
    for message in list(dict.fromkeys(map(str, failures)))[1:]:
        tell(message, label="error")
    if failures:
        raise failures[0]


def _options_by_reporter(reporters: tuple[str, ...], settings: dict[str, Any]) -> dict[str, dict[str, Any]]:
    wanted: dict[str, dict[str, Any]] = {name: {} for name in reporters}
    for path, value in settings.items():
        name, _, option = path.removeprefix("report.").partition(".")
        if name not in wanted or not option:
            raise WorkflowError(f"--set {path}: expected a reporter and its option, as in {reporters[0]}.OPTION")
        wanted[name][option] = value
    return wanted


@click.command()
@_run
@options.out
@options.jobs
def reproduce(run: Path, out: Path, jobs: int | None) -> None:
    """Run a stored run again, and compare every result and model. Nothing is stored."""
    from pla_flow.experiment.reproduce import reproduce
    from pla_flow.experiment.run import RunOptions

    with progress_bar() as progress:
        found = reproduce(open_run(run, out), RunOptions(jobs=jobs, progress=progress))
    show("differs" if found.differences else "identical")
    for difference in found.differences[:_MOST_DIFFERENCES]:
        show(f"  {difference}")
    if len(found.differences) > _MOST_DIFFERENCES:
        show(f"  and {len(found.differences) - _MOST_DIFFERENCES:,} more")
    for change in found.changes:
        show(f"Since the run, {change}.")
    if found.differences:
        if not found.changes:
            show("Its inputs are unchanged. Perhaps its files were edited, or a plugin does not use context.rng.")
        raise click.exceptions.Exit(3)


def show_run(folder: RunFolder, notes: Sequence[str] = ()) -> None:
    summary = folder.manifest.get("summary", [])
    if summary:
        _show_results(summary, folder.manifest)
    if is_brief(summary):
        notes = ["\n".join(map(fitted, notes))] if notes else []
    for note in notes:
        tell(note + "\n\n")
    show(f"{folder.path}/")
    files = listing((file.relative_to(folder.path).as_posix() for file in folder.files()), 24)
    show(textwrap.indent(fitted(files, room=2) if is_brief(summary) else files, "  "))


def _show_results(summary: list[SummaryRow], manifest: Manifest) -> None:
    table = summary_table(summary[:_MOST_ROWS])
    if is_brief(summary) and manifest.get("selection"):
        table[1][0] = summary[0]["trainer"]  # the note about the selection gives its settings
    show_table(table)
    if len(summary) > _MOST_ROWS:
        show(f"... and {len(summary) - _MOST_ROWS:,} more rows, in the run's files")
    lines = list(map(fitted, manifest.get("answer", [])))
    positives = {row["held_out"]["positive"] for row in summary if "held_out" in row}
    is_named = is_brief(summary) and len(summary) == 1 and lines
    if len(positives) == 1 and (positive := positives.pop()) and not is_named:
        lines.append(f"The positive class is {positive!r}.")
    if lines := lines + manifest.get("weights", []):
        show("\n" + "\n".join(lines))
    show()
