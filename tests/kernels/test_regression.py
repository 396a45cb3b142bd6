"""The compiled steps of a search for sums, against SciPy and dense matrices."""

import numpy as np
import pytest
from scipy.optimize import minimize

import fmscreen
from fmscreen import kernels

from tests.support import reference

RNG = np.random.default_rng(0)


@pytest.mark.parametrize("n_rows", [9, 70])
def test_a_regression_finds_the_least_loss(level, n_rows):
    design, weights = RNG.normal(size=(3, n_rows)), RNG.uniform(0.5, 2, n_rows)
    y = design[0] + RNG.normal(size=n_rows) > 0
    ours = kernels.active().Logistic(design, y * 1.0, weights, np.ones(3), np.zeros(3)).fit(1e-14)
    signed = design * (2 * y - 1)
    theirs = minimize(
        lambda c: weights @ np.logaddexp(0, -c @ signed) + c @ c / 2, np.zeros(3), tol=1e-10
    )
    np.testing.assert_allclose(ours.coefficients, theirs.x, atol=1e-5)
    assert ours.loss == pytest.approx(theirs.fun)


@pytest.mark.parametrize("n_qubits", [2, 3, 6])
@pytest.mark.parametrize("imaginary", [0, 1j])
def test_weighted_sums_are_those_of_every_axis(level, n_qubits, imaginary):
    real, other = RNG.normal(size=(2, 11, 2**n_qubits))
    states = real + imaginary * other + 0j
    states /= np.linalg.norm(states, axis=1, keepdims=True)
    fmap, weights = reference.GivenStates(states), np.linspace(-1, 1, 11)
    sums = fmscreen.StateMap.source(fmap, fmap.rows).weighted_sums(weights)
    np.testing.assert_allclose(sums, reference.all_expectations(states) @ weights, atol=1e-5)
