"""The parts of a workflow that are not components."""

import re
import unicodedata
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from pla_flow.cells.dates import read_date
from pla_flow.cells.spelling import is_number
from pla_flow.components.bases import Options
from pla_flow.components.registry import added_metrics
from pla_flow.model.quality.calibration import Threshold
from pla_flow.text.names import suggestion

_UNSAFE = re.compile(r'[\x00-\x1f/\\:*?"<>|]|^[.\s]|[.\s]$')
# On Windows these names are devices, with any extension. So whatever is written to nul.json is lost.
_DEVICE = re.compile(r"^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³])(?= *(\.|$))", re.IGNORECASE)


def _file_name(name: str) -> str:
    if not name or len(name.encode(errors="replace")) > 150 or _UNSAFE.search(name):
        raise ValueError(
            f'{name!r} cannot name a file. Keep it short, with none of / \\ : * ? " < > | and no dot at an end.'
        )
    if is_device(name):
        raise ValueError(f"{name!r} cannot name a file on Windows. Choose another, such as {safe_name(name)!r}.")
    return unicodedata.normalize("NFC", name)


FileName = Annotated[str, AfterValidator(_file_name)]


def safe_name(stem: str) -> str:
    return _DEVICE.sub(r"\1_", _UNSAFE.sub("_", stem))


def is_device(name: str) -> bool:
    return _DEVICE.match(name) is not None


def utc_seconds(text: str) -> float:
    try:
        moment = read_date(text, "%Y-%m", 0)  # a whole ISO date is always read too
    except ValueError:
        raise ValueError(f"{text!r} is not a date. Write it as 2024-12-31, or as 2024-12-31 18:30.") from None
    return moment.seconds - moment.zone


class Split(Options):
    """Hold out rows for testing, or cross-validate."""

    test: float | None = Field(None, gt=0, description="How many rows to hold out, or a fraction below 1.")
    folds: int | None = Field(None, ge=2, description="The number of cross-validation folds.")
    stratify: bool = Field(True, description="Keep the classes in proportion.")
    stable: bool = Field(False, description="Choose each row's side by its own cells, so new rows move no old one.")
    group: str | None = Field(None, description="A column, not a feature. Rows with equal values stay on one side.")
    time: str | None = Field(None, description="A column of dates or numbers, not a feature. Test rows come later.")
    test_from: float | str | None = Field(None, description="With `time`: the date or number at which test rows begin.")

    @field_validator("test_from")
    @classmethod
    def _date_or_number(cls, start: float | str | None) -> float | str | None:
        if isinstance(start, str) and not is_number(start):
            utc_seconds(start)
            return start
        return None if start is None else float(start)

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if self.test_from is not None:
            if not self.time:
                raise ValueError("`test_from` needs a column, as in {time: booked_at, test_from: 2024-10-01}")
            if self.test or self.folds:
                raise ValueError("`test_from` already says which rows to test on. Remove `test` and `folds`.")
        elif (self.test is None) == (self.folds is None):
            raise ValueError("give either `test` or `folds`, as in {test: 0.25} or {folds: 5}")
        if self.group and self.time:
            raise ValueError("give `group` or `time`, not both")
        if self.stable and self.time:
            raise ValueError("`time` already decides each row's side. Remove `stable`.")
        if self.stable and (self.test or 0) >= 1:
            raise ValueError("`stable` needs a fraction, as in {test: 0.2}. To hold out a number of rows, remove it.")
        if self.test is not None and self.test > 1 and not self.test.is_integer():
            raise ValueError("`test` is a whole number of rows, or a fraction below 1")
        return self


class Select(Options):
    """Choose among the trainers and sweep points, by cross-validation on the training rows."""

    by: Literal[
        "auc",
        "average_precision",
        "log_loss",
        "accuracy",
        "balanced_accuracy",
        "precision",
        "recall",
        "f1",
        "error_rate",
    ] = Field("auc", description="The metric. It can also be one that a plugin adds.")
    folds: int = Field(5, ge=2, description="The number of folds. `calibrate` and `threshold` use the same.")

    @field_validator("by", mode="wrap")
    @classmethod
    def _or_a_plugins_metric(cls, by: Any, check: Any) -> Any:
        return by if isinstance(by, str) and by in added_metrics() else check(by)


class Bounds(Options):
    """Limits on a summary mean."""

    min: float | None = None
    max: float | None = None
    max_drop: float | None = Field(None, ge=0, description="How much worse than in `latest` it may be.")

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.min is None and self.max is None and self.max_drop is None:
            raise ValueError("give `min`, `max` or `max_drop`")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("`min` is above `max`")
        return self


class Schedule(Options):
    """When `plaflow schedule` runs the workflow."""

    cron: str = Field(description="Minute, hour, day of month, month and day of week, as in crontab.")
    timezone: str | None = Field(None, description="An IANA name such as Europe/Paris. Default: the machine's.")
    if_changed: bool = Field(False, description="Skip a due run if nothing has changed.")
    keep: int | None = Field(None, ge=1, description="Prune to this many runs after each one.")

    @field_validator("cron")
    @classmethod
    def _valid_cron(cls, cron: str) -> str:
        from cronsim import CronSim, CronSimError

        cron = _CRON_WORDS.get(cron.lower(), cron)
        try:
            if len(cron.split()) != 5:
                raise CronSimError("it needs five fields")
            next(CronSim(cron, datetime.now()))
        except (CronSimError, StopIteration) as error:
            cause = str(error).lower() or "there is no such day"
            raise ValueError(f'{cron!r} is not a cron time: {cause}. "0 3 * * *" is 03:00 daily.') from error
        return cron

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str | None) -> str | None:
        import zoneinfo

        try:
            return name and zoneinfo.ZoneInfo(name).key
        except (KeyError, ValueError, OSError) as error:
            near = suggestion(name or "", zoneinfo.available_timezones())
            raise ValueError(f"unknown time zone {name!r}.{near or ' Use a name like Europe/Paris.'}") from error


_CRON_WORDS = {"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@weekly": "0 0 * * 0", "@monthly": "0 0 1 * *"}


class Heading(Options):
    """A workflow's keys. Those of type Any hold steps or paths, and are checked separately."""

    name: FileName | None = Field(None, description="Names the folder of its runs. Default: the file's stem.")
    seed: int = Field(0, ge=0, description="The seed of all random numbers.")
    base: Path | None = Field(None, description="The folder that paths start from. Default: the file's own.")
    plugins: Any = Field(None, description="Local plugin files.")
    load: Any = Field(None, description="The loader.")
    split: Any = Field(None, description="Hold out rows for testing, or cross-validate.")
    test: Any = Field(None, description="A loader for test rows, instead of `split`.")
    transform: Any = Field(None, description="Transforms, fitted on the training rows.")
    train: Any = Field(None, description="One trainer or a list.")
    report: Any = Field(None, description="Reporters. Default: metrics.")
    repeat: int = Field(1, ge=1, description="How many times to run, each with its own randomness.")
    sweep: Any = Field(None, description="Option paths, each with a list of values to try.")
    select: Select | None = None
    calibrate: bool = Field(False, description="Give any model probabilities, from out-of-fold scores.")
    threshold: Threshold | None = Field(
        None, description="The lowest probability or score of the positive class, or a goal to tune it for."
    )
    require: Any = Field(None, description="Bounds on summary means.")
    store_weights: bool = Field(False, description="Store every trial's weights, also if there are over 100.")
    schedule: Schedule | None = None


class StepName(Options):
    use: str
    id: FileName | None = None

    @field_validator("id")
    @classmethod
    def _no_dot(cls, id: str | None) -> str | None:
        if id and "." in id:
            raise ValueError("an id has no dot, since paths such as train.ID.eta use them")
        return id
