"""Starts workers afresh, as on Windows and macOS, without running the caller's script again in each."""

import sys
import threading
from multiprocessing.context import SpawnContext, SpawnProcess
from types import ModuleType

_starting = threading.Lock()


class _Worker(SpawnProcess):
    def start(self) -> None:
        # Python has a worker import `__main__`, and few scripts guard against that. The payload has all it needs.
        with _starting:
            script = sys.modules["__main__"]
            sys.modules["__main__"] = ModuleType("__main__")
            try:
                super().start()
            finally:
                sys.modules["__main__"] = script


class WorkerContext(SpawnContext):
    Process = _Worker
