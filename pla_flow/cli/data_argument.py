"""The DATA of `predict` and `inspect`, which may be standard input."""

import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from pla_flow.errors import PlaflowError


@dataclass(frozen=True)
class DataArgument:
    paths: list[Path]
    stands_for: str | None = None  # the name of the pipe, if `paths` is a copy of one

    def shown(self, text: str) -> str:
        """In a message, name the pipe and not its copy."""
        if self.stands_for is None:
            return text
        copy = self.paths[0]
        nearby = copy.relative_to(Path.cwd()) if copy.is_relative_to(Path.cwd()) else copy
        return text.replace(str(copy), self.stands_for).replace(str(nearby), self.stands_for)


@contextmanager
def data_file(paths: Sequence[Path]) -> Iterator[DataArgument]:
    """A pipe is copied to disk first, since a file may be read more than once."""
    is_stdin = list(paths) == [Path("-")]
    if not is_stdin and not (len(paths) == 1 and paths[0].is_fifo()):
        yield DataArgument(list(paths))
        return
    with tempfile.TemporaryDirectory(prefix="plaflow-") as folder:
        data = DataArgument([Path(folder, "input")], "standard input" if is_stdin else str(paths[0]))
        source = nullcontext(sys.stdin.buffer) if is_stdin else paths[0].open("rb")
        with source as pipe, data.paths[0].open("wb") as copy:
            shutil.copyfileobj(pipe, copy)
        try:
            yield data
        except PlaflowError as error:
            raise type(error)(data.shown(str(error))) from error
