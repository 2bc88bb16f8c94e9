"""Keeps kernel values between the rows of one training set, so that the classes of one-vs-rest share them."""

from functools import cached_property
from threading import Lock

import numpy as np

from pla_flow.components.kernel import Kernel
from pla_flow.data.arrays import Array, Matrix, is_sparse
from pla_flow.data.features import Features, features_of
from pla_flow.online.dual.products import Sources, Targets
from pla_flow.online.dual.values import RunnableKernel, as_rows

CACHE_BYTES = 1 << 28


class _Room:
    def __init__(self) -> None:
        self._left, self._lock = CACHE_BYTES, Lock()

    def takes(self, size: int) -> bool:
        """Reserve this many bytes, if they are left."""
        with self._lock:
            fits = size <= self._left
            self._left -= size if fits else 0
        return fits


class KernelCache:
    """Keeps what is computed first, until it is full. The threads of several classes may use it at once."""

    def __init__(self, kernel: Kernel, features: Features) -> None:
        self.kernel, self.features = RunnableKernel(kernel), features
        X = features.compact() if kernel.is_linear else features.whole()
        self.X: Matrix = X if is_sparse(X) and kernel.is_linear else as_rows(X)
        self.sources, self.room = Sources(self.X), _Room()
        self._blocks: dict[bytes, Block] = {}
        self._lock = Lock()

    @cached_property
    def diagonal(self) -> Array:
        return self.kernel.diagonal(self.X)

    def block(self, rows: Array | None = None) -> "Block":
        """Give the block of these rows, or of all rows."""
        key = b"" if rows is None else rows.tobytes()
        with self._lock:
            if key not in self._blocks:
                is_kept = rows is None or self.room.takes(16 * len(rows) * self.X.shape[1])
                block = Block(self, rows, is_kept=is_kept)
                if not is_kept:
                    return block
                self._blocks[key] = block
            return self._blocks[key]


class Block:
    """Some rows, and their kernel values with other rows of the training set."""

    def __init__(self, cache: KernelCache, rows: Array | None, *, is_kept: bool) -> None:
        self._X, self._sources, self._kernel = cache.X, cache.sources, cache.kernel
        self._targets = None if is_sparse(cache.X) else Targets(cache.X, rows)
        self._room = cache.room if is_kept else None
        self._known: dict[int, Array] = {}
        self._gram: Array | None = None
        self._gram_lock = Lock()

    def compute(self, points: Array, out: Array | None = None) -> Array:
        """Give a line of values for each of the training rows `points`, and keep nothing."""
        if self._targets is not None:
            return self._kernel.values(self._sources, points, self._targets, out)
        return np.stack([features_of(self._X).dot(row) for row in as_rows(self._X[points])], out=out)

    @property
    def is_taken(self) -> bool:
        """Whether another thread is computing the block's `gram`."""
        return self._gram_lock.locked()

    def gram(self, rows: Array) -> Array:
        """Give the values among the block's own rows, which are `rows`. Nobody may change them."""
        with self._gram_lock:
            gram = self.compute(rows) if self._gram is None else self._gram
            if self._gram is None and self._room and self._room.takes(gram.nbytes):
                self._gram = gram
                self._known |= zip(rows.tolist(), gram, strict=True)
        return gram

    def values(self, points: Array) -> Array:
        """Do what `compute` does for different rows, but reuse the lines that are known."""
        if self._room is None:
            return self.compute(points)
        wanted = points.tolist()
        # Two classes may now and then compute the same line. That costs less than to wait for each other.
        missing = [point for point in wanted if point not in self._known]
        lines = self.compute(np.array(missing)) if missing else np.zeros(0)
        fresh = dict(zip(missing, lines, strict=True))
        if self._room.takes(lines.nbytes):
            self._known |= fresh
        return np.array([fresh[point] if point in fresh else self._known[point] for point in wanted])
