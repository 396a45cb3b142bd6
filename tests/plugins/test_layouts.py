"""Edges, orders and layers of the catalogue's circuits."""

import pickle

import networkx as nx
import numpy as np
import pytest
from qiskit.circuit.library import zz_feature_map
from qiskit.transpiler import CouplingMap

from fmscreen import InputError, feature_map, screen

X = np.random.default_rng(0).uniform(0, 3, (8, 12))
STAR = [(0, 1), (0, 2), (0, 3)]


@pytest.mark.parametrize(
    "options",
    [
        {"entanglement": STAR},
        {"entanglement": "0-1+0-2+0-3"},
        {"entanglement": np.array(STAR)},
        {"entanglement": nx.star_graph(3)},
        {"entanglement": CouplingMap([*STAR, (3, 0)])},
        {"coupling": CouplingMap([*STAR, (1, 0), (3, 4), (4, 5)])},
    ],
)
def test_edges_in_any_form(options):
    fmap = feature_map("zz", **options)
    layout = {1: [(q,) for q in range(4)], 2: STAR}
    expected = feature_map(zz_feature_map(4, entanglement=layout)).kernel(X[:, :4])
    for same in fmap, feature_map(fmap.spec), pickle.loads(pickle.dumps(fmap)):
        assert same.kernel(X[:, :4]) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("zz:entanglement=0-0", "two different qubits"),
        ("zz:entanglement=0-1-2", "two different qubits"),
        ("zz:entanglement=0-x", "whole number"),
        ("zz:entanglement=0-9", "outside the circuit"),
        ("zz:coupling=7-8", "No edge"),
        ("pauli:paulis=ZZZ,entanglement=0-1", "two qubits"),
        ("zz:order=0+0+1", "each feature"),
        ("zz:order=1+0", "takes 2 features"),
        ("parity:weight=2", "weight"),
    ],
)
def test_a_bad_layout_is_named(spec, cause):
    with pytest.raises(InputError, match=cause):
        feature_map(spec).states(X[:, :4])


def test_an_order_gives_each_qubit_its_feature():
    plain, ordered = (feature_map("zz:entanglement=linear", order=o) for o in (None, [2, 0, 3, 1]))
    assert ordered.states(X[:, :4]) == pytest.approx(plain.states(X[:, [2, 0, 3, 1]]))


@pytest.mark.parametrize("family", ["z", "zz", "angle", "iqp", "efficient", "reupload", "parity"])
def test_more_features_than_qubits_all_count(family):
    fmap, row = feature_map(family, qubits=3), X[:1, :7]
    nudged = row + 0.3 * np.eye(7)
    kernel = fmap.kernel(np.r_[row, nudged])
    assert fmap.states(row).shape == (1, 8) and (kernel - np.eye(8)).max() < 1 - 1e-4


def test_a_table_is_reduced_to_the_features_that_a_map_asks_for():
    table, y = np.random.default_rng(0).normal(size=(40, 12)), np.arange(40) % 2
    maps = ["zz:qubits=3", "zz:qubits=3,features=6", "parity"]
    shapes = {
        r.name: (r.n_features, r.n_qubits) for r in screen(maps, table, y, prepare="pca", qubits=4)
    }
    assert [shapes[name] for name in maps] == [(3, 3), (6, 3), (8, 4)]


def test_parity_is_nearly_gaussian_on_every_feature():
    rows = np.random.default_rng(0).uniform(0, np.pi, (20, 64))
    fmap = feature_map("parity:scale=0.05")
    gaussian = np.exp(-(0.05**2) / 4 * np.square(rows[:, None] - rows).sum(axis=2))
    assert fmap.n_qubits(rows) == 8 and gaussian.min() < 0.93
    assert fmap.kernel(rows) == pytest.approx(gaussian, abs=0.005)
