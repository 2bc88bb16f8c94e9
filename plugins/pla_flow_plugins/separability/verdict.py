"""A checked answer to "can a hyperplane separate these rows?"."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from pla_flow import Array, Dataset, LinearModel, Matrix, is_sparse
from pla_flow_plugins.separability.solver import Solution, TooLarge, signed_rows, signed_scores, solve
from pla_flow_plugins.separability.witness import Witness, checked_witness

_TRIES = 4


@dataclass(frozen=True)
class SeparabilityVerdict:
    separable: bool | None
    radius: float
    separator: Array | None = None  # of length 1, with the bias last
    margin: float | None = None
    widest: bool | None = None  # whether the margin is proved to be within 1e-6 of the widest
    witness: Witness | None = None
    doubt: str | None = None

    @property
    def mistake_bound(self) -> float | None:
        return None if self.margin is None else (self.radius / self.margin) * (self.radius / self.margin)


def decide_separability(data: Dataset) -> SeparabilityVerdict:
    """`data` has labels of -1 and +1. The constant input counts as a feature."""
    with np.errstate(all="ignore"):
        radius = math.sqrt(data.map(_squared_lengths).max() + 1)
        if not radius < 1e140:
            return SeparabilityVerdict(None, math.inf, doubt="the features are too large. Add `transform: standardize`")
        for attempt in range(_TRIES):
            count = min(max(2, len(data) >> attempt), len(data), 1000, max(200, 8 * data.width))
            start = np.sort(np.random.default_rng(attempt).choice(len(data), count, replace=False))
            try:
                if verdict := _attempt(data, start, radius):
                    return verdict
            except TooLarge:
                return SeparabilityVerdict(
                    None, radius, doubt="the answer depends on too many rows and features to work out"
                )
            except (RuntimeError, ValueError):  # the solver gave up, or met an overflow: start from other rows
                continue
    return SeparabilityVerdict(
        None, radius, doubt="the classes are so close that rounding hides the answer. Try scaling them"
    )


def decide_through_origin(data: Dataset) -> SeparabilityVerdict:
    """Add each row's mirror image, -x, with the other label. The best separator of all these rows has no bias."""
    both = Dataset(_with_mirror_images(data.features.compact()), np.concatenate([data.y, -data.y]))
    verdict = decide_separability(both)
    if math.isfinite(verdict.radius):
        verdict = replace(verdict, radius=math.sqrt(data.map(_squared_lengths).max()))
    if verdict.witness:
        rows, places = np.unique(verdict.witness.rows % len(data), return_inverse=True)
        return replace(verdict, witness=Witness(rows, np.bincount(places, verdict.witness.shares) / 2))
    return verdict if verdict.separator is None else replace(verdict, separator=np.append(verdict.separator[:-1], 0))


def _with_mirror_images(X: Matrix) -> Matrix:
    if not is_sparse(X):
        return np.vstack([X, -X])
    from scipy.sparse import vstack

    return vstack([X, -X])


def _attempt(data: Dataset, start: Array, radius: float) -> SeparabilityVerdict | None:
    found = solve(data, start, rescale=True)
    if found.w is None:
        witness = checked_witness(data, found)
        return SeparabilityVerdict(False, radius, witness=witness) if witness else None
    candidates = [found]
    with suppress(RuntimeError, ValueError, TooLarge):
        candidates.insert(0, solve(data, found.working, rescale=False, length=math.hypot(*found.w)))
    for candidate in candidates:
        if candidate.w is None:
            continue
        unit = candidate.w / math.hypot(*candidate.w)
        if margin := _checked_margin(data, unit, radius):
            return SeparabilityVerdict(
                True, radius, separator=unit, margin=margin, widest=_is_widest(data, candidate, margin)
            )
    return None


def _checked_margin(data: Dataset, unit: Array, radius: float) -> float | None:
    """Give a separator's margin, if every row is on the right side by more than the rounding error."""
    scores = signed_scores(data, unit)
    rounding = 2 * (data.width + 2) * 2.0**-53
    nearest = np.flatnonzero(scores <= scores.min() + 2 * rounding * radius)
    X = data.part(nearest)
    exact = LinearModel(unit[:-1], unit[-1]).decision_function(X) * data.y[nearest]
    doubt = rounding * (abs(X) @ np.abs(unit[:-1]) + abs(unit[-1]))
    return float(exact.min()) if (exact > doubt).all() else None


def _is_widest(data: Dataset, found: Solution, margin: float) -> bool:
    """No margin can be wider than the distance from 0 to a weighted mean of the rows y (x, 1)."""
    mix = (found.shares / found.shares.sum()) @ signed_rows(data, found.support)
    return bool(np.linalg.norm(mix) <= margin * (1 + 1e-6))


def _squared_lengths(X: Matrix) -> Array:
    return np.ravel(X.multiply(X).sum(axis=1)) if is_sparse(X) else np.asarray(np.einsum("ij,ij->i", X, X, dtype=float))
