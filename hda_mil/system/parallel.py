"""Running independent tasks side by side, on this machine or on a Dask cluster."""

import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from contextvars import ContextVar
from functools import partial
from itertools import islice
from typing import Any, Literal, TypeVar

from hda_mil.errors import InputError
from hda_mil.system.extras import how_to_install
from hda_mil.system.progress import Progress

Task = TypeVar("Task")
Result = TypeVar("Result")

_client: ContextVar[Any] = ContextVar("client", default=None)


def in_parallel(
    work: Callable[[Task], Result],
    tasks: Sequence[Task],
    *,
    jobs: int | None,
    title: str,
    on: Literal["threads", "processes", "cluster"] = "threads",
) -> Generator[Result]:
    """`work(task)` for each task, in order, with progress on stderr. `jobs=None` takes every core.

    Decoding, the channels and the solver release the GIL, so threads serve them, also where a cluster is asked for
    and there is none. BLAS is held to one thread, so that it neither fights for cores nor lets `jobs` change a result.

    After an error, tasks that have not begun are dropped, and no thread is still at work when the error leaves.
    """
    if not tasks:
        return
    from threadpoolctl import threadpool_limits

    progress = Progress(title, len(tasks))
    if on == "cluster" and _client.get():
        results = _on_cluster(_client.get(), work, tasks)
    elif jobs == 1:
        results = (progress.run(work, task) for task in tasks)
    elif on == "processes":
        results = _on_processes(work, tasks, jobs)
    else:
        results = _on_threads(partial(progress.run, work), tasks, jobs)
    with threadpool_limits(limits=1), closing(results):
        yield from progress.follow(results)


@contextmanager
def cluster(address: str | None) -> Iterator[None]:
    """Within this, features and fits run on a Dask cluster.

    Parameters
    ----------
    address : str or None
        That of the cluster's scheduler. With None, the work stays on this machine.

    Examples
    --------
    >>> with cluster("tcp://HOST:8786"):  # doctest: +SKIP
    ...     evaluate("runs/mine")
    """
    if address is None:
        yield
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError(f"A cluster needs Dask. {how_to_install('dask')}") from error
    try:
        client: Any = Client(address, set_as_default=False)
        client.wait_for_workers(1, timeout=60)
    except (OSError, ValueError) as error:
        raise InputError(f"{address}: no Dask scheduler with a worker answers ({error}). Start both.") from error
    token = _client.set(client)
    try:
        yield
    finally:
        _client.reset(token)
        client.close()


def _on_threads(work: Callable[[Task], Result], tasks: Sequence[Task], jobs: int | None) -> Generator[Result]:
    """Not joblib's threads, which nobody waits for: one that is in native code at exit aborts the interpreter."""
    from joblib import effective_n_jobs

    pool = ThreadPoolExecutor(effective_n_jobs(jobs or -1))
    wait = True
    try:
        yield from pool.map(work, tasks)
    except KeyboardInterrupt:
        wait = False  # a fit may take minutes
        raise
    finally:
        pool.shutdown(wait=wait, cancel_futures=True)


def _on_processes(work: Callable[[Task], Result], tasks: Sequence[Task], jobs: int | None) -> Generator[Result]:
    from joblib import Parallel, delayed

    # After an error the other tasks are dropped on purpose, and the error is the one thing to read.
    warnings.filterwarnings("ignore", r"\d+ tasks ", UserWarning, "joblib")
    yield from Parallel(jobs or -1, return_as="generator", batch_size=1)(map(delayed(work), tasks))


def _on_cluster(client: Any, work: Callable[[Task], Result], tasks: Sequence[Task]) -> Generator[Result]:
    """Each task carries all that it needs, so that the scheduler can give a dead worker's to another."""
    futures = (client.submit(_with_one_blas_thread, partial(work, task), pure=False) for task in tasks)
    ahead = deque(islice(futures, 8 + 4 * sum(client.nthreads().values())))
    while ahead:
        yield ahead.popleft().result()
        ahead.extend(islice(futures, 1))


def _with_one_blas_thread(call: Callable[[], Result]) -> Result:
    from threadpoolctl import threadpool_limits

    threadpool_limits(limits=1)  # for good, since a worker's threads would undo each other's limit
    return call()
