"""What the playground says about a training, and about the model in view."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from pla_flow import Dataset, FittedTransform, KeptModel, Trainer, dense
from pla_flow.toolkit import counted
from pla_flow_plugins.reporters.fits import work_of
from pla_flow_plugins.reporters.training.frames import PlaybackFrame
from pla_flow_plugins.separability.verdict import SeparabilityVerdict, decide_separability, decide_through_origin

_MOST_UPDATES_TO_ADVISE = 1e7  # above this bound on the updates, a higher limit is not good advice
_MOST_GAMMAS = 16


class Offer(NamedTuple):
    """Settings for one click. The engine tries them, and offers the first that gets every point right."""

    label: str
    use: str
    options: dict[str, Any]


class ShownVerdict(NamedTuple):
    kind: Literal["separated", "training", "stopped", "impossible", "wrong"]
    text: str
    rows: tuple[int, ...] = ()  # the points that prove it
    offers: tuple[Offer, ...] = ()


def outcome_of(kept: KeptModel) -> str:
    fit = kept.fit
    if isinstance(margin := fit.details.get("margin"), float):
        return f"The margin is {margin:.4g}: that is the distance to the nearest points."
    if not fit.updates and not fit.epochs:
        return "This trainer finds its model at once, with no updates."
    work = work_of(fit)
    if fit.converged:
        return f"Converged after {work}."
    if cycle := fit.details.get("cycle"):
        return f"Stopped after {work}. It cycles every {counted(cycle['updates'], 'update')}, so it never converges."
    return f"Stopped after {work}."


class VerdictWriter:
    """Gives verdicts on the models of one set of points. `data` is after the transforms, with labels -1 and +1."""

    def __init__(self, trainer: Trainer, data: Dataset, transforms: Sequence[FittedTransform]) -> None:
        self._trainer, self._data = trainer, data
        self._is_flat = all(transform.as_scaling() for transform in transforms)
        self._line = "straight line" if self._is_flat else "boundary from these transforms"
        if self._is_flat and not trainer.has_bias():
            self._line += " through the origin"

    @cached_property
    def _separability(self) -> SeparabilityVerdict:
        decide = decide_separability if self._trainer.has_bias() else decide_through_origin
        return decide(self._data)

    @cached_property
    def _coinciding(self) -> tuple[int, ...]:
        """Two points of different classes with the same features, if there are any."""
        classes = self._data.y.tolist()
        first_at: dict[tuple[float, ...], int] = {}
        for row, features in enumerate(dense(self._data.X).tolist()):
            first = first_at.setdefault(tuple(features), row)
            if classes[first] != classes[row]:
                return first, row
        return ()

    def why_impossible(self, *, is_linear: bool) -> ShownVerdict | None:
        """A kernel or a vote can bend the boundary. So what is true of lines matters only for a linear model."""
        if self._coinciding:
            text = "The 2 marked points have the same values but different classes, so no boundary separates them."
            return ShownVerdict("impossible", text, self._coinciding)
        if not is_linear or not (witness := self._separability.witness):
            return None
        rows = tuple(witness.rows.tolist())
        task = "get the marked point right" if len(rows) == 1 else f"separate the {len(rows)} marked points"
        return ShownVerdict("impossible", f"No {self._line} can {task}.", rows, self._kernels)

    def about(self, kept: KeptModel, frame: PlaybackFrame) -> ShownVerdict:
        count = len(self._data)
        is_linear = frame.model.as_linear() is not None
        if not (errors := frame.errors):
            scores = kept.classify(kept.train, frame.model)[1]
            if ties := int(np.count_nonzero(scores == 0)):
                return ShownVerdict(
                    "separated", f"No point is wrong, but the boundary touches {counted(ties, 'point')}."
                )
            everything = "Both" if count == 2 else f"All {count}"
            shape = "straight line" if is_linear and self._is_flat else "boundary"
            return ShownVerdict("separated", f"{everything} points are right. This {shape} separates the two classes.")

        wrong = f"{errors} of the {count} points {'is' if errors == 1 else 'are'} wrong."
        if frame.update:
            wrong = f"After update {frame.update.number:,}, {wrong}"
        if impossible := self.why_impossible(is_linear=is_linear):
            return impossible._replace(text=f"{wrong} {impossible.text}")
        if frame.update:
            return ShownVerdict("training", wrong)
        if is_linear and self._separability.separable:
            text = f"{wrong} A {self._line} can separate them all, but {self._why_not_found(kept)}"
            return ShownVerdict("stopped", text, offers=(Offer("Find it with max_margin", "max_margin", {}),))
        text = f"{wrong} Longer training, or a boundary that bends more, may get them all right."
        return ShownVerdict("wrong", text, offers=self._kernels)

    def _why_not_found(self, kept: KeptModel) -> str:
        if not self._trainer.finds_any_separator() or self._trainer.returned_name() == "mean":
            return "this trainer does not promise to find one."
        stopped = "training stopped before it found one."
        if (self._separability.mistake_bound or math.inf) > _MOST_UPDATES_TO_ADVISE:
            return f"{stopped} That takes very long if the gap is narrow, or the points are far from (0, 0)."
        limit = str(kept.fit.stop)
        return f"{stopped} Allow more {limit.removeprefix('max_')}." if limit.startswith("max_") else stopped

    @cached_property
    def _kernels(self) -> tuple[Offer, ...]:
        """The simplest comes first. A larger `gamma` bends more, and the smallest suits the spread of the points."""
        spread = float(dense(self._data.X).var(axis=0).sum()) or 1
        gammas = [float(f"{2 * 4**power / spread:.1g}") for power in range(_MOST_GAMMAS)]
        kernels: list[dict[str, Any]] = [{"kernel": "poly"}, *({"kernel": "rbf", "gamma": gamma} for gamma in gammas)]
        return tuple(Offer("Try a curved boundary", "dual", kernel | {"max_epochs": 200}) for kernel in kernels)
