"""Finds the columns of a batch that look broken: mostly blank, constant, in another unit, or in unknown words."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pla_flow.components.fitted import Preparation
from pla_flow.data.arrays import Array, are_whole
from pla_flow.data.ranges import ColumnRange
from pla_flow.data.table import MISSING, CategoryColumn, Table
from pla_flow.data.vocabulary import Vocabulary
from pla_flow.text.hints import Hint, hints_of
from pla_flow.text.names import listing

_UNLIKELY = 12  # a chance of exp(-12), or about one in 160,000
_NEARLY_ALL = 0.95
_FEWEST_SIZES = 10
_MOST_CODES = 15
_YEAR = 365 * 86400
_CYCLES = {(1, 12), (1, 31), (0, 23), (1, 52), (1, 53), (1, 365), (1, 366)}


class BrokenColumn(NamedTuple):
    name: str
    finding: str  # a sentence with its present and its usual values
    usual: Array  # numbers, dates, category codes or words such as training had
    only_gaps: bool = False  # whether the cells that have a known value look right


class Batch:
    """Some new rows, as tables from `Schema.align`."""

    def __init__(self, tables: Sequence[Table], preparation: Preparation, ranges: Mapping[str, ColumnRange]) -> None:
        self._tables = tables
        self._preparation = preparation
        self._ranges = ranges
        self._rows = sum(map(len, tables))
        self._numbers = dict(self._number_columns())
        self._categories = [
            CategoryColumn(parts[0].name, np.concatenate([part.codes for part in parts]), parts[0].values)
            for parts in zip(*(table.categories for table in tables), strict=True)
        ]
        # Rows of one segment, such as one branch, may differ from the rest. This is its share of the training rows.
        self._segment = min(self._segment_shares(), default=1.0)

    def broken_columns(self) -> list[BrokenColumn]:
        found = [self._number(name, cells) for name, cells in self._numbers.items()]
        found += map(self._category, self._categories)
        found += map(self._date, range(len(self._tables[0].dates)))
        found += self._texts()
        return [column for column in found if column]

    def _number_columns(self) -> Iterator[tuple[str, Array]]:
        """Give each column's filled cells in ascending order."""
        columns = np.sort(np.concatenate([table.numbers.whole() for table in self._tables]).T)  # the gaps come last
        counts = np.count_nonzero(~np.isnan(columns), axis=1).tolist()
        for name, cells, count in zip(self._tables[0].number_names, columns, counts, strict=True):
            if name in self._ranges and len(self._ranges[name].typical):
                yield name, cells[:count]

    def _segment_shares(self) -> Iterator[float]:
        """Give the training share of each category or small code that all these rows have."""
        for column in self._categories:
            code = column.codes[0]
            if code >= 0 and column.values[code] != MISSING and (column.codes == code).all():
                yield from self._ranges[column.name].typical[code : code + 1]
        for name, cells in self._numbers.items():
            if self._is_one_code(cells, self._ranges[name]):
                yield _share_of(cells[0], self._ranges[name].typical)

    def _is_one_code(self, cells: Array, then: ColumnRange) -> bool:
        """Whether all cells are one known value of a column of a few whole numbers, such as a loan's term."""
        if not len(cells) or cells[0] != cells[-1] or then.low is None or then.high is None:
            return False
        if not then.low <= cells[0] <= then.high or not are_whole([cells[0], *then.typical]):
            return False
        if len(set(then.typical)) > _MOST_CODES:
            return False
        # A failed export often gives 0 too. So except on a very short scale, the other columns must show a segment.
        return bool(cells[0]) or then.high - then.low <= 6 or (0 in then.typical and self._are_selected)

    @cached_property
    def _are_selected(self) -> bool:
        """Whether some column that still varies is higher or lower than in training, beyond chance.

        Choosing the people with no children also gives younger people. Filling `children` with zeros does not.
        """
        chances = [
            _chance_of_shift(cells, self._ranges[name].typical)
            for name, cells in self._numbers.items()
            if len(cells) and cells[0] != cells[-1] and not _moves_on(name, cells, self._ranges[name])
        ]
        return bool(chances) and min(chances) * len(chances) < 0.05

    def _is_segment_within(self, share: float) -> bool:
        """Whether the segment is so small that it could lie within this share of the training rows."""
        return self._segment < 0.9 and share >= 0.8 * self._segment

    def _is_mostly(self, count: int, usual_share: float) -> bool:
        """Whether most rows have something that few had in training."""
        share = count / self._rows
        is_far = share >= max(0.5, usual_share + 0.3) and not self._is_segment_within(usual_share)
        return is_far and _is_beyond_chance(share, usual_share, self._rows)

    def _blank(self, name: str, filled: int) -> str | None:
        blank, usual = self._rows - filled, 1 - self._ranges[name].filled
        if not self._is_mostly(blank, usual):
            return None
        now = f"blank in {blank / self._rows:.0%} of the rows" if filled else "all blank"
        return f"Column {name!r} is {now}, and was blank in {usual:.0%} of the training rows."

    def _number(self, name: str, cells: Array) -> BrokenColumn | None:
        then = self._ranges[name]
        if finding := self._blank(name, len(cells)):
            finding += f" Its usual values are {_middle(then.typical)}."
            return BrokenColumn(name, finding, np.array(then.typical), only_gaps=True)
        if not len(cells) or self._is_one_code(cells, then):
            return None
        fault = self._constant(cells, then) or self._rescaled(cells, then) or _far(cells, then)
        if not fault or _moves_on(name, cells, then):
            return None
        finding = f"Column {name!r} {fault}. Its usual values are {_middle(then.typical)}."
        return BrokenColumn(name, finding, np.array(then.typical))

    def _constant(self, cells: Array, then: ColumnRange) -> str | None:
        value = _quantile(cells, 0.5)
        if value != _quantile(cells, 0.9) or value != _quantile(cells, 0.1):
            return None
        share, usual = float(np.mean(cells == value)), _share_of(value, then.typical)
        if share < max(_NEARLY_ALL, 1 - (1 - usual) / 10) or self._is_segment_within(usual):
            return None
        at_most = usual + 0.5 / len(then.typical)  # the quantiles give a share only this exactly
        return f"is {value:g} in {share:.0%} of its cells" if _is_beyond_chance(share, at_most, len(cells)) else None

    def _rescaled(self, cells: Array, then: ColumnRange) -> str | None:
        """Another unit multiplies every quantile by one factor. Zeros stay as they are, so they are left out."""
        sizes, usual = _sizes(cells), _sizes(then.typical)
        knows_only_largest = not len(usual)
        if len(usual) < 2:  # a lone quantile may be the least of the values that are not 0, as at an image's edge
            usual = sorted([*usual, *(abs(value) for value in (then.low, then.high) if value)])
        if len(sizes) < min(_FEWEST_SIZES, max(3, self._rows / 2)) or not len(usual):
            return None
        factors = [_quantile(sizes, share) / _quantile(usual, share) for share in (0.25, 0.5, 0.75)]
        has_grown = factors[1] > 1
        least = min(factors) if has_grown else 1 / max(factors)
        if least < 2 or (knows_only_largest and not has_grown):
            return None
        # The fewer training values there are to compare with, the larger the factor must be.
        is_sure = len(usual) >= _FEWEST_SIZES and self._segment > 0.1
        is_outside = not usual[0] <= _quantile(sizes, 0.5) <= usual[-1]
        beyond_median = float(np.mean(np.greater(sizes, _quantile(usual, 0.5)) == has_grown))
        if is_outside:
            is_rescaled = is_sure or least >= 8
        else:
            is_rescaled = least >= (6 if is_sure else 30) and _is_beyond_chance(beyond_median, 0.5, len(sizes))
        if not is_rescaled:
            return None
        factor = float(f"{factors[1] if has_grown else 1 / factors[1]:.2g}")
        return f"is about {factor:,g} times {'larger' if has_grown else 'smaller'} than in training: {_middle(cells)}"

    def _category(self, column: CategoryColumn) -> BrokenColumn | None:
        """One known value in all rows is no fault, since the rows may be one segment."""
        then, unknown = self._ranges[column.name], self._rows - column.filled()
        if unknown < self._rows / 2 or not then.filled or Hint.PERIOD in hints_of(column.name):
            return None
        shares = np.where(np.array(column.values) == MISSING, 0, then.typical)
        rare = float(shares[shares < 0.002].sum())  # where many values are rare, new ones are usual
        if not self._is_mostly(unknown, 1 - then.filled + rare):
            return None
        commonest = [repr(column.values[code]) for code in np.argsort(-shares, kind="stable") if shares[code]]
        finding = (
            f"Column {column.name!r} is blank or has a new value in {unknown / self._rows:.0%} of the rows, and was "
            f"blank in {1 - then.filled:.0%} of the training rows. Its usual values are {listing(commonest, 3)}."
        )
        return BrokenColumn(column.name, finding, _in_proportion(shares), only_gaps=True)

    def _date(self, at: int) -> BrokenColumn | None:
        name = self._tables[0].dates[at].name
        seconds = np.concatenate([table.dates[at].seconds for table in self._tables])
        filled = seconds[~np.isnan(seconds)]
        if not (finding := self._blank(name, len(filled))):
            return None
        # A model stores no dates, so any year stands in for them.
        usual = filled if len(filled) else np.linspace(50 * _YEAR, 51 * _YEAR, 1000).round()
        return BrokenColumn(name, finding, usual, only_gaps=True)

    def _texts(self) -> Iterator[BrokenColumn | None]:
        if not self._tables[0].texts:
            return
        blocks = [self._preparation.transformed(table).words for table in self._tables]
        places = {column.name: at for at, column in enumerate(self._tables[0].texts)}
        for parts in zip(*blocks, strict=True):
            vocabulary = parts[0].vocabulary
            if vocabulary.column in places:
                yield self._text(places[vocabulary.column], vocabulary, [part.matrix.indices for part in parts])

    def _text(self, at: int, vocabulary: Vocabulary, found_terms: list[Array]) -> BrokenColumn | None:
        name, columns = vocabulary.column, [table.texts[at] for table in self._tables]
        is_word = vocabulary.is_word
        if not (counts := np.array(vocabulary.counts) * is_word).any():
            return None
        finding = self._blank(name, sum(column.filled() for column in columns))
        words = sum(len(column.codes) for column in columns)
        if not finding and words and (words_per_row := self._ranges[name].typical):
            known = sum(int(is_word[terms].sum()) for terms in found_terms) / words
            # The rarest words are known only because training had these very rows.
            usual = min(1, counts[counts > counts[is_word].min()].sum() / vocabulary.rows / words_per_row[0])
            if known < 0.55 * usual and _is_beyond_chance(1 - known, 1 - usual, words):
                finding = (
                    f"In column {name!r} the model knows {known:.0%} of the words, and it usually knows {usual:.0%}."
                )
        if not finding:
            return None
        return BrokenColumn(name, finding, np.array([vocabulary.terms[term] for term in _in_proportion(counts)]))


def _is_beyond_chance(share: float, usual: float, count: int) -> bool:
    """Whether a share of `count` rows is too far above the usual one to be luck, by the Chernoff bound."""
    usual = max(usual, 0.02)
    if share <= usual:
        return False
    divergence = share * math.log(share / usual)
    if share < 1:
        divergence += (1 - share) * math.log((1 - share) / (1 - usual))
    return count * divergence >= _UNLIKELY


def _far(cells: Array, then: ColumnRange) -> str | None:
    """Find a shift that is no factor, such as a changed sign, or kelvins for degrees."""
    low, high = then.typical[0], then.typical[-1]
    margin = (high - low) / 2
    is_far = _quantile(cells, 0.25) > high + margin or _quantile(cells, 0.75) < low - margin
    return f"lies far from its training values: {_middle(cells)}" if is_far and margin else None


def _chance_of_shift(cells: Array, quantiles: Sequence[float]) -> float:
    """Give the p-value of the cells' mean rank among the training values, as in the Mann-Whitney test."""

    def ranks(values: Array | Sequence[float]) -> Array:
        below, up_to = np.searchsorted(quantiles, values, "left"), np.searchsorted(quantiles, values, "right")
        return np.asarray((below + up_to) / 2 / len(quantiles))

    own = ranks(cells)
    spread = max(own.std(), ranks(quantiles).std())
    rounding = 0.5 / len(quantiles)  # the quantiles give a rank only this exactly
    error = math.hypot(spread / math.sqrt(len(cells)), rounding)
    return math.erfc(abs(own.mean() - 0.5) / error / math.sqrt(2))


def _moves_on(name: str, cells: Array, then: ColumnRange) -> bool:
    """Whether it is a calendar value or a counter, whose new values differ by nature."""
    assert then.low is not None and then.high is not None
    if not are_whole(then.typical) or not are_whole(cells):
        return False
    if then.low >= 1900 and then.high <= 2100:
        return bool(cells[0] >= 1900 and cells[-1] <= 2200)
    if Hint.PERIOD in hints_of(name):
        return True
    span = then.high - then.low
    is_even = np.abs(then.typical - np.linspace(then.low, then.high, len(then.typical))).max() <= span / 5
    is_in_cycle = (then.low, then.high) in _CYCLES and then.low <= cells[0] and cells[-1] <= then.high
    # A counter goes on from where it was. Another unit would also spread the values further apart.
    goes_on = then.typical[-1] <= cells[0] <= then.high + 5 * span and cells[-1] - cells[0] <= 1.5 * span
    return bool(is_even and (is_in_cycle or goes_on))


def _sizes(ascending: Array | Sequence[float]) -> Array | Sequence[float]:
    """Give the values other than 0 without their signs, in ascending order."""
    if ascending[0] >= 0:
        return ascending[bisect_right(ascending, 0) :]
    sizes = np.abs(ascending)
    return np.sort(sizes[sizes > 0])


def _share_of(value: float, quantiles: Sequence[float]) -> float:
    return quantiles.count(value) / len(quantiles)


def _quantile(ascending: Array | Sequence[float], share: float) -> float:
    return float(ascending[int(share * len(ascending))])


def _middle(ascending: Array | Sequence[float]) -> str:
    """Give the range of most values. If they are all one value, such as 0, give the whole range."""
    ends = _quantile(ascending, 0.05), _quantile(ascending, 0.95)
    low, high = (float(f"{end:.4g}") for end in (ends if ends[0] < ends[1] else (ascending[0], ascending[-1])))
    return f"{low:,g}" if low == high else f"{low:,g} to {high:,g}"


def _in_proportion(amounts: Array) -> Array:
    """Give 1,000 indices, each as often as its amount says."""
    places = (np.arange(1000) + 0.5) / 1000 * amounts.sum()
    return np.asarray(np.searchsorted(np.cumsum(amounts), places))
