"""Model files: strict JSON with everything needed to predict from a raw file."""

from pathlib import Path
from typing import Any

from pla_flow.core.errors import DataError, PlaflowError, StepError, WorkflowError
from pla_flow.core.layout import Layout
from pla_flow.core.model import LinearModel, Model, OneVsRest
from pla_flow.core.predictor import Predictor, Preparation, label_values
from pla_flow.core.stored import FittedTransform, Stored
from pla_flow.registry import Registry
from pla_flow.store.files import read_json

_LAYOUT = ("features", "categories", "label", "columns", "named", "memory")


def model_document(predictor: Predictor, registry: Registry) -> dict[str, Any]:
    layout = predictor.preparation.layout
    return {
        "classes": [str(name) for name in predictor.classes],
        **{key: getattr(layout, key) for key in _LAYOUT},
        "loader": predictor.loader,
        "transforms": [_entry(transform, registry) for transform in predictor.preparation.transforms],
        "model": _entry(predictor.model, registry),
    }


def read_model(path: Path, registry: Registry) -> Predictor:
    """Load a model. Its types must be in the registry: a file never causes an import."""
    document = read_json(path, "model")
    try:
        transforms = [_restored(entry, FittedTransform.kind, registry) for entry in document["transforms"]]
        preparation = Preparation(Layout(**{key: document[key] for key in _LAYOUT}), transforms)
        model = _restored(document["model"], Model.kind, registry)
        return Predictor(model, preparation, label_values(document["classes"]), document["loader"])
    except PlaflowError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise DataError(
            f"{path} is not a plaflow model, or is damaged ({type(error).__name__}: {error}). "
            "Give a run's folder, or a file in its `models` folder."
        ) from error


def _entry(thing: Stored, registry: Registry) -> dict[str, Any]:
    if isinstance(thing, OneVsRest):
        return {"type": thing.name, "models": [_entry(model, registry) for model in thing.models]}
    cls = type(thing)
    if (provider := registry.provider_of(cls)) is None:
        raise StepError(
            f"the {cls.kind} {cls.__name__} cannot be saved, because no plugin registers it. Give it a name, "
            f'as in class {cls.__name__}(..., name="my_name"), and list it in plaflow_components.'
        )
    origin = {} if cls is LinearModel else {"plugin": provider.name, "local": provider.local is not None}
    return {"type": cls.name, **origin, "state": thing.to_json()}


def _restored(entry: dict[str, Any], kind: str, registry: Registry) -> Any:
    if entry["type"] == OneVsRest.name:
        return OneVsRest([_restored(part, kind, registry) for part in entry["models"]])
    if entry["type"] not in registry.names(kind):
        plugin = entry["plugin"]
        way_out = f"Add `--plugin {plugin}`, with its path" if entry["local"] else f"Install {plugin}"
        raise WorkflowError(f"this model needs the {kind} {entry['type']!r} from a plugin. {way_out}.")
    return registry.find(kind, entry["type"]).cls.from_json(entry["state"])
