"""What a component is told at each call: the seed, the stage, and what plaflow needs from it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from zlib import crc32

import numpy as np

from pla_flow.components.history import Detail
from pla_flow.components.model import Model
from pla_flow.data.arrays import Array
from pla_flow.data.feature_columns import FeatureColumn
from pla_flow.data.schema import Schema


def _nothing(*_: float) -> None:
    pass


@dataclass
class Context:
    """What a component gets beside its data."""

    seed: int = 0
    repeat: int = 0
    stage: str = "train"
    fold: int | None = None
    history: Detail = "none"  # how much of a trainer's history the reporters need
    mistake_curve: bool = False  # whether they need its running count of mistakes
    like: Schema | None = None  # for a loader of test or new rows: what the training data looked like
    labelled: bool = True  # False when rows are loaded to be predicted: drop none, and read no labels
    as_text: tuple[str, ...] = ()  # for a loader: columns that a transform will cut into words
    as_dates: tuple[str, ...] = ()  # for a loader: columns that a transform needs as dates
    carried: tuple[str, ...] = ()  # for a loader: columns whose text goes to RowInfo.cells, and that are no features
    # For a trainer: gives the columns that its features come from.
    columns: Callable[[], list[FeatureColumn]] = list
    start: Model | None = None  # for a trainer that continues: the model to continue from
    resume: Any = None  # and, in `partial_fit`, the `checkpoint` of the Fit that made it
    same_rows: bool = False  # in `partial_fit`: whether every call so far was given these same rows
    is_stream: bool = False  # in `partial_fit`: whether each row is visited once, in the order given
    used_rows: Array | None = None  # marks the training rows that a trainer gets, if some have weight 0
    trials: int = 1  # how many trials the run has, so that a trainer can tell whether compiling pays
    shared: dict[str, Any] | None = None  # under one-vs-rest: one dict for the fits of all classes, to share work
    progress: Callable[[float], None] = _nothing  # call it now and then with the share of the work done
    check_rows: Callable[[], None] = _nothing  # refuses missing cells, if that has not been done yet
    fetched: dict[Any, Any] | None = None  # for a loader: a place to keep its rows, if later calls need the same ones

    @property
    def carried_for(self) -> str:
        """The option that asked for the `carried` columns, for messages."""
        if not self.labelled:
            return "--keep"
        return "--by" if self.stage == "test" else "split"

    @cached_property
    def rng(self) -> "np.random.Generator":
        """The one source of randomness. A loader that uses it is run afresh in each repeat."""
        stream = (self.repeat, crc32(self.stage.encode()), 0 if self.fold is None else self.fold + 1)
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=stream))

    @property
    def used_rng(self) -> bool:
        return "rng" in vars(self)
