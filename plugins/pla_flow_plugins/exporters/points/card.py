"""Turns a scorecard into whole points, and puts a limited number of lines where they lower the error most."""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from pla_flow import Array, DataError, Table
from pla_flow.toolkit import CategoryTerm, NumberTerm, PairTerm, Scorecard, Term, WordsTerm, cells_by_column, listing
from pla_flow_plugins.exporters.points.scales import CategoryScale, ChoiceScale, NumberScale, Scale

_FEWEST_LINES, _LINES_FOR_A_COLUMN = 45, 6  # by default
_MOST_GROUPS = 100
_MOST_GROUPS_IN_A_PAIR = 10  # on each side
_LEAST_GAIN = 0.001  # in squared points, for each line
_GAIN_OF_A_SPECIAL_VALUE = 0.001  # of the score's variance. Codes such as -9 get a line even with less
_ROUNDING_ERROR = 1e-9


@dataclass
class ExactPart:
    """A column or a pair, before any rounding."""

    name: str
    scales: tuple[Scale, ...]
    points: Array  # a dimension for each scale's cells
    mean: float  # over the training rows

    @property
    def shares(self) -> Array:
        shares = [scale.shares for scale in self.scales]
        return shares[0] if len(shares) == 1 else np.outer(*shares)


class LineBlock(NamedTuple):
    """The lines of one column or pair. Exactly one of them fits a row."""

    part: ExactPart
    groups: Sequence[list[Array]]  # for each scale
    line_of: Array  # for each place in the part's `points`
    points: Array  # of each line, counted from the part's mean
    error: float  # the mean squared error over the training rows

    def texts(self) -> list[str]:
        scales = self.part.scales
        sides = [list(map(scale.text, groups)) for scale, groups in zip(scales, self.groups, strict=True)]
        if len(sides) == 1:
            return sides[0]
        first, second = (scale.origin.name for scale in scales)
        sides = [[text.removeprefix("is ") for text in side] for side in sides]
        texts = [f"if {first} is {one}, and {second} is {other}" for one, other in product(*sides)]
        return texts + ["any other case"] * (len(self.points) - len(texts))


@dataclass(frozen=True)
class PointsCard:
    base: int
    blocks: list[LineBlock]  # the lowest line of each has 0 points, so that a person only adds
    left_out: list[str]  # the columns and pairs that got no lines

    def totals(self, aligned: Table) -> Array:
        columns = cells_by_column(aligned)
        totals = np.full(len(aligned), self.base)
        for block in self.blocks:
            cells = tuple(scale.cells_of(scale.origin.cells(columns)) for scale in block.part.scales)
            totals += block.points[block.line_of[cells]]
        return totals


def points_card(card: Scorecard, per_score: float, at_zero: float, most_lines: int | None) -> PointsCard:
    """The exact points of a row are `at_zero + per_score * score`. The base is one of the lines."""
    parts = _parts(card, per_score)
    most_lines = most_lines or max(_FEWEST_LINES, sum(map(_usual_lines, card.terms)))
    most_groups = min(most_lines, 4 * most_lines // max(1, len(parts)) + 2, _MOST_GROUPS)
    chosen = _share_out_lines([list(_blocks(part, most_groups)) for part in parts], most_lines - 1)
    base = at_zero + per_score * card.bias + sum(part.mean for part in parts)
    blocks = []
    for block in chosen:
        if len(block.points):
            # The base makes up for what rounding adds on average.
            rounding = block.points[block.line_of] - (block.part.points - block.part.mean)
            base += block.points.min() - (block.part.shares * rounding).sum()
            blocks.append(block._replace(points=block.points - block.points.min()))
    return PointsCard(round(base), blocks, [block.part.name for block in chosen if not len(block.points)])


def _usual_lines(term: Term) -> int:
    return _LINES_FOR_A_COLUMN * (2 if isinstance(term, PairTerm) else 1)


def _parts(card: Scorecard, per_score: float) -> list[ExactPart]:
    words = [term for term in card.terms if isinstance(term, WordsTerm)]
    if texts := [term.column for term in words if not term.is_list or term.vocabulary.value != "presence"]:
        raise DataError(
            f"points cannot cover free text, and the model uses the words of {listing(map(repr, texts))}. "
            "Train again without such columns, or use --to python."
        )
    least_gain = _GAIN_OF_A_SPECIAL_VALUE * sum(term.spread**2 for term in card.terms)
    singles: dict[str, ExactPart] = {}
    for term in card.terms:
        if isinstance(term, NumberTerm | CategoryTerm):
            scale = NumberScale(term, least_gain) if isinstance(term, NumberTerm) else CategoryScale(term)
            singles[term.column] = ExactPart(term.column, (scale,), per_score * scale.effects, per_score * term.mean)
    pairs = [_pair(term, singles, per_score) for term in card.ranked() if isinstance(term, PairTerm)]
    for single in singles.values():
        _share_direction(single, [pair for pair in pairs if single.scales[0] in pair.scales])
    choices = [part for term in words for part in _choices_of(term, per_score)]
    return [singles[term.column] for term in card.ranked() if term.column in singles] + choices + pairs


def _choices_of(term: WordsTerm, per_score: float) -> Iterator[ExactPart]:
    """Each choice of a list is like a column of its own."""
    for place in np.argsort(-term.spreads, kind="stable").tolist():
        scale = ChoiceScale(term, place)
        points = per_score * scale.effects
        yield ExactPart(
            f"{term.column}: {term.vocabulary.terms[place]}", (scale,), points, float(scale.shares @ points)
        )


def _pair(term: PairTerm, singles: dict[str, ExactPart], per_score: float) -> ExactPart:
    scales = tuple(singles[axis.name].scales[0] for axis in term.axes)
    positions = (axis.positions_of(scale.examples) for axis, scale in zip(term.axes, scales, strict=True))
    first, second = np.meshgrid(*positions, indexing="ij")
    effects = term.at(first.ravel(), second.ravel()).reshape(first.shape)
    return ExactPart(term.column, scales, per_score * effects, per_score * term.mean)


def _share_direction(single: ExactPart, pairs: list[ExactPart]) -> None:
    """If a curve and its pairs are monotone together, move points between them so that each is monotone alone.

    Then their sum stays monotone, however each is cut into ranges and rounded.
    """
    [scale] = single.scales
    if not pairs or not isinstance(scale, NumberScale):
        return
    tables = [pair.points if pair.scales[0] is scale else pair.points.T for pair in pairs]
    for sign in (1, -1):
        least_rises = [(sign * np.diff(table[: scale.joinable], axis=0)).min(axis=1) for table in tables]
        if (sign * np.diff(single.points[: scale.joinable]) + sum(least_rises) >= -_ROUNDING_ERROR).all():
            for table, rises in zip(tables, least_rises, strict=True):
                moved = sign * np.append(0, np.cumsum(rises))
                moved -= np.average(moved, weights=scale.shares[: scale.joinable])  # so that no mean changes
                table[: scale.joinable] -= moved[:, None]
                single.points[: scale.joinable] += moved
            return


def _blocks(part: ExactPart, most_groups: int) -> Iterator[LineBlock]:
    """Give ways to write a part in lines. The first has no line at all."""
    variance = float((part.shares * np.square(part.points - part.mean)).sum())
    yield LineBlock(part, [], np.zeros(0), np.zeros(0), variance)
    if len(part.scales) == 1:
        [scale] = part.scales
        alone = [np.array([cell]) for cell in range(scale.joinable, len(scale.shares))]
        for groups in scale.groupings(part.points[:, None], most_groups):
            block = _block(part, [groups + alone])
            if np.diff(block.points[: len(groups)]).all() and np.ptp(block.points):  # equal neighbours share a line
                yield block
        return
    first, second = part.scales
    sides = _sides(first, part.points * np.sqrt(second.shares)), _sides(second, part.points.T * np.sqrt(first.shares))
    yield from (block for both in product(*sides) if np.ptp((block := _block(part, both)).points))


def _sides(scale: Scale, effects: Array) -> Iterator[list[Array]]:
    """Give ways to group one side of a pair. What no training row had is in no group, such as a full column's gap."""
    apart = [
        cell for cell in range(scale.joinable, len(scale.shares)) if scale.shares[cell] and cell not in scale.enclosing
    ]
    for groups in scale.groupings(effects, _MOST_GROUPS_IN_A_PAIR):
        ranges = [[*group, *(cell for cell, around in scale.enclosing.items() if around in group)] for group in groups]
        yield [np.array(cells) for cells in (*ranges, *([cell] for cell in apart))]


def _block(part: ExactPart, groups: Sequence[list[Array]]) -> LineBlock:
    """Each line gets the mean of its cells. So do the cells that are in no group, as one last line."""
    numbers = [np.full(size, -1) for size in part.points.shape]  # of each cell's group
    for own, side in zip(numbers, groups, strict=True):
        own[np.concatenate(side)] = np.repeat(np.arange(len(side)), list(map(len, side)))
    line_of = numbers[0]
    if len(groups) == 2:
        first, second = numbers[0][:, None], numbers[1]
        line_of = np.where((first < 0) | (second < 0), len(groups[0]) * len(groups[1]), first * len(groups[1]) + second)
    lines, shares, exact = line_of.ravel(), part.shares.ravel() + 1e-15, part.points.ravel() - part.mean
    means = np.bincount(lines, shares * exact) / np.bincount(lines, shares)
    points = np.round(means.round(6)).astype(np.int64)  # two means that are equal but for noise must round alike
    return LineBlock(part, groups, line_of, points, float(shares @ np.square(exact - points[lines])))


def _share_out_lines(ways: list[list[LineBlock]], lines: int) -> list[LineBlock]:
    """Again and again, take the change that lowers the error most for each line that it adds."""
    chosen = [own[0] for own in ways]
    offers: list[tuple[float, int, int]] = []

    def offer(at: int) -> None:
        now = chosen[at]
        changes = [
            ((block.error - now.error) / added, at, number)
            for number, block in enumerate(ways[at])
            if 0 < (added := len(block.points) - len(now.points)) <= lines
        ]
        if changes and min(changes)[0] < -_LEAST_GAIN:
            heapq.heappush(offers, min(changes))

    for at in range(len(ways)):
        offer(at)
    while offers:
        _, at, number = heapq.heappop(offers)
        if (added := len(ways[at][number].points) - len(chosen[at].points)) <= lines:
            chosen[at] = ways[at][number]
            lines -= added
        offer(at)
    return chosen
