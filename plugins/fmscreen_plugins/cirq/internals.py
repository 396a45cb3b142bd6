"""Every private name of Cirq that fmscreen uses."""

import contextlib
from typing import Any

import cirq
import numpy as np

from fmscreen_plugins.frameworks.internals import lent, private

private(cirq.EigenGate, "_eigen_components")  # here, as a fault in lowering only takes a slow route

SIMULATORS = cirq.SimulatorBase, cirq.StabilizerSampler


def ionq_parts(sampler: object) -> tuple[Any, str | None]:
    """The service and the target of IonQ's sampler."""
    service = private(sampler, "_service")
    return service, private(sampler, "_target") or private(service, "_client").default_target


def eigen_components(gate: cirq.EigenGate) -> list[tuple[float, Any]]:
    """Each eigenvalue in half turns, with its projector."""
    return gate._eigen_components()


def seeded(sampler: object, seed: int) -> contextlib.AbstractContextManager[None]:
    """Lend a seed to a simulator. Hardware has none, and is left alone."""
    if isinstance(sampler, SIMULATORS) or hasattr(sampler, "_prng"):
        return lent(sampler, "_prng", np.random.RandomState(seed))
    return contextlib.nullcontext()
