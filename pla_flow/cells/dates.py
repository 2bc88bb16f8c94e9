"""Dates as people write them. A date is read as the seconds since the start of 1970, in its own time zone."""

import re
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Literal, NamedTuple

from pla_flow.cells.spelling import normalised

ISO = "%Y-%m-%d"
# Some dates are written as one number. Each such format has the time that 0 stands for, and its unit, in seconds.
COUNTED_FORMATS = {"spreadsheet days": (-2_209_161_600, 86_400.0), "unix seconds": (0, 1.0), "unix ms": (0, 0.001)}
# What databases write for a date that is not known, or has not come yet.
NO_DATE = frozenset(
    {"0", "nat", "99991231", "99999999", "9999-12-31", "9999-12-31 00:00:00", "0000-00-00", "0000-00-00 00:00:00"}
)
EPOCH = datetime(1970, 1, 1)

CalendarPart = Literal["hour", "weekday", "month", "day"]
_WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
_MONTHS = "January February March April May June July August September October November December"
CALENDAR_VALUES: dict[str, tuple[str, ...]] = {
    "hour": tuple(map(str, range(24))),
    "weekday": tuple(_WEEKDAYS.split()),
    "month": tuple(_MONTHS.split()),
    "day": tuple(map(str, range(1, 32))),
}

_CLOCK = re.compile(
    r"(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:[.,]\d+)?))? ?(?P<half>[ap]m)?"
    r" ?(?:z|utc|gmt|(?P<sign>[+-])(?P<zone_hours>\d\d):?(?P<zone_minutes>\d\d)?)?",
    re.ASCII | re.IGNORECASE,
)
IN_UTC = re.compile(r":\d\d(\.\d+)? ?(z|utc|gmt|[+-]00:?(00)?)$", re.IGNORECASE)
_CLOCK_FORMAT = re.compile(r"[ T,]+%[HI]:%M(:%S(\.%f)?)?( ?%p)?( ?%z|Z)?$")
_MONTH_NAME = re.compile(rf"(?<![a-z])({_MONTHS.replace(' ', '|').lower()}|sept|[a-z]{{3}}(?=\.))(?![a-z])(\.(?= ))?")
_WEEKDAY_OR_ORDINAL = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? |(?<=\d)(st|nd|rd|th)\b")


class Moment(NamedTuple):
    seconds: float
    zone: int = 0  # how many seconds its clock is ahead of UTC


def read_date(text: str, format: str, last_year: int) -> Moment:
    """Read a day in this `strptime` format or as 2024-12-31, with or without a time of day. Raise ValueError if not.

    A year of two digits is the latest such year up to `last_year`.

    >>> read_date("02.01.70 0:01", "%d.%m.%y", 2068)
    Moment(seconds=86460.0, zone=0)
    """
    day_format = without_clock(format)
    day, clock = (text, "") if ":" in day_format else day_and_clock(text)
    start, time = read_day(day, day_format, last_year), read_clock(clock)
    return Moment(start.seconds + time.seconds, start.zone + time.zone)


@lru_cache(64)
def without_clock(format: str) -> str:
    """A time of day after the date is read in any usual spelling, so the format need not have it."""
    return _CLOCK_FORMAT.sub("", format)


def day_and_clock(text: str) -> tuple[str, str]:
    colon = text.find(":")
    if colon < 1:
        return text, ""
    start = colon - 2 if text[colon - 2 : colon].isdigit() else colon - 1
    return text[:start].removesuffix("T").rstrip(" ,"), text[start:]


@lru_cache(1 << 17)
def read_clock(text: str) -> Moment:
    if not text:
        return Moment(0.0)
    found = _CLOCK.fullmatch(text if text.isascii() else normalised(text))
    if not found or int(found["hour"]) > (12 if found["half"] else 23):
        raise ValueError(f"{text!r} is not a time of day")
    hour = int(found["hour"])
    if found["half"]:
        hour = hour % 12 + (12 if found["half"].lower() == "pm" else 0)
    seconds = 3600 * hour + 60 * int(found["minute"]) + float((found["second"] or "0").replace(",", "."))
    zone = 3600 * int(found["zone_hours"] or 0) + 60 * int(found["zone_minutes"] or 0)
    return Moment(seconds, -zone if found["sign"] == "-" else zone)


def is_time_of_day(text: str) -> bool:
    return _CLOCK.fullmatch(text) is not None


@lru_cache(1 << 16)
def read_day(text: str, format: str, last_year: int) -> Moment:
    if format in COUNTED_FORMATS and re.fullmatch(r"\d{1,13}([.,]\d+)?", text, re.ASCII):
        start, unit = COUNTED_FORMATS[format]
        if (seconds := start + round(float(text.replace(",", ".")) * unit, 3)) < 1e10:
            return Moment(seconds)
    for spelling, its_format in ((text, format), (plain_day(text), format), (text, ISO)):
        try:
            day = _parsed(spelling, its_format)
            if "%y" in its_format:
                day = day.replace(year=last_year - (last_year - day.year) % 100)
            zone = day.utcoffset() or timedelta()
            return Moment((day.replace(tzinfo=None) - EPOCH).total_seconds(), int(zone.total_seconds()))
        except (ValueError, re.error):  # re.error comes from a format that has a field twice
            continue
    raise ValueError(f"{text!r} is not a date in the format {format!r}")


def plain_day(text: str) -> str:
    """Spell `Monday, 1st September 2025` as `1 sep 2025`."""
    return _MONTH_NAME.sub(lambda found: found[1][:3], _WEEKDAY_OR_ORDINAL.sub("", normalised(text)))


def _parsed(text: str, format: str) -> datetime:
    """Call `strptime`, with three additions: %q is a quarter, a week starts on Monday, and a first 0 may be absent."""
    if "%q" in format:
        text = re.sub(r"(?i)q([1-4])(?!\d)|q", lambda found: f"q{3 * int(found[1] or 0) - 2}", text)
        format = format.replace("%q", "%m")
    if "%V" in format and "%u" not in format:
        text, format = f"{text} 1", f"{format} %u"
    if re.fullmatch(r"(%[YymdHMS])+", format):
        digits = len(format) + 2 * format.count("Y")
        text = text if format.startswith("%Y") or len(text) != digits - 1 else f"0{text}"
        if len(text) != digits and (format, len(text)) != ("%Y%m", 5):
            raise ValueError(f"{text!r} does not have {digits} digits")
    if "%d" in format and not re.search("%[YyG]", format):  # Python 3.15 no longer fills in this year by itself
        text, format = f"{text} 1900", f"{format} %Y"
    return datetime.strptime(text, format)


def calendar_part(seconds: float, part: str) -> str:
    """Give one of `CALENDAR_VALUES[part]`."""
    moment = EPOCH + timedelta(hours=seconds // 3600)
    place = {"hour": moment.hour, "weekday": moment.weekday(), "month": moment.month - 1, "day": moment.day - 1}[part]
    return CALENDAR_VALUES[part][place]
