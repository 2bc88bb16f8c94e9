"""Recognises columns that are not features (row numbers, ids, dates, free text) and rows that are not data."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from pla_flow import Array
from pla_flow.toolkit import row_blocks, words_of
from pla_flow_plugins.loaders.tabular.evidence import MOST_CATEGORIES, Evidence

AN_ID = "an id"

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
_POSTCODE = re.compile(r"(.*[ _-])?(zip|zip[ _-]?code|post(al)?[ _-]?code|plz)", re.IGNORECASE)
_AMOUNT = re.compile(r"-?(\D{0,5}?)-?(\d+(?:[., ]\d{3})*(?:[.,]\d\d?)?)(\D{0,5})")
_TOTAL = re.compile(r"(grand |sub)?totals?|sum|summe|gesamt|mean|average|avg|合计|总计|итого", re.IGNORECASE)


def _words_of(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+°?|[#№]", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def is_postcode(name: str) -> bool:
    return _POSTCODE.fullmatch(name) is not None


def why_not_numbers(name: str, read_values: Callable[[], Array], *, named: bool, first: bool) -> str | None:
    """Being unique or sorted is never enough: it takes the name, or the first place in a nameless table."""
    words = _words_of(name)
    flat = "".join(words)
    ends = {*words[:1], *words[-1:]}
    id_name = _is_id_name(name)
    if ((ends & _DATE_WORDS and "to" not in words) or words[1:] == ["at"]) and np.nanmin(read_values()) > 10_000:
        return "dates"
    nameless = flat in ("unnamed", "indexlevel", "level", "rownames") and name.lower() != "level"
    issued, counter = _ISSUED_NAME.fullmatch(flat), _COUNTER_NAME.fullmatch(flat)
    # R calls the row names of a file that it wrote itself X.
    unsure = first and (not named or name in ("X", "...1"))
    if not (id_name or nameless or issued or counter or unsure):
        return None
    values = read_values()
    if not (np.isnan(values) | (values == np.rint(values))).all() or (unsure and named and len(values) < 50):
        return None
    rising = values[1:] > values[:-1]
    different = len(values) if rising.all() else len(np.unique(values))
    counts_rows = different == len(values) and np.nanmax(values) - np.nanmin(values) == len(values) - 1
    if unsure:
        if counts_rows and len(values) >= 20 and values[0] in (0, 1) and rising.all():
            return "row numbers"
        # Long numbers in nearly rising order were issued one after another. A measurement is sorted or is not.
        in_turn = (
            len(values) >= 50
            and np.nanmedian(values) >= 1e5
            and rising.mean() > 0.7
            and (values[1:] < values[:-1]).any()
        )
        return AN_ID if in_turn and different > 0.9 * len(values) and not named else None
    if counts_rows and (id_name or nameless or len(values) > 2):
        return "row numbers"
    if id_name or (issued and different > 0.9 * len(values)):
        return AN_ID if different > min(20, len(values) / 2) else None
    index = nameless and (first or different == len(values)) and different > min(20, len(values) / 3)
    return "row numbers" if index or (first and counter and flat != "index" and rising.all()) else None


def why_not_text(name: str, evidence: Evidence, totals: dict[str, int] | None, rows: int) -> str | None:
    """`totals` has the rows of each value, or is None if there were too many values to count."""
    words = list(evidence.words.items())[:: 1 + len(evidence.words) // 200]
    dates = sum(count for word, count in words if _DATE.fullmatch(word))
    if evidence.word_cells > evidence.numbers.total() and dates >= 0.8 * sum(count for _, count in words) > 0:
        return "dates or times"
    id_name = _is_id_name(name) or name.startswith("Unnamed: ") or _ISSUED_NAME.fullmatch("".join(_words_of(name)))
    if totals is None or len(totals) > MOST_CATEGORIES + 1:
        return AN_ID if id_name else f"over {MOST_CATEGORIES:,} different values"
    cells, different = rows - totals.get("", 0), len(totals) - ("" in totals)
    if different <= 1 and cells in (0, rows):
        return "the same text in every row" if cells else "empty"
    if id_name and (different > 20 or different == cells >= 3):
        return AN_ID
    if (different > 20 and different > cells / 2) or different == cells >= 8:
        return f"free text: {different:,} different values"
    return f"over {MOST_CATEGORIES:,} different values" if different > MOST_CATEGORIES else None


def unknown_sign(evidence: Evidence) -> str | None:
    """Give what stands beside the number in nearly all cells, if they look like prices and not like codes."""
    found = [match for word in evidence.words if (match := _AMOUNT.fullmatch(word))]
    signs = Counter((match[1] + match[3]).strip() for match in found)
    sign, count = signs.most_common(1)[0] if signs else ("", 0)
    if count < 0.8 * len(evidence.words) or sign.lower() in ("", "v", "№"):
        return None
    # A sign in the wrong code page is one letter beyond ASCII. A Chinese character is a word.
    misread = len(sign) == 1 and "\x80" <= sign < "\u2e80"
    return sign if misread or sum(not match[2].isdigit() for match in found) > len(found) / 2 else None


def are_sentences(texts: Sequence[str], fewest_words: int = 5) -> bool:
    """Whether these different cells have at least that many words of letters, on average."""
    sample = texts[:: 1 + len(texts) // 200]
    return sum(word.isalpha() for text in sample for word in words_of(text[:400])) >= fewest_words * len(sample) > 0


def _is_id_name(name: str) -> bool:
    words = _words_of(name)
    at_an_end = bool({*words[:1], *words[-1:]} & _ID_WORDS) and not name.endswith((")", "]"))
    return at_an_end or " ".join(words) in _ID_NAMES


def is_called_total(cells: list[str]) -> bool:
    return any(_TOTAL.fullmatch(cell.strip(" :")) for cell in cells)


def ends_in_sums(X: Array) -> bool:
    """Whether the last row sums the others up."""
    filled = np.flatnonzero(np.abs(X[-1]) > 0)
    if len(X) < 6 or not all(_ends_in_its_sum(X[:, at]) for at in filled):
        return False
    # In one column alone, a small sum comes about by chance.
    return len(filled) > 1 or any(abs(X[-1, at]) > 3 * np.nanmax(np.abs(X[:-1, at]), initial=0) for at in filled)


def _ends_in_its_sum(values: Array) -> bool:
    total = sum(np.nansum(values[rows]) for rows in row_blocks(len(values) - 1, 1))
    return bool(abs(total - values[-1]) <= 1e-6 * abs(values[-1]) and np.count_nonzero(values) >= 5)
