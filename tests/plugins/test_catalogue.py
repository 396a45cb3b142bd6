from collections import deque
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fmscreen
from fmscreen import PauliSpace
from fmscreen_plugins.catalogue.layouts import blocks

from tests.support import reference

X = np.random.default_rng(0).uniform(0, 3, (40, 3))
Y = np.arange(40) % 2


def test_keywords_join_the_spec_and_the_name_rebuilds_the_map():
    fmap = fmscreen.feature_map(" pauli: reps = 1 ", paulis=["Y", "ZX"], scale=0.1)
    assert fmap.name == "pauli:reps=1,paulis=Y+ZX,scale=0.1"
    np.testing.assert_array_equal(fmscreen.feature_map(fmap.name).states(X), fmap.states(X))


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("zzz", "Did you mean 'zz'"),
        ("zz:rep=2", "Did you mean 'reps'"),
        ("zz:entanglement=linaer", "Did you mean 'linear'"),
        ("zz:reps=1.5", "whole number"),
        ("zz:reps=0", "from 1 to"),
        ("zz:scale=nan", "finite number"),
        ("zz:reps", "name:key=value"),
        ("zz:reps=1,reps=2", "twice"),
        ("pauli:paulis=ZQ", "word of I, X, Y and Z"),
    ],
)
def test_a_bad_spec_names_the_cause(spec, message):
    with pytest.raises(ValueError, match=message):
        fmscreen.feature_map(spec)


@pytest.mark.parametrize("axis", ["X0 X0", "X3", "Q1", "x0", "", 64])
def test_a_bad_axis_is_refused(axis):
    with pytest.raises(ValueError, match="axis"):
        fmscreen.feature_map("zz").expectations(X, [axis])


@given(st.integers(0, 4**70 - 1))
def test_an_axis_survives_its_label_and_its_masks(axis):
    space = PauliSpace(70)
    assert space.label(axis) == reference.label_of(axis, 70)
    assert space.weight(axis) == reference.weight_of(axis, 70)
    assert space.parse(space.label(axis)) == space.index(*space.masks(axis)) == axis


def test_blocks_come_by_weight_and_then_by_index():
    listed = [axis for block in PauliSpace(4).blocks(7, 3) for axis in block]
    ranked = sorted((reference.weight_of(axis, 4), axis) for axis in range(256))
    assert listed == [axis for weight, axis in ranked if weight <= 3]


def test_heavy_hex_is_connected_with_degree_three_and_rings_of_twelve():
    import networkx

    graph = networkx.Graph(blocks("heavy_hex", 127))
    assert len(graph) == 127 and networkx.is_connected(graph)
    assert max(degree for _, degree in graph.degree) == 3 and networkx.girth(graph) == 12


def test_the_default_catalogue_is_about_a_hundred_maps_that_names_rebuild():
    ranking = fmscreen.screen(None, X, Y)
    assert 80 <= len(ranking) <= 130 and all(result.exact for result in ranking)
    for result in ranking[::10]:
        assert fmscreen.min_accuracy(result.name, X, Y) == result


def test_proxy_weights_are_normal_and_an_axis_does_not_depend_on_its_company():
    from scipy.stats import kstest

    proxy, unit = fmscreen.feature_map("proxy:qubits=40,seed=3"), np.eye(4)
    axes = [*range(500), *range(2**64, 2**64 + 500)]
    weights = np.arctanh(proxy.expectations(unit, axes)) * 2
    assert kstest(weights.ravel(), "norm").pvalue > 0.01
    assert len(np.unique(weights.T, axis=0)) == 1000
    assert np.abs(np.corrcoef(weights) - unit).max() < 0.12
    np.testing.assert_array_equal(
        np.arctanh(proxy.expectations(unit, [2**64]))[:, 0] * 2, weights[:, 500]
    )


@pytest.mark.parametrize("size", [1, 30, 1000])
def test_the_proxy_scan_matches_the_reference_even_where_tanh_saturates(size):
    proxy, rows = fmscreen.feature_map("proxy:qubits=5"), (X - 1.5) * size
    scores = reference.axis_scores(proxy.expectations(rows, range(1024)).T, Y == 1)
    result = fmscreen.min_accuracy(proxy, rows, Y, top=3)
    assert result.r_min == scores.max()
    assert result.pairs[0].top_axes == [f"axis {a}" for a in np.argsort(-scores, kind="stable")[:3]]


def test_the_kernel_is_the_fidelity_and_the_mean_product_of_axis_values():
    fmap = fmscreen.feature_map("zz")
    values = reference.all_expectations(fmap.states(X))
    np.testing.assert_allclose(fmap.kernel(X, X[:5]), values.T @ values[:, :5] / 8, atol=1e-12)


@pytest.mark.parametrize("scale", [np.float32(0.1), np.float16(0.3), Fraction(1, 3)], ids=repr)
def test_the_name_holds_the_very_number_that_was_used(scale):
    fmap = fmscreen.feature_map("zz", scale=scale)
    np.testing.assert_array_equal(fmscreen.feature_map(fmap.name).states(X), fmap.states(X))


@pytest.mark.parametrize("container", [tuple, set, iter, deque, np.array, pd.Series, pd.Index])
def test_maps_may_come_in_any_common_container(container):
    assert {result.name for result in fmscreen.screen(container(["z", "zz"]), X, Y)} == {"z", "zz"}
