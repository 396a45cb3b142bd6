"""Each measure against its paper's definition, and the hook that offers them."""

import itertools

import numpy as np
import pytest
from scipy.linalg import sqrtm
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import KernelCenterer, StandardScaler

import fmscreen
from fmscreen import InputError, screen
from fmscreen.testing import check_measure, check_plugin

RNG = np.random.default_rng(0)
X = RNG.uniform(0, 3, (50, 3))
Y = (X[:, 0] + X[:, 1] > 3) * 1


@pytest.fixture(scope="module")
def measured():
    ranking = screen("iqp", X, Y, confirm=1)
    return ranking, ranking[0].measures, ranking[0].feature_map.kernel(X)


def test_ridge_and_alignment(measured):
    _, found, kernel = measured
    left, right = (KernelCenterer().fit_transform(k) for k in (kernel, (Y[:, None] == Y) * 1.0))
    cosine = np.sum(left * right) / np.linalg.norm(left) / np.linalg.norm(right)
    assert found["alignment"] == pytest.approx(cosine)
    outcomes, signs = [], 2 * Y - 1
    for ridge in 0.01, 1:
        guesses = np.empty(50)
        for row, rest in enumerate(~np.eye(50, dtype=bool)):
            system = kernel[rest][:, rest] + 1 + ridge * np.eye(49)
            guesses[row] = (kernel[row, rest] + 1) @ np.linalg.solve(system, signs[rest])
        outcomes.append((np.mean((1 - guesses * signs).clip(0) ** 2), np.mean(guesses * signs > 0)))
    assert found["ridge"] == pytest.approx(min(outcomes)[1])


def test_concentration_and_the_shots_that_resolve_it(measured):
    _, found, kernel = measured
    entries = np.array([kernel[pair] for pair in itertools.combinations(range(50), 2)])
    assert found["concentration"] == pytest.approx(entries.var())
    assert found["shots"] == np.ceil(2 * np.log(2 / 0.05) / entries.var())
    estimates = RNG.binomial(int(found["shots"]), entries) / found["shots"]
    assert np.mean(np.abs(estimates - entries) > entries.std()) <= 0.05


def test_a_product_map_concentrates_exponentially():
    """Uniform angles give each qubit a fidelity of mean 1/2 and mean square 3/8."""
    for width in 2, 5:
        rows = RNG.uniform(0, 2 * np.pi, (400, width))
        (result,) = screen("angle", rows, np.arange(400) % 2, confirm=1, measures="concentration")
        expected = (3 / 8) ** width - (1 / 4) ** width
        assert result.measures == {"concentration": pytest.approx(expected, rel=0.1)}


def test_effective_dimension_and_geometric_difference(measured):
    ranking, found, kernel = measured
    dimension = np.trace(kernel @ np.linalg.inv(kernel + np.eye(50)))
    assert found["effective_dimension"] == pytest.approx(dimension)
    (tuned,) = (one for one in ranking.baselines if one.name == "RBF SVM")
    gamma = float(tuned.detail.partition("gamma=")[2])
    classical = rbf_kernel(StandardScaler().fit_transform(X), gamma=gamma)
    inverse, root, own = (
        np.linalg.inv(classical + 0.01 * np.eye(50)),
        sqrtm(classical),
        sqrtm(kernel),
    )
    norm = np.linalg.norm(own @ root @ inverse @ inverse @ root @ own, 2)
    assert found["geometric_difference"] == pytest.approx(norm**0.5, rel=1e-5)


class Given(fmscreen.Measure):
    def __init__(self, function=lambda sample: sample.kernel.mean()):
        self.function = function

    def measure(self, sample):
        return self.function(sample)


class Offering:
    @fmscreen.hookimpl
    def fmscreen_measures(self, register):
        register("mean", lambda: Given())
        register("broken", lambda: Given(lambda sample: 1 / 0))
        register("needy", lambda size: Given())


def test_a_plugins_measures_are_taken_and_a_broken_one_stops_nothing():
    ranking = screen("angle", X, Y, confirm=1, plugins=[Offering()])
    assert ranking[0].measures["mean"] == pytest.approx(ranking[0].feature_map.kernel(X).mean())
    assert "broken" not in ranking[0].measures and "ZeroDivision" in " ".join(ranking[0].notes)
    assert ranking.recommended and "'needy' needs the option size" in " ".join(ranking.cautions)
    assert fmscreen.verify(ranking, X, Y).ok
    with pytest.raises(InputError, match=r"no measure 'alinement'.*alignment"):
        screen("angle", X, Y, confirm=1, measures=["alinement"])


@pytest.mark.parametrize(
    ("function", "check"),
    [
        (lambda sample: "high", "shapes"),
        (lambda sample: sample.kernel.fill(0), "shapes"),
        (lambda sample: np.random.default_rng().random(), "seeding"),
        (lambda sample: sample.kernel[0, 1], "order"),
        (lambda sample: np.linalg.slogdet(sample.kernel)[1], "extremes"),
    ],
)
def test_the_kit_finds_each_fault(function, check):
    assert check_measure(Given(function))[0].check == check


def test_the_kit_passes_the_built_in_ones():
    assert check_plugin("measures") == check_measure(Given()) == []
