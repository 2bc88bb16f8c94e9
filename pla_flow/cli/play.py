import json
import secrets
import sys
import webbrowser
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from pla_flow.cli import options
from pla_flow.cli.terminal import show, tell
from pla_flow.compiling import jit
from pla_flow.components.registry import Registry
from pla_flow.errors import PlaflowError
from pla_flow.experiment.trials.runner import runner_for
from pla_flow.play.server import server_for
from pla_flow.play.session import Limits, Session, limits_around
from pla_flow.play.shapes import points_of, shapes_within
from pla_flow.workflow import read_workflow


@click.command("play")
@click.argument("file", metavar="[WORKFLOW]", type=options.PATH, required=False)
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="Default: any that is free.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@options.plugin
def command(file: Path | None, port: int, no_browser: bool, plugins: tuple[Path, ...]) -> None:
    """Add, drag and delete points on a page, and watch a trainer learn them. WORKFLOW gives the first points."""
    workflow = read_workflow(file) if file else None
    registry = workflow.registry if workflow else Registry()
    for path in plugins:
        registry.add_file(path)
    own = {"the workflow's": points_of(runner_for(workflow).first_rows(0).raw_train)} if workflow else {}
    limits: Limits = limits_around(*own.values()) if own else ((-5, 5), (-5, 5))
    shapes = own | shapes_within(limits, registry)
    display = registry.playground()
    session = Session(registry, display, limits)
    trainer = workflow.plan.variants[0].trainer if workflow else registry.find("trainer", "pla").cls()
    given = trainer.model_dump(mode="json", exclude_defaults=True)
    controls = session.controls[trainer.name]
    chosen = {c.name: given[c.name] for c in controls if c.name in given and c.takes(given[c.name])}
    token = secrets.token_urlsafe()
    setup: dict[str, Any] = {"token": token, "limits": limits, "trainer": trainer.name, "options": chosen}
    setup |= {"shapes": shapes, "order": list(shapes), "shape": next(iter(shapes))}
    setup["trainers"] = {name: list(map(asdict, controls)) for name, controls in session.controls.items()}
    with suppress(PlaflowError), jit.forced(compiled=True):  # so that the first drag does not wait for the compiler
        session.answer(json.dumps({"points": shapes["XOR"], "trainer": trainer.name, "options": {}}).encode())
    with server_for(port, display.page(setup), token, session.answer) as server:
        show(address := f"http://127.0.0.1:{server.server_port}/")
        sys.stdout.flush()
        tell("Press Ctrl-C to stop.")
        if not no_browser:
            webbrowser.open(address)
        with suppress(KeyboardInterrupt):
            server.serve_forever()
