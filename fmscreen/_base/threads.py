"""Short-lived threads for GIL-free kernels, and the means to stop them promptly."""

import contextlib
import contextvars
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator

from fmscreen._base.public import public

_thread = threading.local()
_serving: set[int] = set()  # the threads that are at work


class _Cancelled(BaseException):
    """Another thread of the same job failed or was interrupted."""


@public()
def checkpoint() -> None:
    """Call this often in long work. It raises if the job was interrupted."""
    for stop in getattr(_thread, "stops", ()):
        if stop.is_set():
            raise _Cancelled


def any_running() -> bool:
    """Whether any thread has yet to reach a checkpoint, after its job was interrupted."""
    return bool(_serving)


@contextlib.contextmanager
def interrupts_held() -> Iterator[None]:
    """Put off Ctrl-C for a step that must not be cut short. A second one is obeyed at once."""
    usual = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(usual):
        yield
        return
    held: list[int] = []

    def hold(number: int, _: object) -> None:
        held.append(number)
        if len(held) > 1:
            usual(number, None)

    signal.signal(signal.SIGINT, hold)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
        if len(held) == 1:
            usual(held[0], None)


def count_jobs(n_jobs: int | None) -> int:
    """Threads for `n_jobs`. None and -1 mean every core that this process may use."""
    if n_jobs is not None and n_jobs > 0:
        return n_jobs
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, (cores or 1) + 1 + (n_jobs or -1))


def for_each[T](
    start_worker: Callable[[], Callable[[T], None]],
    items: Iterable[T],
    jobs: int,
    deaf: bool = False,
) -> None:
    """Share `items` among `jobs` threads. Each calls `start_worker` once to get its function.

    No thread outlives the call, so a later fork is safe. The first error stops all, and is raised.
    Work that is `deaf` to Ctrl-C, as a solver is, leaves the main thread free to hear it.
    """
    pooled = jobs > 1 or (deaf and threading.current_thread() is threading.main_thread())
    if not (pooled and _on_pool(start_worker, items, max(1, jobs))):
        work = start_worker()
        for item in items:
            checkpoint()
            work(item)


def _on_pool[T](
    start_worker: Callable[[], Callable[[T], None]], items: Iterable[T], jobs: int
) -> bool:
    """False if Python starts no pool, as is the case once the main thread has ended."""
    queue, lock, stop = iter(items), threading.Lock(), threading.Event()
    stops = (*getattr(_thread, "stops", ()), stop)

    def take() -> list[T]:
        with lock:
            return next(([item] for item in queue), [])

    def serve() -> None:
        _thread.stops = stops
        _serving.add(threading.get_ident())
        try:
            for_each(start_worker, (item for (item,) in iter(take, [])), 1)
        except _Cancelled:
            pass
        except BaseException:
            stop.set()
            raise
        finally:
            _serving.discard(threading.get_ident())

    served = []
    try:
        with contextlib.suppress(RuntimeError):
            from concurrent.futures import ThreadPoolExecutor

            pool = ThreadPoolExecutor(jobs)
            for _ in range(jobs):
                served.append(pool.submit(contextvars.copy_context().run, serve))
        if served:
            pool.shutdown()
    finally:
        stop.set()  # after Ctrl-C, the threads end at their next checkpoint
    for future in served:
        future.result()
    checkpoint()  # threads that an outer job cancelled have left their work undone
    return bool(served)
