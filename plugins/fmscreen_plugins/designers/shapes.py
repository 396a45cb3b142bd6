"""Circuits that take some channels. At small angles, each one's kernel is a Gaussian on them."""

import itertools

import numpy as np

from fmscreen import Angle, Circuit, Floats, Limits


def edges_of(limits: Limits, n_qubits: int) -> list[tuple[int, ...]]:
    """The pairs that a gate may join, neighbours first."""
    if limits.two_qubit_gates == 0:
        return []
    every = itertools.combinations(range(n_qubits), 2)
    edges = every if limits.coupling is None else limits.coupling
    return sorted((e for e in edges if e[1] < n_qubits), key=lambda e: (e[1] - e[0], e[0]))


def strings(n_channels: int, limits: Limits, second_width: bool = False) -> Circuit | None:
    """Turns about X strings, which commute: so the kernel depends on differences alone.

    Past the first on each qubit, a string costs one CX. With a `second_width`, the last qubit
    makes each turn narrower or wider, for a kernel with a heavier tail. That takes two weights.
    """
    n_qubits = min(n_channels, limits.qubits - second_width)
    *channels, tilt, share = Angle.inputs(n_channels + 2)
    circuit, edges = Circuit(n_qubits + second_width), edges_of(limits, n_qubits)
    masks = [1 << qubit for qubit in range(n_qubits)]
    used, depths = {*masks}, [1] * n_qubits
    if second_width:
        circuit.rotate("Y", [n_qubits], tilt)
    for place, channel in enumerate(channels):
        qubit = place
        if place >= n_qubits:
            ways = (way for edge in edges for way in (edge, edge[::-1]))
            if not (new := [(a, b) for a, b in ways if masks[a] ^ masks[b] not in used]):
                return None
            qubit, other = min(new, key=lambda way: max(depths[way[0]], depths[way[1]]))
            circuit.cx(qubit, other)
            masks[qubit] ^= masks[other]
            used.add(masks[qubit])
            depths[other] = max(depths[qubit], depths[other]) + 1
            depths[qubit] = depths[other] + 1
        circuit.rotate("X", [qubit], channel)
        if second_width:
            circuit.rotate("XX", [qubit, n_qubits], channel * share)
    return circuit


def tilted(n_channels: int) -> Circuit:
    """A qubit for each channel. As its weight nears a quarter turn, the channel acts more alone."""
    circuit, inputs = Circuit(n_channels), Angle.inputs(2 * n_channels)
    for qubit in range(n_channels):
        circuit.rotate("Y", [qubit], inputs[n_channels + qubit])
        circuit.rotate("X", [qubit], inputs[qubit])
    return circuit


def dense(n_channels: int) -> Circuit:
    """Two channels on each qubit, without entanglement."""
    circuit = Circuit((n_channels + 1) // 2)
    for place, channel in enumerate(Angle.inputs(n_channels)):
        circuit.rotate("XY"[place // circuit.n_qubits], [place % circuit.n_qubits], channel)
    return circuit


def frame(n_features: int, n_channels: int, rng: np.random.Generator) -> Floats:
    """A mix onto at least as many channels that keeps distances. With few features, each needs
    several channels of unequal periods, or the kernel comes back to one for rows far apart."""
    if n_channels == n_features:
        return np.eye(n_features)
    return np.linalg.qr(rng.normal(size=(n_channels, n_features)))[0].T
