"""The rows that the page judges a model on, and the user's own words for them."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pla_flow import Array, KeptModel, ScoredRows
from pla_flow.toolkit import confusion_cells, counted
from pla_flow_plugins.reporters.plotting.labels import label_name, told_apart

_RARE = 0.25  # of the rows


@dataclass(frozen=True)
class Judged:
    """The held-out rows of the first repeat, with those of all folds together. Without any, the training rows."""

    kept: KeptModel

    @cached_property
    def is_held_out(self) -> bool:
        return any(result["test"] for result in self.kept.results)

    @property
    def noun(self) -> str:
        return "held-out row" if self.is_held_out else "training row"

    @cached_property
    def label(self) -> str:
        return label_name(self.kept)

    @cached_property
    def classes(self) -> list[str]:
        return told_apart(self.kept.train.class_names, 60)

    @cached_property
    def confusion(self) -> Counter[tuple[int, int]]:
        """The stored number of rows for each true and predicted class."""
        cells = Counter[tuple[int, int]]()
        for result in self.kept.results:
            for true, given, count in confusion_cells(result["test"] or result["train"]):
                cells[true, given] += count
        return cells

    @cached_property
    def sizes(self) -> list[int]:
        sizes = [0] * len(self.classes)
        for (true, _), count in self.confusion.items():
            sizes[true] += count
        return sizes

    @property
    def total(self) -> int:
        return self.confusion.total()

    @cached_property
    def rare_class(self) -> int | None:
        """The smaller of two classes, if it is much smaller."""
        if len(self.classes) != 2:
            return None
        sizes = np.bincount(self.kept.train.y, minlength=2)
        return int(sizes.argmin()) if sizes.min() < _RARE * sizes.sum() else None

    @property
    def sought(self) -> int:
        """Which of two classes the reader wants to find: the rare one, or else the positive one."""
        return 1 if self.rare_class is None else self.rare_class

    @property
    def has_both_classes(self) -> bool:
        return len(self.classes) == 2 and all(self.sizes)

    @property
    def where(self) -> str:
        return f"where {self.label} is {self.classes[self.sought]}"

    @property
    def sought_rows(self) -> str:
        return f"{counted(self.sizes[self.sought], self.noun)} {self.where}"

    @cached_property
    def parts(self) -> list[ScoredRows]:
        """The scored rows. Each fold is a part, with a model of its own."""
        return list(self.kept.held_out()) if self.is_held_out else [self.kept.scored(self.kept.train)]

    @cached_property
    def y(self) -> Array:
        return np.concatenate([part.data.y for part in self.parts])

    @property
    def has_probabilities(self) -> bool:
        return all(part.decision.slope is not None for part in self.parts)

    @cached_property
    def values(self) -> Array:
        """Each row's probability, as `predict` gives it. For a model with none, each row's score."""
        if self.has_probabilities:
            return np.concatenate([part.decision.probability(part.scores) for part in self.parts])
        return np.concatenate([part.scores for part in self.parts])
