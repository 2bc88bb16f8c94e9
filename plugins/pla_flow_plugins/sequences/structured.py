from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from pla_flow import Array, Context, DataError, Dataset, Fit, Trainer
from pla_flow.toolkit import require_memory
from pla_flow_plugins.sequences.spans import allowed_transitions
from pla_flow_plugins.sequences.tagger import Tagger
from pla_flow_plugins.sequences.viterbi import Lattice, Learner, Rows, Transitions, in_slices, learn

_DIVISOR = 10_000  # an update changes a weight by 1, so further digits would only make the saved model larger
_LONG_SEQUENCE = 1000  # rows
_MOST_EPOCHS_LISTED = 1000


class Structured(Trainer, name="structured"):
    """The structured perceptron (Collins, 2002): it tags whole sequences, with Viterbi decoding and averaged weights.

    It never gives a tag such as `I-PER` without the start of its span, unless the training rows do. Of equally good
    paths it takes the one whose last label comes first among the classes, and so on back to the first token.
    """

    multiclass: ClassVar[bool] = True
    sparse: ClassVar[bool] = True
    needs_sequences: ClassVar[bool] = True

    max_epochs: int = Field(10, ge=1, description="How many times to visit each sequence.")
    order: Literal["shuffle", "cyclic"] = Field("shuffle", description="Shuffle the sequences in each epoch, or not.")

    def aims_to_converge(self) -> bool:
        return False

    def fit(self, data: Dataset, context: Context) -> Fit[Tagger]:
        sequences = data.info.require_sequences(self)
        if data.row_weights is not None:
            raise DataError("structured: it learns from whole sequences, so rows cannot have weights. Remove `weight`.")
        labels, count = len(data.class_names), len(sequences)
        rows, y = Rows.of(data.features, sequences), np.array(data.y, np.int64)
        allowed = allowed_transitions(y, data.class_names, sequences)
        learner, lattice = _new_learner(data.width, allowed), Lattice.of(rows, np.arange(count), labels)
        work = rows.work(labels)
        loop = learn.sized(work * self.max_epochs * context.trials)

        visits, all_visits = 0, count * self.max_epochs
        updates, mistakes = 0, list[int]()
        while visits < all_visits and mistakes[-1:] != [0]:  # after an epoch with no mistake, no weight changes
            mistakes.append(0)
            order = context.rng.permutation(count) if self.order == "shuffle" else np.arange(count)
            for chosen in in_slices(order, work):
                updated, wrong = loop(rows, chosen, y, learner, lattice, visits)
                updates += updated
                mistakes[-1] += wrong
                visits += len(chosen)
                context.progress(visits / all_visits)

        cells, weights = _averaged(learner, all_visits)
        return Fit(
            Tagger(data.width, labels, cells, weights, np.flatnonzero(~allowed), _DIVISOR),
            stop="max_epochs" if mistakes[-1] else "converged",
            converged=not mistakes[-1],
            updates=updates,
            epochs=len(mistakes),
            mistakes=sum(mistakes),
            mistakes_by_epoch=mistakes[:_MOST_EPOCHS_LISTED],
            details={"sequences": count, "longest_sequence": len(lattice.path), "nonzero_weights": len(cells)},
        )

    def remarks(self, fit: Fit[Any]) -> list[str]:
        if (longest := fit.details["longest_sequence"]) < _LONG_SEQUENCE or fit.details["sequences"] >= 100:
            return []
        return [
            f"The longest sequence has {longest:,} rows. The weights change only once for each sequence, "
            "so the model learns much more from many short ones, such as sentences."
        ]


def _new_learner(width: int, allowed: Array) -> Learner:
    labels = allowed.shape[1]
    cells = (width + labels + 2) * labels
    require_memory(16 * cells, f"the weights of {width:,} features for {labels:,} labels")
    barriers = np.where(allowed, 0.0, -np.inf)
    return Learner(np.zeros(cells), np.zeros(cells), barriers.ravel(), Transitions.of(barriers))


def _averaged(learner: Learner, visits: int) -> tuple[Array, Array]:
    """Give the cells whose mean after each visit is not 0, and those means times the divisor."""
    cells = np.flatnonzero((learner.weights != 0) | (learner.timed != 0))
    means = np.rint((learner.weights[cells] - learner.timed[cells] / visits) * _DIVISOR)
    if np.abs(means).max(initial=0) < 2**53:  # huge number features may give more
        means = means.astype(np.int64)
    return cells[means != 0], means[means != 0]
