"""The fastest routes found with other libraries. None of this uses fmscreen."""

import itertools

import numpy as np
from pennylane_lightning.lightning_qubit_ops import StateVectorC128
from scipy.linalg import hadamard

BLOCK_VALUES = 1 << 15  # 256 KiB, which stays in cache

# For eight labels packed in a byte, counted as +1 and -1: their sum, and how far above and below
# that sum the running total gets.
_WALKS = (
    2 * np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1).astype(int) - 1
).cumsum(1)
BYTE_STEP = _WALKS[:, -1].astype(np.int32)
BYTE_PEAK, BYTE_DIP = (np.int32(edge - BYTE_STEP) for edge in (_WALKS.max(1), _WALKS.min(1)))

Gates = list[tuple[str, list[int], np.ndarray | None]]


def gates_of(spec: str, X: np.ndarray) -> Gates:
    """A catalogue circuit in Lightning's own fused gates, with its angles ready."""
    name, _, text = spec.partition(":")
    options = dict(pair.split("=") for pair in text.split(",") if pair)
    x, n = X.T * float(options.get("scale", 1)), X.shape[1]
    line = list(itertools.pairwise(range(n)))
    pairs = {
        "full": list(itertools.combinations(range(n), 2)),
        "linear": line,
        "circular": [(n - 1, 0), *line],
    }[options["entanglement"]]
    layer: Gates = []
    if name == "efficient":
        layer += [("RY", [q], x[q]) for q in range(n)]
        layer += [("CZ", [*pair], None) for pair in pairs]
        layer += [("RZ", [q], x[q]) for q in range(n)]
    else:
        single, shifted, factor = (2 * x, np.pi - x, 2) if name == "zz" else (x, x, 1)
        layer += [("Hadamard", [q], None) for q in range(n)]
        layer += [("RZ", [q], single[q]) for q in range(n)]
        layer += [("IsingZZ", [a, b], factor * shifted[a] * shifted[b]) for a, b in pairs]
    return layer * int(options["reps"])


def lightning_states(spec: str | Gates, X: np.ndarray) -> np.ndarray:
    """Lightning's C++ state vector, its gate methods called directly."""
    state = StateVectorC128(X.shape[1])
    gates = gates_of(spec, X) if isinstance(spec, str) else spec
    calls = [
        (getattr(state, name), wires, [[]] * len(X) if a is None else a[:, None].tolist())
        for name, wires, a in gates
    ]
    states = np.empty((len(X), 1 << X.shape[1]), complex)
    for row in range(len(X)):
        state.resetStateVector()
        for apply, wires, angles in calls:
            apply(wires, False, angles[row])
        state.getState(states[row])
    return states


def best_of_block(values: np.ndarray, y: np.ndarray) -> int:
    """The most rows that one threshold gets right on any row of `values`, which is overwritten.

    The label rides in the lowest mantissa bit, so that a plain sort carries it along. Ties are
    not treated, which only makes this faster than a correct scan.
    """
    bits = values.view(np.int64)
    bits &= -2
    bits |= y
    values.sort(axis=1)
    labels = bits.astype(np.uint8)
    labels &= 1
    whole = len(y) // 8 * 8
    packed = np.packbits(labels[:, :whole], axis=1)  # the walk below takes eight rows a step
    ends = BYTE_STEP.take(packed).cumsum(axis=1, dtype=np.int32)
    tail = ends[:, -1:] + (2 * labels[:, whole:].astype(np.int32) - 1).cumsum(axis=1)
    highest = max((ends + BYTE_PEAK.take(packed)).max(), tail.max(initial=0))
    lowest = min((ends + BYTE_DIP.take(packed)).min(), tail.min(initial=0))
    n_positive = int(y.sum())
    return int(max(len(y) - n_positive + highest, n_positive - lowest))


def best_of_matrix(matrix: np.ndarray, y: np.ndarray) -> float:
    """The best accuracy over the columns of a (rows, axes) matrix."""
    step = max(BLOCK_VALUES // len(y), 1)
    blocks = (matrix[:, first : first + step].T.copy() for first in range(0, matrix.shape[1], step))
    return max(best_of_block(block, y) for block in blocks) / len(y)


class StateScan:
    """Every Pauli axis, one X-mask at a time, with the transform as two BLAS products."""

    def __init__(self, states: np.ndarray) -> None:
        n_rows, self.size = states.shape
        self.high = 1 << (self.size.bit_length() - 1) // 2
        self.outer, self.inner = (hadamard(n, float) for n in (self.high, self.size // self.high))
        self.values = np.empty((self.size, n_rows))
        step = max(32, BLOCK_VALUES // self.size)  # rows transformed together, in cache
        self.blocks = []
        for rows in (slice(first, first + step) for first in range(0, n_rows, step)):
            re, im = states[rows].real.T.copy(), states[rows].imag.T.copy()
            self.blocks.append((rows, re, im, re + im, im - re))

    def transform(self, x: int) -> np.ndarray:
        """(axes, rows) values, up to each axis's sign, for one X-mask."""
        partner = np.arange(self.size) ^ x
        for rows, re, im, plus, minus in self.blocks:
            w, other = re.take(partner, axis=0), im.take(partner, axis=0)
            w *= plus
            other *= minus
            w += other
            shape = self.high, -1, w.shape[1]
            np.matmul(self.outer, w.reshape(self.high, -1), out=other.reshape(self.high, -1))
            np.matmul(self.inner, other.reshape(shape), out=self.values[:, rows].reshape(shape))
        return self.values

    def best(self, y: np.ndarray, masks: range | None = None) -> float:
        step, best = max(BLOCK_VALUES // len(y), 1), 0
        for x in masks or range(self.size):
            self.transform(x)
            for first in range(0 if x else 1, self.size, step):  # not the constant axis
                best = max(best, best_of_block(self.values[first : first + step], y))
        return best / len(y)


def matching_pursuit(states: np.ndarray, y: np.ndarray, n_terms: int) -> float:
    """The training accuracy of scikit-learn's orthogonal matching pursuit on every axis, in single
    precision and with the best threshold."""
    from sklearn.linear_model import orthogonal_mp

    scan = StateScan(states)
    values = np.empty((scan.size, scan.size, len(y)), np.float32)
    for x, own in enumerate(values):
        own[:] = scan.transform(x)
        own -= own.mean(axis=1, keepdims=True)
        own /= np.sqrt(np.einsum("ij,ij->i", own, own))[:, None].clip(1e-4)
    columns, target = values.reshape(-1, len(y)).T, (y - y.mean()).astype(np.float32)
    found = orthogonal_mp(columns, target, n_nonzero_coefs=n_terms)
    used = np.flatnonzero(found)
    sums = columns[:, used].astype(float) @ found[used]
    return best_of_block(sums[None], y) / len(y)
