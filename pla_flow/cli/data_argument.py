"""The DATA argument of the commands, which may be standard input or a pipe."""

import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path

from pla_flow.errors import PlaflowError
from pla_flow.experiment.predict.files import url_variable


@contextmanager
def data_file(paths: Sequence[Path]) -> Iterator[tuple[Sequence[Path], Callable[[str], str]]]:
    """Give the files to read, and a function that puts the user's name for them into a message.

    A pipe is copied to disk first, since a file may be read more than once.
    """
    is_stdin = list(paths) == [Path("-")]
    is_pipe = len(paths) == 1 and url_variable(paths[0]) is None and paths[0].is_fifo()
    if not is_stdin and not is_pipe:
        yield paths, str
        return

    def shown(text: str) -> str:
        name = "standard input" if is_stdin else str(paths[0])
        nearby = copy.relative_to(Path.cwd()) if copy.is_relative_to(Path.cwd()) else copy
        return text.replace(str(copy), name).replace(str(nearby), name)

    with tempfile.TemporaryDirectory(prefix="plaflow-") as folder:
        copy = Path(folder, "input")
        with nullcontext(sys.stdin.buffer) if is_stdin else paths[0].open("rb") as pipe, copy.open("wb") as file:
            shutil.copyfileobj(pipe, file)
        try:
            yield [copy], shown
        except PlaflowError as error:
            raise type(error)(shown(str(error))) from error
