"""State vectors, against Lightning's C++ binding."""

from functools import partial

import peers
from timing import best_seconds, make_data, report

import fmscreen

SPECS = ("zz:reps=2,entanglement=full", "efficient:reps=3,entanglement=circular")


def run(quick: bool) -> None:
    for spec in SPECS:
        for n_qubits in (4,) if quick else (4, 6, 8, 10, 12, 14, 16):
            X, _ = make_data(min(500, 2**22 >> n_qubits), n_qubits)
            jobs = (
                partial(fmscreen.feature_map(spec).states, X),
                partial(peers.lightning_states, spec, X),
            )
            report(f"n={n_qubits} N={len(X)} {spec}", *best_seconds(*jobs, budget=0.3))
