"""Runs tasks on a Dask cluster."""

import copy
import hashlib
import logging
import time
import uuid
from collections import deque
from collections.abc import Generator, Iterable
from contextlib import suppress
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from pla_flow.components.registry import installed_packages
from pla_flow.errors import StepError, WorkflowError
from pla_flow.execution.tasks import BatchResult, Payload, Pool, Progress, run_batch, run_in_batches
from pla_flow.system.paths import package_sources
from pla_flow.text.names import listing
from pla_flow.version import __version__

try:
    from distributed import Client, SchedulerPlugin, WorkerPlugin, get_worker
except ImportError as error:
    raise WorkflowError("--cluster needs Dask. Install plaflow with its `dask` extra.") from error

Code = dict[str, str | None]  # each package's digest


def _package_digest(name: str) -> str | None:
    """Hash a top-level module as it is on disk, if it is installed."""
    if (spec := find_spec(name)) is None:
        return None
    places = spec.submodule_search_locations or filter(None, [spec.origin])
    return hashlib.sha256(b"".join(package_sources(*map(Path, places)))).hexdigest()


def _code(packages: Iterable[str]) -> Code:
    """NumPy's version is included, because its random generator makes the splits."""
    return {name: _package_digest(name) for name in sorted(packages)} | {"numpy": np.__version__}


@cache
def _code_at_first_run() -> Code:
    """A worker keeps running the code that it first imported, even if newer code is installed later."""
    return _code(installed_packages())


class _PayloadPlugin(WorkerPlugin):
    """The scheduler sends this once to each worker, also to a worker that joins or restarts later."""

    def __init__(self, name: str, payload: Payload, code: Code) -> None:
        self.name = name
        self.payload = payload
        self.code = code
        self.refusal = ""

    def setup(self, worker: Any) -> None:
        # Do not raise an error here. That would stop the worker from joining, also for other people's work.
        views = _code_at_first_run(), _code(self.code.keys() - {"numpy"})
        if others := [name for name, ours in self.code.items() if any(view.get(name) != ours for view in views)]:
            self.refusal = (
                f"the worker {worker.address} does not have the same {listing(others)} as this machine. "
                "Install the same code on each worker, and restart it"
            )
        else:
            self.runner = self.payload.open()


class _Cleaner(SchedulerPlugin):
    """Removes the data from the cluster when the client disconnects, even if the client was killed."""

    def __init__(self, name: str, client: str) -> None:
        self.name = name
        self.client = client

    def remove_client(self, scheduler: Any, client: str) -> None:
        if client == self.client:
            scheduler.remove_plugin(self.name)
            if self.name in scheduler.worker_plugins:
                scheduler.loop.add_callback(scheduler.unregister_worker_plugin, None, self.name)


def _refusal(name: str, dask_worker: Any) -> str:
    return str(getattr(dask_worker.plugins.get(name), "refusal", ""))


def _run_on_worker(name: str, tasks: list[Any]) -> BatchResult:
    plugin: Any = get_worker().plugins[name]
    if plugin.refusal:
        raise StepError(plugin.refusal)
    # A runner remembers its last rows, so each thread of a worker needs its own copy. The copies share the data.
    return run_batch(copy.copy(plugin.runner), tasks)


def run_on_cluster(
    address: str, payload: Payload, packages: set[str], tasks: deque[Any], progress: Progress
) -> Generator[list[Any], None, None]:
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise StepError(
            f"cannot reach a Dask scheduler at {address}: {error}. Start one with `dask scheduler`, "
            "then continue with --resume."
        ) from error
    name = f"plaflow-{uuid.uuid4().hex}"
    counted = 0.0  # when the threads were last counted
    threads = -1

    def workers() -> int:
        nonlocal counted, threads
        if time.monotonic() - counted > 2:
            before = threads
            threads = sum(client.nthreads().values())
            counted = time.monotonic()
            if before and not threads:
                logging.getLogger("plaflow").warning(f"Waiting for a worker: start one with `dask worker {address}`.")
        return threads

    with client:
        try:
            try:
                client.register_plugin(_Cleaner(name, client.id))
                client.register_plugin(_PayloadPlugin(name, payload, _code(packages)))
                refusals = client.run(_refusal, name).values()
            except Exception as error:
                raise StepError(
                    f"the workers cannot take this run ({type(error).__name__}: {error}). "
                    f"The scheduler and each worker need plaflow {__version__} and the same installed plugins."
                ) from error
            if refusal := next(filter(None, refusals), None):
                raise StepError(f"{refusal}.")
            pool = Pool(client.get_executor(pure=False), partial(_run_on_worker, name), workers)
            yield from run_in_batches(pool, tasks, progress)
        finally:
            with suppress(Exception):
                client.unregister_worker_plugin(name)
