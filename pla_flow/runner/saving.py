"""Makes sure that a plugin's model will predict the same once it is saved and loaded."""

import numpy as np

from pla_flow.core.dataset import Dataset
from pla_flow.core.errors import StepError, describe_crash
from pla_flow.core.model import OneVsRest
from pla_flow.core.predictor import Predictor, Preparation

_WAY_OUT = "Declare all that it needs as typed fields (numbers, text, lists, arrays), or give it to_json and from_json."


def check_saving(predictor: Predictor, raw: Dataset) -> None:
    model, layout, transforms = predictor.model, predictor.preparation.layout, predictor.preparation.transforms
    classes = {type(part) for part in (*(model.models if isinstance(model, OneVsRest) else [model]), *transforms)}
    if not (theirs := sorted(cls.__name__ for cls in classes if not cls.__module__.startswith("pla_flow"))):
        return
    rows = raw.take(np.arange(0, len(raw), 1 + len(raw) // 50))
    before, which = predictor.classify(rows)[1], " or ".join(theirs)
    try:
        preparation = Preparation(layout, [transform.through_json() for transform in transforms])
        after = Predictor(model.through_json(), preparation, predictor.classes).classify(rows)[1]
    except Exception as error:
        raise StepError(f"{which} cannot be saved and loaded. {_WAY_OUT}\n{describe_crash(error)}") from error
    if before.shape != after.shape or not np.allclose(before, after, rtol=1e-5, atol=1e-9 * np.abs(before).max()):
        raise StepError(f"{which} scores differently once it is saved and loaded. {_WAY_OUT}")
