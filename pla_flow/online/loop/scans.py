"""Ways to find the next row on which a rule takes a step. They differ only in speed."""

from math import inf, nan
from typing import Any, NamedTuple

import numpy as np

from pla_flow.compiling.marks import helper, record
from pla_flow.data.arrays import Array
from pla_flow.online.loop.learners import AllClassesLearner, Learner, PrimalLearner
from pla_flow.online.loop.rows import WideRows
from pla_flow.online.loop.state import TrainingState
from pla_flow.online.loop.visit import NO_VISIT, Visit

_NEAR_CACHE_CELLS = 130_000
_LAST_CACHE_CELLS = 2_500_000
_FOUR_ROWS_FROM = 40  # the CPU overlaps the sums of narrower rows by itself


class Span(NamedTuple):
    visits: Array
    start: int
    end: int
    first_t: int  # the number of the visit at position 0
    counts: bool  # False if the rows are only checked and not trained on, so that no weight shrinks


class Found(NamedTuple):
    position: int  # of the row on which the rule takes a step, or the end of the span
    size: float  # of the step; NaN if the row's score is not finite
    mistakes: int  # wrong predictions on the rows that were passed, and on this one
    mispredicted: bool  # whether the prediction on this row is wrong
    cause: Visit


@helper
def _mispredicts(learner: Learner, i: int, row: Visit) -> bool:
    return learner.problem.mispredicts(row.label * row.score, learner.tie_label(i))


@helper
def _with_sum(rule: Any, learner: Any, i: int, row: Visit, has_summand: bool | None) -> Visit:
    if has_summand is None:
        return row
    return Visit(row.label, row.score, row.norm2, row.mistake, row.t, learner.sum_features(rule, i, row))


@helper
def _ask(rule: Any, learner: Any, i: int, row: Visit, reads_norm: bool | None, by_class: bool | None) -> float:
    # Skip a row of zeros: it changes no weight, and the rule might divide by its length.
    if reads_norm is not None and row.norm2 == 0:
        return 0.0
    if by_class is None:
        return float(rule.step(row))
    return float(learner.ask_for_classes(rule, i, row))


@helper
def _step_for(scan: Any, rule: Any, learner: Learner, i: int, row: Visit, counts: bool) -> float:
    if not abs(row.score) < inf:
        return nan
    if counts:
        learner.decay(rule, row)
    return _ask(rule, learner, i, row, scan.reads_norm, scan.by_class)


@helper
def _fetch_ahead(learner: Learner, span: Span, position: int, look_ahead: int | None) -> int:
    if look_ahead is None:
        return -1
    coming: int = span.visits[max(0, min(position + look_ahead, span.end - 1))]
    learner.fetch(coming)
    return coming


@record
class EveryRow(NamedTuple):
    """Asks the rule about each row. When a field is None, the compiler removes the code that uses it."""

    look_ahead: int | None  # how many visits ahead to fetch rows into the CPU's cache
    reads_norm: bool | None
    has_summand: bool | None
    by_class: bool | None  # whether the rule has `class_steps`
    passed_over: Array  # one cell, which MistakesOnly sets when the rule takes no step on a mistake

    def next_step(self, rule: Any, learner: Learner, span: Span) -> Found:
        mistakes = 0
        # With `max`, compiled code does not have to check for a negative index.
        for position in range(max(0, span.start), span.end):
            _fetch_ahead(learner, span, position, self.look_ahead)
            i = span.visits[position]
            row = _with_sum(rule, learner, i, learner.visit(i, span.first_t + position), self.has_summand)
            is_wrong = _mispredicts(learner, i, row)
            mistakes += is_wrong
            step = _step_for(self, rule, learner, i, row, span.counts)
            if step != 0:
                return Found(position, step, mistakes, is_wrong, row)
        return Found(span.end, 0.0, mistakes, False, NO_VISIT)


@record
class MistakesOnly(EveryRow):
    """Asks the rule only about mistakes, which a quicker sum finds."""

    def next_step(self, rule: Any, learner: Learner, span: Span) -> Found:
        problem, mistakes = learner.problem, 0
        for position in range(max(0, span.start), span.end):
            i = span.visits[position]
            signed = learner.signed_score(i, _fetch_ahead(learner, span, position, self.look_ahead))
            if problem.margin < signed < inf:  # nearly every row
                continue
            if not abs(signed) < inf:
                return Found(position, nan, mistakes, False, NO_VISIT)
            label = learner.tie_label(i)
            if not problem.is_right(signed, label):
                is_wrong = problem.mispredicts(signed, label)
                mistakes += is_wrong
                row = learner.mistake_at(i, span.first_t + position, signed)
                step = _ask(rule, learner, i, row, self.reads_norm, self.by_class)
                if step != 0:
                    return Found(position, step, mistakes, is_wrong, row)
                self.passed_over[0] = 1
        return Found(span.end, 0.0, mistakes, False, NO_VISIT)


@record
class FourRows(EveryRow):
    """Scores four wide rows at once. A step changes the weights, so the scores after it are thrown away.

    One step is often followed by another, so the first row is scored alone.
    """

    def next_step(self, rule: Any, learner: Any, span: Span) -> Found:
        rows, w, start = learner.weights.rows, learner.weights.w, max(0, span.start)
        if start >= span.end:
            return Found(span.end, 0.0, 0, False, NO_VISIT)
        dot, norm = rows.one_dot_and_norm(span.visits[start], span.visits[min(start + 4, span.end - 1)], w)
        row = learner.visit_with(span.visits[start], span.first_t + start, dot, norm)
        is_wrong = _mispredicts(learner, span.visits[start], row)
        step = _step_for(self, rule, learner, span.visits[start], row, span.counts)
        if step != 0:
            return Found(start, step, int(is_wrong), is_wrong, row)
        mistakes = int(is_wrong)
        for first in range(start + 1, span.end, 4):
            dots, norms = rows.four_dots_and_norms(_four_from(span, first), _four_from(span, first + 4), w)
            for k in range(min(4, span.end - first)):
                i = span.visits[first + k]
                row = learner.visit_with(i, span.first_t + first + k, dots[k], norms[k])
                is_wrong = _mispredicts(learner, i, row)
                mistakes += is_wrong
                step = _step_for(self, rule, learner, i, row, span.counts)
                if step != 0:
                    return Found(first + k, step, mistakes, is_wrong, row)
        return Found(span.end, 0.0, mistakes, False, NO_VISIT)


@helper
def _four_from(span: Span, first: int) -> tuple[int, int, int, int]:
    visits, last = span.visits, span.end - 1
    a, b, c, d = min(first, last), min(first + 1, last), min(first + 2, last), min(first + 3, last)
    return visits[max(0, a)], visits[max(0, b)], visits[max(0, c)], visits[max(0, d)]


def scan_for(state: TrainingState, *, shuffled: bool, reads_norm: bool) -> EveryRow:
    """Pick the quickest scan that suits a rule and its rows."""
    is_wide = isinstance(state.stored.rows, WideRows) and state.data.width >= _FOUR_ROWS_FROM
    has_summand = state.options.is_written("summand")
    by_class = isinstance(state.learner, AllClassesLearner)
    kind = EveryRow
    if state.options.mistakes_only and state.adds_rows:
        kind = MistakesOnly
    elif is_wide and isinstance(state.learner, PrimalLearner) and not has_summand:
        kind = FourRows
    look_ahead = _look_ahead(len(state.data), state.step_work, shuffled=shuffled)
    return kind(look_ahead, reads_norm or None, has_summand or None, by_class or None, np.zeros(1, np.int8))


def _look_ahead(rows: int, width: int, *, shuffled: bool) -> int | None:
    """Prefetching helps when rows are shuffled, or wide, or too many for the CPU's cache."""
    streaming = width > 8 and rows * width > _LAST_CACHE_CELLS
    if rows * width < _NEAR_CACHE_CELLS or not (shuffled or width > 24 or streaming):
        return None
    return max(1, min(48, 800 // width))
