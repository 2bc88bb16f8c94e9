"""The errors that reach a user as a message and an exit code, without a traceback."""

import linecache
import logging
import re
import sysconfig
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import dropwhile
from pathlib import Path

_OUR_FOLDERS = {"pla_flow", "pla_flow_plugins", "pluggy", "click"}
_LIBRARIES = {"PIL", "jinja2", "llvmlite", "matplotlib", "numba", "numpy", "pandas", "pydantic", "scipy"}

DATABASE_URL = re.compile(r"\b(?:postgres|postgresql|mysql|mariadb)(?:\+\w+)?:/+", re.IGNORECASE)  # a Path has one /
# A password may hold any character, so everything up to the last @ is hidden.
# USER:PASSWORD@ is not hidden, because our own messages use it to show how a URL is written.
_AFTER_SCHEME = re.compile(rf"({DATABASE_URL.pattern})(?!/|USER:PASSWORD@)(.*@)?\S+", re.IGNORECASE)


class PlaflowError(Exception):
    """A fault whose message names the place, the cause and the way out."""

    exit_code = 2

    def __init__(self, *args: object) -> None:
        """Hide any database URL in the message. Messages quote what the user typed, and a URL can hold a password."""
        super().__init__(*(_AFTER_SCHEME.sub(r"\1...", arg) if isinstance(arg, str) else arg for arg in args))


class WorkflowError(PlaflowError):
    """The workflow, an option or the command is wrong."""


class DataError(PlaflowError, ValueError):
    """The data cannot be read or used as it is."""


class StepError(PlaflowError):
    """A step failed while it ran."""

    exit_code = 1


@lru_cache(1000)
def warn_once(message: str) -> None:
    """Log a warning only once. A search or a web service may call plaflow from Python thousands of times."""
    logging.getLogger("plaflow").warning(message)


def describe_crash(error: BaseException) -> str:
    """Give the exception and, if it came through a user's plugin, the frames from there on."""
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if _OUR_FOLDERS.isdisjoint(Path(frame.filename).parts) and not _is_python_itself(frame.filename)
    ]
    frames = list(dropwhile(lambda frame: not _LIBRARIES.isdisjoint(Path(frame.filename).parts), frames))
    lines = traceback.format_list(frames[:6]) + traceback.format_exception_only(error)
    return "".join(lines).rstrip()


def first_sentence(error: Exception) -> str:
    """Give the cause from an error's message, without the way out, to quote it in another sentence."""
    return str(error).partition("\n")[0].partition(". ")[0].rstrip(".")


def quoted_line(file: str, line: int) -> str:
    return f"  {Path(file).name}, line {line}: {linecache.getline(file, line).strip()}".removesuffix(": ")


def _is_python_itself(filename: str) -> bool:
    in_library = filename.startswith(sysconfig.get_path("stdlib")) and "site-packages" not in filename
    return in_library or filename.startswith("<frozen")


@contextmanager
def blame(step: object) -> Iterator[None]:
    """Turn a crash inside a component or hook into an error that names it."""
    try:
        yield
    except PlaflowError:
        raise
    except (Exception, SystemExit) as error:
        raise StepError(f"{step} failed:\n{describe_crash(error)}") from error
