"""The command line: the only part of plaflow that prints."""

import atexit
import gc
import logging
import signal
import sys
from pkgutil import resolve_name
from typing import Any

import click

from pla_flow.cli.terminal import open_closed_streams, tell
from pla_flow.errors import PlaflowError, describe_crash
from pla_flow.version import __version__

# Where each command is, and its line in the help.
_COMMANDS = {
    "run": ("workflows:run", "Run a workflow."),
    "validate": ("workflows:validate", "Check a workflow without running it."),
    "inspect": ("inspect:command", "Show how a data file is read."),
    "predict": ("models:predict", "Apply a saved model to a data file."),
    "evaluate": ("evaluate:command", "Score saved models on labelled rows, and compare them."),
    "explain": ("explain:command", "Rank a model's columns by their effect."),
    "export": ("models:export", "Write a model as Python, SQL, ONNX or points."),
    "new": ("new:command", "Write examples, a workflow for your data, or a plugin."),
    "play": ("play:command", "Move points on a page, and watch a trainer learn."),
    "plugins": ("plugins:command", "List the components, or show one's options."),
    "runs": ("runs:command", "List, show, compare, promote or prune past runs."),
    "report": ("runs:report", "Add reports to a past run."),
    "reproduce": ("runs:reproduce", "Run a past run again, and compare."),
    "schedule": ("schedule:command", "Repeat a workflow on a timetable."),
    "schema": ("workflows:schema", "Print the JSON Schema of a workflow, for editors."),
}


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(record.getMessage(), label="" if record.levelno < logging.WARNING else record.levelname.lower())


class _Commands(click.Group):
    """Imports only the command that is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return resolve_name(f"pla_flow.cli.{_COMMANDS[cmd_name][0]}") if cmd_name in _COMMANDS else None

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        if args[0] not in _COMMANDS and not args[0].startswith("-"):
            from pla_flow.text.names import suggestion

            near = f" Did you mean 'run {args[0]}'?" if "." in args[0] else suggestion(args[0], _COMMANDS)
            ctx.fail(f"No such command {args[0]!r}.{near}")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in _COMMANDS.items()])

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # --debug is accepted anywhere on the line.
        return super().parse_args(ctx, sorted(args, key=lambda argument: argument != "--debug"))

    def invoke(self, ctx: click.Context) -> Any:
        log = logging.getLogger("plaflow")
        handler = _Messages()
        log.setLevel(logging.INFO)
        log.addHandler(handler)
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit, BrokenPipeError):
            raise
        except KeyboardInterrupt:
            tell("Interrupted.")
            ctx.exit(130)
        except Exception as error:
            if ctx.params["debug"]:
                import traceback

                traceback.print_exception(error)
            if isinstance(error, PlaflowError):
                tell(str(error), label="error")
            elif isinstance(error, OSError):
                tell(f"{error.filename or 'a file'}: {error.strerror or error}", label="error")
            else:
                tell(f"{describe_crash(error)}\nAdd --debug for the traceback.", label="error")
            ctx.exit(getattr(error, "exit_code", 1))
        finally:
            log.removeHandler(handler)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="plaflow", message="%(prog)s %(version)s")
@click.option("--debug", is_flag=True, help="Show tracebacks.")
def cli(debug: bool) -> None:
    """The perceptron family as repeatable YAML workflows.

    Start with: plaflow new examples && plaflow run workflows/iris.yaml
    """


def main() -> None:
    open_closed_streams()
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    # Without this, collecting garbage while libraries load and at exit takes a sixth of a short command's time.
    gc.set_threshold(300_000)  # the first collection comes after they have loaded
    gc.callbacks.append(lambda *_: gc.set_threshold(50_000))
    atexit.register(gc.freeze)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    cli(prog_name="plaflow")
