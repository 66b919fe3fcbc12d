"""Showing how far some tasks have got and how long the rest will take: a bar on a terminal, and else plain lines."""

import sys
import time
from collections.abc import Callable, Generator, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from threading import Event, Thread
from typing import Any, TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")

REFRESH_SECONDS = 0.25
SECONDS_BETWEEN_LINES = 30.0


@dataclass
class _Steps:
    """Of one task."""

    expected: int = 0
    finished: int = 0

    @property
    def share(self) -> float:
        return min(1.0, self.finished / self.expected) if self.expected else 0.0


_steps: ContextVar[_Steps | None] = ContextVar("steps", default=None)


def expect_steps(count: int) -> None:
    """A slow task says how often it will call `finish_step`, so that progress shows before the task ends."""
    if steps := _steps.get():
        steps.expected += count


def finish_step() -> None:
    if steps := _steps.get():
        steps.finished += 1


class Progress:
    """Of `total` tasks. Those that run in another process count only when their result arrives."""

    def __init__(self, title: str, total: int) -> None:
        self._title, self._total = title, total
        self._running: dict[int, _Steps] = {}
        self._ended: list[None] = []  # a list, since threads can append to one without a lock
        self._delivered = 0
        self._waiting = True

    def run(self, work: Callable[[Task], Result], task: Task) -> Result:
        """`work(task)`, whose steps are counted."""
        steps = _Steps()
        self._running[id(steps)] = steps
        token = _steps.set(steps)
        try:
            return work(task)
        finally:
            _steps.reset(token)
            del self._running[id(steps)]
            self._ended.append(None)

    def follow(self, results: Iterator[Result]) -> Generator[Result]:
        """The same results. Progress is shown while the caller waits for the next."""
        stop = Event()
        shower = Thread(target=self._show, args=(stop,), daemon=True)
        shower.start()
        try:
            for result in results:
                self._delivered += 1
                self._waiting = False  # a caller that fails may never ask again
                yield result
                self._waiting = True
        finally:
            stop.set()
            if not sys.is_finalizing():
                shower.join()

    def _show(self, stop: Event) -> None:
        from tqdm import tqdm

        start = last_line = time.monotonic()
        bar: Any
        with tqdm(total=self._total, bar_format="{desc} |{bar}|", desc=self._title, disable=None, leave=False) as bar:
            while not stop.wait(REFRESH_SECONDS):
                now = time.monotonic()
                done, line = self._state(now - start)
                if not bar.disable:
                    bar.n = done
                    bar.set_description_str(line, refresh=self._waiting)
                elif self._waiting and now - last_line >= SECONDS_BETWEEN_LINES:
                    print(line, file=sys.stderr, flush=True)
                    last_line = now

    def _state(self, elapsed: float) -> tuple[float, str]:
        """How many tasks are done, with the shares of those that are running; and the same in words."""
        from tqdm import tqdm

        ended = max(self._delivered, len(self._ended))
        done = ended + sum(steps.share for steps in self._running.copy().values())
        line = f"{self._title}: {ended} of {self._total} done, {done / self._total:.0%}"
        line += f" in {tqdm.format_interval(elapsed)}"
        if done:
            line += f", about {tqdm.format_interval(elapsed * (self._total - done) / done)} left"
        return done, line
