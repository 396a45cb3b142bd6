"""The values behind a result's plots, recomputed from the rows screened at a bounded cost."""

from dataclasses import dataclass

import numpy as np

from fmscreen._base.arrays import Floats, Indices
from fmscreen._base.errors import InputError
from fmscreen.data.labels import Task
from fmscreen.data.table import take_rows
from fmscreen.maps.axes import AxisSpace
from fmscreen.maps.base import checked_source
from fmscreen.maps.sources import MatrixSource, Source
from fmscreen.results.ranking import Ranking
from fmscreen.results.records import Pair, Result
from fmscreen.search.certificates import axes_of, sum_of
from fmscreen.search.leaderboard import Leaderboard
from fmscreen.search.ledger import Ledger

SAMPLED_AXES = 2000
FEWEST_AXES = 50  # sampled whatever they cost, unless the search itself took fewer
MOST_ROWS = 20_000  # past this, a stratified sample of the rows is drawn
MOST_VALUES = 10_000_000
MOST_SECONDS = 1.0  # by the source's own estimate, which depends on sizes alone
NO_DATA = (
    "This ranking was loaded without its data, so only the ranking itself can be plotted. Run "
    "screen() again to plot the classes and the axis scores."
)
MEASURED = (
    "This result was measured with shots, and a plot never spends more of them, so its axes were "
    "not sampled. Screen without shots to see their scores."
)


@dataclass(frozen=True)
class Evidence:
    """One pair of classes under one map."""

    result: Result
    pair: Pair
    task: Task  # the rows shown: all of the pair's, or a sample of them
    weights: Floats  # what each of them is worth to the scorer
    values: Floats  # on the certified axis
    scores: Floats  # of the sampled axes, ascending; none if the values were measured
    n_axes: int  # how many axes the sample was drawn from

    @property
    def measured(self) -> bool:
        return self.pair.certificate.values is not None

    @property
    def all_rows(self) -> bool:
        return len(self.values) == self.pair.rows


def gather(ranking: Ranking, result: Result, pair: Pair, n_axes: int = SAMPLED_AXES) -> Evidence:
    """Values on the certified axis, and the scores of up to `n_axes` uniformly drawn axes.

    Each state is simulated once. A result measured with shots uses its stored values alone.
    """
    training, options, fmap = ranking.training, ranking.options, result.feature_map
    if training is None:
        raise InputError(NO_DATA)
    scorer, certificate = training.scorer, pair.claim
    task = training.tasks[result.pairs.index(pair)]
    if certificate.values is not None:
        values = np.array(certificate.values)
        return Evidence(result, pair, task, scorer.weights(task), values, np.empty(0), 0)
    if fmap is None:
        raise InputError(NO_DATA)

    rows, task = _rows_to_show(task, options.random_state)
    X = ranking.prepare(result.name, take_rows(training.X, rows))
    source = checked_source(fmap, X, options.memory)
    ledger = Ledger(source, options.random_state, result.max_weight)
    sampled = sorted(ledger.draw(_affordable(source, n_axes, result)))
    certified = axes_of(source.space, [certificate])
    axes = [*sampled, *certified.values()]
    source.reserve(len(axes))
    matrix = source.checked_values(axes) if axes else np.empty((0, len(rows)))
    values = sum_of(certificate, dict(zip(certified, matrix[len(sampled) :], strict=True)), len(X))
    sample = MatrixSource(AxisSpace(len(sampled)), matrix[: len(sampled)].T, certificate.epsilon)
    scores = Leaderboard(sample, task, scorer).score_axes(range(len(sampled)))
    return Evidence(result, pair, task, scorer.weights(task), values, np.sort(scores), ledger.size)


def _affordable(source: Source, wanted: int, result: Result) -> int:
    fewest = min(wanted, FEWEST_AXES, max(1, result.axes_evaluated))
    cheap_weight = source.cheap_weight  # estimates hold up to this weight
    if cheap_weight and (result.max_weight or result.n_qubits or 0) > cheap_weight:
        return fewest
    count = min(wanted, MOST_VALUES // source.n_rows)
    while count > fewest and source.list_seconds(count) > MOST_SECONDS:
        count = max(fewest, count // 2)
    return count


def _rows_to_show(task: Task, seed: int) -> tuple[Indices, Task]:
    """Rows of X, and the task on those alone. A sample keeps each class's share of the weight."""
    total = len(task.positive)
    chosen, weights = np.arange(total), task.weights
    if total > MOST_ROWS:
        rng, weights, sides = np.random.default_rng(seed), weights.copy(), []
        for side in (False, True):
            members = np.flatnonzero((task.positive == side) & (task.weights > 0))
            size = max(len(members) * MOST_ROWS // total, min(len(members), MOST_ROWS // 20))
            sides.append(rng.choice(members, size, replace=False))
            weights[sides[-1]] *= weights[members].sum() / weights[sides[-1]].sum()
        chosen = np.sort(np.concatenate(sides))
    rows = chosen if task.rows is None else task.rows[chosen]
    return rows, Task(task.positive[chosen], weights[chosen], task.classes)
