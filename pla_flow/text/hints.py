"""What a column's name suggests that it holds."""

import re
from enum import Enum, auto
from functools import lru_cache

_ID_WORDS = {"id", "uuid", "guid", "hash", "编号", "序号"}
_ID_NAMES = {"idx", "key", "pk", "rowid", "userid", "identifier", "sample code number"}
_COUNTERS = "#|№|n°|idx|index|no|nr|num|number|obs|observation|row|rownames|seq|serial|sno"
_PEOPLE = "client|customer|emp|employee|member|participant|patient|respondent|student|subject"
_RECORDS = "case|entry|example|instance|invoice|order|record|roll|sample|ticket|transaction|user"
_KINDS = "account|card|item|line"  # these name a category as often as an id
_THINGS = f"{_PEOPLE}|{_RECORDS}|{_KINDS}"
_COUNTER = re.compile(rf"(s|sr|sl|row|serial|obs)?({_COUNTERS})|{_THINGS}")
_ISSUED = re.compile(rf"({_THINGS})(id|{_COUNTERS})|.*(nummer|n[uú]m[eé]ro|номер|号|번호)|(n[uú]m[eé]ro|номер).*")
_PERSON = re.compile(rf"({_PEOPLE})(id|{_COUNTERS})?")
_INDIVIDUAL = re.compile(rf"({_PEOPLE}|{_RECORDS}|person)(code|ref)?")
_PERSON_NAME = re.compile(
    r"(?!subject)"
    rf"(({_PEOPLE}|user|person|contact)(first|last|full)?|first|last|full|given|family|sur|vor|nach)name"
)
_INDEX_NAMES = {"unnamed", "indexlevel", "level", "rownames"}

_DATE_WORDS = {"date", "datetime", "timestamp", "datum", "fecha", "dob", "日期"}
_DATE_NAMES = {"when", "day", "month", "yearmonth", "birthday", "created", "updated"}
_EVENTS = "born|cancell?ed|closed|enrolled|hired|joined|modified|opened|registered|sign(ed)?up|ordered|shipped|started"
_CALENDAR_WORDS = {"day", "dt", "time", "week", "month", "period", "start", "end", "since", "until", "born", "on"}
_PERIODS = "year|yr|quarter|season|month|week|weekday|day|dow|hour|period|date|timestamp"
_PERIOD = re.compile(rf"(.* )?({_PERIODS})( ?({_COUNTERS}|id|name|of ?\w+))?")

_PHONES = "phone|telephone|cellphone|telefon|tel|fax|mobile|cell|msisdn"
_PHONE_ENDING = re.compile(rf"(?P<owner>.*?)(?P<word>{_PHONES})({_COUNTERS})?")
_PHONE_OWNERS = re.compile(rf"|home|work|office|business|contact|primary|secondary|mobile|user|{_PEOPLE}")
_POSTCODE = re.compile(r"(.*[ _-])?(zip|zip[ _-]?code|post(al)?[ _-]?code|plz)", re.IGNORECASE)
_DIGITS = re.compile(r"\d+")
_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])")
_WORD = re.compile(r"[^\W\d_]+°?|[#№]")


class Hint(Enum):
    ID = auto()  # customer_id
    INDEX = auto()  # what pandas and R call an index that has no name
    COUNTER = auto()  # row, no: an id only if it really counts the rows
    PLAIN_INDEX = auto()  # index: it may also be a measure, such as a price index
    ISSUED = auto()  # order no
    PERSON = auto()  # patient
    PERSON_NAME = auto()  # customer_name, surname
    INDIVIDUAL = auto()  # a person or a record, of which there are many
    DATE = auto()
    EVENT = auto()  # joined: a date if its numbers look like the day numbers of a spreadsheet
    CALENDAR = auto()  # start, per day: a date only if its values are spelt as one
    PERIOD = auto()  # month, orderYear, day_of_week, but not calls_per_day or day_charge
    PHONE = auto()
    PERHAPS_PHONE = auto()  # agent_phone, but also revenue_mobile


def hints_of(name: str) -> frozenset[Hint]:
    # A wide table's names differ only in their digits, which say nothing.
    return _hints_of(_DIGITS.sub("0", name))


@lru_cache(1 << 10)
def _hints_of(name: str) -> frozenset[Hint]:
    words = _WORD.findall(_CAMEL_CASE.sub(" ", name).lower())
    joined = "".join(words)
    ends = {*words[:1], *words[-1:]}
    ends_in_unit = name.endswith((")", "]"))
    phone = _PHONE_ENDING.fullmatch(joined)
    found = {
        Hint.ID: (ends & _ID_WORDS and not ends_in_unit) or " ".join(words) in _ID_NAMES,
        Hint.INDEX: joined in _INDEX_NAMES and name.lower() != "level",
        Hint.COUNTER: _COUNTER.fullmatch(joined),
        Hint.PLAIN_INDEX: words == ["index"],
        Hint.ISSUED: _ISSUED.fullmatch(joined),
        Hint.PERSON: _PERSON.fullmatch(joined),
        Hint.PERSON_NAME: _PERSON_NAME.fullmatch(joined),
        Hint.INDIVIDUAL: _INDIVIDUAL.fullmatch(joined),
        Hint.DATE: (ends & _DATE_WORDS and "to" not in words) or words[1:] == ["at"] or joined in _DATE_NAMES,
        Hint.EVENT: re.fullmatch(rf"({_EVENTS})(on)?", joined),
        Hint.CALENDAR: ends & _CALENDAR_WORDS,
        Hint.PERIOD: "per" not in words and _PERIOD.fullmatch(" ".join(words)),
        Hint.PHONE: phone and _PHONE_OWNERS.fullmatch(phone["owner"]),
        Hint.PERHAPS_PHONE: phone and phone["word"] in words,
    }
    return frozenset(hint for hint, applies in found.items() if applies)


def is_postcode(name: str) -> bool:
    return _POSTCODE.fullmatch(name) is not None
