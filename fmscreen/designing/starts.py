"""The maps that a search starts from, as sketches: the catalogue's best, or the user's own."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from fmscreen._base.arrays import Floats
from fmscreen._base.errors import FmscreenError, InputError
from fmscreen._base.faults import describe
from fmscreen.circuits.maps import CircuitMap, Trainable
from fmscreen.data.table import spread_rows
from fmscreen.designing.fitting import most_spent, with_weights
from fmscreen.designing.material import Material
from fmscreen.designing.sketches import Freedom, Scored, Sketch
from fmscreen.designing.workshop import Workshop
from fmscreen.maps.base import FeatureMap
from fmscreen.run.candidates import Candidate

TRAINED = 3  # of the catalogue, after a glance at each
PICKED = 4.0  # nats, for being the best of those
RESCALED = 1.0  # and for a bandwidth of its own
STEPS, WEIGHT_STEPS = 8, 30
WEIGHT_SPREAD = 1.5  # radians
DRAWS = 3
CHECKED_ROWS = 200


def train_starts(
    candidates: list[Candidate], own: bool, workshop: Workshop, rng: np.random.Generator
) -> tuple[list[Scored], list[str]]:
    """The best first, and a sentence for each of the user's `own` that is over a limit."""
    sketches, notes = list[Sketch](), []
    for candidate in candidates:
        try:
            found = sketches_of(candidate, own, workshop.material)
        except Exception as error:
            if not own:
                continue
            kind = type(error) if isinstance(error, FmscreenError) else InputError
            raise kind(f"Cannot start from {candidate.name!r}. {describe(error)}") from error
        sketches += (allowed := [one for one in found if workshop.limits.allow(one.circuit)])
        if own and not allowed:
            cost = found[0].circuit.cost
            notes.append(f"{candidate.name} ({cost}) is outside the limits, so it was left out.")
    if not own:
        glances = _best_first(workshop.score(sketches[: workshop.left // 8]))
        sketches = [replace(g.sketch, penalty=g.sketch.penalty + PICKED) for g in glances[:TRAINED]]
    # Each is first scored as it is, since a small change to its scale may be a step down.
    fixed = _best_first(workshop.score([replace(one, steps=STEPS // 2) for one in sketches]))
    if own and (missed := len(sketches) - len(fixed)):
        notes.append(f"{missed} of the maps to start from failed, or did not fit in the budget.")
    freed, room = list[Sketch](), workshop.budget // 2 - workshop.spent
    for place, scored in enumerate(fixed):
        weighted = len(scored.sketch.weights) > 0
        if weighted or place < TRAINED:
            freed += from_draws(_freed(scored.sketch, weighted), DRAWS * weighted, rng)
    costs = itertools.accumulate(map(most_spent, freed))
    freed = [one for one, total in zip(freed, costs, strict=True) if total <= room]
    return _best_first([*fixed, *workshop.score(freed)]), notes


def _freed(sketch: Sketch, weighted: bool) -> Sketch:
    return replace(
        sketch,
        name=f"{sketch.name}, trained",
        freedom=Freedom(bandwidth=1.0, weights=WEIGHT_SPREAD * weighted),
        penalty=sketch.penalty + RESCALED,
        steps=WEIGHT_STEPS if weighted else STEPS,
    )


def from_draws(sketch: Sketch, count: int, rng: np.random.Generator) -> list[Sketch]:
    """It, and so many copies whose weights start anywhere, since optima are local."""
    draws = rng.uniform(-np.pi, np.pi, (count, len(sketch.weights)))
    return [sketch, *(replace(sketch, weights=one) for one in draws)]


def sketches_of(candidate: Candidate, own: bool, material: Material) -> list[Sketch]:
    """One for each preparation that a ranking would try or, if it fails on those, fall back on."""
    fmap, features = candidate.require_map(), material.features
    errors, ways = [], features.ways_for(fmap)

    def each(preparations: Sequence[str | None]) -> Iterator[Sketch]:
        for prepare in preparations:
            try:
                X = fmap.check_width(features.for_map(fmap, prepare=prepare))
                circuit, weights, _ = trainable_of(fmap, X, own)
            except InputError as error:
                errors.append(error)
                continue
            chosen = math.log(features.choices(fmap, prepare)) * (prepare == "select")
            yield Sketch(
                candidate.name,
                circuit,
                prepare,
                n_features=X.shape[1],
                weights=weights,
                penalty=chosen,
            )

    if found := [*each(ways)] or [*itertools.islice(each(features.rescues_for(fmap)), 1)]:
        return found
    raise errors[0]


def trainable_of(fmap: FeatureMap, X: Floats, checked: bool) -> Trainable:
    """If `checked`, the freed gates must give the map's own states, on some of these rows."""
    found = fmap.trainable(X.shape[1]) if isinstance(fmap, CircuitMap) else None
    if found and checked:
        X = X[spread_rows(len(X), CHECKED_ROWS)]
        theirs, ours = fmap.states(X), found.circuit.run(with_weights(X, found.weights))[0]
        overlaps = np.abs((ours[:, : theirs.shape[1]].conj() * theirs).sum(axis=1))
        found = found if overlaps.min() > 1 - 1e-6 else None
    if not found:
        raise InputError(
            "It is not one list of gates for every row, without noise or a loaded state. Write it "
            "with rotations, whose angles are NumPy's arithmetic on the row and the weights."
        )
    return found


def _best_first(scored: Sequence[Scored | None]) -> list[Scored]:
    return sorted(filter(None, scored), key=lambda one: one.loss)
