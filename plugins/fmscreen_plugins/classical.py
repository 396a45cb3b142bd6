"""Maps without a circuit: X's own columns, and the paper's random tanh projection."""

import functools
import hashlib
from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

import fmscreen
from fmscreen import AxisSpace, FeatureMap, Floats, InputError, MatrixSource, Source, require
from fmscreen_plugins.pickling import pickle_by_name

MAX_PROXY_QUBITS = 500
MAX_KERNEL_AXES = 4**10
_WORD = 2**64
_STEP = np.uint64(0x9E3779B97F4A7C15)


class Classical(FeatureMap):
    def features_for(self, qubits: int) -> None:
        return None

    def fingerprint(self, X: Floats) -> bytes:
        return repr(vars(self)).encode()

    def fidelity_kernel(self, X: Floats, Y: Floats | None) -> Floats:
        """The mean product of two rows' values, over all axes."""
        left, right = (self.source(rows) for rows in (X, X if Y is None else Y))
        if left.space.size > MAX_KERNEL_AXES:
            raise fmscreen.TooLargeError(
                f"A kernel over more than {MAX_KERNEL_AXES:,} axes is too large; use fewer qubits."
            )
        blocks = left.space.blocks(min(left.block_length, right.block_length))
        products = (left.values(axes).T @ right.values(axes) for axes in blocks)
        return sum(products, np.zeros((left.n_rows, right.n_rows))) / left.space.size


class Columns(Classical):
    """X's own columns as the axes. `epsilon` is the most that a value may be off."""

    def __init__(self, epsilon: float = 1e-9) -> None:
        require(epsilon >= 0, "epsilon", epsilon, "zero or more")
        self.epsilon = epsilon

    def source(self, X: Floats, memory: int = 0) -> Source:
        return MatrixSource(AxisSpace(X.shape[1], "column"), X, self.epsilon)


class Proxy(Classical):
    """tanh(W x) on 4**qubits random directions, each drawn from the seed only when it is used."""

    def __init__(self, qubits: int = 8, seed: int = 0) -> None:
        require(1 <= qubits <= MAX_PROXY_QUBITS, "qubits", qubits, f"from 1 to {MAX_PROXY_QUBITS}")
        require(seed >= 0, "seed", seed, "zero or more")
        self.qubits, self.seed = qubits, seed

    def source(self, X: Floats, memory: int = 0) -> Source:
        return ProxySource(X, self.qubits, self.seed)


class ProxySource(Source):
    def __init__(self, X: Floats, qubits: int, seed: int) -> None:
        super().__init__(AxisSpace(4**qubits), len(X))
        self._X = X
        self._key = np.frombuffer(hashlib.sha256(str(seed).encode()).digest()[:8], "<u8")
        # A weight is under 5 standard deviations, and a dot product rounds once for each term.
        size = float(np.abs(X).sum(axis=1).max()) * 5 / np.sqrt(X.shape[1])
        try:
            self._epsilon = fmscreen.simulation_epsilon(size * (1 + X.shape[1] / 8))
        except InputError:
            raise InputError("X is too large for the proxy to resolve. Rescale X.") from None

    @property
    def epsilon(self) -> float:
        return self._epsilon

    def most_workers(self) -> int:
        return -(-self.space.size // self.block_length)

    def directions(self, axes: Sequence[int]) -> Floats:
        """Normal weights of variance 1/m, a row for each axis, hashed from the seed and axis."""
        if isinstance(axes, range) and self.space.size < _WORD:
            state = _mix(
                self._key + _STEP * np.arange(axes.start, axes.stop, axes.step, dtype="u8")
            )
        else:
            state = self._key
            for shift in range(0, self.space.size.bit_length(), 64):
                state = _mix(state + _STEP * np.array([(a >> shift) % _WORD for a in axes], "u8"))
        width = self._X.shape[1]
        words = _mix(state[:, None] + _STEP * np.arange(1, (width + 7) // 4, dtype="u8"))
        return _normal_quantiles().take(words.astype("<u8").view("<u2")[:, :width]) / np.sqrt(width)

    def stretched_values(self, axes: Sequence[int]) -> Floats:
        return (self._X @ self.directions(axes).T).T

    def values(self, axes: Sequence[int]) -> Floats:
        return np.tanh(self.stretched_values(axes))

    @property
    def block_length(self) -> int:
        return max(super().block_length // 4, min(32, 4 * super().block_length))


@functools.cache
def _normal_quantiles() -> Floats:
    """2**16 equally likely values of a standard normal variable."""
    upper = np.fromiter(map(NormalDist().inv_cdf, (np.arange(2**15, 2**16) + 0.5) / 2**16), float)
    return np.concatenate((-upper[::-1], upper))


def _mix(words: np.ndarray) -> np.ndarray:
    """The SplitMix64 finaliser: consecutive counters give independent-looking words."""
    words = (words ^ words >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    words = (words ^ words >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return words ^ words >> np.uint64(31)


pickle_by_name("proxy", Proxy)
pickle_by_name("columns", Columns)


@fmscreen.hookimpl
def fmscreen_feature_maps(register: fmscreen.Register) -> None:
    register("proxy", Proxy)
    register("columns", Columns)
