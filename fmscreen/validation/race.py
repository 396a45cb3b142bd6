"""Orders kernels by leave-one-out ridge on growing samples, with fewer of them each time.

A lane is one such order. The lane of a fold never sees that fold's labels, so its winner can be
judged on that fold.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from fmscreen._base.arrays import Floats, Indices
from fmscreen.validation.entrants import Entrant
from fmscreen.validation.ridge import pairwise_losses
from fmscreen.validation.sample import Sample

RIDGE = 0.1
FEWEST_ROWS, MOST_ROWS = 128, 800  # of the first round, and of the last
GROWTH = 2.5  # of the rows, from one round to the next
SURVIVING = 0.25  # the share of a lane that goes on
FEWEST_SURVIVORS = 4


class Lane(NamedTuple):
    entrants: Sequence[Entrant]
    without: int | None = None  # a fold


# From entrants and a round's rows to what `losses` gives, for those that did not fail.
Heat = Callable[[list[Entrant], Indices], dict[Entrant, Floats]]


def losses(entrant: Entrant, sample: Sample, rows: Indices) -> Floats:
    """Each row's loss: with all the others, and then without each outer fold."""
    problem = sample.problem
    codes, units = problem.codes[rows], None if problem.units is None else problem.units[rows]
    folds = [problem.folds[rows] == fold for fold in sample.outer]
    weights = sample.ridge_weights[rows]
    return pairwise_losses(entrant.kernel(rows), codes, weights, units, RIDGE, folds).round(6)


def race(lanes: Sequence[Lane], sample: Sample, heat: Heat) -> list[list[Entrant]]:
    """Each lane's entrants, the best first. Those that failed are left out.

    The winner is the cheapest whose loss is within a standard error of the least.
    """
    running = [list(lane.entrants) for lane in lanes]
    beaten: list[list[Entrant]] = [[] for _ in lanes]
    *earlier, last = sizes_of(len(sample.rows))
    for size in *earlier, last:
        fewest = 1 if size == last else FEWEST_SURVIVORS + 1
        due = [place for place, own in enumerate(running) if len(own) > fewest]
        rows = sample.subset(size)
        found = heat(_distinct(one for place in due for one in running[place]), rows)
        weights = sample.ridge_weights[rows] / sample.ridge_weights[rows].sum()
        for place in due:
            view = 0 if (fold := lanes[place].without) is None else 1 + fold
            own = {one: found[one][view] * weights for one in running[place] if one in found}
            order = sorted(own, key=lambda one: (round(own[one].sum(), 7), one.cost, one.name))
            if size == last:
                going = [_cheap_winner(order, own, sample, rows)] if order else []
            else:
                going = order[: max(FEWEST_SURVIVORS, math.ceil(SURVIVING * len(order)))]
                going = _distinct([*going, *sorted(order, key=lambda one: one.cost[0])[:1]])
            running[place], gone = going, {*order} - {*going}
            beaten[place][:0] = [one for one in order if one in gone]
    return [own + others for own, others in zip(running, beaten, strict=True)]


def sizes_of(n_rows: int) -> list[int]:
    sizes = [min(n_rows, MOST_ROWS)]
    while sizes[0] >= GROWTH * FEWEST_ROWS:
        sizes.insert(0, int(sizes[0] / GROWTH))
    return sizes


def _cheap_winner(
    order: list[Entrant], weighted: dict[Entrant, Floats], sample: Sample, rows: Indices
) -> Entrant:
    units = np.arange(len(rows)) if (given := sample.problem.units) is None else given[rows]

    def is_close(entrant: Entrant) -> bool:
        gaps = np.bincount(units, weighted[entrant] - weighted[order[0]])[np.unique(units)]
        return bool(gaps.sum() <= np.linalg.norm(gaps - gaps.mean()) + 1e-6)

    return min(filter(is_close, order), key=lambda one: one.cost[0])


def _distinct(entrants: Iterable[Entrant]) -> list[Entrant]:
    return list(dict.fromkeys(entrants))
