import logging
from typing import ClassVar

from pla_flow import Context, DataError, Dataset, Fit, LinearModel, Model, Trainer
from pla_flow.toolkit import listing
from pla_flow_plugins.separability.verdict import decide_separability


class MaxMargin(Trainer, name="max_margin"):
    """The separator with the widest margin, the constant input counted as a feature. It fails if there is none."""

    sparse: ClassVar[bool] = True

    def fit(self, data: Dataset, context: Context) -> Fit[Model]:
        verdict, (negative, positive) = decide_separability(data), data.class_names
        if verdict.witness:
            raise DataError(
                f"no hyperplane separates {positive!r} from {negative!r}: in {data.source.name}, the classes overlap "
                f"at {data.source.unit}s {listing(data.rows[verdict.witness[0]])}. Use `rcd` or `averaged`."
            )
        if verdict.separator is None:
            raise DataError(f"found no separator of {positive!r} from {negative!r}: {verdict.doubt}.")
        if not verdict.widest:
            logging.getLogger("plaflow").warning(
                "max_margin: the features' scales differ too much to be sure of the widest margin. Add `standardize`."
            )
        details = {"margin": verdict.margin, "widest": verdict.widest}
        return Fit(LinearModel(verdict.separator[:-1], verdict.separator[-1]), details=details)
