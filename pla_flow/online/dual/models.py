"""The models that score with a kernel."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from pla_flow.compiling import jit
from pla_flow.compiling.vectors import STRIP
from pla_flow.components.kernel import Kernel
from pla_flow.components.model import Model
from pla_flow.data.arrays import Array, Matrix, row_blocks
from pla_flow.data.features import Features, features_of
from pla_flow.online.dual.products import Sources, Targets, add_updates
from pla_flow.online.dual.values import RunnableKernel, as_rows
from pla_flow.online.kernel_option import BESIDE, as_step
from pla_flow.online.returns.batch_scores import floor_for
from pla_flow.system.limits import cores

_BLOCK_CELLS = 1 << 16
_FEWEST_BLOCK_ROWS = 11 * STRIP  # not a power of two, or all lines of values would share one place in the CPU's cache
_THREADS_FROM_WORK, _MOST_THREADS = 50_000_000, 4


class _Support(NamedTuple):
    rows: Sources  # the different support rows of some models
    lines: list[Array]  # for each model, the places of its own among them


class KernelModel(Model, name="kernel"):
    """A row's score is the sum, over the support rows in order, of coefficient times kernel, plus the bias."""

    support: Array
    coefficients: Array
    bias: float
    kernel: Kernel
    tie: str

    def __post_init__(self) -> None:
        self._joined: tuple[list[KernelModel], int, _Support] | None = None

    def decision_function(self, X: Matrix) -> Array:
        return self.score_features(features_of(X))

    def score_features(self, features: Features) -> Array:
        return _scores([self], _joined_support([self], features.shape[1]), features)[:, 0]

    def score_with(self, others: Sequence[Model], features: Features) -> Array:
        alike = [model for model in others if isinstance(model, KernelModel) and model.kernel == self.kernel]
        if len(alike) < len(others):
            return super().score_with(others, features)
        models, width = [self, *alike], features.shape[1]
        if self._joined is None or self._joined[:2] != (alike, width):  # joining takes as long as scoring 500 rows
            self._joined = alike, width, _joined_support(models, width)
        return _scores(models, self._joined[2], features)

    def scores_from(self, values: Array, lines: Array) -> Array:
        """Score some rows. `values[lines[i]]` has their kernel values with the support row i."""
        sums = np.zeros(values.shape[1])
        add = add_updates.sized(len(lines) * len(sums))
        add(values, lines, np.array(self.coefficients, float), np.zeros(len(sums), int), sums)
        return sums + self.bias

    def constant_term(self) -> float | None:
        return self.bias

    def tie_is_positive(self) -> bool:
        return self.tie == "positive"

    def inner_components(self) -> list[Any]:
        return [self.kernel]

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"kernel": as_step(self.kernel)}

    @classmethod
    def from_saved(cls, state: dict[str, Any], find: Callable[[str, str], Any]) -> Self:
        step = state["kernel"]
        if isinstance(step, str):  # formats 1 and 2 had the options of all kernels beside the name
            step = {"use": step} | {name: state[name] for name in find(Kernel.kind, step).model_fields}
            state = {name: value for name, value in state.items() if name not in BESIDE}
        options = {name: value for name, value in step.items() if name != "use"}
        return cls.from_json(state | {"kernel": find(Kernel.kind, step["use"]).model_validate(options)})


class VotedKernelModel(KernelModel, name="voted_kernel"):
    """Update k added the support row `order[k]` times `coefficients[k]`."""

    order: Array
    counts: Array
    x0: float

    def scores_from(self, values: Array, lines: Array) -> Array:
        floor, count = floor_for(self.tie), values.shape[1]
        steps, counts = np.array(self.coefficients, float), np.array(self.counts, float)
        biases = np.cumsum(steps * self.x0) * self.x0
        votes = np.full(count, counts[0] if floor < 0 else -counts[0])
        add = _add_votes.sized(2 * len(steps) * count)
        add(values, lines[self.order.astype(int)], steps, biases, counts[1:], floor, np.zeros(count), votes)
        return votes

    def constant_term(self) -> None:
        return None


@jit.Loop
def _add_votes(
    values: Array, lines: Array, steps: Array, biases: Array, counts: Array, floor: float, sums: Array, votes: Array
) -> None:
    """Each voter differs from the one before by one update, so one running sum for each row serves them all."""
    for u in range(len(steps)):
        line, step, bias, count = lines[u], steps[u], biases[u], counts[u]
        for k in range(len(sums)):
            total = sums[k] = sums[k] + step * values[line, k]
            votes[k] += count if total + bias > floor else -count


def _scores(models: list[KernelModel], joined: _Support, features: Features) -> Array:
    """Give a column for each model. A support row that several of them have gets its kernel values only once."""
    count, width = features.shape
    support, lines = joined
    kernel, points = RunnableKernel(models[0].kernel), np.arange(len(support.X))
    scores = np.empty((count, len(models)))

    def score(rows: slice) -> None:
        targets = as_rows(features.part(rows))
        values = kernel.values(support, points, Targets(targets))
        with np.errstate(over="ignore", invalid="ignore"):
            for at, model in enumerate(models):
                scores[rows, at] = model.scores_from(values, lines[at])
        if np.isnan(targets.min(initial=0)):  # a product with 0 is left out, which could hide a gap
            scores[rows][np.isnan(targets).any(axis=1)] = np.nan

    work = count * len(support.X) * (width + 8)
    _add_votes.sized(work)  # decide on compiling by all the work, and not by that of one block
    size = max(_FEWEST_BLOCK_ROWS, _BLOCK_CELLS // max(1, len(support.X), width) // STRIP * STRIP)
    blocks = row_blocks(count, 1, size)
    if work < _THREADS_FROM_WORK or count <= size:
        list(map(score, blocks))
    else:
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(min(cores(), _MOST_THREADS)) as pool:
            list(pool.map(score, blocks))
    return scores


def _joined_support(models: list[KernelModel], width: int) -> _Support:
    for model in models:
        if len(model.support) and model.support.shape[1] != width:
            raise ValueError(f"the model takes {model.support.shape[1]} features, not {width}")
    supports = [as_rows(model.support.reshape(len(model.support), width)) for model in models]
    if len(models) == 1:
        return _Support(Sources(supports[0]), [np.arange(len(supports[0]))])
    places: dict[bytes, int] = {}
    lines = [np.array([places.setdefault(row.tobytes(), len(places)) for row in rows], int) for rows in supports]
    return _Support(Sources(np.frombuffer(b"".join(places)).reshape(len(places), width)), lines)
