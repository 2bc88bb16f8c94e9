"""The training loop: visit rows until the rule takes a step, apply the step, and repeat until a limit."""

from math import inf
from typing import Any, NamedTuple

import numpy as np

from pla_flow.compiling.jit import Loop
from pla_flow.data.arrays import Array
from pla_flow.online.loop.learners import Learner
from pla_flow.online.loop.orders import RANDOM, RESTART, SHUFFLE, SHUFFLE_ONCE, RowOrder
from pla_flow.online.loop.scans import EveryRow, Span
from pla_flow.online.loop.watch import Watch

# Why the loop returned. A clean epoch is one in which no row needed an update.
AT_LIMIT, CLEAN_EPOCH, OVERFLOW, NEEDS_KERNEL_ROW = range(4)
# The cells of `counters`. STREAK counts the visits since the last update.
STEPS, UPDATES, POSITION, STREAK, RNG_STATE, LAST_UPDATE_STEP, LAST_UPDATE_ROW, MISTAKES = range(8)


def first_counters(epoch_length: int, rng_state: int) -> Array:
    counters = np.zeros(8, np.int64)
    counters[POSITION] = epoch_length  # start at the end of an epoch, so that the first epoch is shuffled too
    counters[RNG_STATE] = rng_state
    return counters


class Limits(NamedTuple):
    steps: int
    updates: int
    streak: int
    stop_when_clean: bool


class UpdateLog(NamedTuple):
    """Each array gets one line for each update in this call of the loop. An empty array is not filled."""

    steps_and_rows: Array
    sizes: Array
    weights: Array


@Loop
def train(
    rule: Any,
    learner: Learner,
    scan: EveryRow,
    order: RowOrder,
    watch: Watch,
    limits: Limits,
    counters: Array,
    log: UpdateLog,
) -> int:
    n = len(order.visits)
    steps, position, streak = counters[STEPS], counters[POSITION], counters[STREAK]
    last_step, last_row = counters[LAST_UPDATE_STEP], counters[LAST_UPDATE_ROW]
    made, room = 0, limits.updates - counters[UPDATES]
    mistakes, pause = counters[MISTAKES], steps
    outcome = AT_LIMIT
    while outcome == AT_LIMIT and steps == pause < limits.steps:
        pause = min(limits.steps, watch.note_mistakes(steps, mistakes))
        while outcome == AT_LIMIT and steps < pause and made < room and streak < limits.streak:
            if position == n:
                position = 0
                if order.kind >= SHUFFLE or (order.kind == SHUFFLE_ONCE and steps == 0):
                    counters[RNG_STATE] = order.draw_epoch(counters[RNG_STATE])
            if position == 0:
                watch.look_for_cycle(steps, counters[UPDATES] + made)
                watch.count_updates(steps, counters[UPDATES] + made)
            end = position + min(n - position, pause - steps, limits.streak - streak)
            found = scan.next_step(rule, learner, Span(order.visits, position, end, steps - position + 1, True))
            passed = found.position - position
            steps, streak, position = steps + passed, streak + passed, found.position
            mistakes += found.mistakes
            if position == end:
                if limits.stop_when_clean and position == n <= streak:
                    # Random draws can miss rows. So with that order, every row is checked after a clean epoch.
                    check = Span(order.members, 0, n if order.kind == RANDOM else 0, steps + 1, False)
                    outcome = CLEAN_EPOCH if scan.next_step(rule, learner, check).position == check.end else AT_LIMIT
                continue
            i = order.visits[position]
            step = learner.problem.weighted(i, found.size)
            if not abs(step) < inf:
                outcome = OVERFLOW
            elif not learner.learn(rule, i, step, steps, found.cause):
                outcome = NEEDS_KERNEL_ROW
                mistakes -= found.mispredicted  # this row will be visited again
            else:
                last_step, last_row = steps + 1, i
                if len(log.sizes):
                    log.steps_and_rows[made, 0], log.steps_and_rows[made, 1], log.sizes[made] = last_step, i, step
                    if len(log.weights):
                        learner.copy_to(log.weights, made)
                steps, streak, made = steps + 1, 0, made + 1
                position = 0 if order.kind == RESTART else position + 1
    counters[STEPS], counters[POSITION], counters[STREAK] = steps, position, streak
    counters[LAST_UPDATE_STEP], counters[LAST_UPDATE_ROW] = last_step, last_row
    counters[UPDATES] += made
    counters[MISTAKES] = mistakes
    return outcome
