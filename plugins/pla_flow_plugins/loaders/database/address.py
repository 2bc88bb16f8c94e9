"""Finds a server's URL, and takes it apart. No message quotes the URL, since any part of it may be a password."""

import os
import re
import sys
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

from pla_flow import DataError

_FILE = "~/.plaflow.env"
_FORM = "postgresql://USER:PASSWORD@HOST:PORT/DATABASE, or the same with mysql at its start"
# SQLAlchemy's URLs name a driver too, as in `mysql+pymysql://`.
_URL = re.compile(r"(?P<scheme>postgres|postgresql|mysql|mariadb)(\+\w+)?://((?P<login>.*)@)?(?P<rest>.*)", re.I)


@dataclass(frozen=True, kw_only=True)
class Address:
    is_postgres: bool
    host: str | None
    port: int | None
    database: str | None
    user: str | None
    password: str | None = field(repr=False)
    parameters: dict[str, str] = field(repr=False)


def address_in(variable: str) -> Address:
    url = os.environ.get(variable) or _saved_value(variable)
    if not url:
        raise DataError(
            f"the environment variable {variable} is not set. Set it to the server's URL, in the form {_FORM}. "
            f"For a scheduled run, put a line {variable}=URL in the file {_FILE}, and let only you read that file."
        )
    if (address := _parsed(url.strip())) is None:
        raise DataError(
            f"the value of {variable} is not a database URL. Write it in the form {_FORM}. "
            "In a password, write ? as %3F, @ as %40 and % as %25."
        )
    return address


def schedule_warning(variable: str) -> str | None:
    try:
        saved = _saved_value(variable)
    except DataError as error:
        return f"A scheduled run cannot get {variable}: {error}"
    in_shell = os.environ.get(variable)
    if not saved:
        where = "is set only in this shell, where a scheduled run cannot see it" if in_shell else "is not set"
        return f"{variable} {where}. Put a line {variable}=URL in the file {_FILE}, and run: chmod 600 {_FILE}"
    if in_shell and in_shell.strip() != saved.strip():
        return f"{variable} has one value in this shell and another in {_FILE}. A scheduled run uses that of the file."
    return None


def _saved_value(variable: str) -> str | None:
    """cron and systemd do not pass on the variables of the user's shell, so a private file may hold them."""
    path = Path(os.path.expanduser(_FILE))  # noqa: PTH111 - pathlib raises an error if there is no home folder
    try:
        lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise DataError(f"cannot read {path}: {error.strerror}") from error
    if sys.platform != "win32" and path.stat().st_mode & 0o077:
        raise DataError(f"{path} holds passwords, but other users have access to it. Run: chmod 600 {_FILE}")
    entry = re.compile(rf"""\s*(export\s+)?{variable}\s*=\s*(["']?)(?P<value>.*?)\2\s*""")
    return next((found["value"] for line in reversed(lines) if (found := entry.fullmatch(line))), None)


def _parsed(url: str) -> Address | None:
    """The login ends at the last @, so a password may hold most signs as they are."""
    if not (found := _URL.fullmatch(url)) or not unquote(url).isprintable():
        return None
    login = found["login"] or ""
    if re.search(r"\?\w+=", login):  # the last @ may be in a parameter
        return None
    user, _, password = login.partition(":")
    try:
        rest = urlsplit(f"//{found['rest']}", allow_fragments=False)
        port = rest.port
        parameters = dict(parse_qsl(rest.query.replace("+", "%2B"), strict_parsing=True))
    except ValueError:
        return None
    password = parameters.pop("password", unquote(password))
    # A server's error may quote any of these, so a misplaced password must not be among them.
    if re.search(r"(password|pwd)\s*=", " ".join([user, rest.netloc, rest.path, *parameters.values()]), re.I):
        return None
    return Address(
        is_postgres=found["scheme"].lower().startswith("postgres"),
        host=unquote(rest.hostname or "") or None,
        port=port,
        database=unquote(rest.path[1:]) or None,
        user=parameters.pop("user", unquote(user)) or None,
        password=password or None,
        parameters=parameters,
    )
