"""What the playground says about a training, and about the model in view."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from pla_flow import KeptModel, dense
from pla_flow.toolkit import counted
from pla_flow_plugins.reporters.training.frames import PlaybackFrame
from pla_flow_plugins.separability.verdict import Verdict, decide_separability, decide_through_origin

_HOPELESS_UPDATES = 1e7  # above this bound on the updates, a higher limit is not good advice
_MOST_KERNELS = 12


class Said(NamedTuple):
    kind: Literal["separated", "training", "stopped", "impossible", "wrong"]
    text: str
    rows: tuple[int, ...] = ()  # the points that prove it


class Offer(NamedTuple):
    """Settings for one click. The engine tries them, and offers the first that gets every point right."""

    label: str
    use: str
    options: dict[str, Any]


def outcome_of(kept: KeptModel) -> str:
    fit = kept.fit
    if isinstance(margin := fit.details.get("margin"), float):
        return f"The margin is {margin:.4g}: that is the distance to the nearest points."
    if not fit.updates and not fit.epochs:
        return "This trainer finds its model at once, with no updates."
    work = f"{counted(fit.updates, 'update')} in {counted(fit.epochs, 'epoch')}"
    if fit.converged:
        return f"Converged after {work}."
    if cycle := fit.details.get("cycle"):
        return f"Stopped after {work}. It cycles every {counted(cycle['updates'], 'update')}, so it never converges."
    return f"Stopped after {work}."


class Verdicts:
    def __init__(self, final: PlaybackFrame) -> None:
        self._final = final
        self._kept = kept = final.sample.kept
        self._through_origin = not kept.trainer.has_bias()
        # A kernel or a vote can bend the boundary, so what is true of lines says nothing about it.
        self._is_linear = kept.fit.model.as_linear() is not None
        self._line = "straight line" if final.view.flat else "boundary from these transforms"
        if self._through_origin and final.view.flat:
            self._line += " through the origin"

    @cached_property
    def _separability(self) -> Verdict:
        decide = decide_through_origin if self._through_origin else decide_separability
        return decide(self._kept.train.against_rest(1))

    @cached_property
    def _twins(self) -> tuple[int, ...]:
        """Two points of different classes at the same place, if there are any."""
        points = self._final.sample.points
        first_at: dict[tuple[float, ...], int] = {}
        for row, place in enumerate(dense(points.raw).tolist()):
            first = first_at.setdefault(tuple(place), row)
            if points.y[first] != points.y[row]:
                return first, row
        return ()

    def about(self, frame: PlaybackFrame) -> Said:
        train = self._kept.train
        indices, scores = self._kept.classify(train, frame.model)
        if not (errors := int(np.count_nonzero(indices != train.y))):
            return Said("separated", self._all_right(frame, ties=int(np.count_nonzero(scores == 0))))
        wrong = f"{errors} of the {len(train)} points {'is' if errors == 1 else 'are'} wrong."
        if frame.update:
            wrong = f"After update {frame.update.number:,}, {wrong}"
        if self._twins:
            why = "The 2 marked points are in the same place but in different classes, so no boundary separates them."
            return Said("impossible", f"{wrong} {why}", self._twins)
        if self._is_linear and (witness := self._separability.witness):
            rows = tuple(witness.rows.tolist())
            marked = "get the marked point right" if len(rows) == 1 else f"separate the {len(rows)} marked points"
            return Said("impossible", f"{wrong} No {self._line} can {marked}, so more training cannot help.", rows)
        if frame.update:
            return Said("training", wrong)
        if self._is_linear and self._separability.separable:
            return Said("stopped", f"{wrong} A {self._line} can separate them all, but {self._why_not_found()}")
        return Said("wrong", f"{wrong} Longer training, or a boundary that bends more, may get them all right.")

    def _all_right(self, frame: PlaybackFrame, ties: int) -> str:
        count = len(self._kept.train)
        if ties:
            return f"No point is wrong, but {ties} of the {count} {'lies' if ties == 1 else 'lie'} on the boundary."
        shape = "straight line" if frame.view.flat and frame.model.as_linear() else "curved boundary"
        return f"{'Both' if count == 2 else f'All {count}'} points are right. This {shape} separates the two classes."

    def _why_not_found(self) -> str:
        kept = self._kept
        if not kept.trainer.finds_any_separator() or kept.trainer.returned_name() == "mean":
            return "this trainer does not promise to find one."
        stopped = "training stopped before it found one."
        if (self._separability.mistake_bound or math.inf) > _HOPELESS_UPDATES:
            return f"{stopped} It needs very long when the gap is narrow, or the points are far from (0, 0)."
        limit = str(kept.fit.stop)
        return f"{stopped} Allow more {limit.removeprefix('max_')}." if limit.startswith("max_") else stopped

    def offers(self) -> Iterator[Offer]:
        """Suggest settings that may get every point right, the simplest first."""
        kind = self.about(self._final).kind
        if kind == "stopped":
            yield Offer("Find it with max_margin", "max_margin", {})
        elif kind != "separated" and not self._twins:
            for options in self._kernels():
                yield Offer("Try a curved boundary", "dual", options | {"max_epochs": 200})

    def _kernels(self) -> Iterator[dict[str, Any]]:
        """A larger `gamma` lets `rbf` bend more. The first suits the spread of the points, whatever their units."""
        yield {"kernel": "poly"}
        if not (spread := float(dense(self._kept.train.X).var(axis=0).sum())):
            return
        for power in range(_MOST_KERNELS):
            yield {"kernel": "rbf", "gamma": float(f"{2 * 4**power / spread:.1g}")}
