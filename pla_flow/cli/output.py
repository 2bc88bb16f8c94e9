"""Writes a command's result to the screen or, whole or not at all, to a file."""

import shutil
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import IO

from pla_flow.errors import WorkflowError
from pla_flow.store.files import replacing
from pla_flow.store.protected import belongs_to_a_run, sources_of


def refuse_overwriting(output: Path | None, model: Path, inputs: Iterable[Path] = ()) -> None:
    if output is None or not output.is_file():
        return
    needed = {"the input": [model, *inputs], "a file that the model was made from": sources_of(model)}
    for what, paths in needed.items():
        if any(path.exists() and output.samefile(path) for path in paths):
            raise WorkflowError(f"-o {output} would overwrite {what}. Choose another file.")
    if belongs_to_a_run(output):
        raise WorkflowError(f"-o {output} would overwrite one of a run's own files. Choose another file.")


def deliver(content: IO[bytes], output: Path | None) -> None:
    content.seek(0)
    if output is None:
        sys.stdout.flush()
        shutil.copyfileobj(content, sys.stdout.buffer)
        return
    output.parent.mkdir(parents=True, exist_ok=True)
    is_special = output.exists() and not output.is_file()  # a pipe or a device cannot be replaced
    with output.open("wb") if is_special else replacing(output.resolve()) as target:
        shutil.copyfileobj(content, target)
