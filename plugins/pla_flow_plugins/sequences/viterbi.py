"""The loops that tag sequences and learn from them. Their tables are flat arrays, with a column for each label.

The weights have a row for each feature, and then one row of zeros for a value that training never saw. The
transitions follow: a row for each earlier label, and a last row for the start of a sequence.
"""

import math
from typing import NamedTuple

import numpy as np

from pla_flow import Array
from pla_flow.toolkit import CodedFeatures, Features, Loop, Sequences, helper, prefetch, require_memory


class Rows(NamedTuple):
    """A row's features are some codes, which each stand for a 1, and some numbers, as in a sparse matrix."""

    codes: Array
    codes_per_row: int
    starts: Array  # of each row in `places` and `values`
    places: Array
    values: Array
    width: int
    order: Array  # as in Sequences
    edges: Array

    @classmethod
    def of(cls, features: Features, sequences: Sequences) -> "Rows":
        count, width = features.shape
        codes = features.codes if isinstance(features, CodedFeatures) else np.zeros((count, 0))
        if features.sparse:
            X = features.whole()
            starts, places, values = X.indptr, X.indices, X.data
        else:
            X = features.numbers if isinstance(features, CodedFeatures) else features.whole()
            rows, columns = np.nonzero(X)
            starts = np.concatenate([[0], np.bincount(rows, minlength=count).cumsum()])
            places, values = features.number_places[columns], X[rows, columns]
        # With one type for each array, the loops are compiled only once.
        numbers = np.array(starts, np.int64), np.array(places, np.int64), np.array(values, np.float64)
        flat = np.asarray(codes, np.uint32).reshape(-1)
        flat.flags.writeable = False
        return cls(flat, codes.shape[1], *numbers, width, sequences.order, sequences.edges)

    def work(self, labels: int) -> int:
        """About how many additions it takes to tag all the rows."""
        return (len(self.codes) + len(self.values) + len(self.order) * labels) * labels


class Transitions(NamedTuple):
    scores: Array  # minus infinity where a label may not follow
    highest: Array  # of each row
    lowest: Array

    @classmethod
    def of(cls, scores: Array) -> "Transitions":
        return cls(np.array(scores).ravel(), scores.max(axis=1), scores.min(axis=1))


class Lattice(NamedTuple):
    """Room for the longest of the chosen sequences."""

    labels: int
    own: Array  # the score of each token and label, from the features
    best: Array  # the score of the best path that ends there
    path: Array

    @classmethod
    def of(cls, rows: Rows, chosen: Array, labels: int) -> "Lattice":
        longest = int((rows.edges[chosen + 1] - rows.edges[chosen]).max(initial=0))
        require_memory(16 * longest * labels, f"a sequence of {longest:,} rows with {labels:,} labels")
        return cls(labels, np.zeros(longest * labels), np.zeros(longest * labels), np.zeros(longest, np.int64))


@helper
def _row(row: int, labels: int) -> slice:
    return slice(row * labels, (row + 1) * labels)


@helper
def _larger(one: float, other: float) -> float:
    """Compiled, this is one instruction. `max` would also look for NaN."""
    return one if one > other else other


@helper
def _score_token(rows: Rows, row: int, weights: Array, scores: Array) -> None:
    labels = len(scores)
    for label in range(labels):
        scores[label] = 0.0
    codes = rows.codes[_row(row, rows.codes_per_row)]
    in_fours = len(codes) - len(codes) % 4
    for at in range(0, in_fours, 4):  # a loop over few labels is slow to start, so each adds four rows
        first, second = weights[_row(codes[at], labels)], weights[_row(codes[at + 1], labels)]
        third, fourth = weights[_row(codes[at + 2], labels)], weights[_row(codes[at + 3], labels)]
        for label in range(labels):
            scores[label] += (first[label] + second[label]) + (third[label] + fourth[label])
    for code in codes[in_fours:]:
        own = weights[_row(code, labels)]
        for label in range(labels):
            scores[label] += own[label]
    for at in range(rows.starts[row], rows.starts[row + 1]):
        own = weights[_row(rows.places[at], labels)]
        for label in range(labels):
            scores[label] += rows.values[at] * own[label]


@helper
def _fetch_weights(rows: Rows, row: int, weights: Array, labels: int) -> None:
    """The weights of rare features are not in the CPU's cache, so ask for them one token early."""
    for code in rows.codes[_row(row, rows.codes_per_row)]:
        prefetch(weights, code * labels, 0)
        prefetch(weights, code * labels + labels // 2, 0)
        prefetch(weights, code * labels + labels - 1, 0)


@helper
def _step(before: Array, transitions: Transitions, after: Array) -> None:
    """For each label, write the score of the best way to reach it from the labels `before`."""
    labels = len(before)
    floor = -math.inf  # every label is reached with at least this score
    for label in range(labels):
        after[label] = -math.inf
        floor = _larger(before[label] + transitions.lowest[label], floor)
    for earlier in range(labels):
        score = before[earlier]
        if score + transitions.highest[earlier] >= floor:  # most labels are too far behind to be on a best path
            own = transitions.scores[_row(earlier, labels)]
            for label in range(labels):
                after[label] = _larger(score + own[label], after[label])


@helper
def _decode(rows: Rows, tokens: Array, weights: Array, transitions: Transitions, lattice: Lattice) -> None:
    """Find the best path. Of equal labels the first wins, from the last token back to the first."""
    labels = lattice.labels
    for step in range(len(tokens)):
        own, best = lattice.own[_row(step, labels)], lattice.best[_row(step, labels)]
        _score_token(rows, tokens[step], weights, own)
        if step + 1 < len(tokens):
            _fetch_weights(rows, tokens[step + 1], weights, labels)
        if step == 0:
            for label in range(labels):
                best[label] = transitions.scores[labels * labels + label]
        else:
            _step(lattice.best[_row(step - 1, labels)], transitions, best)
        for label in range(labels):
            best[label] += own[label]
    following = -1
    for step in range(len(tokens) - 1, -1, -1):
        best = lattice.best[_row(step, labels)]
        winner, highest = 0, -math.inf
        for label in range(labels):
            score = best[label] + (transitions.scores[label * labels + following] if following >= 0 else 0.0)
            if score > highest:
                winner, highest = label, score
        lattice.path[step] = following = winner


@helper
def _to_margins(scores: Array, winner: int, divisor: float) -> None:
    """Turn each label's best path into its lead over the best other label. An impossible label comes last."""
    top = lowest = scores[winner]
    rival = scores[winner] = -math.inf
    for score in scores:
        rival = _larger(score, rival)
        lowest = score if -math.inf < score < lowest else lowest
    last = lowest - divisor
    for label in range(len(scores)):
        scores[label] = (_larger(scores[label], last) - top) / divisor
    scores[winner] = (top - _larger(rival, last)) / divisor


@Loop
def tag(
    rows: Rows,
    chosen: Array,
    weights: Array,
    forwards: Transitions,
    backwards: Transitions,
    lattice: Lattice,
    tags: Array,
    margins: Array,
    divisor: float,
) -> None:
    """Write the tags and the margins of the rows of the `chosen` sequences."""
    labels = lattice.labels
    for sequence in chosen:
        tokens = rows.order[rows.edges[sequence] : rows.edges[sequence + 1]]
        _decode(rows, tokens, weights, forwards, lattice)
        for step in range(len(tokens) - 1, -1, -1):
            # The best path through a label is the best one that ends there, and the best one that goes on from it.
            scores = margins[_row(tokens[step], labels)]
            if step + 1 < len(tokens):
                _step(lattice.own[_row(step + 1, labels)], backwards, scores)
            own, best = lattice.own[_row(step, labels)], lattice.best[_row(step, labels)]
            for label in range(labels):
                own[label] += scores[label]
                scores[label] += best[label]
            tags[tokens[step]] = lattice.path[step]
            _to_margins(scores, lattice.path[step], divisor)


class Learner(NamedTuple):
    weights: Array
    timed: Array  # each change of a weight, times the visits before it; the average follows from these
    barriers: Array  # 0 for a transition that is allowed, and minus infinity for any other
    transitions: Transitions


@helper
def _change(learner: Learner, cell: int, amount: float, visits: int) -> None:
    learner.weights[cell] += amount
    learner.timed[cell] += amount * visits


@helper
def _update(rows: Rows, tokens: Array, y: Array, learner: Learner, lattice: Lattice, visits: int) -> int:
    """Add the features of the true path, and subtract those of the predicted one. Give the number of wrong tags."""
    labels, wrong = lattice.labels, 0
    true_before = given_before = labels
    for step in range(len(tokens)):
        row, given = tokens[step], lattice.path[step]
        true = y[row]
        if given != true:
            wrong += 1
            for at in range(row * rows.codes_per_row, (row + 1) * rows.codes_per_row):
                if rows.codes[at] < rows.width:
                    _change(learner, rows.codes[at] * labels + true, 1.0, visits)
                    _change(learner, rows.codes[at] * labels + given, -1.0, visits)
            for at in range(rows.starts[row], rows.starts[row + 1]):
                _change(learner, rows.places[at] * labels + true, rows.values[at], visits)
                _change(learner, rows.places[at] * labels + given, -rows.values[at], visits)
        if given != true or given_before != true_before:
            _change(learner, (rows.width + 1 + true_before) * labels + true, 1.0, visits)
            _change(learner, (rows.width + 1 + given_before) * labels + given, -1.0, visits)
            _refresh(learner, rows.width, true_before, labels)
            _refresh(learner, rows.width, given_before, labels)
        true_before, given_before = true, given
    return wrong


@helper
def _refresh(learner: Learner, width: int, earlier: int, labels: int) -> None:
    """Copy the weights of the transitions from one label to where decoding reads them."""
    weights, barriers = learner.weights[_row(width + 1 + earlier, labels)], learner.barriers[_row(earlier, labels)]
    scores = learner.transitions.scores[_row(earlier, labels)]
    highest, lowest = -math.inf, math.inf
    for label in range(labels):
        scores[label] = weights[label] + barriers[label]
        highest, lowest = max(highest, scores[label]), min(lowest, scores[label])
    learner.transitions.highest[earlier], learner.transitions.lowest[earlier] = highest, lowest


@Loop
def learn(rows: Rows, chosen: Array, y: Array, learner: Learner, lattice: Lattice, visits: int) -> tuple[int, int]:
    """Visit the `chosen` sequences, after so many earlier `visits`. Give the updates and the wrong tags."""
    updates = mistakes = 0
    for at in range(len(chosen)):
        tokens = rows.order[rows.edges[chosen[at]] : rows.edges[chosen[at] + 1]]
        _decode(rows, tokens, learner.weights, learner.transitions, lattice)
        wrong = _update(rows, tokens, y, learner, lattice, visits + at)
        updates += wrong > 0
        mistakes += wrong
    return updates, mistakes


def in_slices(chosen: Array, work: int, threads: int = 1) -> list[Array]:
    """Compiled code does not see Ctrl-C, so it gets only some of the sequences at a time."""
    return np.array_split(chosen, min(len(chosen), threads * (1 + work // (threads * 20_000_000))))
