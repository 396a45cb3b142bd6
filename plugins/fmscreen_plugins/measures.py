"""The built-in measures of a kernel. docs/measures.md gives each one's source."""

import math
from dataclasses import dataclass

import numpy as np

import fmscreen
from fmscreen import Floats, KernelSample, Measure, require

RESOLUTION = 1e-12  # kernel entries that differ by less are equal up to rounding


class Ridge(Measure):
    """The leave-one-out accuracy of kernel ridge regression."""

    def measure(self, sample: KernelSample) -> float:
        return sample.ridge


class Alignment(Measure):
    """The centred kernel's alignment with the labels, from 0 to 1."""

    def measure(self, sample: KernelSample) -> float:
        return sample.alignment


class Concentration(Measure):
    """The variance of the kernel between different rows. Near 0, shots cannot tell them apart."""

    def measure(self, sample: KernelSample) -> float:
        return _variance(sample.kernel)


@dataclass
class ShotsNeeded(Measure):
    """Shots to measure a fidelity to `error` times the kernel's spread, at the risk `delta`."""

    error: float = 1.0
    delta: float = 0.05

    def __post_init__(self) -> None:
        require(self.error > 0, "error", self.error, "above 0")
        require(0 < self.delta < 1, "delta", self.delta, "between 0 and 1")

    def measure(self, sample: KernelSample) -> float | None:
        if sample.kind != "fidelity" or not (variance := _variance(sample.kernel)):
            return None
        return math.ceil(2 * math.log(2 / self.delta) / (self.error**2 * variance))


@dataclass
class EffectiveDimension(Measure):
    """tr K (K + ridge)^-1: how many directions of the feature space the rows really use."""

    ridge: float = 1.0

    def __post_init__(self) -> None:
        require(self.ridge > 0, "ridge", self.ridge, "above 0")

    def measure(self, sample: KernelSample) -> float:
        values = np.linalg.eigvalsh(_normalised(sample.kernel)).clip(0)
        return float(np.sum(values / (values + self.ridge)))


@dataclass
class GeometricDifference(Measure):
    """From the tuned RBF kernel. Far below the root of the rows, no labels favour this map much."""

    ridge: float = 0.01

    def __post_init__(self) -> None:
        require(self.ridge > 0, "ridge", self.ridge, "above 0")

    def measure(self, sample: KernelSample) -> float:
        values, vectors = sample.classical_spectrum()
        side = vectors * (np.sqrt(values) / (values + self.ridge))
        largest = np.linalg.eigvalsh(side.T @ _normalised(sample.kernel) @ side)[-1]
        return math.sqrt(max(0.0, largest))


def _variance(kernel: Floats) -> float:
    variance = float(kernel[np.triu_indices(len(kernel), 1)].var())
    return variance if variance > RESOLUTION**2 else 0.0


def _normalised(kernel: Floats) -> Floats:
    """With a trace equal to its number of rows, as a pure map's has."""
    return kernel / (kernel.diagonal().mean() or 1.0)


@fmscreen.hookimpl
def fmscreen_measures(register: fmscreen.Register) -> None:
    register("ridge", Ridge)
    register("alignment", Alignment)
    register("concentration", Concentration)
    register("shots", ShotsNeeded)
    register("effective_dimension", EffectiveDimension)
    register("geometric_difference", GeometricDifference)
