from typing import ClassVar

import numpy as np

from pla_flow import Array, Context, Dataset, Fit, Matrix, Model, dense, read_only, require_memory, row_blocks
from pla_flow_plugins.loops.rows import rows_of
from pla_flow_plugins.loops.tally import Panel, add_votes, floor_for
from pla_flow_plugins.walking.course import WeightCourse
from pla_flow_plugins.walking.driver import fit_by_walking
from pla_flow_plugins.walking.options import FixedEpochs, Walker

_PANEL = 128
_BYTES_PER_STORED_NUMBER = 80  # on the way to JSON


class Voted(FixedEpochs, name="voted"):
    """Freund and Schapire's vote: every weight vector of the walk votes, as often as the steps that it survived.

    It runs all its epochs: with no limit set, `max_epochs: 20`. Predicting costs one score for each update,
    so on large data prefer `averaged`, which does about as well.
    """

    can_continue: ClassVar[bool] = False

    def fit(self, data: Dataset, context: Context) -> Fit[Model]:
        return fit_by_walking(self, data, context, VotedCourse)


class VotedModel(Model, name="voted"):
    """The voters are stored as the updates that made them, which take far less room than they would."""

    first: Array  # with the constant input's weight last
    rows: Array  # each row that caused an update, with the constant input last
    order: Array  # which of them each update added
    steps: Array  # and times what
    counts: Array  # the votes of the first vector and of each later one
    x0: float
    tie: str

    def decision_function(self, X: Matrix) -> Array:
        if X.shape[1] + 1 != len(self.first):
            raise ValueError(f"the model takes {len(self.first) - 1} features, not {X.shape[1]}")
        votes, last = np.zeros(X.shape[0]), self.first
        blocks = [(part, rows_of(X[part])) for part in row_blocks(len(votes), len(last), 1 << 21)]
        vote = add_votes.sized(X.shape[0] * len(self.first) * len(self.counts))
        for start in range(0, len(self.counts), _PANEL):
            added = slice(max(0, start - 1), start + _PANEL - 1)
            changes = self.rows.reshape(-1, len(last))[self.order[added].astype(int)] * self.steps[added, None]
            voters = np.cumsum(np.vstack([last, changes]), axis=0)[start > 0 :]
            last, columns = voters[-1], np.array(voters.T, order="C")
            columns[-1] *= self.x0
            panel = Panel(columns, floor_for(self.tie), np.empty(len(voters)))
            for part, rows in blocks:
                vote(rows, panel, read_only(self.counts[start : start + _PANEL]), votes[part])
        return votes


class VotedCourse(WeightCourse):
    shows_returned = False

    def __init__(self, trainer: Walker, data: Dataset, context: Context) -> None:
        super().__init__(trainer, data, context)
        self.runs_to_its_limit = True
        self._first, self._logs = self.w[0].copy(), [np.zeros((0, 2), dtype=np.int64)]

    def follow(self, log: Array) -> None:
        self._logs.append(log.copy())

    def returned(self, steps: int) -> Model:
        when, which = np.concatenate(self._logs).T
        used, order = np.unique(which, return_inverse=True)
        require_memory(_BYTES_PER_STORED_NUMBER * (len(used) * self.size + 3 * len(which)), "the voted model")
        rows = np.column_stack([dense(self.data.storage[used]), np.full(len(used), self.rule.x0)])
        strides = self.rule.eta * (self.rule.gains[which] if len(self.rule.gains) else 1)
        counts = np.diff([1, *when.tolist(), steps + 1])
        return VotedModel(self._first, rows, order, strides * self.rule.y[which], counts, self.rule.x0, self.tie)
