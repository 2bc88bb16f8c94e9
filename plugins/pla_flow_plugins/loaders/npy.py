import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from pla_flow import Array, Context, DataError, Dataset, Loader, Source, dense
from pla_flow.toolkit import default_names, require_memory, scratch_file
from pla_flow_plugins.loaders.tabular.files import shown


class Npy(Loader, name="npy"):
    """A NumPy array on disk. It is memory-mapped. Only `features`, a transform or `dual` bring it into memory."""

    self_contained: ClassVar[bool] = True

    path: Path = Field(description="The features, one row each.", examples=["X.npy"])
    labels: Path | None = Field(None, description="An array of labels. Default: the last column of `path`.")

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> float:
        return 0.9 if head.startswith(b"\x93NUMPY") else 0

    def load(self, context: Context) -> Dataset:
        X, name = _mapped(self.path), shown(self.path)
        if X.ndim != 2 or X.dtype.kind not in "fiub":
            raise DataError(f"{name} must hold numbers in rows and columns, not {X.dtype} of the shape {X.shape}")
        y, like = None, context.like
        if self.labels:
            y = np.array(_mapped(self.labels))
            if y.dtype.kind == "S":
                y = y.astype(str)
            if y.shape[1:] == (1,):
                y = y[:, 0]
            if y.shape != X.shape[:1] and context.labelled:
                raise DataError(f"{shown(self.labels)} needs the shape ({len(X)},), not {y.shape}")
        elif context.labelled or (like and X.shape[1] == len(like.columns)):
            X, y = X[:, :-1], np.array(X[:, -1])
        if not X.dtype.isnative or (X.dtype.kind == "f" and X.itemsize not in (4, 8)):
            require_memory(8 * X.size, f"converting {name} from {X.dtype}")
            X = dense(X)
        columns = (*default_names(X.shape[1]), "label") if self.labels else default_names(X.shape[1] + 1)
        if like and len(like.columns) not in (0, len(columns)):
            raise DataError(f"{name} has {X.shape[1]} features, and the training data had {len(like.columns) - 1}")
        names = [column for column in like.columns if column != like.label] if like and like.columns else None
        guessed = context.labelled and not self.labels
        notes = ("The last column is the label, unless `labels` names a file.",) * guessed
        source = Source(name, label=columns[-1], columns=columns, notes=notes)
        return Dataset(X, y if context.labelled else None, feature_names=names, source=source)


def _mapped(path: Path) -> Array:
    try:
        return _private(np.lib.format.open_memmap(path, mode="r"), path)
    except OSError as error:
        raise DataError(f"cannot read {path}: {error.strerror or error}") from error
    except (ValueError, EOFError) as error:
        raise DataError(
            f"{shown(path)} is not a plain .npy array ({error}). Use numpy.save, and .astype(str) for text."
        ) from error


def _private(mapped: np.memmap[Any, Any], path: Path) -> Array:
    """Map a copy if there is room. The process would crash if another program cut the mapped file short."""
    if not mapped.size:
        return mapped
    with suppress(OSError), path.open("rb") as original, scratch_file() as copy:
        shutil.copyfileobj(original, copy, 1 << 22)
        copy.flush()
        order: Literal["C", "F"] = "C" if mapped.flags.c_contiguous else "F"
        return np.memmap(copy, mapped.dtype, "r", mapped.offset, mapped.shape, order)
    return mapped
