import logging
import math
from contextlib import suppress
from typing import ClassVar

from pla_flow import Context, DataError, Dataset, Fit, LinearModel, Model, Trainer
from pla_flow.toolkit import listing
from pla_flow_plugins.separability.solver import hard_margin
from pla_flow_plugins.separability.verdict import decide_separability


class MaxMargin(Trainer, name="max_margin"):
    """The hard-margin support vector machine: the separator furthest from every row. It fails if there is none.

    The nearest rows score -1 and +1.
    """

    for_teaching = True
    sparse: ClassVar[bool] = True

    def fit(self, data: Dataset, context: Context) -> Fit[Model]:
        verdict = decide_separability(data)
        negative, positive = data.class_names
        if verdict.witness:
            raise DataError(
                f"no hyperplane separates {positive!r} from {negative!r}: in {data.source.name}, the classes overlap "
                f"at {data.source.unit}s {listing(data.rows[verdict.witness[0]])}. Use `pegasos` or `rcd`."
            )
        if verdict.separator is None:
            raise DataError(f"found no separator of {positive!r} from {negative!r}: {verdict.doubt}.")
        separator = LinearModel(verdict.separator[:-1], verdict.separator[-1])
        if data.y.min() == data.y.max():  # with one class, no separator is the widest
            return Fit(separator, details={"margin": verdict.margin, "widest": False})
        widest = None
        with suppress(RuntimeError, ValueError):  # the solver gave up
            widest = hard_margin(data, verdict.separator[:-1])
        if widest is None:
            logging.getLogger("plaflow").warning(
                "max_margin: the features' scales differ too much to be sure of the widest margin. Add `standardize`."
            )
        model = widest or separator
        margin = (model.score_features(data.features) * data.y).min() / math.hypot(*model.weights)
        return Fit(model, details={"margin": float(margin), "widest": widest is not None})
