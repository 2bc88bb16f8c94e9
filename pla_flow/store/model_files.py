"""Reads a model from its file, or from a run."""

from pathlib import Path

from pla_flow.components.registry import Registry
from pla_flow.errors import DataError, PlaflowError
from pla_flow.model.predictor import Predictor
from pla_flow.model.saving import MODEL_FORMAT, predictor_from
from pla_flow.store.files import read_json
from pla_flow.store.run_folder import open_run
from pla_flow.system.paths import through_latest


def model_file(path: Path, id: str | None = None) -> Path:
    """Give the model file that a path stands for: itself, or a run's model."""
    path = through_latest(path)
    return path if path.is_file() and path.name != "latest" else open_run(path).choose_model(id)


def open_model(path: Path, id: str | None, registry: Registry) -> Predictor:
    file = model_file(path, id)
    document = read_json(file, "model", MODEL_FORMAT)
    try:
        return predictor_from(document, registry)
    except PlaflowError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise DataError(
            f"{file} is not a plaflow model, or is damaged ({type(error).__name__}: {error}). "
            "Give a run's folder, or a file in its `models` folder."
        ) from error
