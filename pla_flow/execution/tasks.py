"""What an executor runs, and the batches in which any `concurrent.futures` executor gets it."""

import pickle
import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol, Self, TypeAlias

from pla_flow.errors import StepError

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

Batch: TypeAlias = tuple[bytes, float]  # the pickled outcomes, and the seconds that they took
Progress: TypeAlias = Callable[[float], None]

_BATCH_SECONDS = 0.1


class TaskRunner(Protocol):
    def attempt(self, task: Any, progress: Progress, threads: int = 1) -> Any:
        """Run one task, and give its outcome also if it fails."""

    def for_another_thread(self) -> Self: ...


@dataclass(frozen=True)
class Pool:
    executor: "Executor"
    run: Callable[[list[Any]], Batch]
    workers: Callable[[], int]


def run_batch(runner: TaskRunner, tasks: list[Any]) -> Batch:
    import cloudpickle

    began = time.monotonic()
    outcomes = [runner.attempt(task, lambda share: None) for task in tasks]
    return cloudpickle.dumps(outcomes), time.monotonic() - began


def run_in_batches(pool: Pool, tasks: deque[Any], progress: Progress) -> Iterator[list[Any]]:
    """Keep each worker two short batches ahead, so that results are stored as they come."""
    from concurrent.futures import FIRST_COMPLETED, wait

    running: set[Future[Batch]] = set()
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
                way_out += " --jobs 1, as a plugin's model cannot leave its process"
            raise StepError(
                f"a worker failed or was killed ({type(error).__name__}: {error}). "
                f"The finished trials are kept: continue with {way_out}."
            ) from error
        for outcomes, seconds in batches:
            size = max(1, min(4 * size, int(_BATCH_SECONDS * len(outcomes) / max(seconds, 1e-6))))
            yield outcomes
        progress(0)
