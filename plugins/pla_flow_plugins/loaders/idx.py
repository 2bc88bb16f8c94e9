"""The IDX format of MNIST: two zero bytes, the number type, how many sizes follow, the sizes, and then the numbers."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar

import numpy as np
from pydantic import Field

from pla_flow import Array, Context, DataError, Dataset, Loader, Source
from pla_flow.toolkit import counted, scratch_file
from pla_flow_plugins.loaders.tabular.files import InputFile, first_head, input_files, shown
from pla_flow_plugins.loaders.tabular.layout.other_formats import IDX

_NUMBER_TYPES = {0x08: ">u1", 0x09: ">i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
_BLOCK_BYTES = 1 << 20


class Idx(Loader, name="idx"):
    """Images in the IDX format of MNIST, compressed or not. The features are `pixel0`, `pixel1`, ..., row by row."""

    self_contained: ClassVar[bool] = True

    path: Path = Field(description="The file of images.", examples=["train-images-idx3-ubyte.gz"])
    labels: Path | None = Field(
        None, description="The file of labels. Default: the one beside `path` with `labels-idx1` for `images-idx3`."
    )

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> float:
        return 0.9 if re.match(IDX, first_head(path)[1]) else 0

    def paths(self) -> Iterator[Path]:
        """Labels that are found by their name are an input of the run too."""
        for path in super().paths():
            yield path
            if self.labels is None and (found := _labels_beside(path)):
                yield found

    def load(self, context: Context) -> Dataset:
        images, name = _read(self.path), shown(self.path)
        if images.ndim == 1:
            raise DataError(
                f"{name} has one number for each row, so it holds labels. "
                "Give the file of images as `path` or DATA, and this file as `labels`."
            )
        X = images.reshape(len(images), -1)
        names = _feature_names(name, X.shape[1], context)
        y, notes = None, []
        if context.labelled:
            if not (labels := self.labels or _labels_beside(self.path)):
                raise DataError(f"{name} has no labels in it. Name their file with `labels`, or --set labels=FILE.")
            y = _labels(labels, name, len(X))
            notes = [] if self.labels else [f"The labels are from {labels.name}, unless `labels` names another file."]
        shape = (images.shape[1], images.shape[2]) if images.shape[3:] in ((), (1,)) and images.ndim > 2 else None
        source = Source(name, label="label", columns=(*names, "label"), notes=tuple(notes), image_shape=shape)
        return Dataset(X, y, feature_names=names, source=source)


def _labels_beside(path: Path) -> Path | None:
    """It may be that only one of the two files was unpacked."""
    name, changes = re.subn(r"images([-.])idx\d", r"labels\1idx1", path.name)
    spellings = (name, name.removesuffix(".gz"), f"{name}.gz") if changes else ()
    return next(filter(Path.exists, map(path.with_name, spellings)), None)


def _feature_names(name: str, width: int, context: Context) -> list[str]:
    """Test rows and new rows take the names of the training data, which may have come in another format."""
    like = context.like
    if like is None:
        return [f"pixel{position}" for position in range(width)]
    names = [column for column in like.columns or like.features if column != like.label]
    if len(names) != width:
        raise DataError(
            f"{name} has {counted(width, 'pixel')} in each image, and the training data had {len(names):,}. "
            "Use images of the same size."
        )
    return names


def _labels(path: Path, images: str, count: int) -> Array:
    labels = _read(path)
    if labels.size != len(labels):
        raise DataError(
            f"{shown(path)} has {labels[0].size:,} numbers for each row, so it does not hold labels. "
            "Set `labels` to the file that has one number for each image."
        )
    if len(labels) != count:
        raise DataError(
            f"{images} has {counted(count, 'image')}, but {shown(path)} has {counted(len(labels), 'label')}. "
            "Set `labels` to the file that belongs to these images."
        )
    return np.array(labels).ravel()


def _read(path: Path) -> Array:
    """Give a memory-mapped copy. Only such an array keeps its number type, so that a pixel takes one byte."""
    file, *others = input_files(path)
    if others:
        raise DataError(f"{shown(path)} holds several files. Name one file of images, and one file of labels.")
    try:
        with scratch_file() as copy:
            number_type, shape = _header(file)
            for block in _blocks(file, number_type, shape):
                copy.write(block.astype(number_type.newbyteorder("=")).data)
            copy.flush()
            return np.memmap(copy, number_type.newbyteorder("="), "r", shape=shape)
    except OSError as error:
        raise DataError(
            f"cannot make a temporary copy of {file.name}: {error.strerror}. Set TMPDIR to a folder with more room."
        ) from error


def _header(file: InputFile) -> tuple[np.dtype[np.generic], tuple[int, ...]]:
    head = file.head()
    if not re.match(IDX, head):
        raise DataError(f"{file.name} is not an IDX file. Run `plaflow inspect` on it, to see which loader reads it.")
    if len(head) < 4 + 4 * head[3]:
        raise DataError(f"{file.name} is cut short: it ends in its header. Download or copy it again.")
    shape = tuple(np.frombuffer(head, ">u4", count=head[3], offset=4).tolist())
    if 0 in shape:
        raise DataError(f"{file.name} is empty: its header gives the sizes {_sizes(shape)}")
    return np.dtype(_NUMBER_TYPES[head[2]]), shape


def _blocks(file: InputFile, number_type: np.dtype[np.generic], shape: tuple[int, ...]) -> Iterator[Array]:
    """Give the numbers after the header. There must be exactly as many as it says."""
    size = math.prod(shape) * number_type.itemsize
    with file.open() as stream:
        stream.read(4 + 4 * len(shape))
        for start in range(0, size, _BLOCK_BYTES):
            wanted = min(_BLOCK_BYTES, size - start)
            if len(block := stream.read(wanted)) < wanted:
                whole_rows = (start + len(block)) * shape[0] // size
                raise DataError(
                    f"{file.name} is cut short: its header gives the sizes {_sizes(shape)}, "
                    f"but it ends after {counted(whole_rows, 'row')}. Download or copy it again."
                )
            yield np.frombuffer(block, number_type)
        if stream.read(1):
            raise DataError(
                f"{file.name} holds more numbers than the {_sizes(shape)} that its header gives. "
                "Correct the header, or download the file again."
            )


def _sizes(shape: tuple[int, ...]) -> str:
    return " x ".join(f"{size:,}" for size in shape)
