"""Random columns in random spellings, each with odd cells that a new row could have."""

import unicodedata
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

import numpy as np

ROWS = 120
GAPS = ["", "NA", "n/a", "?", "null", "#N/A", "NaN"]
ODD_NUMBERS = [
    *("2.500", "2,500", "2.5", "2,5", "1.234,5", "1,234.5", "1 234", "1'234", "1,23,456", "12,34,5", ".5", "5.", "007"),
    *("500.00-", "(12)", "($1,262.02)", "$980", "980 €", "−5", "+5", "--5", "-0", "0", "1e3", "1E-2", " 12 ", "\xa012"),
    *("10-20", "2024-01-05", "1.2.3", "1 2", "1_000", "0x10", "12 kg", "12 lb", "55%", "0.55", "0,55", "１２", "<5"),
    *("inf", "-Infinity", "1e999", "five", "true", "-", "None", ".", "-999", "-999.0", "-999,0", *GAPS),
    *(2.5, 1.234, 0.55, 1234, -999, 0, True, None, float("nan"), float("inf"), Decimal("2.500"), np.int64(7)),
]


class Column(NamedTuple):
    cells: list[str]
    lean: np.ndarray  # how much each row's cell speaks for a class
    odd: list
    option: str = ""  # the loader's option that must name the column


def with_gaps(rng, cells, words=GAPS):
    share, gap = rng.choice([0, 0.1]), rng.choice(words)
    return [gap if rng.random() < share else cell for cell in cells]


def numbers(rng, decimal):
    values = rng.normal(rng.choice([0, 2]), 1, ROWS) * rng.choice([3, 40, 3000])
    group = rng.choice(["", " ", "'", "," if decimal == "." else "."])
    unit = rng.choice(["{}", "{}", "${}", "{} €", "{} kg", "{}%"])
    negative = rng.choice(["-{}", "-{}", "−{}", "({})", "{}-"] if unit in ("{}", "${}") else ["-{}"])
    padding, places = rng.choice(["{}", "{}", " {} "]), rng.choice([0, 1, 2, 2])

    def spelt(value):
        digits = f"{abs(value):,.{places}f}".translate({ord(","): group, ord("."): decimal})
        return padding.format((negative if value < 0 else "{}").format(unit.format(digits)))

    # One cell shows the decimal mark, which a column of 1.234 and 2.500 would leave in doubt.
    cells = [unit.format(f"1{decimal}25"), *with_gaps(rng, map(spelt, values[1:]), [*GAPS, "-", "-999"])]
    return Column(cells, values / values.std(), ODD_NUMBERS)


def among(rng, values, odd, option=""):
    codes = rng.permutation(ROWS) % len(values)
    padding = rng.choice(["{}", "{}", "{} ", " {}"])
    cells = with_gaps(rng, [padding.format(values[code]) for code in codes])
    return Column(cells, rng.normal(size=len(values))[codes], [*odd, *GAPS, None, float("nan")], option)


def towns(rng, decimal):
    values = ["Bonn", "München", "New York", "São Paulo", "Straße", "İzmir", "it's", "東京", "None", "a,b", "5"]
    values = rng.choice(values, 6, replace=False).tolist()
    respellings = [
        *(str.upper, str.lower, str.swapcase, "{}  ".format, "\t{}".format, "\xa0{}".format, "{}.".format),
        lambda value: unicodedata.normalize("NFD", value),
        lambda value: value.replace(" ", "\xa0"),
        lambda value: value.replace(" ", "  "),
    ]
    return among(rng, values, ["Jena", "5.0", 5, 5.0, *(respell(value) for value in values for respell in respellings)])


def codes(rng, decimal):
    values = [["01234", "00501", "10115", "99999"], ["1", "2", "3", "10"], ["1.10", "1.1", "2.50", "3"]][
        rng.integers(3)
    ]
    odd = ["1234", "1234.0", "01234", "501", "01", "+2", "2.0", "2,0", "1.100", "2.5", "2,50", "1e1", "3.00", "true"]
    return among(rng, values, [*odd, 1234, 1234.0, 10115, 1, 2.0, 1.1, 2.5, Decimal("2.50"), True], "text")


def truths(rng, decimal):
    values = [("true", "false"), ("TRUE", "FALSE"), ("t", "f"), ("yes", "no"), ("Y", "N"), ("1", "0")][rng.integers(6)]
    odd = ["true", "False", "T", "f", "yes", "NO", "1", "0", "1.0", "2", "maybe", True, False, 1, 0, 1.0, np.True_]
    return among(rng, values, odd)


def dates(rng, decimal):
    day = rng.choice(["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d/%m/%y", "%d %b %Y", "%Y%m%d"])
    clock = "" if day == "%Y%m%d" else rng.choice(["", " %H:%M", " %H:%M:%S", " %I:%M %p"])
    moments = [datetime(2023, 1, 1) + timedelta(minutes=int(minutes)) for minutes in rng.integers(10**6, size=ROWS)]
    odd = [
        *("2024-02-29", "2023-02-29", "2024-03-04T23:30:00", "2024-03-04 23:30:00+02:00", "2024-03-04T05:06:07Z"),
        *("03.04.2024", "3.4.2024", "03/04/2024", "3/4/24", "13/04/2024", "04/13/2024", "4 March 2024", "20240304"),
        *("1969-12-31 23:59", "0000-00-00", "9999-12-31", "45000", "soon", " 2024-03-04 ", *GAPS),
        *(date(2024, 3, 4), datetime(2024, 3, 4, 23, 30), 20240304, None, float("nan")),
    ]
    cells = with_gaps(rng, [moment.strftime(day + clock) for moment in moments])
    return Column(cells, np.array([moment.weekday() / 3 - 1 for moment in moments]), odd, "dates")


def lists(rng, decimal):
    choices = np.array([["Music", "Sport", "Café", "Board games"], ["1", "2", "3", "10"]][rng.integers(2)])
    chosen = rng.random((ROWS, 4)) < 0.4
    separator = rng.choice([",", ", ", ";", "|"])
    odd = [
        *("sport;MUSIC", "Music,Music", "Music, Chess", "Cafe\u0301", " Sport ,", '["Music", "Sport"]', "{1,3}", "[]"),
        *("1,10", "1.10", "10,1", "01;2", "3.0", "Board  games", *GAPS, 3, 3.0, None, ["Music", "Sport"], [1, 3]),
    ]
    return Column([separator.join(choices[row]) for row in chosen], chosen @ rng.normal(size=4), odd, "lists")


KINDS = [numbers, numbers, numbers, towns, codes, truths, dates, lists]
NAMES = ["Net pay", "größe", "home_town", "q1", "it's"]


def random_columns(rng):
    """Give some columns by name, and the file's decimal mark."""
    decimal = str(rng.choice([".", ","]))
    kinds = [numbers, *rng.choice(KINDS, 3, replace=False)]
    return {str(name): kind(rng, decimal) for name, kind in zip(rng.permutation(NAMES), kinds, strict=False)}, decimal
