"""The command `schedule`, and its subcommands."""

import logging
import sys
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

import click

from pla_flow.cli import options
from pla_flow.cli.terminal import command_line, show, tell
from pla_flow.components.bases import Loader
from pla_flow.errors import PlaflowError, WorkflowError
from pla_flow.schedule import installing
from pla_flow.schedule.ticker import Ticker, keep_ticking
from pla_flow.schedule.timetable import times_after
from pla_flow.workflow import read_workflow


def _moment(context: click.Context, option: click.Parameter, text: str | None) -> datetime:
    try:
        return datetime.fromisoformat(text).astimezone(UTC) if text else datetime.now(UTC)
    except ValueError as error:
        raise click.BadParameter("expected a time such as 2027-03-28T02:30+01:00") from error


_now = click.option("--now", metavar="TIME", callback=_moment, help="Act as if it were this ISO time.")


@click.group("schedule")
def command() -> None:
    """Repeat a workflow on the timetable in its `schedule`."""


@command.command("next")
@options.workflow
@click.option("-n", "--count", type=click.IntRange(1, 10_000), default=5, show_default=True)
@_now
def coming(file: Path, count: int, now: datetime) -> None:
    """Show the coming times."""
    for time in islice(times_after(Ticker(file, Path()).read()[1], now), count):
        show(f"{time.isoformat(timespec='minutes')}  {time:%a %Z}")


@command.command()
@options.workflow
@options.out
@click.option("--quiet", is_flag=True, help="Print only if a run fails or is unmet, so that cron mails just that.")
@_now
def tick(file: Path, out: Path, quiet: bool, now: datetime) -> None:
    """Run the workflow once if it is due, and exit as that run did."""
    if quiet:
        logging.getLogger("plaflow").setLevel(logging.WARNING)
    code = Ticker(file, out).tick(now, quiet=quiet)
    if code is None and not quiet:
        tell("Nothing is due, or a run is still in progress.")
    raise click.exceptions.Exit(code or 0)


@command.command()
@click.argument("files", metavar="WORKFLOW...", type=options.PATH, nargs=-1, required=True)
@options.out
def start(files: tuple[Path, ...], out: Path) -> None:
    """Keep running workflows when they are due, until Ctrl-C or SIGTERM."""
    tickers = [Ticker(file, out) for file in files]
    errors = []
    for ticker in tickers:
        try:
            coming = next(times_after(ticker.read()[1], datetime.now(UTC)))
            tell(f"{ticker.file} is next due at {coming.isoformat(timespec='minutes')}.")
        except PlaflowError as error:
            errors.append(error)
    if len(errors) == len(tickers):
        raise errors[0]
    keep_ticking(tickers)


@command.command()
@options.workflow
@options.out
@click.option("--print", "only_print", is_flag=True, help="Show the crontab line, and change nothing.")
@click.option("--systemd", is_flag=True, help="Show a systemd user service for `start`, and change nothing.")
def install(file: Path, out: Path, only_print: bool, systemd: bool) -> None:
    """Add a crontab line that calls `tick` every minute."""
    components = read_workflow(file).components()
    ticker = Ticker(file, out)
    ticker.read()
    if sys.platform == "win32":
        start = command_line("plaflow", "schedule", "start", file, "--out", out)
        _, *arguments = ticker.command("schedule", "tick", "--quiet")
        windowless = Path(sys.executable).with_name("pythonw.exe")
        raise WorkflowError(
            f"Windows has neither cron nor systemd. Keep this running in a terminal:\n  {start}\n"
            f"Or add a task to Task Scheduler that runs this every minute:\n  {command_line(windowless, *arguments)}"
        )
    warnings = (component.schedule_warning() for component in components if isinstance(component, Loader))
    for warning in dict.fromkeys(filter(None, warnings)):
        tell(warning)
    if systemd or only_print:
        click.echo(installing.service_text(ticker) if systemd else installing.crontab_line(ticker))
        return
    installing.add_to_crontab(ticker)
    ticker.begin(datetime.now(UTC))
    show(f"Installed. Runs go to {ticker.out}, and are logged in {ticker.log_file}.")


@command.command()
@options.workflow
@options.out
def remove(file: Path, out: Path) -> None:
    """Take the workflow's line out of the crontab."""
    if sys.platform == "win32":
        raise WorkflowError("Windows has no crontab. If you added a task to Task Scheduler, delete it there.")
    show("Removed." if installing.remove_from_crontab(Ticker(file, out)) else f"The crontab has no line for {file}.")
