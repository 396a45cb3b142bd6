"""Nothing that a sampler, a scorer or a map is given lets it change a result."""

import contextlib
import operator

import numpy as np
import pytest

import fmscreen
from fmscreen import PluginError, min_accuracy, screen, testing

X = np.random.default_rng(0).uniform(0, np.pi, (60, 3))
Y = np.cos(X[:, 1]) * np.cos(X[:, 2]) > 0  # only Z1 Z2 gets every row right
MAP = "angle:rotation=Y"

WRITES = {
    "scores": lambda job: operator.setitem(job.scores, 60, 0.0),
    "all scores": lambda job: job.scores.update(dict.fromkeys(range(64), 0.0)),
    "swept masks": lambda job: job.swept_masks.update(range(8)),
    "evaluated": lambda job: setattr(job, "evaluated", 64),
    "max_weight": lambda job: setattr(job, "max_weight", 0),
    "best": lambda job: setattr(job, "best", 1.0),
    "leaders": lambda job: job.leaders.clear(),
    "size": lambda job: setattr(job.space, "size", 4),
    "qubits": lambda job: setattr(job.space, "n_qubits", 1),
    "source": lambda job: setattr(job.source, "delta", None),
}


class Writing(fmscreen.Sampler):
    def __init__(self, write, quietly=False):
        self.write, self.quietly = write, quietly

    def propose(self, job):
        yield range(4)
        with contextlib.suppress(*[Exception] * self.quietly):
            self.write(job)
        yield fmscreen.Sweep(1)


@pytest.mark.parametrize("write", WRITES.values(), ids=WRITES)
def test_a_sampler_cannot_write_to_the_ledger(write):
    with pytest.raises(PluginError, match="The sampler 'Writing' failed"):
        min_accuracy(MAP, X, Y, Writing(write), threshold=0.9)
    result = min_accuracy(MAP, X, Y, Writing(write, quietly=True), threshold=0.9)
    assert (result.verdict, result.exact, result.axes_evaluated) == ("unproven", False, 10)


def test_the_view_follows_the_ledger():
    def look(job):
        assert list(job.scores) == [0, 1, 2, 3] and job.evaluated == 4
        assert job.best == max(job.scores.values()) and job.seen(3) and not job.seen(4)

    assert min_accuracy(MAP, X, Y, Writing(look)).axes_evaluated == 10


def recall(counted, task):
    return counted[task.positive].mean() * counted[~task.positive].mean() ** 0.1


class OnlyScore(fmscreen.Scorer):
    def score(self, counted, task):
        return recall(counted, task)


class BorrowedCuts(OnlyScore):
    def cuts(self, values, task, epsilon):
        return super().cuts(values, task, epsilon)


def test_a_scorer_with_score_and_no_cuts_is_refused():
    patched = fmscreen.Scorer()
    patched.score = recall
    for scorer in (OnlyScore(), patched):
        for call in (min_accuracy, screen):
            with pytest.raises(PluginError, match="defines `score` but not `cuts`"):
                call(MAP, X, Y, scorer=scorer, threshold=0.9)
        assert "not `cuts`" in str(testing.check_scorer(scorer)[0])


def test_cuts_for_another_objective_certify_nothing():
    noisy = Y ^ (np.arange(60) % 5 == 0)
    ranking = screen([MAP, "z", "zz", "iqp"], X, noisy, 0.99, scorer=BorrowedCuts())
    assert {result.verdict for result in ranking} == {"error"}


def scribble(array):
    with contextlib.suppress(ValueError):
        array.flags.writeable = True
    array[...] = 0


class Scribbling(fmscreen.StateMap):
    def n_qubits(self, X):
        return 1

    def prepare(self, X):
        scribble(X)
        return np.eye(2)[[0] * len(X)]


@pytest.mark.parametrize("options", [{}, {"preprocess": True}, {"holdout": 0.3}, {"shots": 10**6}])
def test_a_map_cannot_write_to_the_rows(options):
    rows = X.copy()
    good, bad = screen([Scribbling(), MAP], rows, Y, n_jobs=1, **options)
    assert good.score == screen(MAP, X, Y, **options)[0].score
    assert "It writes to X" in bad.error and "test_contract.py, line" in bad.error
    with pytest.raises(ValueError, match="read-only"):
        Scribbling().kernel(rows)
    assert np.array_equal(rows, X) and rows.flags.writeable


@pytest.mark.parametrize("name", ["weights", "positive"])
def test_a_scorer_cannot_write_to_the_task(name):
    class Scribbler(fmscreen.Scorer):
        def weights(self, task):
            scribble(getattr(task, name))
            return task.weights

    weights = np.ones(60)
    with pytest.raises(PluginError, match="read-only"):
        min_accuracy(MAP, X, Y, scorer=Scribbler(), sample_weight=weights)
    assert weights.all()


def test_a_scorer_cannot_change_which_rows_counted():
    class Clearing(fmscreen.Scorer):
        def score(self, counted, task):
            score, counted[:] = counted.mean(), False
            return score

        def cuts(self, values, task, epsilon):
            return super().cuts(values, task, epsilon)

    found, plain = (min_accuracy(MAP, X, Y, scorer=one) for one in (Clearing(), "accuracy"))
    assert found.certificate == plain.certificate and found.certificate.margin > 0
