"""Freund and Schapire's voted perceptron: each weight vector gets one vote for each step that it lasted."""

from collections.abc import Iterator

import numpy as np

from pla_flow.components.model import Model
from pla_flow.data.arrays import Array, Matrix, read_only, row_blocks
from pla_flow.data.features import Features, features_of
from pla_flow.online.loop.rows import StoredRows
from pla_flow.online.returns.batch_scores import WeightBatch, add_votes, floor_for

_BATCH = 128


class _VotingModel(Model):
    def batches(self) -> Iterator[Array]:
        """Give the voters, `_BATCH` at a time, each with the constant input's weight last."""
        raise NotImplementedError

    def decision_function(self, X: Matrix) -> Array:
        return self.score_features(features_of(X))

    def _votes(self, features: Features, size: int, counts: Array, x0: float, tie: str) -> Array:
        count, width = features.shape
        if width + 1 != size:
            raise ValueError(f"the model takes {size - 1} features, not {width}")
        votes = np.zeros(count)
        parts = row_blocks(count, features.stored_width + 1, 1 << 21)
        blocks = [(part, StoredRows(features.take(part))) for part in parts]
        vote = add_votes.sized(count * (features.stored_width + 1) * len(counts))
        for start, voters in zip(range(0, len(counts), _BATCH), self.batches(), strict=True):
            columns = np.array(voters.T, order="C")
            columns[-1] *= x0
            batch = WeightBatch(columns, floor_for(tie), np.empty(len(voters)))
            for part, stored in blocks:
                vote(stored.rows, stored.members(), batch, read_only(counts[start : start + _BATCH]), votes[part])
        return votes


class VotedModel(_VotingModel, name="voted"):
    """Stores the updates and not the voters themselves, because the updates take far less space."""

    first: Array  # with the constant input's weight last
    rows: Array  # each row that caused an update, with the constant input last
    order: Array  # for each update, the index of its row in `rows`
    steps: Array  # for each update, the factor by which its row was added
    counts: Array  # the votes of the first vector and of each later one
    x0: float
    tie: str

    def batches(self) -> Iterator[Array]:
        last = self.first
        for start in range(0, len(self.counts), _BATCH):
            added = slice(max(0, start - 1), start + _BATCH - 1)
            changes = self.rows.reshape(-1, len(last))[self.order[added].astype(int)] * self.steps[added, None]
            voters = np.cumsum(np.vstack([last, changes]), axis=0)[start > 0 :]
            last = voters[-1]
            yield voters

    def score_features(self, features: Features) -> Array:
        return self._votes(features, len(self.first), self.counts, self.x0, self.tie)

    def tie_is_positive(self) -> bool:
        return self.tie == "positive"


class VotersModel(_VotingModel, name="voters"):
    """Stores every voter in full, for a rule that does more than add rows."""

    voters: Array
    counts: Array
    x0: float
    tie: str

    def batches(self) -> Iterator[Array]:
        return (self.voters[start : start + _BATCH] for start in range(0, len(self.voters), _BATCH))

    def score_features(self, features: Features) -> Array:
        return self._votes(features, self.voters.shape[1], self.counts, self.x0, self.tie)

    def tie_is_positive(self) -> bool:
        return self.tie == "positive"
