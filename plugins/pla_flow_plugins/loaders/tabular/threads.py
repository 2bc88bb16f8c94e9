"""Runs the tasks of a file's batches on several cores."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from pla_flow import DataError
from pla_flow.toolkit import cores

Done = TypeVar("Done")

_MOST_THREADS = 8


def in_order_of_tasks(tasks: Iterator[Callable[[], Done]]) -> Iterator[Done]:
    """Give the results in order, while a few later tasks run. Of several faults, the earliest in the file is raised."""
    threads = min(cores(), _MOST_THREADS)
    running: deque[Future[Done]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        while True:
            try:
                task = next(tasks, None)
            except DataError:
                for future in running:
                    future.result()
                raise
            if task is None:
                break
            running.append(pool.submit(task))
            while running and (len(running) > threads or running[0].done()):
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
