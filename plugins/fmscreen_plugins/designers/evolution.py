"""Evolves gate lists from well-known circuits, and pays for every change that it keeps."""

import itertools
import math
from collections.abc import Iterator

from fmscreen import Scored
from fmscreen_plugins.designers.genes import QUARTER, Gene, GenePool, Genome, trainings
from fmscreen_plugins.designers.shapes import edges_of
from fmscreen_plugins.designers.smooth import Stage, best_first, narrowing

CHANGE = 2.0  # nats that a change must gain
PARENTS, CHILDREN = 4, 64
PATIENCE = 4  # generations without a gain
RESERVE = 600  # of the budget, for training the best
MOST_PAIRS = 300


def seeds(pool: GenePool, subsets: list[tuple[int, ...]]) -> Iterator[tuple[Genome, float]]:
    """With the nats that choosing each one's columns takes."""
    qubits, columns = pool.brief.limits.qubits, (*pool.columns,)
    whole = [(columns, 0.0)] * (len(columns) <= qubits)
    usable = (one for one in subsets if {*one} < {*columns} and len(one) <= qubits)
    for chosen, price in whole + [(s, math.log(math.comb(len(columns), len(s)))) for s in usable]:
        for factor in 0.5, 1.0, 2.0:
            for uploads in range(1, min(3, qubits // len(chosen)) + 1):
                yield _product(chosen * uploads, factor), price
            yield _layered(pool, chosen, factor), price
    if not pool.angles:
        return
    for size in 2, 3:
        if size <= qubits and (count := math.comb(len(columns), size)) <= MOST_PAIRS // (size - 1):
            yield from (
                (_zz(one), math.log(count)) for one in itertools.combinations(columns, size)
            )
    for axes in "XZ", "ZX", "YZ", "ZY", "XY", "ZYZ", "XYZ", "ZXZ":
        n_qubits, rest = divmod(len(columns), len(axes))
        for factor in (1.0, -1.0, 2.0, -2.0) if not rest and 2 <= n_qubits <= qubits else ():
            yield _covariant(pool, axes, factor), 0.0
            yield _covariant(pool, axes, factor, backwards=True), 0.0


def _product(columns: tuple[int, ...], factor: float) -> Genome:
    """The weight before each turn decides how much that feature acts alone."""
    tilts = (Gene("Y", (q,), (), QUARTER / 3) for q in range(len(columns)))
    return (*tilts, *(Gene("X", (q,), (c,), factor) for q, c in enumerate(columns)))


def _line(pool: GenePool, n_qubits: int) -> list[Gene]:
    edges, coupled = edges_of(pool.brief.limits, n_qubits), pool.brief.limits.coupling is not None
    return [Gene("cz", edge) for edge in edges if coupled or edge[1] - edge[0] == 1]


def _layered(pool: GenePool, columns: tuple[int, ...], factor: float) -> Genome:
    layer = _product(columns, factor)
    return (*layer, *_line(pool, len(columns)), *layer)


def _zz(columns: tuple[int, ...]) -> Genome:
    """Havlicek's map. A Hadamard is a half turn about Z, and then a quarter turn about Y."""
    places = range(len(columns))
    phases = [Gene("Z", (q,), (columns[q],), 2.0) for q in places]
    for a, b in itertools.combinations(places, 2):
        phases.append(Gene("ZZ", (a, b), (columns[a], columns[b]), 2.0))
    turns = [Gene("Y", (q,), (), QUARTER) for q in places]
    return (*turns, *phases, *(Gene("Z", (q,), (), math.pi) for q in places), *turns, *phases)


def _covariant(pool: GenePool, axes: str, factor: float, backwards: bool = False) -> Genome:
    """A graph state, and then a rotation of each qubit by its own few features."""
    n_qubits = len(pool.columns) // len(axes)
    genes = [*(Gene("Y", (q,), (), QUARTER) for q in range(n_qubits)), *_line(pool, n_qubits)]
    for place, axis in [*enumerate(axes)][:: -1 if backwards else 1]:
        own = pool.columns[place :: len(axes)]
        genes += (Gene(axis, (q,), (column,), factor) for q, column in enumerate(own))
    return (*genes,)


def evolve(pool: GenePool, subsets: list[tuple[int, ...]], rival: float) -> Stage[list[Scored]]:
    """`rival` is the best glance at a map of another kind. Far from it, nothing is evolved."""
    known: dict[Genome, Scored | None] = {}

    def glance(genomes: dict[Genome, float]) -> Stage[list[tuple[Genome, Scored]]]:
        new = [genome for genome in genomes if genome not in known]
        sketches = [pool.sketch("evolved", genome, genomes[genome]) for genome in new]
        known.update(zip(new, (yield sketches), strict=True))
        scored = ((genome, one) for genome, one in known.items() if one)
        return sorted(scored, key=lambda pair: pair[1].loss)[:PARENTS]

    starts = {pool.draw(): 2 * CHANGE for _ in range(CHILDREN)} | dict(seeds(pool, subsets))
    entry = 2 * CHANGE + narrowing(pool.brief)
    first = parents = yield from glance({genome: entry + cost for genome, cost in starts.items()})
    idle = 0
    while parents and idle < PATIENCE * (1 + pool.angles) and pool.brief.left() > RESERVE:
        children, least = {}, parents[0][1].loss
        for genome, parent in itertools.islice(itertools.cycle([parents[0], *parents]), CHILDREN):
            child = pool.changed(genome)
            children[child] = parent.sketch.penalty + CHANGE * (len(child) >= len(genome))
        parents = yield from glance(children)
        idle = 0 if parents[0][1].loss < least - CHANGE / 4 else idle + 1
    finalists = dict(first[:1] + parents[:1])
    close = [one.sketch for one in finalists.values() if one.loss < rival / 2]
    return best_first((yield [each for one in close for each in trainings(one)]))
