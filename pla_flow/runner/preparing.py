"""Fits the coding and transforms on the training rows, and applies them to both parts."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass

from pla_flow.core.components import Transform
from pla_flow.core.context import Context
from pla_flow.core.dataset import Dataset
from pla_flow.core.errors import StepError, blame
from pla_flow.core.layout import Layout
from pla_flow.core.predictor import Preparation, require_finite, transformed
from pla_flow.core.stored import FittedTransform

_WAY_OUT = "Fill such cells with `transform: impute`, or leave their rows out with `drop_missing: true` under `load`."


@dataclass(frozen=True)
class Prepared:
    raw_train: Dataset
    raw_test: Dataset | None
    train: Dataset
    test: Dataset | None
    preparation: Preparation


def prepare(
    raw_train: Dataset,
    raw_test: Dataset | None,
    how: Sequence[Transform] | Preparation,
    context_for: Callable[[str], Context],
) -> Prepared:
    """`how` is the transforms to fit, or a saved model's preparation to reuse."""
    if isinstance(how, Preparation):
        preparation, train = how, how.apply(raw_train)
    else:
        layout = Layout.of(raw_train)
        train, fitted = layout.encode(raw_train), []
        for position, transform in enumerate(how):
            fitted.append(fit_transform(transform, train, context_for(f"transform {position}")))
            train = transformed(train, fitted[-1])
        preparation = Preparation(layout, fitted)
    require_finite(train, _WAY_OUT)
    if test := raw_test and preparation.apply(raw_test):
        require_finite(test, _WAY_OUT)
    return Prepared(raw_train, raw_test, train, test, preparation)


def fit_transform(transform: Transform, data: Dataset, context: Context) -> FittedTransform:
    with blame(transform):
        fitted = copy(transform).fit(data, context)
    if not isinstance(fitted, FittedTransform):
        raise StepError(f"{transform} returned {type(fitted).__name__}. Its `fit` must return a FittedTransform.")
    return fitted
