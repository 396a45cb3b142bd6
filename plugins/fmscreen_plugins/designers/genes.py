"""Gate lists as short plain descriptions, which can be drawn at random and changed a little."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fmscreen import Angle, Brief, Circuit, Floats, Freedom, Sketch
from fmscreen_plugins.designers.shapes import edges_of

FACTORS = (0.25, 0.5, 1.0, 1.0, 1.0, 2.0, 2.0, 3.0, -1.0, -2.0)
QUARTER = math.pi / 2
MOST_GENES = 80
TRAININGS = (
    Freedom(),
    Freedom(weights=0.6),
    Freedom(bandwidth=0.7, scales=0.4, weights=0.6),
)


class Gene(NamedTuple):
    """A rotation by a factor times the product of some features, or a gate without an angle."""

    gate: str  # Pauli letters, "cz" or "cx"
    qubits: tuple[int, ...]
    features: tuple[int, ...] = ()  # with none, the factor is a weight
    factor: float = 0.0


type Genome = tuple[Gene, ...]


@dataclass(frozen=True)
class GenePool:
    """What genes are made of. Angles stay as they are, and other features are standardised."""

    brief: Brief
    prepare: str | None
    columns: list[int]
    angles: bool

    @classmethod
    def suited_to(cls, brief: Brief) -> GenePool:
        for prepare in (way for way in brief.preparations if way in ("raw", None)):
            X = brief.rows(prepare)
            turning = (np.abs(X).max(axis=0) < 8) & (np.ptp(X, axis=0) > 1.5) & (X % 1).any(axis=0)
            if turning.mean() > 0.75:
                return cls(brief, prepare, np.flatnonzero(turning).tolist(), True)
        prepare = brief.preparations[0]
        return cls(brief, prepare, np.flatnonzero(brief.scales(prepare)).tolist() or [0], False)

    def sketch(self, name: str, genome: Genome, penalty: float = 0.0) -> Sketch:
        X = self.brief.rows(self.prepare)
        used = sorted({feature for gene in genome for feature in gene.features})
        places = {q: at for at, q in enumerate(sorted({q for gene in genome for q in gene.qubits}))}
        if self.brief.limits.coupling is not None:  # where a qubit's number matters
            places = {qubit: qubit for qubit in range(max(places) + 1)}
        weights = [gene.factor for gene in genome if gene.gate.isupper() and not gene.features]
        inputs, circuit = Angle.inputs(len(used) + len(weights)), Circuit(len(places))
        x, free = dict(zip(used, inputs, strict=False)), iter(inputs[len(used) :])
        offset = math.pi * self.angles  # as in the ZZ map
        for gate, qubits, features, factor in genome:
            own = [places[qubit] for qubit in qubits]
            if gate.islower():
                getattr(circuit, gate)(*own)
            elif len(features) == 2:
                product = (offset - x[features[0]]) * (offset - x[features[1]])
                circuit.rotate(gate, own, product * factor)
            else:
                circuit.rotate(gate, own, x[features[0]] * factor if features else next(free))
        mix = np.zeros((X.shape[1], len(used)))
        mix[used, range(len(used))] = 1 if self.angles else self._scales[used] / 2
        centre = None if self.angles else self._centre
        return Sketch(
            name, circuit, self.prepare, mix=mix, centre=centre, weights=weights, penalty=penalty
        )

    @cached_property
    def _scales(self) -> Floats:
        return self.brief.scales(self.prepare)

    @cached_property
    def _centre(self) -> Floats:
        return self.brief.rows(self.prepare).mean(axis=0)

    def pick[T](self, choices: Sequence[T]) -> T:
        return choices[int(self.brief.rng.random() * len(choices))]

    def gene(self, n_qubits: int) -> Gene:
        pick, edges = self.pick, edges_of(self.brief.limits, n_qubits)
        kind = pick("ttttwweezp" if edges else "ttttwwp")
        qubits = pick(edges)[:: pick((1, -1))] if kind in "ez" else (pick(range(n_qubits)),)
        if kind == "e":
            return Gene(pick(("cz", "cx")), qubits)
        if kind == "w":
            return Gene(pick("XYZ"), qubits, (), QUARTER * pick((-1, -0.5, 0.5, 1)))
        count = 2 if kind == "p" else pick((1, 2)) if kind == "z" else 1
        features = (*(pick(self.columns) for _ in range(count)),)
        return Gene("ZZ" if kind == "z" else pick("XYZ"), qubits, features, pick(FACTORS))

    def draw(self) -> Genome:
        n_qubits = self.pick(range(1, self.brief.limits.qubits + 1))
        first = [
            Gene("Y", (q,), (self.pick(self.columns),), self.pick(FACTORS)) for q in range(n_qubits)
        ]
        return (*first, *(self.gene(n_qubits) for _ in range(self.pick(range(3 * n_qubits)))))

    def changed(self, genome: Genome) -> Genome:
        """By one gene, which is added, dropped or altered, or by a new qubit."""
        pick, genes = self.pick, [*genome]
        n_qubits = 1 + max(qubit for gene in genome for qubit in gene.qubits)
        place, move = pick(range(len(genes))), pick("aaaddqeffgx")
        gene = genes[place]
        if move == "d" and sum(bool(one.features) for one in genes) > bool(gene.features):
            del genes[place]
        elif move == "q" and n_qubits < self.brief.limits.qubits:
            genes.append(Gene("Y", (n_qubits,), (pick(self.columns),), pick(FACTORS)))
        elif move == "e" and (edges := edges_of(self.brief.limits, n_qubits)):
            # Entanglers that stand together commute, so one of them is switched on or off.
            others = [at for at, one in enumerate(genes) if one.gate == "cz"] or [place]
            if (entangler := Gene("cz", pick(edges))) in genes:
                genes.remove(entangler)
            else:
                genes.insert(pick(others), entangler)
        elif move == "f" and gene.gate.isupper():
            genes[place] = gene._replace(factor=gene.factor * pick((0.5, 2, -1)))
        elif move == "g" and len(gene.gate) == 1:
            genes[place] = gene._replace(gate=pick("XYZ".replace(gene.gate, "")))
        elif move == "x" and gene.features:
            genes[place] = gene._replace(features=(pick(self.columns), *gene.features[1:]))
        elif len(genes) < MOST_GENES:
            genes.insert(pick(range(len(genes) + 1)), self.gene(n_qubits))
        return (*genes,)


def trainings(sketch: Sketch) -> list[Sketch]:
    """As it is, with its weights set free, and with its scales too."""
    kinds = TRAININGS if len(sketch.weights) else TRAININGS[::2]
    return [replace(sketch, freedom=one, steps=20 if any(one[:-1]) else 5) for one in kinds]
