"""Counts the training errors of many weight vectors, and gives up early on those with too many."""

import math

import numpy as np

from pla_flow.compiling import jit
from pla_flow.data.arrays import Array, read_only
from pla_flow.data.dataset import Dataset
from pla_flow.data.features import DenseFeatures
from pla_flow.online.loop.problem import problem_of, sample_weights
from pla_flow.online.loop.rows import StoredRows
from pla_flow.online.options import OnlineOptions
from pla_flow.online.returns.batch_scores import (
    ErrorCounts,
    WeightBatch,
    add_sure_errors,
    count_errors,
    floor_for,
    score_rows,
)

_BATCH = 128
_FEW = 3  # it is faster to score so few candidates one by one
_MANY_ROWS = 2000  # with fewer, ranking and screening cost more than they save
_MANY_CANDIDATES = 48
_SCREEN_CELLS = 1 << 19
_SCREENING_STAGES = ((512, 64), (4096, 1))  # for each stage: the rows to sample, and the candidates to keep


class ErrorCounter:
    """Counts the weighted training errors of hyperplanes, by a rule's `tie` and `class_weight`.

    Every count is exact, but one above the limit may be given as infinity. Inexact sums are used only to drop
    candidates that are surely above the limit.
    """

    def __init__(self, options: OnlineOptions, data: Dataset, stored: StoredRows | None = None) -> None:
        stored = stored or StoredRows(data.features)
        weights = sample_weights(options, data)
        self.data, self.x0, self.rows = data, options.x0, stored.rows
        self.floor = floor_for(options.model_tie())
        self.costs = np.ones(len(data)) if weights is None else _exactly_addable(weights)
        self._small_costs = self.costs.astype(np.int32) if weights is None else self.costs  # twice as quick to add
        self._stored_costs = stored.by_place(self.costs)
        self._stored_y = problem_of(options, data, stored).y
        self._members = read_only(stored.members())
        self._row_work = 1 + data.features.stored_width
        self._ranking = np.arange(len(data))
        self._visits = self._members
        self._counted, self._rank_at = 0, 32

    def errors_of_the_best(self, candidates: Array, limit: float) -> Array:
        """Like `errors_of`, but a candidate that is worse than another one may also be given as infinity."""
        errors = np.full(len(candidates), np.inf)
        left = np.arange(len(candidates))
        large = len(self.data) >= _MANY_ROWS
        if large and len(candidates) >= _MANY_CANDIDATES and isinstance(self.data.features, DenseFeatures):
            rough = _directions(self._with_bias(candidates))
            # Use samples of the rows to find a likely winner. Its count is then the limit for the others.
            for sample, going_on in _SCREENING_STAGES:
                rows = np.arange(0, len(self.data), 1 + len(self.data) // sample)
                left = left[np.argsort(self._screened(rough[left], rows, math.inf)[1])[:going_on]]
            errors[left] = self._errors_of_one(candidates[left[0]])
            limit = min(limit, errors.min())
            others = np.flatnonzero(np.isinf(errors))
            self._rank_rows(rough)
            left = others[self._screened(rough[others], self._ranking, limit)[0]]
        elif large and self._counted >= self._rank_at:
            self._rank_rows(_directions(self._with_bias(candidates)))
        for start in range(0, len(left), _BATCH):
            part = left[start : start + _BATCH]
            errors[part] = self.errors_of(candidates[part], limit)
            limit = min(limit, errors[part].min())
        return errors

    def _rank_rows(self, directions: Array) -> None:
        """Put the rows first that the mean candidate gets wrong, or nearly wrong. Bad weights fail soonest there."""
        mean = directions.mean(axis=0, dtype=np.float64)
        self._ranking = np.argsort(self.scores_of(mean[:-1], mean[-1]) * self.data.y)
        self._visits = read_only(self._members[self._ranking])
        self._rank_at = 4 * self._counted + 64

    def errors_of(self, candidates: Array, limit: float) -> Array:
        alive = len(candidates)
        self._counted += alive
        if alive <= _FEW and len(self.data) >= _MANY_ROWS:
            return np.array([self._errors_of_one(w) for w in candidates])
        batch = WeightBatch(np.array(self._with_bias(candidates).T, order="C"), self.floor, np.empty(alive))
        counts = ErrorCounts(self._stored_y, self._stored_costs, np.zeros(alive), np.arange(alive))
        work = alive * (self._row_work + 2)
        ahead, done = work * len(self._visits), 0
        while alive and done < len(self._visits):
            visits = self._visits[done : done + 1 + 4 * jit.products_per_call(compiled=jit.compiles(ahead)) // work]
            alive = count_errors.sized(ahead)(self.rows, visits, batch, counts, alive, limit)
            done += len(visits)
        errors = np.full(len(candidates), np.inf)
        errors[counts.ids[:alive]] = counts.errors[:alive]
        return errors

    def _with_bias(self, candidates: Array) -> Array:
        return np.asarray(candidates * np.append(np.ones(self.data.width), self.x0))

    def scores_of(self, weights: Array, bias: float) -> Array:
        scores = np.empty(len(self.data))
        score = score_rows.sized(len(scores) * self._row_work)
        score(self.rows, self._members, read_only(weights[None]), float(bias), scores)
        return scores

    def errors_in(self, scores: Array) -> float:
        return float((self.costs * ((scores > self.floor) != (self.data.y > 0))).sum())

    def _errors_of_one(self, w: Array) -> float:
        return self.errors_in(self.scores_of(w[:-1], w[-1] * self.x0))

    def _screened(self, rough: Array, rows: Array, limit: float) -> tuple[Array, Array]:
        """Count in float32, and drop each candidate that surely has more errors than `limit`.

        Give the candidates that are left, and their counts.
        """
        left = np.arange(len(rough))
        errors = np.zeros(len(rough), self._small_costs.dtype)
        doubt = np.float32((rough.shape[1] + 4) * 2.0**-22)  # both have length 1, so this bounds the rounding
        count = add_sure_errors.sized(len(rows) * len(rough))
        done = 0
        while len(left) > _FEW and done < len(rows):
            part = rows[done : done + max(128, _SCREEN_CELLS // max(len(left), rough.shape[1]))]
            signed = np.empty((len(part), rough.shape[1]))
            signed[:, :-1] = self.data.part(part)
            signed[:, -1] = 1
            count(_directions(signed, self.data.y[part]) @ rough.T, self._small_costs[part], doubt, errors)
            done += len(part)
            if np.count_nonzero(alive := errors <= limit) < 0.9 * len(left):
                left, errors, rough = left[alive], errors[alive], rough[alive]
        return left[errors <= limit], errors[errors <= limit]


def _directions(vectors: Array, signs: Array | int = 1) -> Array:
    """Scale rows to length 1. A row that is too long or too short for that becomes nearly 0, and decides nothing."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    return np.asarray(vectors * (signs / np.maximum(lengths, 1e-100))[:, None], dtype=np.float32)


def _exactly_addable(weights: Array) -> Array:
    """Round row weights to whole multiples of a tiny power of two, so that their sum is the same in any order."""
    return np.asarray(np.ceil(np.ldexp(weights, 51 - math.frexp(math.fsum(weights))[1])))
