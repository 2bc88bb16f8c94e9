"""Times two or more contestants in turn, and prints how they compare."""

import ctypes
import math
import os
import re
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).parent
PLAFLOW = [str(Path(sys.executable).with_name("plaflow"))]
ROUNDS = int(os.environ.get("ROUNDS", 3))
misses = []


@dataclass
class Timing:
    seconds: float = math.inf
    megabytes: float = 0
    result: object = None


def _resident(field):
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def call(function, *, warm=True):
    """A call in this process. Its memory is the peak above what was in use before.

    With `warm`, memory is taken from a first call and time from a second, so that none pays for the threads
    or the freed memory that another left behind.
    """

    def timed():
        if warm:
            ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")
        before = _resident("VmRSS")
        if warm:
            function()
        peak, began = _resident("VmHWM"), time.perf_counter()
        result = function()
        return Timing(time.perf_counter() - began, (peak if warm else _resident("VmHWM")) - before, result)

    return timed


def command(*arguments, env=None):
    """A whole process, started by a small one so that its peak memory is its own."""

    def timed():
        line = [sys.executable, "-S", str(HERE / "stopwatch.py"), *map(str, arguments)]
        done = subprocess.run(line, capture_output=True, text=True, env=os.environ | (env or {}))
        assert done.returncode == 0, done.stderr
        seconds, megabytes = map(float, done.stderr.split()[-2:])
        return Timing(seconds, megabytes, done.stdout)

    return timed


def plaflow(*arguments, **more):
    return command(*PLAFLOW, *arguments, **more)


def script(name, *arguments):
    return command(sys.executable, HERE / "peers" / name, *arguments)


def race(*contestants, rounds=ROUNDS):
    """Give each one's best time. They take turns, after one round to warm caches."""
    best = [Timing() for _ in contestants]
    for round in range(rounds + 1):
        for at, contestant in enumerate(contestants):
            if round > 1 and best[at].seconds > 5:
                continue
            timing = contestant()
            if round and timing.seconds < best[at].seconds:
                best[at] = timing
    return best


def heading(title):
    print(f"\n### {title}\n")
    print("| Work | Against | plaflow | Peer | Ratio | Target | Peak MB |\n|---|---|--:|--:|--:|--:|--:|")


def row(work, against, ours, theirs, target):
    ratio = theirs.seconds / ours.seconds
    if ratio < target:
        misses.append(work)
    print(
        f"| {work} | {against} | {ours.seconds:.3g} s | {theirs.seconds:.3g} s | {ratio:.2f}x | "
        f"{target:.3g}x{' **missed**' if ratio < target else ''} | {ours.megabytes:.0f} / {theirs.megabytes:.0f} |",
        flush=True,
    )
    return ratio


def geometric_mean(work, ratios, target):
    mean = statistics.geometric_mean(ratios)
    print(f"\nGeometric mean: {mean:.2f}x, against a target of {target}x.")
    if mean < target:
        misses.append(f"the geometric mean of {work}")
