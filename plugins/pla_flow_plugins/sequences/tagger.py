"""The model that `structured` learns."""

from collections.abc import Sequence
from functools import cached_property
from itertools import starmap
from typing import Any, ClassVar

import numpy as np

from pla_flow import Array, Dataset, Matrix, Model, WorkflowError
from pla_flow.toolkit import Explanation, Features, Sequences, cores, features_of, listing
from pla_flow_plugins.sequences.viterbi import Lattice, Rows, Transitions, in_slices, tag

_START = "(start)"
_FEATURES_SHOWN, _FEATURES_OF_ONE_LABEL, _FEATURES_IN_JSON = 5, 30, 100
_TRANSITIONS_SHOWN = 3
_MOST_THREADS = 4
_WORK_FOR_A_THREAD = 5_000_000


class Tagger(Model, name="tagger"):
    """A weight for each feature and label, and one for each pair of adjacent labels. Zeros are not stored."""

    needs_sequences: ClassVar[bool] = True

    width: int  # how many features there are
    labels: int
    cells: Array  # where each of the `weights` stands in the table that viterbi.py describes
    weights: Array
    forbidden: Array  # the cells among the transitions that no path may use
    divisor: float = 1  # of the weights. Whole numbers are quick to save, and add up exactly, so that a tie stays a tie

    def __repr__(self) -> str:
        return f"Tagger({self.labels:,} labels, {len(self.weights):,} weights)"

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    @cached_property
    def _table(self) -> Array:
        table = np.zeros((self.width + self.labels + 2, self.labels))
        table.ravel()[self.cells.astype(np.int64)] = self.weights
        return table

    @cached_property
    def _transitions(self) -> Array:
        scores = self._table[self.width + 1 :].copy()
        scores.ravel()[self.forbidden.astype(np.int64)] = -np.inf
        return scores

    def label_sequences(self, data: Dataset) -> tuple[Array, Array]:
        tags, margins = self._tagged(data.features, data.info.require_sequences("this model"))
        # Two labels get one score, which is the difference of their two.
        return tags, margins / 2 if self.labels == 2 else margins

    def decision_function(self, X: Matrix) -> Array:
        """The rows of a matrix are one sequence."""
        return self._tagged(features_of(X), Sequences.of_lengths([X.shape[0]]))[1]

    def _tagged(self, features: Features, sequences: Sequences) -> tuple[Array, Array]:
        rows = Rows.of(features, sequences)
        forwards, backwards = Transitions.of(self._transitions), Transitions.of(self._transitions[:-1].T)
        tags, margins = np.zeros(len(rows.order), np.int64), np.zeros((len(rows.order), self.labels))
        work = rows.work(self.labels)
        loop = tag.sized(work)
        weights, threads = self._table.ravel(), min(cores(), _MOST_THREADS, 1 + work // _WORK_FOR_A_THREAD)
        slices = in_slices(np.arange(len(sequences)), work, threads)

        def tag_some(chosen: Array) -> None:
            lattice = Lattice.of(rows, chosen, self.labels)
            loop(rows, chosen, weights, forwards, backwards, lattice, tags, margins.ravel(), float(self.divisor))

        if threads == 1:
            list(map(tag_some, slices))
        else:
            from concurrent.futures import ThreadPoolExecutor

            tag_some(slices[0][:0])  # this loads or compiles the loop, if that is needed
            with ThreadPoolExecutor(threads) as pool:
                list(pool.map(tag_some, slices))
        return tags, margins

    def explanation(self, features: Sequence[str], classes: Sequence[str], only: str | None) -> Explanation:
        if only is not None and only not in classes:
            raise WorkflowError(f"--class: the model has no label {only!r}. Its labels are {listing(classes, 50)}.")
        shown = [at for at, name in enumerate(classes) if only in (None, name)]
        strongest = {classes[at]: _strongest(self._table[: self.width, at] / self.divisor, features) for at in shown}
        earlier = {_START: self.labels} | {classes[at]: at for at in shown}
        weights = np.where(np.isinf(self._transitions), np.array(None), self._transitions / self.divisor).tolist()
        transitions = {name: dict(zip(classes, weights[at], strict=True)) for name, at in earlier.items()}
        if only is None:
            table = [["label", "strongest features"]]
            table += [[name, _listed(found[:_FEATURES_SHOWN])] for name, found in strongest.items()]
        else:
            table = [["feature", "weight"]]
            table += [[name, f"{weight:.3g}"] for name, weight in strongest[only][:_FEATURES_OF_ONE_LABEL]]
        parts = [
            (
                "The model gives a sequence the labels with the highest total weight. Each token adds the weights of "
                "its features.\nIn a feature's name, [-1] is the token before and [+1] is the token after.",
                table,
            ),
            (
                "Each pair of adjacent labels adds the weight of its transition. --json has them all.",
                [
                    ["after", "strongest", "weakest", "never"],
                    *starmap(_transition_line, transitions.items()),
                ],
            ),
        ]
        by_label = {name: [{"feature": f, "weight": w} for f, w in found] for name, found in strongest.items()}
        return Explanation(parts, {"classes": list(classes), "features": by_label, "transitions": transitions})


def _strongest(weights: Array, names: Sequence[str]) -> list[tuple[str, float]]:
    positive = np.flatnonzero(weights > 0)
    ranked = positive[np.argsort(-weights[positive], kind="stable")[:_FEATURES_IN_JSON]]
    return [(names[at], float(weights[at])) for at in ranked]


def _listed(weights: Sequence[tuple[str, float]]) -> str:
    return ", ".join(f"{name} ({weight:.3g})" for name, weight in weights)


def _transition_line(earlier: str, weights: dict[str, float | None]) -> list[str]:
    ranked = sorted(((name, weight) for name, weight in weights.items() if weight), key=lambda pair: -pair[1])
    strongest = [pair for pair in ranked if pair[1] > 0][:_TRANSITIONS_SHOWN]
    weakest = [pair for pair in reversed(ranked) if pair[1] < 0][:_TRANSITIONS_SHOWN]
    never = listing([name for name, weight in weights.items() if weight is None], _TRANSITIONS_SHOWN)
    return [earlier, _listed(strongest), _listed(weakest), never]
