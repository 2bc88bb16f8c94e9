"""Tasks, and how they reach any `concurrent.futures` executor: a packed runner first, and then short batches."""

import os
import pickle
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from pla_flow.components.local import import_local
from pla_flow.components.registry import Registry, installed_packages
from pla_flow.errors import StepError

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

BatchResult: TypeAlias = tuple[bytes, float]  # the pickled outcomes, and the seconds that they took
Progress: TypeAlias = Callable[[float], None]

_BATCH_SECONDS = 0.1


class TaskRunner(Protocol):
    def attempt(self, task: Any, progress: Progress, threads: int = 1) -> Any:
        """Run one task. If it fails, give that as its outcome."""


@dataclass(frozen=True)
class Pool:
    executor: "Executor"
    run: Callable[[list[Any]], BatchResult]
    workers: Callable[[], int]


def run_batch(runner: TaskRunner, tasks: list[Any]) -> BatchResult:
    import cloudpickle

    began = time.monotonic()
    outcomes = [runner.attempt(task, lambda share: None) for task in tasks]
    return cloudpickle.dumps(outcomes), time.monotonic() - began


def run_in_batches(pool: Pool, tasks: deque[Any], progress: Progress) -> Iterator[list[Any]]:
    """Keep two short batches ready for each worker. They are short so that results can be stored early."""
    from concurrent.futures import FIRST_COMPLETED, wait

    running: set[Future[BatchResult]] = set()
    size = 1
    while tasks or running:
        try:
            workers = max(1, pool.workers())
            while tasks and len(running) < 2 * workers:
                count = max(1, min(size, len(tasks) // (2 * workers)))
                running.add(pool.executor.submit(pool.run, [tasks.popleft() for _ in range(count)]))
            finished, running = wait(running, 0.1, FIRST_COMPLETED)
            pickled = [future.result() for future in finished]
            batches = [(pickle.loads(outcomes), seconds) for outcomes, seconds in pickled]
        except Exception as error:
            way_out = "--resume"
            if "pickle" in str(error):
                way_out += " --jobs 1, because a plugin's model cannot be sent between processes"
            raise StepError(
                f"a worker failed or was killed ({type(error).__name__}: {error}). "
                f"The finished trials are kept: continue with {way_out}."
            ) from error
        for outcomes, seconds in batches:
            size = max(1, min(4 * size, int(_BATCH_SECONDS * len(outcomes) / max(seconds, 1e-6))))
            yield outcomes
        progress(0)


@dataclass
class Payload:
    """A task runner, packed for a worker that shares no memory or disk with us. The pickle is never stored."""

    files: dict[str, bytes]  # local plugins and the modules that they import
    plugins: dict[str, str]  # module name -> file
    runner: bytes  # unpickled only once the plugins' classes exist
    _folder: tempfile.TemporaryDirectory[str] | None = field(default=None, repr=False)

    @classmethod
    def of(cls, runner: TaskRunner, registry: Registry) -> "Payload":
        import cloudpickle  # it can also carry a class that was defined in a notebook

        sources = {path: source for plugin in registry.local for path, source in plugin.sources.items()}
        root = os.path.commonpath([path.parent for path in sources] or [Path()])
        files = {path.relative_to(root).as_posix(): source for path, source in sources.items()}
        plugins = {plugin.module_name: plugin.path.relative_to(root).as_posix() for plugin in registry.local}
        return cls(files, plugins, cloudpickle.dumps(runner))

    def open(self) -> TaskRunner:
        if self.files:
            self._folder = tempfile.TemporaryDirectory(prefix="plaflow-")
            root = Path(self._folder.name).resolve()
            for name, source in self.files.items():
                (root / name).parent.mkdir(parents=True, exist_ok=True)
                (root / name).write_bytes(source)
            for module, name in self.plugins.items():
                import_local(root / name, installed_packages(), module)
        runner: TaskRunner = pickle.loads(self.runner)
        return runner
