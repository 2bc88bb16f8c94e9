"""Runs tasks in this process, or in worker processes on all cores."""

import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from typing import Any

from pla_flow.execution.tasks import BatchResult, Payload, Pool, Progress, TaskRunner, run_batch, run_in_batches
from pla_flow.system.limits import cores

CAN_FORK = sys.platform == "linux"
# In seconds. Workers save time once the work that is left takes several times as long as starting them.
_WORTH_WORKERS = 0.2 if CAN_FORK else 3.0

_runner: TaskRunner | None = None  # in a worker process


class _MoveToWorkers(BaseException):
    """Stops a long task in this process, because workers will finish all the tasks sooner."""


def run_locally(
    runner: TaskRunner, tasks: deque[Any], jobs: int | None, payload: Callable[[], Payload], progress: Progress
) -> Generator[list[Any], None, None]:
    """If `jobs` is None, start in this process, and move to all cores as soon as the work turns out to be long."""
    workers = min(jobs or cores(), len(tasks), _most_workers())
    if workers <= 1 or jobs is None:
        yield from _in_process(runner, tasks, jobs or cores(), progress, may_move=workers > 1)
    if tasks:
        with _processes(runner, payload, min(workers, len(tasks))) as pool:
            yield from run_in_batches(pool, tasks, progress)


def _most_workers() -> int:
    if "multiprocessing" in sys.modules and sys.modules["multiprocessing"].current_process().daemon:
        return 1  # a daemon process, such as a Pool's worker, may not start other processes
    return 61 if sys.platform == "win32" else sys.maxsize  # Windows can wait for at most 61 processes


def _in_process(
    runner: TaskRunner, tasks: deque[Any], threads: int, progress: Progress, *, may_move: bool
) -> Iterator[list[Any]]:
    began = time.monotonic()
    done = 0
    setting_up = 0.0  # the first task also imports and loads compiled loops, so its time is not typical

    def watch(share: float) -> None:
        progress(share)
        if may_move and len(tasks) > 1 and share < 0.5 and time.monotonic() - started > 5 * _WORTH_WORKERS:
            raise _MoveToWorkers

    while tasks:
        started = time.monotonic()
        try:
            outcome = runner.attempt(tasks[0], watch, threads)
        except _MoveToWorkers:
            return
        tasks.popleft()
        yield [outcome]
        done += 1
        spent = time.monotonic() - began - setting_up
        if done == 1 and spent < 5 * _WORTH_WORKERS:
            setting_up = spent
        elif may_move and len(tasks) > 1 and spent > 0.02 and spent / done * len(tasks) > _WORTH_WORKERS:
            return


@contextmanager
def _processes(runner: TaskRunner, payload: Callable[[], Payload], workers: int) -> Iterator[Pool]:
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    from pla_flow.execution.spawning import WorkerContext

    # A forked worker shares the loaded data and compiled loops at no cost.
    context = multiprocessing.get_context("fork") if CAN_FORK else WorkerContext()
    others = set(multiprocessing.active_children())
    executor = ProcessPoolExecutor(workers, context, _start_worker, (runner if CAN_FORK else payload(),))
    try:
        yield Pool(executor, _run_in_worker, lambda: workers)
    except BaseException:
        for worker in set(multiprocessing.active_children()) - others:
            worker.kill()
        executor.shutdown(wait=False, cancel_futures=True)
        raise
    executor.shutdown()


def _start_worker(given: Any) -> None:
    import multiprocessing

    from threadpoolctl import threadpool_limits

    def die_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    global _runner
    threadpool_limits(1)  # the workers already fill the cores
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=die_with_parent, daemon=True).start()
    _runner = given.open() if isinstance(given, Payload) else given


def _run_in_worker(tasks: list[Any]) -> BatchResult:
    assert _runner is not None
    return run_batch(_runner, tasks)
