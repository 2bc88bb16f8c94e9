"""The command `play`."""

import json
import sys
import webbrowser
from contextlib import suppress
from pathlib import Path

import click

from pla_flow.cli import options
from pla_flow.cli.terminal import show, tell
from pla_flow.compiling import jit
from pla_flow.components.registry import Registry
from pla_flow.play.server import USUAL_PORT, server_for
from pla_flow.play.session import Session
from pla_flow.play.start import Start, start_from
from pla_flow.workflow import read_workflow


@click.command("play")
@click.argument("file", metavar="[WORKFLOW]", type=options.PATH, required=False)
@click.option("--port", type=click.IntRange(0, 65535), help=f"Default: {USUAL_PORT}, or any other if that is in use.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@options.plugin
def command(file: Path | None, port: int | None, no_browser: bool, plugins: tuple[Path, ...]) -> None:
    """Draw points on a page, and watch a trainer learn them. WORKFLOW gives the first points and the settings."""
    workflow = read_workflow(file) if file else None
    registry = workflow.registry if workflow else Registry()
    for path in plugins:
        registry.add_file(path)
    start = start_from(workflow) if workflow else Start()
    session = Session(registry, start)
    with server_for(port, session) as server, suppress(KeyboardInterrupt):
        _warm_up(session)
        show(address := f"http://127.0.0.1:{server.server_port}/")
        sys.stdout.flush()
        for note in start.notes:
            tell(note)
        tell("Press Ctrl-C to stop.")
        if not no_browser:
            webbrowser.open(address)
        server.serve_forever()


def _warm_up(session: Session) -> None:
    """Train once now, so that the first drag does not wait for the compiler."""
    request = {"points": session.shapes["XOR"], "trainer": next(iter(session.trainers)), "options": {}, "quick": True}
    with jit.forced(compiled=True):
        session.answer(json.dumps(request).encode())
