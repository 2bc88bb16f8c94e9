"""Decides what is due, in the schedule's time zone or else the machine's."""

import io
import os
import struct
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from pathlib import Path
from typing import cast
from zoneinfo import ZoneInfo

from cronsim import CronSim

from pla_flow.workflow.sections import Schedule


def times_after(schedule: Schedule, moment: datetime) -> Iterator[datetime]:
    """Give the due times.

    A time that summer time skips is due when the clocks change. A time that comes twice is due only once.
    """
    zone = ZoneInfo(schedule.timezone) if schedule.timezone else local_zone()
    # Compare in UTC. Within one zone, Python treats both passes of a repeated hour as equal.
    return (time for time in CronSim(schedule.cron, moment.astimezone(zone)) if time.astimezone(UTC) > moment)


def due(schedule: Schedule, checked: datetime, now: datetime) -> datetime | None:
    """Give the first due time since the last check, if there is one. One run covers all the times that were missed."""
    first = next(times_after(schedule, checked), None)
    return first if first and first.astimezone(UTC) <= now else None


def local_zone() -> tzinfo:
    """`TZ` is a zone's name, the path of its file, or a POSIX rule such as CET-1CEST,M3.5.0,M10.5.0/3."""
    setting = os.environ.get("TZ", "/etc/localtime").removeprefix(":") or "UTC0"
    for read in (ZoneInfo, _from_file, _from_rule):
        with suppress(OSError, KeyError, ValueError):
            return read(setting)
    from dateutil.tz import tzlocal

    return cast(tzinfo, tzlocal())  # there is no zone file, as on Windows, so this asks the system about each time


def _from_file(path: str) -> ZoneInfo:
    with Path("/", path).open("rb") as file:
        return ZoneInfo.from_file(file)


def _from_rule(rule: str) -> ZoneInfo:
    """Make a zone file that holds only this rule. In that format, the rule comes after the list of transitions."""
    block = struct.pack(">5s15x6l", b"TZif2", 0, 0, 0, 0, 1, 4) + struct.pack(">lbb4s", 0, 0, 0, b"UTC")
    return ZoneInfo.from_file(io.BytesIO(2 * block + f"\n{rule}\n".encode()))
