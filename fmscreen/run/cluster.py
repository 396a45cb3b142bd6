"""A Dask cluster as a pool of workers. Neither Dask nor joblib is imported until one is in use."""

import contextlib
import functools
import pickle
import queue
import sys
import threading
import time
import uuid
import weakref
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

from fmscreen._base.errors import InputError, MissingExtraError
from fmscreen._base.specs import require
from fmscreen._base.threads import checkpoint

if TYPE_CHECKING:
    from distributed import Client, Future

type Shared = Callable[[str], Future]  # gives a worker its own copy of a parcel

CONNECT_SECONDS = 10.0
WORKER_SECONDS = 60.0  # how long a cluster may be without workers
POLL_SECONDS = 0.5
CALLS_PER_THREAD = 2  # one running and one waiting, so that no worker waits on the network


class Parcel:
    """Content that travels as bytes and is opened once on each worker, inside a task."""

    def __init__(self, key: str, sealed: bytes) -> None:
        self.key, self.sealed = key, sealed
        self._lock = threading.Lock()
        self._opened: list[Any] = []

    @classmethod
    def of(cls, content: object) -> Parcel:
        import cloudpickle

        return cls(uuid.uuid4().hex, cloudpickle.dumps(content))

    def open(self) -> Any:
        with self._lock:
            if not self._opened:
                self._opened.append(pickle.loads(self.sealed))
        return self._opened[0]

    def __reduce__(self) -> tuple[Callable[[str, bytes], Parcel], tuple[str, bytes]]:
        return _arrive, (self.key, self.sealed)

    def __sizeof__(self) -> int:
        return len(self.sealed)


_here = weakref.WeakValueDictionary[str, Parcel]()


def _arrive(key: str, sealed: bytes) -> Parcel:
    """A call that Dask moves brings another worker's copy. This process's own is used instead."""
    return _here.setdefault(key, Parcel(key, sealed))


class Cluster:
    def __init__(self, client: Client) -> None:
        self._client = client
        self.address = client.scheduler.address

    def workers(self) -> dict[str, int]:
        """Threads by address. If there are none, it waits for a worker to start."""
        deadline = time.monotonic() + WORKER_SECONDS
        while not (threads := self._threads()):
            if time.monotonic() > deadline:
                raise InputError(
                    f"The Dask scheduler at {self.address} has had no workers for "
                    f"{WORKER_SECONDS:g} s. Start some: dask worker {self.address}"
                )
            checkpoint()
            time.sleep(POLL_SECONDS)
        return threads

    def share(self, parcel: Parcel) -> Shared:
        """Send a parcel once; the scheduler keeps it."""
        import dask

        with dask.config.set({"distributed.admin.large-graph-warning-threshold": sys.maxsize}):
            sealed = self._client.submit(bytes, parcel.sealed, pure=False)
        # Dask drops spare replicas between calls, and with them whatever was computed from one.
        return functools.cache(lambda worker: self._submit(worker, _arrive, parcel.key, sealed))

    def _submit(self, worker: str, *call: object) -> Future:
        """Left to itself, Dask puts every call beside the data. It still moves a lost worker's."""
        return self._client.submit(*call, pure=False, workers=worker, allow_other_workers=True)

    def run[R, T](
        self, function: Callable[[Parcel, T], R], shared: Shared, items: Iterable[T]
    ) -> Iterator[tuple[T, R | Exception]]:
        """Each item with `function(parcel, item)`, or with its exception, as the calls finish.

        An item is drawn only when a worker has room, so it may depend on the results so far.
        """
        waiting, done = iter(items), queue.SimpleQueue["Future"]()
        running: dict[Future, tuple[T, str]] = {}
        threads: dict[str, int] = {}
        refresh = 0.0
        try:
            while True:
                checkpoint()
                if time.monotonic() > refresh:
                    threads, refresh = self.workers(), time.monotonic() + POLL_SECONDS
                load = Counter(worker for _, worker in running.values())
                for worker, item in zip(_free_places(threads, load), waiting, strict=False):
                    future = self._submit(worker, function, shared(worker), item)
                    running[future] = item, worker
                    future.add_done_callback(done.put)
                if not running:
                    return
                with contextlib.suppress(queue.Empty):
                    ready = [done.get(timeout=POLL_SECONDS)]
                    ready += [done.get() for _ in range(done.qsize())]
                    for future, outcome in zip(ready, self._outcomes(ready), strict=True):
                        yield running.pop(future)[0], outcome
        finally:
            for future in running:
                future.release()

    def _outcomes(self, futures: list[Future]) -> list[Any]:
        if any(future.cancelled() for future in futures):
            raise self._lost()
        try:
            return self._client.gather(futures)
        except Exception as error:
            return [error] if len(futures) == 1 else [self._outcomes([f])[0] for f in futures]

    def _threads(self) -> dict[str, int]:
        if self._client.status != "running":
            raise self._lost()
        try:
            return self._client.nthreads()
        except OSError:
            raise self._lost() from None

    def _lost(self) -> InputError:
        return InputError(
            f"The Dask scheduler at {self.address} went away during the run. Start it and run "
            "again; with `resume`, finished candidates are kept."
        )


def _free_places(threads: dict[str, int], load: Counter[str]) -> list[str]:
    """A worker's address for each call that it has room for, the idlest first."""
    places = [
        (place / count, worker)
        for worker, count in threads.items()
        for place in range(load[worker], CALLS_PER_THREAD * count)
    ]
    return [worker for _, worker in sorted(places)]


def address_of(scheduler: Any) -> str | None:
    """An address as it is, or that of a client's or a cluster's scheduler."""
    if scheduler is None or isinstance(scheduler, str):
        return scheduler
    own = getattr(scheduler, "scheduler_address", None)
    return own or getattr(getattr(scheduler, "scheduler", None), "address", None)


@contextlib.contextmanager
def connect(scheduler: Any) -> Iterator[Cluster | None]:
    """The cluster that `scheduler` stands for, else that of joblib's active backend, else None."""
    if scheduler is None:
        client = _joblib_client()
        yield None if client is None else Cluster(client)
        return
    address, wanted = address_of(scheduler), "an address, or a Dask Client or cluster that is open"
    require(isinstance(address, str) and bool(address), "scheduler", scheduler, wanted)
    try:
        from distributed import Client
    except ImportError:
        raise MissingExtraError("Running on a scheduler", "dask") from None
    if _on_worker():
        yield None
        return
    if getattr(scheduler, "asynchronous", False):
        raise InputError("The Dask client or cluster is asynchronous. Give its address instead.")
    if isinstance(scheduler, Client):  # the user's own, so it stays open
        yield Cluster(scheduler)
        return
    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, RuntimeError, ValueError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {address!r} ({error}). Start one with "
            "`dask scheduler`, and give the address that it prints."
        ) from None
    with contextlib.closing(client):
        yield Cluster(client)


def _joblib_client() -> Client | None:
    backends = sys.modules.get("joblib._dask")  # joblib imports it when "dask" is first asked for
    if backends is None:
        return None
    from joblib.parallel import get_active_backend

    backend = get_active_backend()[0]
    in_use = isinstance(backend, backends.DaskDistributedBackend) and not _on_worker()
    return backend.client if in_use else None


def _on_worker() -> bool:
    """Inside a task, an outer loop already fills the cluster, and waiting on it could deadlock."""
    from distributed import get_worker

    try:
        get_worker()
    except ValueError:
        return False
    return True
