"""Checks a node against typed options, and says what is wrong."""

import unicodedata
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args, get_origin

from pydantic import BaseModel, ValidationError

from pla_flow.components.bases import Options
from pla_flow.components.registry import Registry
from pla_flow.errors import blame
from pla_flow.system.paths import files_of, is_pattern, through_latest
from pla_flow.text.names import listing, suggestion
from pla_flow.workflow.nodes import Node, Place, Problems

Checked = TypeVar("Checked", bound=Options)
WithPaths = TypeVar("WithPaths", bound=BaseModel)
Keys = tuple[str | int, ...]  # the path from a node to a node inside it

_WANTS_TEXT = {"string_type", "path_type", "literal_error"}
_EXPECTED = {
    "float_parsing": "a number",
    "float_type": "a number",
    "int_parsing": "a whole number",
    "int_type": "a whole number",
    "int_from_float": "a whole number",
    "bool_parsing": "true or false",
    "bool_type": "true or false",
    "string_type": "text",
    "path_type": "a path",
    "list_type": "a list such as [a, b]",
    "tuple_type": "a list such as [a, b]",
    "dict_type": "a mapping of key: value",
    "model_type": "a mapping of key: value",
}


def check(
    cls: type[Checked],
    node: Node,
    path: str,
    problems: Problems,
    base: Path | None = None,
    registry: Registry | None = None,
) -> Checked | None:
    """Give the options in a mapping, or add what is wrong to `problems`. Relative paths start from `base`.

    The options' validators get `registry` as their context, to find a component that an option names.
    """
    values = node.plain()
    for key, item in node.entries.items():
        if key in cls.model_fields and isinstance(item.value, bool) and not _takes_bool(cls, key):
            values[key] = item.text  # otherwise `eta: true` would be read as 1
    options, errors = _attempt(cls, values, registry)
    if errors:
        # Where text is expected and a value looks like a number, use the text as it was typed.
        for error in errors:
            found, keys = _descend(node, error["loc"])
            if error["type"] in _WANTS_TEXT and keys and isinstance(found.value, int | float):
                _put(values, keys, found.text)
        options, errors = _attempt(cls, values, registry)
    for place, message in _messages(cls, node, path, errors):
        problems.add(place, message)
    if options is None or base is None:
        return options
    return _with_full_paths(options, node, path, problems, base)


def _attempt(cls: type[Checked], values: Any, registry: Registry | None) -> tuple[Checked | None, list[Any]]:
    with blame(f"checking the options of {cls.__name__}"):
        try:
            return cls.model_validate(values, context=registry), []
        except ValidationError as error:
            return None, error.errors(include_url=False)


def _types_in(annotation: Any) -> Iterator[Any]:
    yield annotation
    for inner in get_args(annotation):
        yield from _types_in(inner)


def _takes_bool(cls: type[Options], key: str) -> bool:
    return any(kind in (bool, Any, object, True) for kind in _types_in(cls.model_fields[key].annotation))


def _descend(node: Node, location: Keys) -> tuple[Node, Keys]:
    """Find the node at an error's location. Skip the parts of the location that name members of a union."""
    keys: list[str | int] = []
    for key in location:
        in_list = isinstance(node.value, list) and isinstance(key, int) and key < len(node.value)
        if in_list or key in node.entries:
            node = node.value[key]
            keys.append(key)
    return node, tuple(keys)


def _put(values: Any, keys: Keys, value: Any) -> None:
    for key in keys[:-1]:
        values = values[key]
    values[keys[-1]] = value


def _messages(cls: type[Options], node: Node, path: str, errors: list[Any]) -> Iterator[tuple[Place, str]]:
    expected: dict[Keys, list[str]] = {}
    reached = [_descend(node, error["loc"])[1] for error in errors]
    deeper = {keys[:length] for keys in reached for length in range(1, len(keys))}
    for error in errors:
        found, keys = _descend(node, error["loc"])
        if error["type"] == "extra_forbidden":
            yield found.start, _unknown(cls, path, keys)
        elif error["type"] == "missing":
            name = error["loc"][-1]
            lacking = "a value" if isinstance(name, int) else f"`{name}`"
            yield found.place, f"{_dotted(path, keys)}: {lacking} is missing. Add it."
        elif error["type"] == "value_error":
            yield found.place, f"{_dotted(path, keys)}: {error['ctx']['error']}"
        elif keys not in deeper:
            expected.setdefault(keys, []).append(_expectation(error))
    for keys, kinds in expected.items():
        found = _descend(node, keys)[0]
        message = f"{_dotted(path, keys)}: expected {' or '.join(dict.fromkeys(kinds))}, not {_shown(found)}."
        if keys:
            message += _hint(cls, str(keys[0]), found)
        yield found.place, message


def _expectation(error: Mapping[str, Any]) -> str:
    if error["type"] == "too_short":
        return f"a list of at least {error['ctx']['min_length']}"
    if error["type"] == "too_long":
        return f"a list of at most {error['ctx']['max_length']}"
    if error["type"] in _EXPECTED:
        return _EXPECTED[error["type"]]
    told = str(error["msg"]).removeprefix("Input should be ")
    return f"a number {told}" if told.startswith(("greater", "less")) else told


def _hint(cls: type[Options], key: str, found: Node) -> str:
    field = cls.model_fields.get(key)
    if field is None:
        return ""
    choices = [
        str(choice) for kind in _types_in(field.annotation) if get_origin(kind) is Literal for choice in get_args(kind)
    ]
    if near := suggestion(found.text or "", choices):
        return near
    default = None if field.is_required() else field.get_default()
    return f" For example, `{key}: {str(default).lower()}`." if isinstance(default, int | float) else ""


def _unknown(cls: type[Options], path: str, keys: Keys) -> str:
    for key in keys[:-1]:
        field = cls.model_fields.get(str(key))
        kinds = _types_in(field.annotation if field else None)
        cls = next((kind for kind in kinds if isinstance(kind, type) and issubclass(kind, Options)), cls)
    name, known = str(keys[-1]), list(cls.model_fields)
    start = f"{_dotted(path, keys[:-1])}: unknown key {name!r}."
    if ":" in name:
        return f"{start} Put a plain space after the colon."
    return f"{start}{suggestion(name, known)} The keys are {listing(known, 30) or 'none'}."


def _dotted(path: str, keys: Keys) -> str:
    for key in keys:
        path += f"[{key}]" if isinstance(key, int) else f".{key}"
    return path.lstrip(".") or "workflow"


def _shown(node: Node) -> str:
    if isinstance(node.value, list):
        return f"a list of {len(node.value)}"
    if isinstance(node.value, dict):
        return "a mapping"
    return repr(node.text[:60]) if node.text else "nothing"


def _with_full_paths(options: WithPaths, node: Node, path: str, problems: Problems, base: Path) -> WithPaths:
    def full(value: Any, key: str) -> Any:
        if type(value) in (list, tuple):
            return type(value)(full(item, key) for item in value)
        if isinstance(value, dict):
            return {name: full(item, key) for name, item in value.items()}
        if isinstance(value, BaseModel):
            return _with_full_paths(value, node.get(key) or node, f"{path}.{key}", problems, base)
        if not isinstance(value, Path):
            return value
        file = base / value.expanduser()
        if "latest" in value.parts:
            file = _without_latest(through_latest(file))
        if problems.check_files and getattr(options, "kind", "") != "reporter" and (trouble := missing_file(file)):
            problems.add((node.get(key) or node).place, f"{path}.{key}: {trouble}")
        return file

    if isinstance(options, Options) and next(options.paths(), None) is None:
        return options
    return options.model_copy(update={key: new for key, old in options if (new := full(old, key)) != old})


def _without_latest(file: Path) -> Path:
    """Replace `latest` by the run that it names now, because the new run may become `latest`."""
    is_run = any((folder / "manifest.json").exists() for folder in (file, *file.parents[:2]))
    return file.resolve() if is_run else file


def missing_file(file: Path) -> str | None:
    """If a file does not exist, give a message that says so and suggests a similar name."""
    try:
        if file.exists() or files_of(file):
            return None
        if any(char < " " for char in str(file)):  # as from "data\new.csv"
            return f"there is no file {str(file)!r}. Put a path with backslashes in single quotes."
        beside = [other.name for other in file.parent.iterdir()] if file.parent.is_dir() else []
    except (OSError, ValueError) as error:
        return f"cannot read {file}: {error}"
    if is_pattern(file):
        return f"no file matches {file}. In a workflow, paths start from its own folder."
    near = suggestion(unicodedata.normalize("NFC", file.name), beside[:2000])
    return f"there is no file {file}.{near or ' In a workflow, paths start from its own folder.'}"
