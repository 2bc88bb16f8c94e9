"""The one loop that visits rows and updates on mistakes, with the visiting orders and stop rules."""

from math import inf
from typing import NamedTuple

from pla_flow import Array
from pla_flow_plugins.loops.jit import Loop, helper
from pla_flow_plugins.loops.learners import Learner, Primal

ORDERS = ("cyclic", "restart", "shuffle_once", "shuffle", "random")
CYCLIC, RESTART, SHUFFLE_ONCE, SHUFFLE, RANDOM = range(5)

# Why the loop returned.
PAUSED, CLEAN, OVERFLOW, NOT_READY = range(4)
# The cells of its state. STREAK counts correct visits in a row, and DICE is the random generator.
STEPS, UPDATES, POSITION, STREAK, DICE = range(5)

_DICE_MASK = (1 << 62) - 1


class Route(NamedTuple):
    order: int
    members: Array  # the training rows, in their own order
    visits: Array  # this epoch's rows
    look_ahead: int | None  # how many visits ahead to fetch rows into the CPU's cache; None compiles that out


class Limits(NamedTuple):
    steps: int
    updates: int
    streak: int


@Loop
def walk(learner: Learner, route: Route, limits: Limits, state: Array, log: Array) -> int:
    """Walk on from `state` to a limit. The log gets each update's step and row, from its start."""
    n = len(route.visits)
    steps, position, streak = state[STEPS], state[POSITION], state[STREAK]
    logged, room = 0, limits.updates - state[UPDATES]
    outcome = PAUSED
    while outcome == PAUSED and steps < limits.steps and logged < room and streak < limits.streak:
        if position == n:
            position = 0
            if route.order >= SHUFFLE or (route.order == SHUFFLE_ONCE and steps == 0):
                state[DICE] = _draw(route, state[DICE])
        end = position + min(n - position, limits.steps - steps, limits.streak - streak)
        found, signed = _first_mistake(learner, route.visits, position, end, route.look_ahead)
        steps, streak, position = steps + found - position, streak + found - position, found
        if position == end:
            # Random draws can miss rows, so there a clean epoch only earns a check of them all.
            if position == n <= streak and (
                route.order != RANDOM or _first_mistake(learner, route.members, 0, n, None)[0] == n
            ):
                outcome = CLEAN
        elif not abs(signed) < inf:
            outcome = OVERFLOW
        elif not learner.learn(route.visits[position], steps):
            outcome = NOT_READY
        else:
            log[logged, 0], log[logged, 1] = steps + 1, route.visits[position]
            steps, streak, logged = steps + 1, 0, logged + 1
            position = 0 if route.order == RESTART else position + 1
    state[STEPS], state[POSITION], state[STREAK] = steps, position, streak
    state[UPDATES] += logged
    return outcome


@helper
def _first_mistake(learner: Learner, visits: Array, start: int, end: int, look_ahead: int | None) -> tuple[int, float]:
    """Give its position, or `end`, and its label times its score."""
    for position in range(max(0, start), end):  # with the `max`, compiled code need not allow for a negative index
        coming = -1
        if look_ahead is not None:
            coming = visits[max(0, min(position + look_ahead, end - 1))]
            learner.fetch(coming)
        i = visits[position]
        signed = learner.signed_score(i, coming)
        plainly_right = learner.rule.margin < signed < inf  # nearly every row, spared the full rule
        if not plainly_right and not (signed < inf and learner.rule.is_right(signed, learner.rule.y[i])):
            return position, signed
    return end, 0.0


@helper
def _draw(route: Route, dice: int) -> int:
    """Fill an epoch's visits. The generator (Knuth's MMIX multiplier) is ours, so no upgrade changes it."""
    visits, n = route.visits, len(route.visits)
    for position in range(n):
        dice = (((dice * 6364136223846793005) & _DICE_MASK) + 1442695040888963407) & _DICE_MASK
        uniform = (dice >> 10) * 2.0**-52
        if route.order == RANDOM:
            visits[position] = route.members[int(uniform * n)]
        else:
            other = int(uniform * (position + 1))
            visits[position], visits[other] = visits[other], visits[position]
    return dice


@Loop
def replay(learner: Primal, rows: Array, trail: Array) -> None:
    """Update on each of these rows, and copy the weights after each into a row of `trail`."""
    w = learner.weights.w
    for number in range(len(rows)):
        learner.learn(rows[number], 0)
        for j in range(w.shape[1]):
            trail[number, j] = w[0, j]
