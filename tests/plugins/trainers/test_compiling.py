import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from support import ROOT, latest, process, workflow, write

ALWAYS = {"PLAFLOW_JIT": "always"}


@pytest.mark.slow
def test_the_cpu_the_threads_and_the_compiler_change_no_bit():
    rng = np.random.default_rng(0)
    for name, X in {"ties": rng.integers(-1, 2, (40, 33)) * 0.1, "reals": rng.normal(size=(40, 33))}.items():
        write(f"{name}.csv", "".join(",".join(map(repr, row)) + f",{i % 2}\n" for i, row in enumerate(X.tolist())))
    steps = [{"use": name, "max_epochs": 12} for name in ("pla", "pocket", "dual", "averaged", "voted", "multiclass")]
    steps += [{"use": "dual", "id": "rbf", "kernel": "rbf", "gamma": 0.1}, "max_margin"]
    steps += [{"use": "rcd", "max_updates": 9, "searches": 20}]
    file = workflow(load={"use": "csv"}, sweep={"load.path": ["ties.csv", "reals.csv"]}, train=steps)
    outputs = set()
    for env in (
        ALWAYS | {"OPENBLAS_NUM_THREADS": "2"},
        ALWAYS | {"NUMBA_CPU_NAME": "generic", "OPENBLAS_NUM_THREADS": "1", "NUMBA_CACHE_DIR": "cache"},
        {"NUMBA_DISABLE_JIT": "1"},
    ):
        process("run", file, "--jobs", 1, env=env)
        files = [latest() / "metrics.json", *sorted((latest() / "models").iterdir())]
        outputs.add(b"".join(file.read_bytes() for file in files))
    assert len(outputs) == 1


@pytest.mark.slow
def test_compiling_is_announced_once_and_survives_a_damaged_cache():
    file, env = workflow(load="line", train="pla"), ALWAYS | {"NUMBA_CACHE_DIR": str(Path("cache").resolve())}
    first = process("run", file, env=env)
    assert "Compiling" in first.stderr and "Compiling" not in process("run", file, env=env).stderr
    [index] = Path("cache").rglob("*.nbi")
    index.write_bytes(index.read_bytes()[:30])
    again = process("run", file, env=env)
    assert "Compiling" in again.stderr and again.stdout.splitlines()[:4] == first.stdout.splitlines()[:4]


@pytest.mark.slow
def test_zeros_inside_cached_machine_code_are_found_and_the_entry_is_replaced():
    file, env = workflow(load="line", train="pla"), ALWAYS | {"NUMBA_CACHE_DIR": str(Path("cache").resolve())}
    first = process("run", file, env=env)
    [entry] = Path("cache").rglob("*.nbc")
    content = entry.read_bytes()
    start = re.search(rb"\x7fELF|\xcf\xfa\xed\xfe|\.text", content).start() + 64
    entry.write_bytes(content[:start] + bytes(1024) + content[start + 1024 :])
    again = process("run", file, env=env)
    assert "Compiling" in again.stderr and again.stdout.splitlines()[:4] == first.stdout.splitlines()[:4]
    assert "Compiling" not in process("run", file, env=env).stderr


LATER_NUMBA = """
from numba.core.caching import Cache

load = Cache._load_overload
del Cache._load_overload
Cache.load_overload = lambda self, signature, context: context.refresh() or load(self, signature, context)
"""


@pytest.mark.slow
def test_a_numba_without_the_private_way_to_load_still_compiles_and_caches():
    file = workflow(load="line", train={"use": "dual", "max_epochs": 3})
    usual = process("run", file, env=ALWAYS)
    write("later/sitecustomize.py", LATER_NUMBA)
    folders = [str(Path("later").resolve()), *filter(None, [os.environ.get("PYTHONPATH")])]
    later = process("run", file, env=ALWAYS | {"PYTHONPATH": os.pathsep.join(folders)})
    assert "ompil" not in later.stderr and later.stdout.splitlines()[:4] == usual.stdout.splitlines()[:4]


@pytest.mark.slow
def test_compiling_needs_no_cache():
    file = workflow(load="line", train="pla")
    nowhere = {"NUMBA_CACHE_DIR": f"{file}/cache", "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator"}
    usual, uncached = process("run", file), process("run", file, env=ALWAYS | nowhere)
    assert "Compiling" in uncached.stderr and uncached.stdout.splitlines()[:4] == usual.stdout.splitlines()[:4]


@pytest.mark.slow
def test_an_edit_to_code_that_a_loop_calls_from_another_folder_compiles_it_again():
    shutil.copytree(ROOT / "pla_flow", "copy/pla_flow", ignore=shutil.ignore_patterns("__pycache__"))
    folders = [str(Path("copy").resolve()), *filter(None, [os.environ.get("PYTHONPATH")])]
    env = ALWAYS | {"PYTHONPATH": os.pathsep.join(folders), "NUMBA_CACHE_DIR": str(Path("cache").resolve())}
    file = workflow(load="line", train={"use": "pocket", "max_updates": 5})
    for versions in (1, 2):
        process("run", file, env=env)
        assert len(list(Path("cache").rglob("*count_errors*.nbi"))) == versions
        with Path("copy/pla_flow/online/loop/rows.py").open("a") as source:
            source.write("# edited\n")
