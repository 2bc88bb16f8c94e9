"""Scores many weight vectors at once, to count the pocket's errors and to vote."""

from typing import Any, NamedTuple

from pla_flow.compiling.jit import Loop
from pla_flow.compiling.marks import helper
from pla_flow.data.arrays import Array
from pla_flow.online.loop.rows import Rows

_DROP_EVERY = 64


class WeightBatch(NamedTuple):
    columns: Array  # each column is one weight vector, with its bias last
    floor: float  # a score above this is positive
    sums: Array  # working space, with one cell for each column


class ErrorCounts(NamedTuple):
    y: Array
    costs: Array  # what an error on each row costs
    errors: Array  # of each column so far
    ids: Array  # which candidate each column holds


@helper
def _fill_sums(rows: Rows, i: int, batch: WeightBatch, count: int) -> None:
    for k in range(count):
        batch.sums[k] = 0.0
    rows.add_products(i, batch.columns, count, batch.sums)


@Loop
def count_errors(rows: Rows, visits: Array, batch: WeightBatch, counts: ErrorCounts, alive: int, most: float) -> int:
    """Add up the errors of the first `alive` columns.

    Drop each that has more than `most`, and give how many are left.
    """
    columns = batch.columns
    errors = counts.errors
    last = len(batch.columns) - 1
    for position in range(len(visits)):
        if position + 4 < len(visits):
            rows.fetch(visits[position + 4])
        i = visits[position]
        _fill_sums(rows, i, batch, alive)
        cost = counts.costs[i]
        if_above, if_below = (0.0, cost) if counts.y[i] > 0 else (cost, 0.0)
        for k in range(alive):
            errors[k] += if_above if batch.sums[k] + columns[last, k] > batch.floor else if_below
        if position % _DROP_EVERY == _DROP_EVERY - 1 or position == len(visits) - 1:
            for k in range(alive - 1, -1, -1):
                if errors[k] > most:
                    alive -= 1
                    errors[k], counts.ids[k] = errors[alive], counts.ids[alive]
                    for j in range(last + 1):
                        columns[j, k] = columns[j, alive]
            if alive == 0:
                break
    return alive


@Loop
def add_votes(rows: Rows, members: Array, batch: WeightBatch, counts: Array, votes: Array) -> None:
    """Each column adds its count to the votes of the rows that it calls positive, and subtracts it from the others."""
    last = len(batch.columns) - 1
    for i in range(len(votes)):
        _fill_sums(rows, members[i], batch, len(counts))
        total = 0
        for k in range(len(counts)):
            total += counts[k] if batch.sums[k] + batch.columns[last, k] > batch.floor else -counts[k]
        votes[i] += total


def floor_for(tie: str) -> float:
    return -5e-324 if tie == "positive" else 0.0


@Loop
def score_rows(rows: Rows, members: Array, w: Array, bias: float, scores: Array) -> None:
    for position in range(len(members)):
        scores[position] = rows.dot(members[position], w, 0) + bias


@Loop
def add_sure_errors(signed: Array, costs: Array, doubt: Any, errors: Array) -> None:
    """Count the errors that rounding cannot explain. `signed` has a row for each cost and a column for each count."""
    for i in range(len(signed)):
        cost = costs[i]
        for k in range(len(errors)):
            errors[k] += cost * (signed[i, k] < -doubt)
