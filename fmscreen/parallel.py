"""Short-lived threads for GIL-free kernels, and the means to stop them promptly."""

import os
import threading
from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")

_thread = threading.local()


class _Cancelled(BaseException):
    """Another thread of the same job failed or was interrupted."""


def checkpoint() -> None:
    """Call this often in long work. It raises if the job was interrupted."""
    for stop in getattr(_thread, "stops", ()):
        if stop.is_set():
            raise _Cancelled


def count_jobs(n_jobs: int | None) -> int:
    """Threads for `n_jobs`. None and -1 mean every core that this process may use."""
    if n_jobs is not None and n_jobs > 0:
        return n_jobs
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, (cores or 1) + 1 + (n_jobs or -1))


def for_each(
    start_worker: Callable[[], Callable[[T], None]], items: Iterable[T], jobs: int
) -> None:
    """Share `items` among `jobs` threads. Each calls `start_worker` once to get its function.

    No thread outlives the call, so a later fork is safe. The first error stops all, and is raised.
    """
    if jobs <= 1:
        work = start_worker()
        for item in items:
            checkpoint()
            work(item)
        return

    queue, lock, stop = iter(items), threading.Lock(), threading.Event()
    stops = (*getattr(_thread, "stops", ()), stop)
    errors: list[BaseException] = []

    def take() -> list[T]:
        with lock:
            return next(([item] for item in queue), [])

    def serve() -> None:
        _thread.stops = stops
        try:
            for_each(start_worker, (item for (item,) in iter(take, [])), 1)
        except BaseException as error:
            errors.append(error)
            stop.set()

    threads = [threading.Thread(target=serve, daemon=True) for _ in range(jobs)]
    try:
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    finally:
        stop.set()  # after Ctrl-C, the threads end at their next checkpoint
    if errors:
        raise errors[0]
