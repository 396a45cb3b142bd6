"""The gate list that providers lower their circuits to, and the simulator that runs it."""

from fmscreen.circuits.angles import Angle, AngleLike, TracingError
from fmscreen.circuits.circuit import Circuit, Gate, Phase, Rotation, Unitary
from fmscreen.circuits.maps import Batch, CircuitMap
from fmscreen.circuits.noisy import Channel, NoisyProgram

__all__ = [
    "Angle",
    "AngleLike",
    "Batch",
    "Channel",
    "Circuit",
    "CircuitMap",
    "Gate",
    "NoisyProgram",
    "Phase",
    "Rotation",
    "TracingError",
    "Unitary",
]
