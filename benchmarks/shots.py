"""Screening with shots: the built-in sampling against Aer's sampler, on the same job."""

import functools

from timing import best_seconds, make_data, report

import fmscreen


def run(quick: bool) -> None:
    from qiskit_aer.primitives import SamplerV2

    aer = SamplerV2(options={"backend_options": {"max_parallel_threads": 1}})
    fmscreen.min_accuracy("z", [[0.0], [1.0]], [0, 1], device=aer)  # loads the transpiler
    for n_qubits, n_rows, shots in [(2, 10, 100)] if quick else [(4, 100, 1024), (8, 50, 1024)]:
        X, y = make_data(n_rows, n_qubits)
        screen = functools.partial(
            fmscreen.min_accuracy, "zz:scale=0.3", X, y, "exhaustive:max_weight=2", shots=shots
        )
        ours, peer = best_seconds(
            functools.partial(screen, n_jobs=1), functools.partial(screen, n_jobs=1, device=aer)
        )
        job = f"{shots} shots, weight <= 2, n={n_qubits}, N={n_rows}"
        report(job, ours, peer, "Aer's SamplerV2 as the device, commuting axes grouped")
