"""The one piece of logic that decides what is due."""

from collections.abc import Iterator
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from cronsim import CronSim

from pla_flow.schedule.local_zone import local_zone
from pla_flow.workflow.sections import Schedule


def times_after(schedule: Schedule, moment: datetime) -> Iterator[datetime]:
    """A time that the clocks skip comes when they jump, and one that they repeat comes once."""
    zone = ZoneInfo(schedule.timezone) if schedule.timezone else local_zone()
    # Compared in UTC: within one zone, Python takes the two passes of a repeated hour as equal.
    return (time for time in CronSim(schedule.cron, moment.astimezone(zone)) if time.astimezone(UTC) > moment)


def due(schedule: Schedule, checked: datetime, now: datetime) -> datetime | None:
    """Give the first time since the last check, if one has come. One run makes up for all that have."""
    first = next(times_after(schedule, checked), None)
    return first if first and first.astimezone(UTC) <= now else None
