"""Starts workers without fork, as on Windows and macOS, and without running the caller's script again in each."""

import sys
import threading
from multiprocessing.context import SpawnContext, SpawnProcess
from types import ModuleType

_starting = threading.Lock()


class _Worker(SpawnProcess):
    def start(self) -> None:
        # Python makes each worker import `__main__`, which would run most scripts again. So hide it.
        with _starting:
            script = sys.modules["__main__"]
            sys.modules["__main__"] = ModuleType("__main__")
            try:
                super().start()
            finally:
                sys.modules["__main__"] = script


class WorkerContext(SpawnContext):
    Process = _Worker
