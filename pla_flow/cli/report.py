from pathlib import Path
from typing import Any

import click

from pla_flow.cli import options
from pla_flow.cli.terminal import show, tell
from pla_flow.errors import WorkflowError
from pla_flow.experiment.later_reports import add_reports
from pla_flow.experiment.predict.files import options_from
from pla_flow.store.run_folder import open_run


@click.command("report")
@click.argument("run", type=options.PATH)
@click.argument("reporters", metavar="REPORTER...", nargs=-1, required=True)
@click.option("--set", "settings", multiple=True, metavar="REPORTER.OPTION=VALUE", help="As in boundary.format=svg.")
@options.plugin
@options.out
def command(
    run: Path, reporters: tuple[str, ...], settings: tuple[str, ...], plugins: tuple[Path, ...], out: Path
) -> None:
    """Add reports to a stored run. Its results stay as they are."""
    wanted = _options_by_reporter(reporters, settings)
    reporting, failures = add_reports(open_run(run, out), wanted, plugins)
    for note in reporting.notes:
        tell(note)
    for file in reporting.written:
        show(f"Wrote {file}")
    for message in list(dict.fromkeys(map(str, failures)))[1:]:
        tell(message, label="error")
    if failures:
        raise failures[0]


def _options_by_reporter(reporters: tuple[str, ...], settings: tuple[str, ...]) -> dict[str, dict[str, Any]]:
    wanted: dict[str, dict[str, Any]] = {name: {} for name in reporters}
    for path, value in options_from(settings).items():
        name, _, option = path.removeprefix("report.").partition(".")
        if name not in wanted or not option:
            raise WorkflowError(
                f"--set {path}: expected one of the reporters given and its option, as in {reporters[0]}.OPTION"
            )
        wanted[name][option] = value
    return wanted
