"""Synthetic tasks for the designer. Each generator takes a seeded `rng` and a number of rows.

The smooth ones follow the descriptions in Bowles, Ahmed and Schuld's "Better than classical?".
The planted ones hide a structure that a kernel on every column cannot see. None uses fmscreen.
"""

import itertools
from collections.abc import Callable
from functools import partial, reduce

import numpy as np
from scipy.stats import unitary_group

type Rows = tuple[np.ndarray, np.ndarray]
type Generator = Callable[[np.random.Generator, int], Rows]


def hidden_manifold(rng: np.random.Generator, n: int, features: int, latent: int) -> Rows:
    """A small network labels latent points, which are seen only through another."""
    points = rng.normal(size=(n, latent))
    hidden = np.maximum(0, points @ rng.normal(size=(latent, latent)))
    values = hidden @ rng.normal(size=latent)
    mixed = points @ rng.normal(size=(latent, features)) / np.sqrt(latent)
    return np.tanh(mixed - rng.uniform(-1, 1, features)), values > np.median(values)


def two_curves(rng: np.random.Generator, n: int, features: int, degree: int, gap: float) -> Rows:
    """One Fourier curve, and the same curve moved by `gap` in every feature."""
    turns, y = np.outer(rng.uniform(size=n), range(degree)), rng.permutation(n) % 2
    waves = np.c_[np.cos(turns), np.sin(turns)] @ rng.uniform(size=(2 * degree, features))
    return waves + gap * y[:, None] + rng.normal(0, 0.01, (n, features)), y


def hyperplanes(rng: np.random.Generator, n: int, planes: int) -> Rows:
    """The parity of a point's sides of some planes in 3 dimensions, embedded in 10."""
    points = rng.normal(size=(20 * n, 3))
    y = (points @ rng.uniform(size=(3, planes)) + rng.uniform(size=planes) > 0).sum(axis=1) % 2
    rows = rng.permutation(np.concatenate([np.flatnonzero(y == c)[: n // 2] for c in (0, 1)]))
    return points[rows] @ rng.uniform(size=(3, 10)), y[rows]


def among_noise(rng: np.random.Generator, X: np.ndarray, columns: int) -> np.ndarray:
    noise = rng.uniform(X.min(), X.max(), (len(X), columns))
    return rng.permutation(np.c_[X, noise], axis=1)


def checkerboard(rng: np.random.Generator, n: int, cells: int, dimensions: int, noise: int) -> Rows:
    X = rng.uniform(size=(n, dimensions))
    return among_noise(rng, X, noise), (X * cells).astype(int).sum(axis=1) % 2


def rings(rng: np.random.Generator, n: int, noise: int) -> Rows:
    X = rng.uniform(-1, 1, (n, 2))
    return among_noise(rng, X, noise), np.sin(7 * np.linalg.norm(X, axis=1)) > 0


def stripes(rng: np.random.Generator, n: int, noise: int) -> Rows:
    """Waves along a direction that three columns share."""
    X = rng.uniform(-1, 1, (n, 3))
    return among_noise(rng, X, noise), np.sin(X @ rng.uniform(2, 5, 3)) > 0


def _clear_of_zero(X: np.ndarray, values: np.ndarray, n: int) -> Rows:
    """The n rows whose values are farthest from their median."""
    values = values - np.median(values)
    rows = np.sort(np.argsort(-np.abs(values))[:n])
    return X[rows], values[rows] > 0


def ad_hoc(rng: np.random.Generator, n: int, qubits: int, noise: int = 0) -> Rows:
    """Havlicek and others, 2019: a random observable on the states of the ZZ map."""
    X = rng.uniform(0, 2 * np.pi, (3 * n, qubits))
    signs = 1 - 2 * (np.arange(2**qubits)[:, None] >> np.arange(qubits) & 1)
    phases = X @ signs.T
    for a, b in itertools.combinations(range(qubits), 2):
        phases += np.outer((np.pi - X[:, a]) * (np.pi - X[:, b]), signs[:, a] * signs[:, b])
    hadamards = reduce(np.kron, [np.array([[1, 1], [1, -1]]) / np.sqrt(2)] * qubits)
    states = (np.exp(1j * phases) * hadamards[0]) @ hadamards * np.exp(1j * phases)
    turned = states @ unitary_group.rvs(2**qubits, random_state=rng)
    X, y = _clear_of_zero(X, np.abs(turned) ** 2 @ signs.prod(axis=1), n)
    return among_noise(rng, X, noise) if noise else X, y


def hidden_circuit(rng: np.random.Generator, n: int, qubits: int, layers: int) -> Rows:
    """The sign of Z on one qubit, after layers of random rotations by the features, and CZs."""
    X = rng.uniform(-np.pi, np.pi, (3 * n // 2, qubits))
    bits = np.arange(2**qubits)[:, None] >> np.arange(qubits) & 1
    states = np.eye(2**qubits, dtype=complex)[[0] * len(X)]
    paulis = np.array([[[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]])
    for _ in range(layers):
        for qubit, column in enumerate(rng.permutation(qubits)):
            half = X[:, column, None, None] / 2
            gates = np.cos(half) * np.eye(2) - 1j * np.sin(half) * paulis[rng.integers(2)]
            gates = unitary_group.rvs(2, random_state=rng) @ gates
            states = gates[:, None] @ states.reshape(len(X), -1, 2, 1 << qubit)
        states = states.reshape(len(X), -1) * (-1) ** (bits[:, 1:] * bits[:, :-1]).sum(axis=1)
    return _clear_of_zero(X, np.abs(states) ** 2 @ (1 - 2 * bits[:, qubits // 2]), n)


def covariant(rng: np.random.Generator, n: int, qubits: int, error: float) -> Rows:
    """Glick and others, 2024: two cosets of a line graph's stabiliser, as two angles a qubit."""
    y, chosen = rng.permutation(n) % 2, rng.integers(2, size=(n, qubits))
    padded = np.pad(chosen, ((0, 0), (1, 1)))
    flips, phases = chosen, padded[:, :-2] ^ padded[:, 2:]
    x, z = rng.uniform(-np.pi, np.pi, (2, 2, qubits))[:, y]
    # RX(x) RZ(z) times X and Z is, up to a phase, RX(x + pi) RZ(-z + pi).
    X = np.stack([x + np.pi * flips, z * (1 - 2 * flips) + np.pi * phases], axis=2).reshape(n, -1)
    return (X + rng.normal(0, error, X.shape) + np.pi) % (2 * np.pi) - np.pi, y


SMOOTH: dict[str, Generator] = {
    **{
        f"manifold, {d} features": partial(hidden_manifold, features=d, latent=6)
        for d in (4, 7, 10)
    },
    **{f"manifold, {m} latent": partial(hidden_manifold, features=10, latent=m) for m in (3, 10)},
    **{
        f"curves, {d} features": partial(two_curves, features=d, degree=5, gap=0.1) for d in (4, 10)
    },
    **{
        f"curves, degree {k}": partial(two_curves, features=10, degree=k, gap=0.5 / k)
        for k in (10, 16)
    },
    **{f"parity of {k} planes": partial(hyperplanes, planes=k) for k in (2, 4, 8)},
}
PLANTED: dict[str, Generator] = {
    "4 x 4 board, 10 idle columns": partial(checkerboard, cells=4, dimensions=2, noise=10),
    "parity of 3, 12 idle columns": partial(checkerboard, cells=2, dimensions=3, noise=12),
    "rings, 20 idle columns": partial(rings, noise=20),
    "stripes, 6 idle columns": partial(stripes, noise=6),
    "ad hoc, 2 qubits": partial(ad_hoc, qubits=2),
    "ad hoc, 3 qubits": partial(ad_hoc, qubits=3),
    "ad hoc, 4 idle columns": partial(ad_hoc, qubits=2, noise=4),
    "circuit, 4 qubits, 2 layers": partial(hidden_circuit, qubits=4, layers=2),
    "circuit, 4 qubits, 3 layers": partial(hidden_circuit, qubits=4, layers=3),
    "circuit, 6 qubits, 3 layers": partial(hidden_circuit, qubits=6, layers=3),
    "covariant, 7 qubits": partial(covariant, qubits=7, error=0.3),
}
