"""Runs tasks on a Dask cluster."""

import logging
import time
import uuid
from collections import deque
from collections.abc import Generator
from contextlib import suppress
from functools import partial
from typing import Any

from pla_flow.errors import StepError, WorkflowError
from pla_flow.execution.payload import Payload
from pla_flow.execution.tasks import Batch, Pool, Progress, run_batch, run_in_batches
from pla_flow.version import __version__

try:
    from distributed import Client, WorkerPlugin, get_worker
except ImportError as error:
    raise WorkflowError("--cluster needs Dask. Install plaflow with its `dask` extra.") from error


class _PayloadPlugin(WorkerPlugin):
    """The scheduler hands it once to each worker, also to one that joins or restarts later."""

    def __init__(self, name: str, payload: Payload) -> None:
        self.name, self.payload, self.version = name, payload, __version__

    def setup(self, worker: Any) -> None:
        if self.version != __version__:
            raise RuntimeError(f"the worker has plaflow {__version__}, not {self.version}")
        self.runner = self.payload.open()


def _run_on_worker(name: str, tasks: list[Any]) -> Batch:
    plugin: Any = get_worker().plugins[name]
    # A runner remembers its last rows, so each of a worker's threads needs its own.
    return run_batch(plugin.runner.for_another_thread(), tasks)


def run_on_cluster(
    address: str, payload: Payload, tasks: deque[Any], progress: Progress
) -> Generator[list[Any], None, None]:
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise StepError(
            f"cannot reach a Dask scheduler at {address}: {error}. Start one with `dask scheduler`, "
            "then continue with --resume."
        ) from error
    name = f"plaflow-{uuid.uuid4().hex}"
    counted, threads = 0.0, -1

    def workers() -> int:
        nonlocal counted, threads
        if time.monotonic() - counted > 2:
            before, threads, counted = threads, sum(client.nthreads().values()), time.monotonic()
            if before and not threads:
                logging.getLogger("plaflow").warning(f"Waiting for a worker: start one with `dask worker {address}`.")
        return threads

    with client:
        try:
            try:
                client.register_plugin(_PayloadPlugin(name, payload))
            except Exception as error:
                raise StepError(
                    f"the workers cannot take this run ({type(error).__name__}: {error}). "
                    f"The scheduler and each worker need plaflow {__version__} and the same installed plugins."
                ) from error
            pool = Pool(client.get_executor(pure=False), partial(_run_on_worker, name), workers)
            yield from run_in_batches(pool, tasks, progress)
        finally:
            with suppress(Exception):
                client.unregister_worker_plugin(name)
