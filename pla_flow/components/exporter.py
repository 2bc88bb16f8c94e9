"""Writes a model in a form that runs without plaflow."""

from typing import Any, ClassVar

from pla_flow.components.bases import Component, unwritten


class Exporter(Component):
    """`export` gets a Predictor. Its `scorecards()` are the model by the user's own columns."""

    kind: ClassVar[str] = "exporter"
    method: ClassVar[str] = "export"

    @unwritten
    def export(self, model: Any) -> str | bytes:
        raise NotImplementedError
