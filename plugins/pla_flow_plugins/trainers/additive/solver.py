"""Finds the coefficients with the least penalised log loss, and the variances that set the penalty."""

from collections.abc import Callable, Sequence

import numpy as np

from pla_flow import Array
from pla_flow_plugins.trainers.additive.curvature import Covariance, Hessian
from pla_flow_plugins.trainers.additive.likelihood import BinnedTerm, Likelihood, Loss, Rows
from pla_flow_plugins.trainers.additive.prior import Prior
from pla_flow_plugins.trainers.additive.terms import Term

_ROWS_TO_STEER = 10  # for each coefficient in the Hessian
_ROWS_FOR_BANDS = 40
_MOST_STEPS = 200
_MOST_HALVINGS = 30
_ROUNDING = 1e-13  # of the loss

Stepper = Callable[[Array, Array], Array]  # gives a step, from the coefficients and minus the gradient


class Solver:
    covariance: Covariance

    def __init__(self, rows: Rows, fixed_variance: float | None, progress: Callable[[], None]) -> None:
        self.likelihood = Likelihood(rows, [])
        self.coefficients = first_bias(rows)
        self._prior = Prior(rows.scores, fixed_variance)
        self._progress = progress

    @property
    def terms(self) -> list[Term]:
        return [binned.term for binned in self.likelihood.terms]

    @property
    def spans(self) -> dict[Term, slice]:
        """Where each term's coefficients are."""
        return dict(zip(self.terms, self.likelihood.spans, strict=True))

    def set_terms(self, terms: Sequence[Term], rows: Rows | None = None) -> None:
        """Change the terms, or the rows. A term that stays starts from its coefficients so far."""
        spans, before = self.spans, self.coefficients
        known = {} if rows else {binned.term: binned for binned in self.likelihood.terms}
        rows = rows or self.likelihood.rows
        self.likelihood = Likelihood(rows, [known.get(term) or BinnedTerm(term, rows) for term in terms])
        self.coefficients = np.pad(before[:, :1], [(0, 0), (0, self.likelihood.width - 1)])
        for term, span in self.spans.items():
            if term in spans:
                self.coefficients[:, span] = before[:, spans[term]]
        self._prior.set_terms(terms)
        self._loss: Loss | None = None

    def learn(self, rounds: int) -> None:
        """Take turns at improving the coefficients and the variances."""
        for number in range(rounds):
            if number < 3 or number % 2 == 0:  # later, the Hessian changes slowly
                hessian = self._hessian(_ROWS_TO_STEER)
            self.covariance = Covariance(hessian, self._prior.variances())
            self._descend(_Lbfgs(self.covariance), 3 if number == 0 else 2, 0.05)
            self._prior.learn(self.coefficients, self.covariance.variances)

    def solve(self, tolerance: float, stepper: Callable[[Covariance], Stepper] | None = None) -> None:
        """Go on until the next step is less than `tolerance` squared standard errors for each degree of freedom."""
        self.covariance = Covariance(self._hessian(_ROWS_FOR_BANDS), self._prior.variances())
        freedom = float((1 - self.covariance.variances / self.covariance.prior).sum())
        self._descend((stepper or _Lbfgs)(self.covariance), _MOST_STEPS, tolerance * freedom)

    def move_to(self, coefficients: Array) -> None:
        self.coefficients, self._loss = coefficients, None

    def _hessian(self, effort: int) -> Hessian:
        self._loss = self.likelihood.loss(self.coefficients, with_curvature=True)
        assert self._loss.curvature is not None
        return Hessian(self.likelihood, self.coefficients, self._loss.curvature, self._prior.variances(), effort)

    def _descend(self, stepper: Stepper, most_steps: int, tolerance: float) -> None:
        prior = self.covariance.prior

        def penalised(loss: Loss, coefficients: Array) -> float:
            return loss.value + float((coefficients**2 / prior).sum()) / 2

        for _ in range(most_steps):
            self._progress()
            assert self._loss is not None
            descent = self._loss.descent - self.coefficients / prior
            step = stepper(self.coefficients, descent)
            if (step * descent).sum() < tolerance:
                return
            highest = penalised(self._loss, self.coefficients) * (1 + _ROUNDING)
            for _ in range(_MOST_HALVINGS):
                tried = self.coefficients + step
                if penalised(loss := self.likelihood.loss(tried), tried) <= highest:
                    break
                step = step / 2
            else:
                return
            self.coefficients, self._loss = tried, loss


def first_bias(rows: Rows) -> Array:
    """Give the bias of a model with no terms."""
    logs = np.log(np.bincount(rows.y, rows.weights, rows.classes) + 0.5)
    return np.asarray(logs[1:] - logs[0] if rows.scores == 1 else logs - logs.mean())[:, None]


class _Lbfgs:
    """Newton steps that are corrected by the steps before them (Nocedal, 1980), since the Hessian is not exact."""

    def __init__(self, covariance: Covariance) -> None:
        self._covariance = covariance
        self._last: tuple[Array, Array] | None = None
        self._changes = list[tuple[Array, Array, float]]()  # of the coefficients and the gradient, and their product

    def __call__(self, coefficients: Array, descent: Array) -> Array:
        if self._last:
            moved, turned = coefficients - self._last[0], self._last[1] - descent
            if (product := float((moved * turned).sum())) > 0:
                self._changes = [*self._changes[-9:], (moved, turned, product)]
        self._last = coefficients, descent
        shares = []
        for moved, turned, product in reversed(self._changes):
            shares.append((moved * descent).sum() / product)
            descent = descent - shares[-1] * turned
        step = self._covariance.times(descent)
        for (moved, turned, product), share in zip(self._changes, reversed(shares), strict=True):
            step += (share - (turned * step).sum() / product) * moved
        return step
