"""A rule's option `kernel`: how it is written, and how it becomes a Kernel."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import PlainValidator, ValidationError, WithJsonSchema

from pla_flow.components.bases import Options
from pla_flow.components.kernel import Kernel
from pla_flow.components.registry import Registry, installed_registry
from pla_flow.errors import WorkflowError
from pla_flow.text.names import listing, suggestion

# These options of a kernel may also stand beside `kernel`, among the trainer's own, where they have these defaults.
BESIDE: dict[str, Any] = {"degree": 2, "gamma": 1.0, "coef0": 1.0}


def _check_form(given: Any) -> Any:
    use = given.get("use") if isinstance(given, Mapping) else given
    if not (isinstance(use, str) or _is_kernel_class(use) or isinstance(given, Kernel)):
        raise ValueError("expected a kernel's name, or {use: NAME, OPTION: VALUE}")
    return given


def _is_kernel_class(value: Any) -> bool:
    return isinstance(value, type) and issubclass(value, Kernel)


_WITH_OPTIONS = {"type": "object", "required": ["use"]}
KernelName = Annotated[Any, PlainValidator(_check_form), WithJsonSchema({"anyOf": [{"type": "string"}, _WITH_OPTIONS]})]


def kernel_of(trainer: Options, given: Any, registry: Registry | None) -> Kernel:
    """Build the kernel that a trainer's option names."""
    if isinstance(given, Kernel):
        given = {"use": type(given), **dict(given)}
    options = dict(given) if isinstance(given, Mapping) else {"use": given}
    use = options.pop("use")
    try:
        cls = use if _is_kernel_class(use) else (registry or installed_registry()).find(Kernel.kind, use).cls
    except WorkflowError as error:
        raise _refusal(str(error)) from None
    if problem := cls.misuse():
        raise _refusal(problem)
    known = list(cls.model_fields)
    for name in options.keys() - known:
        keys = listing(known) or "none"
        raise _refusal(f"{cls.name} has no option {name!r}.{suggestion(name, known)} Its options are {keys}.", name)

    beside = {name: getattr(trainer, name) for name in BESIDE if name in known}
    changed = {name for name, value in beside.items() if value != BESIDE[name]}
    for name in changed & options.keys():
        if options[name] != beside[name]:
            raise _refusal(f"`{name}` is also given beside `kernel`, with another value. Remove one.", name)
    # A default that nobody chose must not replace the kernel's own.
    stated = {name: value for name, value in beside.items() if name in changed | trainer.model_fields_set}
    try:
        return cls.model_validate(stated | options)  # type: ignore[no-any-return]
    except ValidationError as error:
        errors: list[Any] = [inner | {"loc": ("kernel", *inner["loc"])} for inner in error.errors()]
        raise ValidationError.from_exception_data(cls.__name__, errors) from None


def _refusal(message: str, *keys: str) -> ValidationError:
    """Give an error that points at `kernel`, and not at the whole trainer."""
    error: Any = {"type": "value_error", "loc": ("kernel", *keys), "input": None, "ctx": {"error": ValueError(message)}}
    return ValidationError.from_exception_data("kernel", [error])


def as_step(kernel: Kernel) -> dict[str, Any]:
    return {"use": kernel.name, **kernel.model_dump(mode="json")}


def written(trainer: Options, kernel: Kernel) -> str | dict[str, Any]:
    """Give the option as a workflow has it: the name alone, if the trainer's other options say all the rest."""
    is_said_beside = all(name in BESIDE and getattr(trainer, name) == value for name, value in kernel)
    return kernel.name if is_said_beside else as_step(kernel)
