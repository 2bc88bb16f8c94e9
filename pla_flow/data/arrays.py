"""Dense, memory-mapped and sparse matrices behind a few helpers that import no scipy."""

import math
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from pla_flow.errors import DataError

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
Matrix: TypeAlias = Any  # a 2-D Array or a scipy CSR array

_BLOCK_CELLS = 1 << 16


def is_sparse(X: object) -> bool:
    """Whether it is a SciPy sparse matrix. It cannot be one unless SciPy has been imported."""
    return "scipy.sparse" in sys.modules and bool(sys.modules["scipy.sparse"].issparse(X))


def is_frame(X: object) -> bool:
    """Whether it is a pandas DataFrame."""
    return "pandas" in sys.modules and isinstance(X, sys.modules["pandas"].DataFrame)


def dense(X: Matrix) -> Array:
    """Give the matrix as a float64 array, refusing one that would not fit in memory."""
    if is_sparse(X):
        require_memory(8 * math.prod(X.shape), "the sparse data as a dense table")
        X = X.toarray()
    return np.asarray(X, dtype=np.float64)


def as_matrix(X: Any) -> Matrix:
    """Give a read-only matrix of numbers, copying only what cannot be used as it is."""
    if is_sparse(X):
        from scipy.sparse import csr_array

        X = csr_array(X, dtype=np.float64)
        if not X.has_canonical_format:
            X = X.copy()
            X.sum_duplicates()
        X.data = read_only(X.data)
    elif not (isinstance(X, np.memmap) and X.dtype.kind in "fiub"):
        try:
            X = np.asarray(X)
            if X.dtype.kind == "c":
                raise TypeError("they are complex")
            X = read_only(X if X.dtype == np.float32 else X.astype(np.float64, copy=False))
        except (TypeError, ValueError) as error:
            raise DataError(f"the features must be rows of numbers, all of one length: {error}") from error
    if X.ndim != 2:
        raise DataError(f"the features must be a table of rows and columns, but their shape is {X.shape}")
    return X


def read_only(array: Array) -> Array:
    """Give a view that cannot be written to."""
    view = array.view()
    view.flags.writeable = False
    return view


def row_blocks(rows: int, width: int, cells: int = _BLOCK_CELLS) -> Iterator[slice]:
    """Cut rows into blocks small enough that their temporaries stay in the CPU's cache."""
    size = max(1, cells // max(1, width))
    return (slice(start, min(start + size, rows)) for start in range(0, rows, size))


def require_memory(size: int, what: str) -> None:
    """Refuse a request of `size` bytes that the machine cannot meet."""
    if size > 1 << 26 and size > (limit := _memory_limit()):
        raise DataError(
            f"{what} would need {_size_text(size)} of memory, and there is {_size_text(limit)}. "
            "Ask for less, or use a larger machine."
        )


def _memory_limit() -> int:
    if sys.platform == "win32":
        return 1 << 38
    import resource

    limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    limits += [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    with suppress(OSError, ValueError):
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return min(limit for limit in limits if limit > 0)


def _size_text(size: int) -> str:
    if size >= 10**21:
        return f"about 10^{int(size.bit_length() * 0.30103)} bytes"
    return f"{size / 1e12:,.1f} TB" if size >= 1e12 else f"{size / 1e9:,.1f} GB"


def distinct(labels: Array) -> tuple[Array, Array]:
    """Give the different labels, and each row's index among them."""
    if labels.dtype.kind in "fiub" and len(labels):
        low, high = labels.min(), labels.max()
        if low < high and np.count_nonzero(is_high := labels == high) + np.count_nonzero(labels == low) == len(labels):
            return np.array([low, high]), is_high.astype(np.int64)  # far quicker than sorting
    if labels.dtype.kind == "O":
        places: dict[object, int] = {}
        codes = np.array([places.setdefault(label, len(places)) for label in labels], dtype=np.int64)
        return np.fromiter(places, dtype=object), codes
    return np.unique(labels, return_inverse=True)
