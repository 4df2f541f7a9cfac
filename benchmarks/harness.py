"""What the benchmarks share: arguments, timing, memory and printing."""

import argparse
import os
import platform
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

COMMAND = [sys.executable, "-m", "shapesight"]
_WATCH = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status != 0)
"""


def parser(description: str | None, *, data: bool = False) -> argparse.ArgumentParser:
    """A script's argument parser. With ``data`` it takes the folder of public data sets."""
    arguments = argparse.ArgumentParser(description=description)
    if data:
        arguments.add_argument("--data", type=Path, help="the data sets, laid out as in docs/benchmarks.md")
    return arguments


def hardware() -> str:
    return f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}"


def seconds(action: Callable[[], object], repeats: int = 3) -> float:
    """The best time of several, after one run that compiles and warms up."""
    action()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return min(times)


def run_process(*arguments: object) -> tuple[float, float]:
    """Run a program to its end. Returns its seconds and the peak megabytes of its largest process."""
    # A child's peak starts from its parent's size, so a small process stands between.
    done = subprocess.run([sys.executable, "-Sc", _WATCH, *map(str, arguments)], stdout=subprocess.PIPE)
    require(done.returncode == 0, f"{' '.join(map(str, arguments))} failed")
    took, peak = map(float, done.stdout.split())
    return took, peak / (1e6 if sys.platform == "darwin" else 1e3)


def run_command(*arguments: object) -> tuple[float, float]:
    """``run_process`` for a shapesight command."""
    return run_process(*COMMAND, *arguments)


def require(condition: object, message: str) -> None:
    """Stop unless the answer is right: a wrong answer is not worth timing."""
    if not condition:
        sys.exit(f"wrong answer: {message}")


def show(label: str, value: float, unit: str = "") -> None:
    print(f"{label:64}{value:12.4g} {unit}", flush=True)


def show_ratio(label: str, ours: float, theirs: float) -> None:
    """Print two times in seconds, and how many times faster shapesight is."""
    print(f"{label:64}{ours:12.4g} s against {theirs:.4g} s: {theirs / ours:.1f} times", flush=True)
