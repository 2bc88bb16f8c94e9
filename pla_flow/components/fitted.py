"""What transforms learn, and the chain of them from loaded rows to features."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from pla_flow.components.curve import Curve
from pla_flow.components.model import LinearModel
from pla_flow.components.stored import Stored
from pla_flow.data.arrays import Array, Matrix
from pla_flow.data.dataset import ClassDataset
from pla_flow.data.features import features_of
from pla_flow.data.origin import Origin
from pla_flow.data.ranges import ColumnRange
from pla_flow.data.schema import Schema
from pla_flow.data.table import Table
from pla_flow.errors import StepError, blame


class FittedTransform(Stored):
    """What a transform learned from the training rows."""

    kind: ClassVar[str] = "fitted transform"
    # True if `apply` gets the number columns alone. Otherwise it gets categories too, one-hot coded and dense.
    numbers_only: ClassVar[bool] = False
    needs_sequences: ClassVar[bool] = False  # True if it reads the other rows of a row's sequence

    def apply(self, X: Matrix) -> Matrix:
        """Give the transformed rows, leaving `X` as it is."""
        raise NotImplementedError(f"{type(self).__name__} needs a method apply(self, X)")

    def names(self, feature_names: Sequence[str]) -> Sequence[str]:
        """Name the columns that `apply` gives. Override it if `apply` changes the columns."""
        return feature_names

    def as_scaling(self) -> tuple[Array | float, Array | float] | None:
        """Give the centre and the scale, if it turns each number x into (x - centre) / scale."""
        return None

    def curves(self, width: int) -> list[tuple[int, Curve]] | None:
        """For each output column, say which of the `width` input columns it comes from, and by which curve.

        Give None if it mixes columns, or turns categories into numbers. Its model then cannot be explained.
        """
        if (scaling := self.as_scaling()) is None or not self.numbers_only:
            return None
        centres, scales = (np.broadcast_to(part, width).tolist() for part in scaling)
        return [(at, Curve.line(1 / scales[at], centres[at])) for at in range(width)]

    def date_parts(self) -> Mapping[Origin, ColumnRange] | None:
        """If it only replaces dates with their parts, give each new column and what it held in training."""
        return None

    def takes_one_hot_columns(self) -> bool:
        return not self.numbers_only and type(self).apply_to_table is FittedTransform.apply_to_table

    def keeps_units(self) -> bool:
        """Whether its output has the units of its input, or products of those units."""
        return False

    def apply_to_table(self, table: Table) -> Table:
        """Transform typed columns. Override it, and not `apply`, to act on categories."""
        table = table if self.numbers_only else table.all_as_numbers()
        if not table.number_names:
            return table
        X = self.apply(table.numbers.whole())
        names = self.names(table.number_names)
        if (shape := getattr(X, "shape", None)) != (len(table), len(names)):
            raise StepError(
                f"{type(self).__name__}.apply must return an array of {len(table)} rows and {len(names)} "
                f"columns, not {shape or type(X).__name__}. If it changes the columns, give it a method `names`."
            )
        return table.with_numbers(features_of(X), names)


def transformed(table: Table, transform: FittedTransform) -> Table:
    with blame(f"the transform {type(transform).__name__}"):
        return transform.apply_to_table(table)


@dataclass(frozen=True)
class Preparation:
    """Turns loaded rows into the numbers that a trainer sees. It is learned from the training rows."""

    schema: Schema
    transforms: Sequence[FittedTransform] = ()

    def apply(self, table: Table) -> ClassDataset:
        return self.transformed(self.schema.align(table)).dataset()

    def transformed(self, table: Table) -> Table:
        """Apply the transforms to a table that comes from `Schema.align`."""
        for transform in self.transforms:
            table = transformed(table, transform)
        return table

    def unscaled(self, model: LinearModel, number_places: Array) -> tuple[LinearModel, bool]:
        """Undo the scaling at the end of the chain. Also say whether the model is then in the user's own units."""
        weights = model.weights.copy()
        bias = model.bias
        left = list(self.transforms)
        while left and (scaling := left[-1].as_scaling()):
            centre, scale = scaling
            weights[..., number_places] /= scale
            bias = bias - (weights[..., number_places] * centre).sum(axis=-1)
            left.pop()
        return LinearModel(weights, bias, model.tie), all(transform.keeps_units() for transform in left)
