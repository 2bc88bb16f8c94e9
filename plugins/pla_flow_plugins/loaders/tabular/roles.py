"""Recognises columns that are not features (row numbers, ids, dates, free text) and rows that are not data."""

import re

import numpy as np

from pla_flow import Array
from pla_flow_plugins.loaders.tabular.reading import Reading
from pla_flow_plugins.loaders.tabular.table import Cells

_ID_WORDS = {"id", "uuid", "guid", "编号", "序号"}
_ID_NAMES = {"idx", "key", "pk", "rowid", "userid", "identifier", "sample code number"}
# These name an id only if the column really counts the rows, or has a different number for each.
_COUNTERS = "#|№|n°|idx|index|no|nr|num|number|obs|observation|row|rownames|seq|serial|sno"
_THINGS = (
    "account|card|case|client|customer|emp|employee|entry|example|instance|invoice|item|line|member|order"
    "|participant|patient|record|respondent|roll|sample|student|subject|ticket|transaction|user"
)
_COUNTER_NAME = re.compile(rf"(s|sr|sl|row|serial|obs)?({_COUNTERS})|{_THINGS}")
_ISSUED_NAME = re.compile(rf"({_THINGS})(id|{_COUNTERS})")
_DATE_WORDS = {"date", "datetime", "timestamp", "datum", "fecha", "dob", "日期"}
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_NTH = r"\d\d?(?:\.|st|nd|rd|th)?"
_DAY = (
    r"\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2(?:\d{4}|\d\d)|(?:19|20)\d\d-(?:0\d|1[0-2])|\d{4}年\d\d?月(?:\d\d?日)?"
    rf"|(?:[a-z]+,? )?(?:{_NTH}[ -]?{_MONTH}|{_MONTH}(?: {_NTH})?),?[ -]?(?:\d{{4}}|\d\d)"
)
_TIME = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]m)? ?(?:z|utc|[+-]\d\d:?(?:\d\d)?)?"
_DATE = re.compile(rf"(?:{_DAY})(?:[t ,]+{_TIME})?|{_TIME}", re.IGNORECASE)
_TOTAL = re.compile(r"(grand |sub)?totals?|sum|summe|gesamt|mean|average|avg|合计|总计|итого", re.IGNORECASE)
_MOST_CATEGORIES = 1000


def _words_of(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+°?|[#№]", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def why_not_numbers(name: str, values: Array, *, named: bool, first: bool) -> str | None:
    """Being unique or sorted is never enough: it takes the name, or the first place in a nameless table."""
    words = _words_of(name)
    flat = "".join(words)
    ends = {*words[:1], *words[-1:]}
    id_name = (bool(ends & _ID_WORDS) and not name.endswith((")", "]"))) or " ".join(words) in _ID_NAMES
    if ((ends & _DATE_WORDS and "to" not in words) or words[1:] == ["at"]) and np.nanmin(values) > 10_000:
        return "dates"
    nameless = flat in ("unnamed", "indexlevel", "level") and name.lower() != "level"
    issued, counter = _ISSUED_NAME.fullmatch(flat), _COUNTER_NAME.fullmatch(flat)
    # R calls the row names of a file that it wrote itself X.
    unsure = first and (not named or (name in ("X", "...1") and len(values) >= 50))
    if not (id_name or nameless or issued or counter or unsure) or not (np.isnan(values) | (values % 1 == 0)).all():
        return None
    different, steps = len(np.unique(values)), np.diff(values)
    counts_rows = different == len(values) and np.nanmax(values) - np.nanmin(values) == len(values) - 1
    if unsure:
        if counts_rows and len(values) >= 20 and values[0] in (0, 1) and (steps == 1).all():
            return "row numbers"
        # Long numbers in nearly rising order were issued one after another. A measurement is sorted or is not.
        in_turn = len(values) >= 50 and np.nanmedian(values) >= 1e5 and np.mean(steps > 0) > 0.7 and (steps < 0).any()
        return "an id" if in_turn and different > 0.9 * len(values) and not named else None
    if counts_rows and (id_name or nameless or len(values) > 2):
        return "row numbers"
    if id_name or (issued and different > 0.9 * len(values)):
        return "an id" if different > min(20, len(values) / 2) else None
    index = nameless and (first or different == len(values)) and different > min(20, len(values) / 3)
    return "row numbers" if index or (first and counter and flat != "index" and (steps > 0).all()) else None


def why_not_text(reading: Reading) -> str | None:
    words = [reading.words[at] for at in reading.present]
    sample = words[:: 1 + len(words) // 200]
    if sample and sum(_DATE.fullmatch(word) is not None for word in sample) >= 0.8 * len(sample):
        return "dates or times"
    if reading.looks_numeric:
        return None
    different = len({word.casefold() for word in words})
    cells = int(reading.counts[reading.present].sum()) + reading.plain_count
    if reading.plain_count:
        different += len(np.unique(reading.column.values))
    if different == 1 and cells == len(reading.column.values):
        return "the same text in every row"
    id_name = _ID_WORDS.intersection(_words_of(reading.name)) or reading.name.startswith("Unnamed: ")
    if (different > 20 and different > cells / 2) or (different == cells >= (3 if id_name else 8)):
        return "an id" if id_name else f"free text: {different:,} different values"
    return f"{different:,} different values" if different > _MOST_CATEGORIES else None


def ends_in_totals(table: Cells, numbers: list[Array]) -> bool:
    """Whether the last row is called a total, or sums the others up."""
    if not table.may_have_totals or (last := len(table.lines) - 1) < 2:
        return False
    titled = any(
        _TOTAL.fullmatch(column.cell(last).strip(" :")) and column.word_counts()[column.codes[last]] == 1
        for column in table.columns
        if column.codes is not None and column.codes[last] >= 0
    )
    filled = [values for values in numbers if abs(values[last]) > 0]
    summed = last >= 5 and all(_ends_in_its_sum(values) for values in filled)
    # In one column alone, a small sum comes about by chance.
    convincing = len(filled) > 1 or any(
        abs(values[last]) > 3 * np.nanmax(np.abs(values[:last]), initial=0) for values in filled
    )
    return titled or (summed and convincing)


def _ends_in_its_sum(values: Array) -> bool:
    return bool(abs(np.nansum(values[:-1]) - values[-1]) <= 1e-6 * abs(values[-1]) and np.count_nonzero(values) >= 5)
