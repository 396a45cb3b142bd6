"""A new kind of certificate gives its terms, and the hold-out and `verify` count it as they are."""

from dataclasses import dataclass, replace

import numpy as np
import pytest

import fmscreen
from fmscreen.results.verdicts import headline
from fmscreen.run.split_data import SplitData
from fmscreen.search.certificates import Claim, sums_of
from fmscreen.validation import holdout
from fmscreen.validation.recount import Audit

from tests.support.searches import setup_of

X = np.random.default_rng(0).uniform(0, np.pi, (80, 2))
SUMS = np.cos(X[:, 0]) - 2 * np.cos(X[:, 1])
Y = SUMS > 0.1
EPSILON = 0.05


@dataclass(frozen=True)
class TwoAxes(Claim):
    threshold: float = 0.1
    sign: int = 1
    epsilon: float = EPSILON
    correct: int = 0
    margin: float = 0.0
    delta: float | None = None
    values: list[float] | None = None

    @property
    def terms(self):
        return {"Z0": 1.0, "Z1": -2.0}


def test_a_second_kind_is_counted_held_out_and_verified():
    ranking, setup = fmscreen.screen("angle", X, Y, holdout=0.25), setup_of(holdout=0.25)
    data, result = SplitData(X, Y, setup.options), ranking[0]
    held = np.isin(np.arange(80), ranking.split.held_out)
    clear = np.abs(SUMS - 0.1) > 3 * EPSILON

    (task,), fmap = data.train.tasks, result.feature_map
    ((sums, _),) = sums_of(fmap.source(X[~held]), [TwoAxes()], [task])
    claim, score = TwoAxes().recounted(sums, task, setup.scorer, None)
    assert 0 < claim.correct == clear[~held].sum() < 60
    assert claim.margin == pytest.approx(np.abs(SUMS - 0.1)[clear & ~held].min())

    pairs = [replace(result.pairs[0], certificate=claim, score=score, r_min=score)]
    result = replace(result, pairs=pairs, **headline(pairs, True, None, None, False))
    result = holdout.with_holdout(result, data, setup, 1)
    assert result.holdout.correct == clear[held].sum()

    audit = Audit(data, ranking.options, setup.scorer, ranking.revision)
    assert audit.problems(result, fmap) == []
    inflated = replace(result, certificate=replace(claim, correct=60))
    assert "correct is 60" in audit.problems(inflated, fmap)[0]
