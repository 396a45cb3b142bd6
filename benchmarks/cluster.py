"""What a Dask cluster costs for each candidate, and gains on one large scan, on loopback."""

import logging

from distributed import Client, LocalCluster
from timing import best_seconds, make_data, report

import fmscreen


def run(quick: bool) -> None:
    options = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "silence_logs": logging.ERROR,
    }
    with LocalCluster(
        n_workers=2, threads_per_worker=1, scheduler_kwargs={"dashboard": False}, **options
    ) as cluster:
        _overhead(cluster.scheduler_address, 10 if quick else 300)
        _large_scan(cluster.scheduler_address, 6 if quick else 13)


def _overhead(address: str, count: int) -> None:
    """Candidates that cost next to nothing, so that the time is all overhead."""
    X, y = make_data(20, 2)
    maps = [f"angle:scale={1 + place / count}" for place in range(count)]
    with Client(address, set_as_default=False) as client:
        many, one, bare = best_seconds(
            lambda: fmscreen.screen(maps, X, y, scheduler=address),
            lambda: fmscreen.screen(maps[:1], X, y, scheduler=address),
            lambda: client.gather(client.map(abs, range(count), pure=False)),
            budget=2,
        )
    each = (many - one) / (count - 1)
    report("Dask: overhead per candidate, vs an empty Dask task", each, bare / count)
    report("Dask: connecting, sending the data and one candidate", one)


def _large_scan(address: str, n_qubits: int) -> None:
    X, y = make_data(500, n_qubits, "random")

    def scan(**options: object) -> None:
        fmscreen.screen(["zz:scale=0.5"], X, y, sampler="exhaustive", n_jobs=1, **options)

    spread, serial = best_seconds(lambda: scan(scheduler=address), scan, budget=1)
    report(f"Dask: one scan, n={n_qubits}, N=500, 2 workers vs 1 thread", spread, serial)
