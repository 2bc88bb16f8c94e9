"""Runs trials in this process, or in batches through any `concurrent.futures` executor."""

import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pla_flow.core.errors import StepError
from pla_flow.runner.parcel import Parcel
from pla_flow.runner.training import cores
from pla_flow.runner.workbench import Outcome, Trial, Workbench

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

Batch = tuple[list[Outcome], float]  # with the seconds that it took
Progress = Callable[[float], None]

CAN_FORK = sys.platform == "linux"
# Workers pay once the work left is several times what they take to start.
_WORTH_WORKERS = 0.2 if CAN_FORK else 3.0
_BATCH_SECONDS = 0.1

_bench: Workbench | None = None  # in a worker process


@dataclass(frozen=True)
class Pool:
    executor: "Executor"
    task: Callable[[list[Trial]], Batch]
    workers: Callable[[], int]


class _HandOver(BaseException):
    """Abandons a long trial in this process, since workers will be through them all sooner."""


def run_locally(
    bench: Workbench, trials: deque[Trial], jobs: int | None, parcel: Callable[[], Parcel], progress: Progress
) -> Generator[list[Outcome], None, None]:
    """With `jobs` None, start here, and move to all cores as soon as the work proves long enough."""
    workers = min(jobs or cores(), len(trials))
    if workers <= 1 or jobs is None:
        yield from _in_process(bench, trials, jobs or cores(), progress, may_hand_over=workers > 1)
    if trials:
        with _processes(bench, parcel, min(workers, len(trials))) as pool:
            yield from run_in_batches(pool, trials, progress)


def _in_process(
    bench: Workbench, trials: deque[Trial], threads: int, progress: Progress, *, may_hand_over: bool
) -> Iterator[list[Outcome]]:
    began, done = time.monotonic(), 0
    setting_up = 0.0  # the first trial also imports and loads compiled loops, which says nothing of the rest

    def watch(share: float) -> None:
        progress(share)
        if may_hand_over and len(trials) > 1 and share < 0.5 and time.monotonic() - started > 5 * _WORTH_WORKERS:
            raise _HandOver

    while trials:
        started = time.monotonic()
        try:
            outcome = bench.attempt(trials[0], watch, threads)
        except _HandOver:
            return
        trials.popleft()
        yield [outcome]
        done, spent = done + 1, time.monotonic() - began - setting_up
        if done == 1 and spent < 5 * _WORTH_WORKERS:
            setting_up = spent
        elif may_hand_over and len(trials) > 1 and spent > 0.02 and spent / done * len(trials) > _WORTH_WORKERS:
            return


def run_in_batches(pool: Pool, trials: deque[Trial], progress: Progress) -> Iterator[list[Outcome]]:
    """Keep each worker two short batches ahead, so that results are stored as they come."""
    from concurrent.futures import FIRST_COMPLETED, wait

    running: set[Future[Batch]] = set()
    size = 1
    while trials or running:
        try:
            workers = max(1, pool.workers())
            while trials and len(running) < 2 * workers:
                count = max(1, min(size, len(trials) // (2 * workers)))
                running.add(pool.executor.submit(pool.task, [trials.popleft() for _ in range(count)]))
            finished, running = wait(running, 0.1, FIRST_COMPLETED)
            batches = [future.result() for future in finished]
        except Exception as error:
            way_out = (
                "--resume --jobs 1, as a plugin's model cannot leave its process"
                if "pickle" in str(error)
                else "--resume"
            )
            raise StepError(
                f"a worker failed or was killed ({type(error).__name__}: {error}). "
                f"The finished trials are kept: continue with {way_out}."
            ) from error
        for outcomes, seconds in batches:
            size = max(1, min(4 * size, int(_BATCH_SECONDS * len(outcomes) / max(seconds, 1e-6))))
            yield outcomes
        progress(0)


def run_batch(bench: Workbench, trials: list[Trial]) -> Batch:
    began = time.monotonic()
    return [bench.attempt(trial, lambda share: None) for trial in trials], time.monotonic() - began


@contextmanager
def _processes(bench: Workbench, parcel: Callable[[], Parcel], workers: int) -> Iterator[Pool]:
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    # A forked worker shares the loaded data and compiled loops at no cost.
    context = multiprocessing.get_context("fork" if CAN_FORK else "spawn")
    others = set(multiprocessing.active_children())
    executor = ProcessPoolExecutor(workers, context, _start_worker, (bench if CAN_FORK else parcel(),))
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

    global _bench
    threadpool_limits(1)  # the workers already fill the cores
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=die_with_parent, daemon=True).start()
    _bench = given.open() if isinstance(given, Parcel) else given


def _run_in_worker(trials: list[Trial]) -> Batch:
    assert _bench is not None
    return run_batch(_bench, trials)
