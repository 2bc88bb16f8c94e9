"""A component's help, options and example, taken from its class."""

import inspect
import json
from typing import Any, NamedTuple

from pla_flow.components.bases import Component
from pla_flow.components.registry import KINDS
from pla_flow.workflow.paths import SECTIONS

_OPENING = """\
# Components

`plaflow plugins --markdown` makes this page, and `plaflow plugins NAME` prints one entry. The components for
teaching give a textbook's data, rules and pictures. Those for real data are the ones to try first on your own file.
A workflow may mix both.

| Kind | For real data | For teaching |
|---|---|---|"""
_LEADERS = ("csv", "pla", "metrics")
_TYPE_WORDS = {"string": "text", "integer": "whole number", "boolean": "true | false", "object": "mapping"}


class Option(NamedTuple):
    name: str
    type: str
    default: str
    meaning: str


def help_of(cls: type[Component]) -> str:
    return inspect.cleandoc(cls.__doc__ or "")


def options_of(cls: type[Component]) -> list[Option]:
    schema = cls.model_json_schema()
    options = []
    for name in _option_names(cls):
        about = schema["properties"][name]
        if cls.model_fields[name].is_required():
            default = "required"
        elif about.get("default") is None:
            default = "optional"
        else:
            default = f"default {_as_yaml(about['default'])}"
        options.append(Option(name, _type_of(about, schema), default, about.get("description", "")))
    return options


def example_of(cls: type[Component]) -> str:
    """Give a workflow line that sets the required options, and the first few that have a default."""
    values = {}
    for name in _option_names(cls):
        field = cls.model_fields[name]
        if field.is_required():
            values[name] = _as_yaml(field.examples[0]) if field.examples else "..."
        elif len(values) < 2 and isinstance(field.default, str | float | int) and field.default:
            values[name] = _as_yaml(field.default)
    if cls.kind == "exporter":
        return f"plaflow export RUN --to {cls.name}"
    step = ", ".join([f"use: {cls.name}", *(f"{name}: {value}" for name, value in values.items())])
    step = f"{{{step}}}" if values else cls.name
    return f"train: {{use: dual, kernel: {step}}}" if cls.kind == "kernel" else f"{SECTIONS[cls.kind]}: {step}"


def reference_page(classes: list[type[Component]]) -> str:
    """Give Markdown: an index, and then each kind's components for real data and those for teaching."""
    index, sections = [], []
    for kind in KINDS:
        of_kind = sorted((cls for cls in classes if cls.kind == kind), key=lambda cls: cls.name not in _LEADERS)
        real = [cls for cls in of_kind if not cls.for_teaching]
        teaching = [cls for cls in of_kind if cls.for_teaching]
        index.append(f"| {kind.title()}s | {_links(real)} | {_links(teaching)} |")
        explained_at = _first_with_each_option(of_kind)
        for purpose, group in ((" for real data" if teaching else "", real), (" for teaching", teaching)):
            if group:
                sections += ["", f"## {kind.title()}s{purpose}"]
            for cls in group:
                sections += _section(cls, explained_at)
    return "\n".join([_OPENING, *index, *sections])


def _links(classes: list[type[Component]]) -> str:
    return ", ".join(f"[{cls.name}](#{cls.name})" for cls in classes)


def _first_with_each_option(classes: list[type[Component]]) -> dict[Option, str]:
    """An option that components share is explained at the first one, and the others link to it."""
    return {option: cls.name for cls in reversed(classes) for option in options_of(cls)}


def _section(cls: type[Component], explained_at: dict[Option, str]) -> list[str]:
    rows = []
    shared: dict[str, list[str]] = {}
    for option in options_of(cls):
        if explained_at[option] == cls.name:
            rows.append(_table_row(option))
        else:
            shared.setdefault(explained_at[option], []).append(f"`{option.name}`")
    lines = ["", f"### {cls.name}", "", help_of(cls), "", f"    {example_of(cls)}"]
    if rows:
        lines += ["", "| Option | Type | Default | Meaning |", "|---|---|---|---|", *rows]
    for first, names in shared.items():
        lines += ["", f"As for [{first}](#{first}): {', '.join(names)}."]
    return lines


def _table_row(option: Option) -> str:
    cells = (f"`{option.name}`", option.type, option.default.removeprefix("default "), option.meaning)
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def _option_names(cls: type[Component]) -> list[str]:
    """Required options come first. Then come the component's own options, and then those that it inherits."""
    declared = [name for base in cls.__mro__ for name in inspect.get_annotations(base)]
    names = [name for name in dict.fromkeys(declared) if name in cls.model_fields]
    return sorted(names, key=lambda name: not cls.model_fields[name].is_required())


def _as_yaml(value: Any) -> str:
    return value if isinstance(value, str) and value.replace(".", "").isidentifier() else json.dumps(value)


def _type_of(about: dict[str, Any], schema: dict[str, Any]) -> str:
    if "$ref" in about:
        about = schema["$defs"][about["$ref"].rpartition("/")[2]]
    if "anyOf" in about:
        return " | ".join(_type_of(choice, schema) for choice in about["anyOf"] if choice.get("type") != "null")
    if "enum" in about or "const" in about:
        return " | ".join(map(_as_yaml, about.get("enum") or [about["const"]]))
    if "properties" in about:
        entries = [f"{name}: {_type_of(inner, schema)}" for name, inner in about["properties"].items()]
        return "{" + ", ".join(entries) + "}"
    if about.get("type") == "array":
        item = about.get("items") or about.get("prefixItems", [{}])[0]
        return f"[{_type_of(item, schema)}, ...]"
    kind = "path" if about.get("format") == "path" else about.get("type", "anything")
    return str(_TYPE_WORDS.get(kind, kind))
