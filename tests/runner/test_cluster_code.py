import os
import shutil
from pathlib import Path

import pytest

from support import ROOT, install, process, start, wait_until, workflow, write

PLUGIN = """
import time
from pla_flow import Fit, LinearModel, Trainer, hookimpl

class Fixed(Trainer, name="fixed"):
    pause: float = 0

    def fit(self, data, context):
        time.sleep(self.pause)
        return Fit(LinearModel(data.X[0] * 1, 0.0))

@hookimpl
def plaflow_components():
    return [Fixed]
"""


@pytest.mark.slow
def test_workers_with_other_code_are_refused_and_a_killed_client_leaves_nothing(monkeypatch):
    distributed = pytest.importorskip("distributed")
    env = install("fixed", PLUGIN)
    monkeypatch.syspath_prepend(Path("site").resolve())  # for the worker
    settings = {"n_workers": 1, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**settings) as cluster, distributed.Client(cluster, set_as_default=False) as client:

        def held():
            [names] = client.run(lambda dask_worker: list(dask_worker.plugins)).values()
            everywhere = [*names, *cluster.scheduler.worker_plugins, *cluster.scheduler.plugins]
            return [name for name in everywhere if name.startswith("plaflow")]

        command = "run", workflow(load="line", train="fixed", repeat=500), "--cluster", cluster.scheduler_address
        with start(*command, "--set", "train.fixed.pause=0.1", env=os.environ | env) as running:
            wait_until(lambda: list(Path("runs").glob("flow/2*/models/*.json")) or running.poll() is not None)
            assert held()
            running.kill()
        wait_until(lambda: not held(), 30)

        edited = shutil.copytree(ROOT / "pla_flow", "edited/pla_flow", ignore=shutil.ignore_patterns("__pycache__"))
        write(f"{edited}/addition.py", "# other code, under the same version number\n")
        other_code = {"PYTHONPATH": f"{Path('edited').resolve()}{os.pathsep}{env['PYTHONPATH']}"}
        assert "does not have the same pla_flow as" in process(*command, env=other_code, code=1).stderr

        write("site/fixed.py", PLUGIN.replace("* 1", "* -1"))  # the worker has imported the old one
        assert "does not have the same fixed" in process(*command, env=env, code=1).stderr
        assert not Path("runs/flow/latest").exists()
