"""Maps that are nearly a Gaussian kernel, on every feature or on some: trained, then made cheaper.

Each step frees more numbers, and starts from the one before, so that the priors shrink towards it.
"""

import math
from collections.abc import Generator, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fmscreen import Brief, Floats, Freedom, Scored, Sketch
from fmscreen_plugins.designers import shapes

type Stage[T] = Generator[Sequence[Sketch], list[Scored | None], T]

BANDWIDTH = 1.2  # the usual length of a row's channels, in radians
SHARP = [(width, amplitude) for width in (2.0, 5.0, 12.0) for amplitude in (1e2, 1e5)]
ONE_SCALE = Freedom(bandwidth=1.2)
SCALES = Freedom(bandwidth=1.2, scales=0.6)
MIXES = Freedom(1.2, 0.5, mix=0.7), Freedom(1.2, 0.5, mix=1.6)
MOST_MIXED = 1500  # numbers in a mix that is trained
REPREPARED, MIXED, RESHAPED = 2.0, 1.5, 3.0  # nats that each departure from the usual must gain
REDUCED = 0.1  # the same, for each row: the loss favours few dimensions more than accuracy does
TILT, SECOND_WIDTH = 0.9, (-0.65, 0.5)


def best_first(scored: Iterable[Scored | None]) -> list[Scored]:
    return sorted(filter(None, scored), key=lambda one: one.loss)


def narrowing(brief: Brief) -> float:
    """The nats that a map on a few features must gain. With many classes, most pairs are easy, and
    the loss rewards simplicity on those more than accuracy does."""
    return REDUCED * len(brief.codes) * (1 - 2 / (int(brief.codes.max()) + 1))


def gaussian(
    brief: Brief,
    prepare: str | None,
    columns: Sequence[int] | None = None,
    width: float = BANDWIDTH,
) -> Sketch:
    """On these columns, or on all. Past what the limits can hold, on their principal components."""
    X, scales, limits = brief.rows(prepare), brief.scales(prepare), brief.limits
    chosen = np.flatnonzero(scales) if columns is None else np.array(columns)
    chosen = chosen if len(chosen) else np.array([0])
    count = max(len(chosen), min(limits.qubits, 4 * len(chosen)))
    while not ((circuit := shapes.strings(count, limits)) and limits.allow(circuit)):
        count -= max(1, (count - limits.qubits) // 8)
    mix = np.diag(scales)[:, chosen] * width / math.sqrt(len(chosen))
    if count < len(chosen):
        mix = principal(X, mix, count)
    else:
        mix = mix @ shapes.frame(len(chosen), count, brief.rng)
    name = "smooth" if columns is None else f"{len(chosen)} of the features"
    return Sketch(
        name, circuit, prepare, mix=mix, centre=X.mean(axis=0), freedom=ONE_SCALE, steps=10
    )


def principal(X: Floats, mix: Floats, count: int) -> Floats:
    """The mix onto so many of its channels' principal components, which then share the variance."""
    channels = (X - X.mean(axis=0)) @ mix
    vectors = np.linalg.eigh(channels.T @ channels)[1][:, ::-1][:, :count]
    turns = np.cos(np.outer(range(count), np.arange(count) + 0.5) * np.pi / count)
    return mix @ vectors @ (turns / np.linalg.norm(turns, axis=1, keepdims=True))


def freed(start: Sketch, suffix: str, freedom: Freedom, **changes: Any) -> Sketch:
    name = f"{start.name}, {suffix}"
    return replace(start, name=name, freedom=freedom, steps=20, **changes)


def on_every_feature(brief: Brief) -> Stage[list[Scored]]:
    ways = [way for way in brief.preparations if way != "raw"] or ["raw"]
    usual = [replace(gaussian(brief, way), penalty=REPREPARED * (way != ways[0])) for way in ways]
    # Training would slide from these to a flat kernel, where two classes lie close along a curve.
    plain = "pca" if "pca" in ways else ways[0]
    sharp = [replace(gaussian(brief, plain, None, w), amplitude=a, steps=1) for w, a in SHARP]
    scored = yield usual + sharp
    found, sharpest = best_first(scored[: len(usual)]), best_first(scored[len(usual) :])[:1]
    if sharpest and found and sharpest[0].loss < found[0].loss + 10:
        found = best_first([*found, *(yield from _walked(sharpest[0]))])
    return (yield from refined(brief, found[:2]))


def _walked(start: Scored) -> Stage[list[Scored]]:
    """Over the bandwidth and the amplitude, by the loss itself and not the evidence alone."""
    for factor in 1.6, 1.25:
        one = start.sketch
        assert one.mix is not None
        moves = [replace(one, mix=one.mix * by) for by in (factor, 1 / factor)]
        moves += [replace(one, amplitude=one.amplitude * by**4) for by in (factor, 1 / factor)]
        start = best_first([start, *(yield moves)])[0]
    return [start]


def refined(brief: Brief, plain: list[Scored]) -> Stage[list[Scored]]:
    """With a scale for each feature, then a mix, and in other shapes. The best come first."""
    if not plain:
        return []
    scaled = best_first((yield [freed(one.sketch, "scaled", SCALES) for one in plain]))
    leader = best_first([*plain, *scaled])[0].sketch.prepare
    start = next(one.sketch for one in plain if one.sketch.prepare == leader)
    assert start.mix is not None
    used, limits = np.flatnonzero(start.mix.any(axis=1)), brief.limits
    few = len(used) * start.mix.shape[1] <= MOST_MIXED and len(used) > 1
    batch = [
        freed(start, "mixed", freedom, penalty=start.penalty + MIXED) for freedom in MIXES if few
    ]
    own = _apart(start.mix)
    if limits.qubits > 1 and (circuit := shapes.strings(len(used), limits, second_width=True)):
        shape = {"circuit": circuit, "mix": own, "weights": SECOND_WIDTH}
        batch.append(freed(start, "two widths", SCALES, **shape))
    if len(used) <= limits.qubits:
        count, freedom = len(used), SCALES._replace(weights=0.3)
        shape = {"circuit": shapes.tilted(count), "weights": [TILT] * count}
        batch.append(freed(start, "tilted", freedom, mix=own / math.cos(TILT), **shape))
    return best_first([*plain, *scaled, *(yield batch)])


def cheaper(brief: Brief, best: Scored) -> list[Sketch]:
    """The same distances on fewer channels and without entanglement, for the front."""
    one, limits = best.sketch, brief.limits
    assert one.mix is not None
    X, own, sketches = brief.rows(one.prepare, one.n_features), _apart(one.mix), []
    rank = min(one.mix.shape[1], own.shape[1])
    for count in sorted({min(rank, size) for size in (1, 2, 4, limits.qubits, 2 * limits.qubits)}):
        circuit = shapes.strings(count, limits) if count <= limits.qubits else shapes.dense(count)
        if count and circuit and circuit.cost.order < best.cost.order:
            unmixed = count == own.shape[1] and not one.freedom.mix
            sketch = replace(
                one,
                name=f"{one.name.partition(',')[0]}, {count} channel{'s' * (count > 1)}",
                circuit=circuit,
                mix=own if unmixed else principal(X, one.mix, count),
                weights=(),
                freedom=ONE_SCALE,
                steps=6,
                penalty=one.penalty + RESHAPED + REDUCED * len(X) * (count < rank),
            )
            sketches.append(sketch)
    return sketches


def _apart(mix: Floats) -> Floats:
    """A channel for each feature that the mix uses, at that feature's scale."""
    return np.diag(np.linalg.norm(mix, axis=1))[:, mix.any(axis=1)]
