"""Helpers for dense, memory-mapped and sparse matrices. They import SciPy only for sparse data."""

import math
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np

from pla_flow.errors import DataError
from pla_flow.system.limits import cores
from pla_flow.system.memory import allocate, require_memory

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
Matrix: TypeAlias = Any  # a 2-D Array or a scipy CSR array

Value = TypeVar("Value")

_BLOCK_CELLS = 1 << 16
_FEWEST_BLOCKS_TO_SHARE = 12


def is_sparse(X: object) -> bool:
    """Whether it is a SciPy sparse matrix. It cannot be one unless SciPy has been imported."""
    return "scipy.sparse" in sys.modules and bool(sys.modules["scipy.sparse"].issparse(X))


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


def are_whole(values: Array | Sequence[float]) -> bool:
    """Whether each value is a whole number, or missing."""
    return bool((np.isnan(values) | (np.rint(values) == values)).all())


def read_only(array: Array) -> Array:
    """Give a view that cannot be written to."""
    view = array.view()
    view.flags.writeable = False
    return view


def row_blocks(rows: int, width: int, cells: int = _BLOCK_CELLS) -> Iterator[slice]:
    """Cut rows into blocks small enough that their temporaries stay in the CPU's cache."""
    size = max(1, cells // max(1, width))
    return (slice(start, min(start + size, rows)) for start in range(0, rows, size))


def map_blocks(function: Callable[[slice], Value], rows: int, width: int) -> list[Value]:
    """Call a function for each of the `row_blocks`, on several cores if there are many."""
    blocks = list(row_blocks(rows, width))
    if len(blocks) < _FEWEST_BLOCKS_TO_SHARE or (threads := min(cores(), 4)) == 1:
        return list(map(function, blocks))
    from concurrent.futures import ThreadPoolExecutor

    size = -(-len(blocks) // threads)
    with ThreadPoolExecutor(threads) as pool:
        shares = pool.map(lambda start: list(map(function, blocks[start : start + size])), range(0, len(blocks), size))
        return [value for share in shares for value in share]


def counts_of(indices: Array, size: int, lowest: int = 0) -> Array:
    """Count indices that start at `lowest`. It works in blocks, since `np.bincount` copies its whole input."""
    counts = np.zeros(size, np.int64)
    for part in row_blocks(len(indices), 1, max(1 << 18, 4 * size)):
        block = indices[part] - lowest if lowest else indices[part]
        counts += np.bincount(block, minlength=size)
    return counts


def take_rows(array: Array, rows: slice | Array) -> Array:
    """Give `array[rows]`, within the memory budget."""
    if isinstance(rows, slice):
        return np.asarray(array[rows])
    width = math.prod(array.shape[1:])
    if not (array.flags.c_contiguous and array.flags.aligned):
        taken = allocate((len(rows), *array.shape[1:]), array.dtype)
        for part in row_blocks(len(rows), width):
            taken[part] = array[rows[part]]
        return taken
    if len(rows) < _BLOCK_CELLS // max(1, width):
        return np.asarray(array).take(rows, axis=0)  # several times quicker than indexing
    taken = allocate((len(rows), *array.shape[1:]), array.dtype)
    take = np.asarray(array).take
    map_blocks(lambda part: take(rows[part], 0, taken[part], "wrap"), len(rows), width)
    return taken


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
