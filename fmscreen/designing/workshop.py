"""Scores batches of sketches within a budget: on threads or a cluster, and resumably.

What is scored, and what each one costs, depends on the order of the batches alone.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from fmscreen._base import blas, threads
from fmscreen._base.arrays import Floats
from fmscreen._base.plain import from_plain, to_plain
from fmscreen._base.resume_file import ResumeFile, digest
from fmscreen.circuits.saved import SavedCircuit
from fmscreen.designing.evidence import Labels
from fmscreen.designing.fitting import Fit, fit, most_spent
from fmscreen.designing.material import Material
from fmscreen.designing.sketches import Scored, Sketch
from fmscreen.options import Limits
from fmscreen.run.cluster import Cluster, Parcel
from fmscreen.run.resume import code_digest

GLANCES_A_CALL = 16  # on a cluster, where a call takes longer than a glance

type Order = tuple[Sketch, Floats]  # with its rows


@dataclass
class Workshop:
    material: Material
    limits: Limits
    budget: int
    jobs: int = 1
    cluster: Cluster | None = None
    file: ResumeFile | None = None
    progress: Callable[[int, int], object] | None = None
    spent: int = 0
    count: int = 0  # of the sketches that were scored
    trained: list[Scored] = field(default_factory=list)  # all but the glances

    def __post_init__(self) -> None:
        self._shared = self.cluster and self.cluster.share(Parcel.of(self.material.labels))

    @property
    def left(self) -> int:
        return self.budget - self.spent

    def score(self, sketches: Sequence[Sketch]) -> list[Scored | None]:
        """None for one that is over a limit or the budget. After Ctrl-C, what is done is kept."""
        orders, left = dict[int, Order](), self.left
        for place, sketch in enumerate(sketches):
            if most_spent(sketch) <= left and self.limits.allow(sketch.circuit):
                orders[place] = sketch, self.material.rows(sketch.prepare, sketch.n_features)
                left -= most_spent(sketch)
        found: dict[int, Fit] = {}
        try:
            self._fit(orders, found)
        finally:
            scored = {place: self._scored(sketches[place], found[place]) for place in sorted(found)}
            # Even a batch that is refused costs something, so that every search ends.
            self.spent += sum(one.spent for one in found.values()) or min(1, self.left)
        if self.progress:
            self.progress(self.spent, self.budget)
        return [scored.get(place) for place in range(len(sketches))]

    def _scored(self, sketch: Sketch, fitted: Fit) -> Scored | None:
        if fitted.loss is None:
            return None
        self.count += 1
        loss = fitted.loss + sketch.penalty
        if fitted.amplitude is None or fitted.weights is None:
            return Scored(sketch, loss, sketch.circuit.cost)
        sketch = replace(
            sketch,
            circuit=sketch.circuit.copy(),
            mix=fitted.mix,
            weights=fitted.weights,
            amplitude=fitted.amplitude,
            penalty=sketch.penalty + fitted.overfit,
        )
        self.trained.append(Scored(sketch, loss, sketch.circuit.cost))
        return self.trained[-1]

    def _fit(self, orders: dict[int, Order], found: dict[int, Fit]) -> None:
        file, labels = self.file, self.material.labels
        keys = {place: _key(*order, labels) for place, order in orders.items()} if file else {}
        for place, key in keys.items():
            if file and key in file.stored:
                found[place] = from_plain(Fit, file.stored[key]["fitted"])

        def keep(place: int, fitted: Fit) -> None:
            if file:
                file.add(keys[place], {"fitted": to_plain(fitted)})
            found[place] = fitted

        due = sorted(orders.keys() - found.keys(), key=lambda place: -orders[place][0].steps)
        if not (self.cluster and self._shared):
            jobs = min(self.jobs, len(due))
            threads.for_each(lambda: lambda at: keep(at, fit(*orders[at], labels)), due, jobs)
            return
        for _, outcome in self.cluster.run(_fit_all, self._shared, _calls(orders, due)):
            if isinstance(outcome, Exception):
                raise outcome
            for place, fitted in outcome.items():
                keep(place, fitted)


def _key(sketch: Sketch, X: Floats, labels: Labels) -> str:
    circuit = SavedCircuit.of(sketch.circuit, 1 << 20)  # any width that is past its inputs
    own = sketch.mix, sketch.centre, [*map(float, sketch.weights)], sketch.amplitude
    return digest(
        code_digest(), labels.codes, labels.weights, X, circuit, *own, sketch.freedom, sketch.steps
    )


def _calls(orders: dict[int, Order], due: list[int]) -> Iterator[dict[int, Order]]:
    while due:
        size = 1 if orders[due[0]][0].steps else GLANCES_A_CALL
        yield {place: orders[place] for place in due[:size]}
        due = due[size:]


def _fit_all(labels: Parcel, orders: dict[int, Order]) -> dict[int, Fit]:
    with blas.one_thread():
        return {place: fit(*order, labels.open()) for place, order in orders.items()}
