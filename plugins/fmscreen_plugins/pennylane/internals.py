"""Every private name of PennyLane that fmscreen uses."""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import pennylane as qml

from fmscreen_plugins.frameworks import comes_from
from fmscreen_plugins.frameworks.internals import lent, private

private(qml.StatePrep, "_preprocess")  # here, as a fault in tracing only takes a slow route

_WITH_JAX_KEYS = (qml.devices.DefaultQubit, qml.devices.DefaultMixed)
_SIMULATORS = (*_WITH_JAX_KEYS, qml.devices.DefaultClifford, qml.devices.ReferenceQubit)


@contextlib.contextmanager
def traced_amplitudes() -> Iterator[None]:
    """Let a traced row into `StatePrep`, whose test of the norm is a branch on data.

    It is padded as usual, and its norm is left for the gate list to see to, on every row.
    """
    own = vars(qml.StatePrep)["_preprocess"]

    def preprocess(state: Any, wires: Any, pad_with: object, **options: Any) -> Any:
        if getattr(state, "dtype", None) != np.dtype(object):
            return own(state, wires, pad_with, **options)
        state = state[0] if state.shape[:-1] == (1,) else state  # from a batch of one row
        missing = 0 if pad_with is None else 2 ** len(qml.wires.Wires(wires)) - len(state)
        padded = np.array([*state, *[pad_with] * missing], object)
        return own(padded, wires, None, normalize=False, validate_norm=False)

    qml.StatePrep._preprocess = staticmethod(preprocess)
    try:
        yield
    finally:
        qml.StatePrep._preprocess = own


def is_simulator(device: Any) -> bool:
    device = _untransformed(device)
    lightning = comes_from(device, "pennylane_lightning", "LightningBase")
    return lightning or isinstance(device, _SIMULATORS)


def _untransformed(device: Any) -> Any:
    while hasattr(device, "original_device"):  # under a transform, such as added noise
        device = device.original_device
    return device


@contextlib.contextmanager
def seeded(device: Any, seed: int) -> Iterator[None]:
    """Lend a seed to a simulator. Hardware has none, and is left alone."""
    device = _untransformed(device)
    with contextlib.ExitStack() as undo:
        if is_simulator(device) or hasattr(getattr(device, "_rng", None), "bit_generator"):
            # Lightning shares its generator with its state vector, so the generator must stay.
            stream = private(device, "_rng").bit_generator
            undo.enter_context(lent(stream, "state", type(stream)(seed).state))
        for name in ("_prng_seed", "_prng_key"):  # a JAX key would take precedence
            if hasattr(device, name) or (
                name == "_prng_key" and isinstance(device, _WITH_JAX_KEYS)
            ):
                undo.enter_context(lent(device, name, None))
        yield
