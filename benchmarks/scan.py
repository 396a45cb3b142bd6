"""Exact R_min from X on one thread, against Lightning's states and the best NumPy scan.

The peer's cost is the same for every X-mask, so past PEER_VALUES it is timed on some of them and
scaled up. Where it scans them all, its answer is compared with ours.
"""

import numpy as np
import peers
from timing import best_seconds, geometric_mean, make_data, report

import fmscreen

PEER_VALUES = 70_000_000
CASES = [
    (6, 100, "zz:reps=2,entanglement=full"),
    (6, 1000, "iqp:reps=3,entanglement=circular"),
    (7, 5000, "efficient:reps=3,entanglement=circular"),
    (8, 100, "efficient:reps=3,entanglement=circular,scale=0.7"),
    (8, 400, "zz:reps=2,entanglement=linear,scale=0.3"),
    (8, 1000, "zz:reps=2,entanglement=full"),
    (9, 2500, "iqp:reps=2,entanglement=full,scale=0.4"),
    (10, 100, "zz:reps=2,entanglement=full"),
    (10, 1000, "efficient:reps=3,entanglement=linear"),
    (11, 300, "zz:reps=3,entanglement=circular,scale=0.6"),
    (12, 150, "iqp:reps=2,entanglement=full"),
    (12, 2000, "zz:reps=2,entanglement=full,scale=0.2"),
]


def compare(spec: str, X: np.ndarray, y: np.ndarray) -> float:
    size = 2 ** X.shape[1]
    masks = range(size - min(size, max(2, PEER_VALUES // (len(X) * size))), size)
    found = {}

    def prepare() -> peers.StateScan:
        return peers.StateScan(peers.lightning_states(spec, X))

    def ours() -> None:
        found["ours"] = fmscreen.min_accuracy(spec, X, y, "exhaustive", n_jobs=1).r_min

    def peer() -> None:
        found["peer"] = ready.best(y, masks)

    ready = prepare()
    own, simulating, scanning = best_seconds(ours, prepare, peer, budget=0.3)
    note = f"{own / len(X) / size**2 * 1e9:.3f} ns a value, R_min {found['ours']:.3f}"
    if len(masks) == size and found["ours"] != found["peer"]:
        note += f"; the peer, which ignores ties, says {found['peer']:.3f}"
    job = f"n={X.shape[1]} N={len(X)} {spec}"
    return report(job, own, simulating + scanning * size / len(masks), note)


def run(quick: bool) -> None:
    for labels in ("real", "random", "rare"):
        ratios = [
            compare(spec, *make_data(n_rows, n_qubits, labels, seed=n_rows + n_qubits))
            for n_qubits, n_rows, spec in CASES[: 2 if quick else None]
        ]
        print(f"Geometric mean, {labels} labels: {geometric_mean(ratios):.1f}x\n")
