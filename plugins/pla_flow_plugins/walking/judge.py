"""Counts the training errors of many weight vectors, and gives up early on those with too many."""

import math

import numpy as np

from pla_flow import Array, is_sparse, read_only
from pla_flow_plugins.loops.jit import slice_of
from pla_flow_plugins.loops.tally import Panel, Tally, add_sure_errors, count_errors, floor_for, score_rows
from pla_flow_plugins.walking.course import WeightCourse

_PANEL = 128
_FEW = 3  # these are quicker scored one by one
_MANY_ROWS = 2000  # with fewer, ranking and screening cost more than they save
_MANY_CANDIDATES = 48
_SCREEN_CELLS = 1 << 19
_HEATS = ((512, 64), (4096, 1))  # how many rows, and how many candidates go on


class Judge:
    """Every count is exact, or may be infinite if above the limit. Rough sums only rule out the hopeless."""

    def __init__(self, course: WeightCourse) -> None:
        self.course, self.data = course, course.data
        self.rows, self.floor = course.learner.weights.rows, floor_for(course.tie)
        self.costs = np.ones(len(self.data)) if course.gains is None else _exactly_addable(course.gains)
        self._small_costs = self.costs.astype(np.int32) if course.gains is None else self.costs  # twice as quick to add
        self._stored_costs = course.by_stored_row(self.costs)
        self._members = read_only(
            (np.arange(len(self.data)) if self.data.picks is None else self.data.picks).astype(np.uint32)
        )
        self._ranking, self._visits = np.arange(len(self.data)), self._members
        self._judged, self._rank_at = 0, 32

    def errors_of_the_best(self, candidates: Array, most: float) -> Array:
        """As `errors_of`, but any that are worse than another of them may count as infinite too."""
        errors, left = np.full(len(candidates), np.inf), np.arange(len(candidates))
        large = len(self.data) >= _MANY_ROWS
        if large and len(candidates) >= _MANY_CANDIDATES and not is_sparse(self.data.storage):
            rough = _directions(self._with_bias(candidates))
            # Heats on samples of the rows find a likely winner, whose count the others must then beat.
            for sample, going_on in _HEATS:
                rows = np.arange(0, len(self.data), 1 + len(self.data) // sample)
                left = left[np.argsort(self._screened(rough[left], rows, math.inf)[1])[:going_on]]
            errors[left] = self._errors_of_one(candidates[left[0]])
            most, others = min(most, errors.min()), np.flatnonzero(np.isinf(errors))
            self._rank_rows(rough)
            left = others[self._screened(rough[others], self._ranking, most)[0]]
        elif large and self._judged >= self._rank_at:
            self._rank_rows(_directions(self._with_bias(candidates)))
        for start in range(0, len(left), _PANEL):
            part = left[start : start + _PANEL]
            errors[part] = self.errors_of(candidates[part], most)
            most = min(most, errors[part].min())
        return errors

    def _rank_rows(self, directions: Array) -> None:
        """Put first the rows that the mean of these gets wrong, or nearly: there, bad weights show soonest."""
        mean = directions.mean(axis=0, dtype=np.float64)
        self._ranking = np.argsort(self.scores_of(mean[:-1], mean[-1]) * self.data.y)
        self._visits, self._rank_at = read_only(self._members[self._ranking]), 4 * self._judged + 64

    def errors_of(self, candidates: Array, most: float) -> Array:
        alive = len(candidates)
        self._judged += alive
        if alive <= _FEW and len(self.data) >= _MANY_ROWS:
            return np.array([self._errors_of_one(w) for w in candidates])
        panel = Panel(np.array(self._with_bias(candidates).T, order="C"), self.floor, np.empty(alive))
        tally = Tally(self.course.rule.y, self._stored_costs, np.zeros(alive), np.arange(alive))
        work = alive * (self.course.step_work + 2)
        ahead, done = work * len(self._visits), 0
        while alive and done < len(self._visits):
            visits = self._visits[done : done + 1 + 4 * slice_of(ahead) // work]
            alive = count_errors.sized(ahead)(self.rows, visits, panel, tally, alive, most)
            done += len(visits)
        errors = np.full(len(candidates), np.inf)
        errors[tally.ids[:alive]] = tally.errors[:alive]
        return errors

    def _with_bias(self, candidates: Array) -> Array:
        return np.asarray(candidates * np.append(np.ones(self.data.width), self.course.rule.x0))

    def scores_of(self, weights: Array, bias: float) -> Array:
        scores = np.empty(len(self.data))
        score = score_rows.sized(len(scores) * self.course.step_work)
        score(self.rows, self._members, read_only(weights[None]), float(bias), scores)
        return scores

    def errors_in(self, scores: Array) -> float:
        return float((self.costs * ((scores > self.floor) != (self.data.y > 0))).sum())

    def _errors_of_one(self, w: Array) -> float:
        return self.errors_in(self.scores_of(w[:-1], w[-1] * self.course.rule.x0))

    def _screened(self, rough: Array, rows: Array, most: float) -> tuple[Array, Array]:
        """Drop each whose errors beyond all doubt, in float32, pass `most`. Give those left, and their counts."""
        left, errors = np.arange(len(rough)), np.zeros(len(rough), self._small_costs.dtype)
        doubt = np.float32((rough.shape[1] + 4) * 2.0**-22)  # both have length 1, so this bounds the rounding
        count, done = add_sure_errors.sized(len(rows) * len(rough)), 0
        while len(left) > _FEW and done < len(rows):
            part = rows[done : done + max(128, _SCREEN_CELLS // max(len(left), rough.shape[1]))]
            signed = np.empty((len(part), rough.shape[1]))
            signed[:, :-1], signed[:, -1] = self.data.part(part), 1
            count(_directions(signed, self.data.y[part]) @ rough.T, self._small_costs[part], doubt, errors)
            done += len(part)
            if np.count_nonzero(alive := errors <= most) < 0.9 * len(left):
                left, errors, rough = left[alive], errors[alive], rough[alive]
        return left[errors <= most], errors[errors <= most]


def _directions(vectors: Array, signs: Array | int = 1) -> Array:
    """Scale rows to length 1. One too long or short for that comes out near 0, and so decides nothing."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    return np.asarray(vectors * (signs / np.maximum(lengths, 1e-100))[:, None], dtype=np.float32)


def _exactly_addable(gains: Array) -> Array:
    """Round row weights to whole multiples of a tiny power of two, so that any order adds them alike."""
    return np.asarray(np.ceil(np.ldexp(gains, 51 - math.frexp(math.fsum(gains))[1])))
