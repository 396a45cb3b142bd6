"""The axes scored so far, and the choice of which to score next."""

import math
from collections.abc import Sequence

import numpy as np

from fmscreen import Floats, Job
from fmscreen_plugins.guided.moves import MOVES, Letters, axes_of, letters_of, trim

BRED, FORECAST = 5.0, 2.5  # for each axis wanted: children made, and new ones weighed
RANK_POWER = 2.5  # how steeply a parent's chance falls with its rank
PATIENCE = 30  # children after which a parent's chance has halved
LIKENESS = 0.2  # how much less a scored axis says for each qubit on which it differs
WITNESSES = 512  # scored axes that a forecast consults
FORECAST_ROWS = 256  # children weighed at once, to stay in cache


class Population:
    """Breeds from the best axes, and keeps the children whose scored neighbours did best."""

    def __init__(self, job: Job, n_qubits: int, budget: int) -> None:
        self.job, self.n_qubits = job, n_qubits
        self.rng = np.random.default_rng(job.rng.getrandbits(64))
        self.letters: Letters = np.empty((0, n_qubits), np.uint8)
        self.scores: Floats = np.empty(0)
        self._children = np.empty(0)
        self._breadth = max(1.0, math.sqrt(budget) / 25)  # larger budgets keep more parents
        self._wins, self._tries = np.full(len(MOVES), 0.5), np.full(len(MOVES), 5.0)
        self._moves_used = np.empty(0, np.intp)  # for the children that await their scores

    def ranked(self) -> np.ndarray:
        return np.argsort(-self.scores, kind="stable")

    def add(self, axes: Sequence[int], scores: Floats) -> None:
        """Take in scored axes. Those from the last `breed` come first."""
        if len(used := self._moves_used):
            elite = np.sort(self.scores)[-min(len(self.scores), int(15 * self._breadth))]
            won = scores[: len(used)] > elite
            self._wins = 0.9 * self._wins + np.bincount(used, won, len(MOVES)) + 0.05
            self._tries = 0.9 * self._tries + np.bincount(used, None, len(MOVES)) + 0.5
        self.letters = np.concatenate([self.letters, letters_of(axes, self.n_qubits)])
        self.scores = np.concatenate([self.scores, scores])
        self._children = np.concatenate([self._children, np.zeros(len(axes))])

    def breed(self, count: int, progress: float) -> list[int]:
        """At most `count` unseen axes. As `progress` goes from 0 to 1, parents get fewer."""
        rng, job, order = self.rng, self.job, self.ranked()
        offset = 7 * (2 / 7) ** progress * self._breadth
        chances = (np.arange(len(order)) + offset) ** -RANK_POWER
        chances /= 1 + self._children[order] / PATIENCE
        parents = rng.choice(order, (3, int(BRED * count) + 16), p=chances / chances.sum())
        shares = np.array([*MOVES.values()]) * self._wins / self._tries
        moves: np.ndarray = rng.choice(len(MOVES), parents.shape[1:], p=shares / shares.sum())
        children = np.empty((len(moves), self.n_qubits), np.uint8)
        for number, move in enumerate(MOVES):
            children[moves == number] = move(rng, *self.letters[parents[:, moves == number]])
        if job.max_weight is not None:
            trim(rng, children, job.max_weight)

        fresh: dict[int, int] = {}
        for place, axis in enumerate(axes_of(children)):
            if axis and axis not in fresh and not job.seen(axis):
                fresh[axis] = place
                if len(fresh) >= FORECAST * count:
                    break
        axes, places = list(fresh), np.array([*fresh.values()], np.intp)
        kept = np.argsort(-self._forecast(children[places]), kind="stable")[:count]
        np.add.at(self._children, parents[0, places[kept]], 1)
        self._moves_used = moves[places[kept]]
        return [axes[place] for place in kept.tolist()]

    def _forecast(self, children: Letters) -> Floats:
        """How far above the mean each child's nearest scored axes lie."""
        chosen = self.rng.permutation(len(self.scores))[:WITNESSES]
        witnesses, gains = (
            _one_hot(self.letters[chosen]).T,
            self.scores[chosen] - self.scores.mean(),
        )
        by_agreement = LIKENESS ** np.arange(self.n_qubits, -1, -1.0).clip(max=100)
        forecast = np.empty(len(children))
        for first in range(0, len(children), FORECAST_ROWS):
            rows = slice(first, first + FORECAST_ROWS)
            weights = by_agreement.take((_one_hot(children[rows]) @ witnesses).astype(np.intp))
            # Not BLAS, whose sums may depend on its threads.
            forecast[rows] = np.einsum("ij,j", weights, gains) / (weights.sum(axis=1) + 0.1)
        return forecast


def _one_hot(letters: Letters) -> np.ndarray:
    return np.eye(4, dtype=np.float32)[letters].reshape(len(letters), -1)
