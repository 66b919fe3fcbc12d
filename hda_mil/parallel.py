"""Running independent tasks side by side."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")


def in_parallel(
    work: Callable[[Task], Result], tasks: Sequence[Task], *, jobs: int | None, title: str, holds_gil: bool = False
) -> Iterator[Result]:
    """`work(task)` for each task, in order, with progress on a terminal. `jobs=None` takes every core.

    Decoding, the channels and the solver release the GIL and so run in threads; work that `holds_gil` gets processes.
    BLAS is held to one thread, so that it neither fights them for cores nor makes a result depend on `jobs`.
    """
    if not tasks:
        return
    from joblib import Parallel, delayed
    from threadpoolctl import threadpool_limits
    from tqdm import tqdm

    pool = Parallel(
        n_jobs=jobs or -1, prefer="processes" if holds_gil else "threads", return_as="generator", batch_size=1
    )
    with threadpool_limits(limits=1):
        results = pool(delayed(work)(task) for task in tasks)
        yield from tqdm(results, desc=title, total=len(tasks), disable=None, leave=False)
