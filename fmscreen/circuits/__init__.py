"""The gate list that providers lower their circuits to, and the simulator that runs it."""

from fmscreen.circuits.angles import Angle, AngleLike, TracingError
from fmscreen.circuits.batch import Batch
from fmscreen.circuits.circuit import Circuit
from fmscreen.circuits.gates import Gate, Phase, Rotation, Unitary
from fmscreen.circuits.maps import CircuitMap, GateListMap, Trainable
from fmscreen.circuits.noisy import Channel, NoisyProgram
from fmscreen.circuits.scaled import ScaledCircuitMap, ScaledMap

__all__ = [
    "Angle",
    "AngleLike",
    "Batch",
    "Channel",
    "Circuit",
    "CircuitMap",
    "Gate",
    "GateListMap",
    "NoisyProgram",
    "Phase",
    "Rotation",
    "ScaledCircuitMap",
    "ScaledMap",
    "TracingError",
    "Trainable",
    "Unitary",
]
