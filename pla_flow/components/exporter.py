"""Writes a model in a form that runs without plaflow."""

from typing import Any, ClassVar

from pla_flow.components.bases import Component, unwritten
from pla_flow.errors import StepError, blame


class Exporter(Component):
    """`export` gets a Predictor. Its `scorecards()` are the model by the user's own columns."""

    kind: ClassVar[str] = "exporter"
    method: ClassVar[str] = "export"

    @unwritten
    def export(self, model: Any) -> str | bytes:
        raise NotImplementedError


def exported(exporter: Exporter, model: Any) -> str | bytes:
    with blame(exporter):
        content = exporter.export(model)
    if not isinstance(content, str | bytes):
        raise StepError(f"{exporter} returned {type(content).__name__}. Its `export` must return text or bytes.")
    return content
