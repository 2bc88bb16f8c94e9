"""A Predictor as strict JSON, with everything needed to predict from a raw file."""

import json
from dataclasses import asdict
from functools import cache
from typing import Any

import numpy as np

from pla_flow.cells.spec import ColumnSpec, Kind
from pla_flow.components.curve import Curve
from pla_flow.components.decision import Decision
from pla_flow.components.fitted import FittedTransform, Preparation
from pla_flow.components.model import Model
from pla_flow.components.registry import Registry
from pla_flow.components.stored import Stored
from pla_flow.data.labels import class_values, label_type_of
from pla_flow.data.ranges import ColumnRange
from pla_flow.data.rows import Layout
from pla_flow.data.schema import Schema
from pla_flow.data.table import Table
from pla_flow.errors import StepError, WorkflowError, describe_crash
from pla_flow.model.predictor import Predictor
from pla_flow.model.training import OneVsRest
from pla_flow.text.formats import json_line

MODEL_FORMAT = 3

_SCHEMA = ("features", "categories", "label", "columns", "named", "texts", "dates")
_WAY_OUT = "Declare all that it needs as typed fields (numbers, text, lists, arrays), or give it to_json and from_json."


class DenseOneHot(FittedTransform, name="dense_one_hot"):
    """In format 1, every transform got the categories as dense columns. This step makes them so."""

    def apply(self, X: Any) -> Any:
        return X

    def curves(self, width: int) -> list[tuple[int, Curve]]:
        return [(at, Curve.line(1)) for at in range(width)]

    def keeps_units(self) -> bool:
        return True


def model_document(predictor: Predictor, registry: Registry) -> dict[str, Any]:
    schema = predictor.preparation.schema
    settings_of = cache(ColumnSpec.settings)  # a wide table's columns share a few specs
    return {
        "format": MODEL_FORMAT,
        "classes": list(predictor.class_names),
        **{key: getattr(schema, key) for key in _SCHEMA},
        "specs": {name: settings_of(spec) for name, spec in schema.specs.items()},
        "label_spec": schema.label_spec and schema.label_spec.settings(),
        "label_type": label_type_of(predictor.classes) or schema.label_type,
        "layout": asdict(schema.layout),
        "fewest_rows": schema.fewest_rows,
        **({"has_sequences": True} if schema.has_sequences else {}),
        "loader": predictor.loader,
        "transforms": [_entry(transform, registry) for transform in predictor.preparation.transforms],
        "model": _entry(predictor.model, registry),
        "decision": predictor.decision.settings(),
        "ranges": dict(predictor.ranges),
        "predicted_shares": list(predictor.predicted_shares),
    }


def predictor_from(document: dict[str, Any], registry: Registry) -> Predictor:
    """Load a model. Its types must be in the registry, because a model file must never cause an import."""
    transforms = [_restored(entry, FittedTransform.kind, registry) for entry in document["transforms"]]
    if document["format"] == 1:
        document = _from_format_1(document)
        transforms[:0] = [DenseOneHot()] if document["categories"] and transforms else []
    if document["format"] == 2:
        document = _from_format_2(document)
    schema = Schema(
        **{key: document[key] for key in _SCHEMA},
        specs={name: ColumnSpec.of(settings) for name, settings in document["specs"].items()},
        layout=Layout(**document["layout"]),
        label_spec=document["label_spec"] and ColumnSpec.of(document["label_spec"]),
        label_type=document["label_type"],
        fewest_rows=document.get("fewest_rows", 1),
        has_sequences=document.get("has_sequences", False),
    )
    model = _restored(document["model"], Model.kind, registry)
    classes = class_values(document["classes"], schema.label_type)
    decision = Decision(**document["decision"])
    ranges = {name: ColumnRange(*values) for name, values in document["ranges"].items()}
    shares = document.get("predicted_shares", [])
    return Predictor(model, Preparation(schema, transforms), classes, document["loader"], decision, ranges, shares)


def _from_format_1(document: dict[str, Any]) -> dict[str, Any]:
    """Format 1 spelt a number among categories by its value, and a unit in small letters. It listed no labels."""
    memory = {**document["memory"], "numbers_by_value": True}
    if not any(name.startswith("not ") for name in document["classes"]):
        memory["labels"] = document["classes"]
    return document | {"format": 2, "memory": memory, "texts": [], "decision": {}, "ranges": {}}


def _from_format_2(document: dict[str, Any]) -> dict[str, Any]:
    """Format 2 had no specs. It stored how to read cells in `memory`, and in the loader's options."""
    memory = document["memory"]
    shared = {key: document["loader"].get(key, []) for key in ("missing", "not_missing")}
    shared |= {"decimal": memory.get("decimal"), "by_value": bool(memory.get("numbers_by_value"))}

    def spec(name: str) -> dict[str, Any]:
        kind: Kind = "category" if name in document["categories"] else "text" if name in document["texts"] else "number"
        decimal = memory.get("decimals", {}).get(name, shared["decimal"])
        unit = memory.get("units", {}).get(name, "")
        return shared | {"kind": kind, "decimal": decimal, "unit": unit, "keeps_addresses": kind == "text"}

    label_spec = shared | {"kind": "category", "is_label": True, "values": memory.get("labels")}
    digests = memory.get("skipped", [])
    skipped = dict(zip(digests, memory.get("skipped_hints") or [""] * len(digests), strict=True))
    was_a_table = "decimal" in memory or document["categories"] or document["texts"]
    return document | {
        "dates": [],
        "specs": {name: spec(name) for name in document["features"]} if was_a_table else {},
        "label_spec": label_spec if "labels" in memory else None,
        "label_type": memory.get("label_type"),
        "layout": {"encoding": memory.get("encoding"), "separator": memory.get("separator"), "skipped": skipped},
    }


def _entry(thing: Stored, registry: Registry) -> dict[str, Any]:
    if isinstance(thing, OneVsRest):
        return {"type": thing.name, "models": [_entry(model, registry) for model in thing.models]}
    entry = _origin(type(thing), registry) | {"state": thing.to_json()}
    needs = [_origin(type(part), registry) | {"kind": part.kind} for part in thing.inner_components()]
    return entry | {"needs": needs} if needs else entry


def _origin(cls: Any, registry: Registry) -> dict[str, Any]:
    if (provider := registry.provider_of(cls)) is None:
        way_out = "List it in its plugin's plaflow_components or, in Python, under `plugins`."
        if not cls.name:
            way_out = f'Give it a name, as in class {cls.__name__}(..., name="my_name"). {way_out}'
        raise StepError(f"the {cls.kind} {cls.__name__} cannot be saved, because no plugin registers it. {way_out}")
    return {"type": cls.name, "plugin": provider.name, "local": provider.local is not None or cls in registry.given}


def _restored(entry: dict[str, Any], kind: str, registry: Registry) -> Any:
    if entry["type"] == OneVsRest.name:
        return OneVsRest([_restored(part, kind, registry) for part in entry["models"]])
    for need in (entry | {"kind": kind}, *entry.get("needs", ())):
        if need["type"] not in registry.names(need["kind"]):
            needed = f"the {need['kind']} {need['type']!r}"
            raise WorkflowError(f"this model needs {needed} from a plugin. {_way_to_get(need)}.")
    cls = registry.find(kind, entry["type"]).cls
    return cls.from_saved(entry["state"], lambda kind, name: registry.find(kind, name).cls)


def _way_to_get(entry: dict[str, Any]) -> str:
    plugin = entry["plugin"]
    if not entry["local"]:
        return f"Install {plugin}"
    if plugin.endswith(".py"):
        return f"Add `--plugin {plugin}`, with its path"
    return "Its class was given in Python: pass it to `load_model` under `plugins`, or in a file with `--plugin`"


def same_model(one: Model, other: Model) -> bool:
    def state(model: Model) -> Any:
        if isinstance(model, OneVsRest):
            return list(map(state, model.models))
        return model.name, json.loads(json_line(model.to_json()))

    return bool(state(one) == state(other))


def check_saving(predictor: Predictor, raw: Table) -> None:
    """Make sure, on some of the training rows, that a model will predict the same once it is saved and loaded."""
    rows = raw.sample(50)
    before = predictor.classify(rows)[1]
    parts: list[Any] = [*predictor.preparation.transforms, predictor.model]
    for position, part in enumerate(parts):
        name = type(part.models[0] if isinstance(part, OneVsRest) else part).__name__
        try:
            parts[position] = part.through_json()
            preparation = Preparation(predictor.preparation.schema, parts[:-1])
            after = Predictor(parts[-1], preparation, predictor.classes).classify(rows)[1]
        except Exception as error:
            raise StepError(f"{name} cannot be saved and loaded. {_WAY_OUT}\n{describe_crash(error)}") from error
        if before.shape != after.shape or not np.allclose(before, after, rtol=1e-5, atol=1e-9 * np.abs(before).max()):
            raise StepError(f"{name} scores differently once it is saved and loaded. {_WAY_OUT}")
