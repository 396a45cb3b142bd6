"""A framework that is too old, or has renamed what fmscreen relies on, gets an error."""

import importlib
import re
import tomllib

import cirq
import numpy as np
import pennylane as qml
import pytest
import qiskit
from qiskit.circuit.library import z_feature_map
from qiskit.primitives import StatevectorSampler
from qiskit_aer.primitives import SamplerV2

import fmscreen
from fmscreen_plugins.frameworks import LOWEST_VERSIONS

from tests.support import ROOT
from tests.support.devices import lightning

X = np.random.default_rng(0).uniform(0, np.pi, (6, 1))
Y = X[:, 0] > np.median(X)


@pytest.mark.parametrize(
    ("make", "name"),
    [
        (lambda: StatevectorSampler(seed=1), "_seed"),
        (lambda: SamplerV2(seed=1), "_seed"),
        (lambda: SamplerV2(seed=1), "_backend"),
        (lambda: qml.device("default.qubit", seed=1), "_rng"),
        (lambda: qml.device("default.mixed", seed=1), "_prng_key"),
        (lambda: lightning(1), "_rng"),
        (lambda: cirq.Simulator(seed=1), "_prng"),
    ],
)
def test_a_renamed_attribute_stops_the_run(make, name):
    device = make()
    vars(device)["_renamed"] = vars(device).pop(name)
    with pytest.raises(fmscreen.PluginError, match=rf"relies on \w+\.{name}"):
        fmscreen.min_accuracy("angle", X, Y, device=device, shots=10)


def test_a_seed_that_no_longer_takes_effect_stops_the_run():
    class Elsewhere(StatevectorSampler):
        seed = 1

    with pytest.raises(fmscreen.PluginError, match="no longer sets its seed"):
        fmscreen.min_accuracy("angle", X, Y, device=Elsewhere(), shots=10)


@pytest.mark.parametrize(
    ("framework", "owner", "name"),
    [
        ("pennylane", qml.StatePrep, "_preprocess"),
        ("cirq", cirq.EigenGate, "_eigen_components"),
        ("qiskit", qiskit.QuantumCircuit, "_append"),
    ],
)
def test_a_renamed_method_is_found_on_loading(framework, owner, name, monkeypatch):
    spec = importlib.util.find_spec(f"fmscreen_plugins.{framework}.internals")
    monkeypatch.delattr(owner, name)
    with pytest.raises(fmscreen.PluginError, match=name):
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


@pytest.mark.parametrize(
    "use",
    [
        lambda: fmscreen.feature_map(z_feature_map(1)),
        lambda: fmscreen.feature_map("z").export("qiskit", 1),
        lambda: fmscreen.min_accuracy("z", X, Y, device=StatevectorSampler()),
    ],
)
def test_too_old_a_qiskit_gets_a_message(use, monkeypatch):
    monkeypatch.setattr(qiskit, "__version__", "1.4.2")
    with pytest.raises(fmscreen.MissingExtraError, match=r"or later, and this is qiskit 1\.4\.2"):
        use()


def test_the_lowest_versions_are_those_of_the_extras():
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"][
        "optional-dependencies"
    ]
    floors = dict(re.findall(r"'([\w-]+)>=([\d.]+)'", str(extras)))
    names = {"qiskit_aer": "qiskit-aer", "cirq": "cirq-core"}
    assert {name: floors[names.get(name, name)] for name in LOWEST_VERSIONS} == LOWEST_VERSIONS
