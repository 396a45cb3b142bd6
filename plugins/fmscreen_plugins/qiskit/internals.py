"""Every private name of Qiskit, Aer and their companions that fmscreen uses."""

import contextlib
from collections.abc import Iterator
from typing import Any

from qiskit import QuantumCircuit
from qiskit.primitives import StatevectorSampler

from fmscreen import PluginError
from fmscreen_plugins.frameworks import comes_from
from fmscreen_plugins.frameworks.internals import lent, private

FIRST_GATE_QUBIT = "_gate_q_0"  # in the gates that Qiskit writes to OpenQASM 3

append_unchecked = private(QuantumCircuit, "_append")


def base_name(circuit: QuantumCircuit) -> str:
    """The name without the number that Qiskit adds to copies."""
    return private(circuit, "_base_name")


def quantum_error(channel: Any) -> Any:
    """The Aer error behind an instruction."""
    return private(channel, "_quantum_error")


def is_unbound_initialize(op: object) -> bool:
    """Whether it is the instruction of `raw_feature_vector`."""
    return comes_from(op, "qiskit_machine_learning", "ParameterizedInitialize")


def aer_backend(sampler: object) -> Any:
    """The simulator inside Aer's sampler; None for any other sampler."""
    return private(sampler, "_backend") if _is_aers(sampler) else None


def is_exact(sampler: object) -> bool:
    """Whether it gives probabilities, and takes no shots."""
    is_qml = comes_from(sampler, "qiskit_machine_learning", "QMLSampler")
    return is_qml and private(sampler, "_exact_mode")


def keeps_a_seed(sampler: object) -> bool:
    return isinstance(sampler, StatevectorSampler) or _is_aers(sampler)


@contextlib.contextmanager
def seeded(sampler: Any, seed: object) -> Iterator[None]:
    """Lend a seed to a sampler that keeps one."""
    with lent(sampler, "_seed", seed):
        if sampler.seed is not seed:
            raise PluginError(
                f"{type(sampler).__name__}._seed no longer sets its seed, so its shots could "
                "repeat. Upgrade fmscreen, or install an earlier version of that library."
            )
        yield


def _is_aers(sampler: object) -> bool:
    return comes_from(sampler, "qiskit_aer", "SamplerV2")
