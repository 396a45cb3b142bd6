"""Ways to make new Pauli strings from good ones, many at once.

Strings are rows of letters, with I, X, Y, Z as 0 to 3, so that XOR is their product up to phase.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Letters = NDArray[np.uint8]
# Takes three parents for each child, and may overwrite the first.
Move = Callable[[Generator, Letters, Letters, Letters], Letters]
_SHIFTS = np.array([0, 2, 4, 6], np.uint8)


def letters_of(axes: Sequence[int], n_qubits: int) -> Letters:
    size = -(-n_qubits // 4)
    packed = np.frombuffer(b"".join([axis.to_bytes(size, "little") for axis in axes]), np.uint8)
    letters: np.ndarray = packed[:, None] >> _SHIFTS & 3
    return letters.reshape(len(axes), 4 * size)[:, :n_qubits]


def axes_of(letters: Letters) -> list[int]:
    packed = np.zeros((len(letters), -(-letters.shape[1] // 4)), np.uint8)
    for place in range(4):
        some = letters[:, place::4]
        packed[:, : some.shape[1]] |= some << 2 * place
    return [
        int.from_bytes(row, "little") for row in packed.view(f"V{packed.shape[1]}").ravel().tolist()
    ]


def trim(rng: Generator, letters: Letters, max_weight: int) -> None:
    """Drop Paulis at random from the strings that have too many."""
    heavy = np.flatnonzero(np.count_nonzero(letters, axis=1) > max_weight)
    if len(heavy):
        keys = rng.random(letters[heavy].shape) * (letters[heavy] > 0)
        letters[heavy] *= keys > np.sort(keys, axis=1)[:, -max_weight - 1, None]


def _paulis(rng: Generator, shape: int | tuple[int, ...], lowest: int = 1) -> Letters:
    return rng.integers(lowest, 4, shape, np.uint8)


def _sites(rng: Generator, a: Letters) -> NDArray[np.intp]:
    """A qubit of each string: half of the time one that it acts on, as few do in a wide space."""
    return np.argmax(rng.random(a.shape) + (a > 0) * rng.integers(2, size=(len(a), 1)), axis=1)


def _stretches(rng: Generator, a: Letters) -> NDArray[np.bool_]:
    ends, qubits = rng.integers(a.shape[1], size=(2, len(a), 1)), np.arange(a.shape[1])
    return (ends.min(axis=0) <= qubits) & (qubits <= ends.max(axis=0))


def change_one(rng: Generator, a: Letters, *_: Letters) -> Letters:
    a[np.arange(len(a)), _sites(rng, a)] ^= _paulis(rng, len(a))
    return a


def change_two(rng: Generator, a: Letters, *_: Letters) -> Letters:
    return change_one(rng, change_one(rng, a))


def change_neighbours(rng: Generator, a: Letters, *_: Letters) -> Letters:
    rows, sites = np.arange(len(a)), _sites(rng, a)
    a[rows, sites] ^= _paulis(rng, len(a), 0)
    a[rows, (sites + rng.choice([-1, 1], len(a))) % a.shape[1]] ^= _paulis(rng, len(a))
    return a


def swap_two(rng: Generator, a: Letters, *_: Letters) -> Letters:
    rows, first, second = np.arange(len(a)), _sites(rng, a), rng.integers(a.shape[1], size=len(a))
    a[rows, first], a[rows, second] = a[rows, second], a[rows, first]
    return a


def multiply(rng: Generator, a: Letters, b: Letters, c: Letters) -> Letters:
    return a ^ b


def carry_difference(rng: Generator, a: Letters, b: Letters, c: Letters) -> Letters:
    """What turns one good string into another often suits a third."""
    return a ^ b ^ c


def splice(rng: Generator, a: Letters, b: Letters, c: Letters) -> Letters:
    return np.where(_stretches(rng, a), b, a)


def fill_stretch(rng: Generator, a: Letters, *_: Letters) -> Letters:
    return np.where(_stretches(rng, a), _paulis(rng, (len(a), 1), 0), a)


def start_regular(rng: Generator, a: Letters, *_: Letters) -> Letters:
    """Mostly one Pauli, and one other letter. Layered circuits often favour such strings."""
    main, other = _paulis(rng, (2, len(a), 1))
    return main ^ other * (rng.random(a.shape) < 0.25)


def start_anywhere(rng: Generator, a: Letters, *_: Letters) -> Letters:
    return _paulis(rng, a.shape, 0)


# Each move's share at the start; success then shifts the shares.
MOVES: dict[Move, float] = {
    change_one: 1.5,
    change_two: 1.0,
    change_neighbours: 1.2,
    swap_two: 0.8,
    multiply: 0.8,
    carry_difference: 1.0,
    splice: 0.9,
    fill_stretch: 1.5,
    start_regular: 2.4,
    start_anywhere: 0.8,
}
