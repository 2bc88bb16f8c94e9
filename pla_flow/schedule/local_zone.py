"""The machine's time zone with its rules, of which Python itself gives only the present offset."""

import io
import os
import struct
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo
from pathlib import Path
from zoneinfo import ZoneInfo


class _SystemZone(tzinfo):
    """Asks the system about each time, where there is no zone file to read, as on Windows."""

    def fromutc(self, time: datetime) -> datetime:
        return datetime.fromtimestamp(time.replace(tzinfo=UTC).timestamp()).replace(tzinfo=self)

    def utcoffset(self, time: datetime | None) -> timedelta | None:
        if time is None:
            return None
        moment = datetime.fromtimestamp(time.replace(tzinfo=None).timestamp(), UTC)
        return time.replace(tzinfo=UTC) - moment

    def tzname(self, time: datetime | None) -> str | None:
        return time.replace(tzinfo=None).astimezone().tzname() if time else None

    def dst(self, time: datetime | None) -> None:
        return None


def local_zone() -> tzinfo:
    """`TZ` is a zone's name, the path of its file, or a POSIX rule such as CET-1CEST,M3.5.0,M10.5.0/3."""
    setting = os.environ.get("TZ", "/etc/localtime").removeprefix(":") or "UTC0"
    for read in (ZoneInfo, _from_file, _from_rule):
        with suppress(OSError, KeyError, ValueError):
            return read(setting)
    return _SystemZone()


def _from_file(path: str) -> ZoneInfo:
    with Path("/", path).open("rb") as file:
        return ZoneInfo.from_file(file)


def _from_rule(rule: str) -> ZoneInfo:
    """A zone file ends in such a rule, for the times after its last transition. This one has no transitions."""
    block = struct.pack(">5s15x6l", b"TZif2", 0, 0, 0, 0, 1, 4) + struct.pack(">lbb4s", 0, 0, 0, b"UTC")
    return ZoneInfo.from_file(io.BytesIO(2 * block + f"\n{rule}\n".encode()))
