"""Clocks, and the lines that a benchmark prints."""

import subprocess
import sys
import time
from collections.abc import Callable
from typing import NamedTuple

_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run([sys.executable, *sys.argv[1:]], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Line(NamedTuple):
    work: str
    against: str
    ours: float
    theirs: float
    at_most: float | None = None
    """The target for our time over theirs."""

    def __str__(self) -> str:
        faster = self.ours < self.theirs and (self.at_most or 0) < 1
        ratio = f"{self.theirs / self.ours:.1f}× faster" if faster else f"{self.ours / self.theirs:.2f}× its time"
        target = ""
        if self.at_most:
            bound = f"≥ {1 / self.at_most:.3g}× faster" if self.at_most < 1 else f"≤ {self.at_most:g}×"
            target = f"{bound}: {'met' if self.ours <= self.at_most * self.theirs else 'MISSED'}"
        return f"| {self.work} | {self.against} | {self.ours:.3g} s | {self.theirs:.3g} s | {ratio} | {target} |"


def seconds(work: Callable[[], object], repeats: int = 1, before: Callable[[], object] = lambda: None) -> float:
    """The fastest of several runs."""
    times = []
    for _ in range(repeats):
        before()
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def python(*arguments: object) -> tuple[float, float]:
    """Run a new interpreter, and return its seconds and its peak memory in MiB, as Linux counts it.

    A small process starts it, since a child's peak begins at its parent's size.
    """
    command = [sys.executable, "-c", _MEASURE, *map(str, arguments)]
    elapsed, kibibytes = map(float, subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.split())
    return elapsed, kibibytes / 1024
