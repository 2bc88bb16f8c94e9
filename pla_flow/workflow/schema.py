"""The JSON Schema of a workflow, from the same classes that validate it."""

from typing import Any

from pla_flow.components.bases import Options
from pla_flow.components.registry import Registry, added_metrics
from pla_flow.workflow.paths import SECTIONS
from pla_flow.workflow.reference import help_of
from pla_flow.workflow.sections import Bounds, Heading, Split

JsonSchema = dict[str, Any]


def workflow_schema(registry: Registry) -> JsonSchema:
    definitions: JsonSchema = {}

    def of(cls: type[Options], prefix: str = "") -> JsonSchema:
        schema = cls.model_json_schema(ref_template=f"#/$defs/{prefix}{{model}}")
        definitions.update({prefix + name: inner for name, inner in schema.pop("$defs", {}).items()})
        return _as_typed(schema)  # type: ignore[no-any-return]

    root = of(Heading)
    definitions["Select"]["properties"]["by"]["enum"] += added_metrics()
    for kind, section in SECTIONS.items():
        classes = registry.classes(kind).values()
        definitions[kind] = _step({cls: of(cls, f"{kind}.{cls.name}.") for cls in classes})
        step = {"$ref": f"#/$defs/{kind}"}
        root["properties"][section] |= step if kind == "loader" else _one_or_more(step)
    sections = {
        # Without `use`, the test rows come through the same loader.
        "test": {"anyOf": [{"$ref": "#/$defs/loader"}, {"type": "object", "not": {"required": ["use"]}}]},
        "plugins": _one_or_more({"type": "string"}),
        "split": of(Split),
        "sweep": {"type": "object", "additionalProperties": {"type": "array", "minItems": 1}},
        "require": {"type": "object", "additionalProperties": {"anyOf": [{"type": ["number", "boolean"]}, of(Bounds)]}},
    }
    for key, schema in sections.items():
        root["properties"][key] |= schema
    for key in root["properties"].keys() - {"load", "train"}:  # an empty key counts as absent
        root["properties"][key] = _or_null(root["properties"][key])
    head = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    about = {"title": "plaflow workflow", "description": "A plaflow workflow.", "required": ["load", "train"]}
    return head | root | about | {"$defs": definitions}


def _step(schemas: dict[Any, JsonSchema]) -> JsonSchema:
    names = {"anyOf": [{"const": cls.name, "description": help_of(cls)} for cls in schemas]}
    cases = []
    for cls, schema in schemas.items():
        schema["properties"] |= {"use": {}, "id": {"type": "string"}}
        cases.append({"if": {"properties": {"use": {"const": cls.name}}}, "then": schema})
    return {"anyOf": [names, {"type": "object", "required": ["use"], "properties": {"use": names}, "allOf": cases}]}


def _or_null(schema: JsonSchema) -> JsonSchema:
    about = {word: schema[word] for word in ("title", "description", "default") if word in schema}
    rules = {word: value for word, value in schema.items() if word not in about}
    return about | {"anyOf": [rules, {"type": "null"}]}


def _one_or_more(schema: JsonSchema) -> JsonSchema:
    return {"anyOf": [schema, {"type": "array", "items": schema}]}


def _as_typed(schema: Any) -> Any:
    """plaflow reads `positive: 5` as text, so an editor must not mark it as wrong."""
    if isinstance(schema, list):
        return list(map(_as_typed, schema))
    if not isinstance(schema, dict):
        return schema
    free_text = schema.get("type") == "string" and not {"enum", "const", "format"} & set(schema)
    typed = {key: _as_typed(value) for key, value in schema.items()}
    return typed | {"type": ["string", "number", "boolean"]} if free_text else typed
