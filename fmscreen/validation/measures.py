"""What a measure is: a number that says something of a kernel, without training an SVM."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fmscreen._base.arrays import Floats, Indices
from fmscreen._base.contracts import Contract
from fmscreen._base.public import public
from fmscreen.maps.similarity import KernelKind
from fmscreen.validation.ridge import leave_one_out


@public()
@dataclass(frozen=True, eq=False)
class KernelSample:
    """One map's kernel on some labelled rows. Measures share it, so its arrays are read-only."""

    kernel: Floats
    codes: Indices  # each row's class from 0
    weights: Floats
    # The eigenvalues and, as columns, the eigenvectors of the tuned RBF kernel on the same rows.
    classical_spectrum: Callable[[], tuple[Floats, Floats]]
    units: Indices | None = None  # equal for rows that are not independent
    kind: KernelKind = "fidelity"

    @cached_property
    def ridge(self) -> float:
        """The leave-one-out accuracy of kernel ridge."""
        return leave_one_out(self.kernel, self.codes, self.weights, self.units)[0]

    @cached_property
    def alignment(self) -> float:
        """The cosine between the centred kernel and the centred kernel of the labels."""
        return alignment(self.kernel, self.codes)


@public()
class Measure(Contract):
    """Threads share one, so it must keep no state between calls."""

    @abstractmethod
    def measure(self, sample: KernelSample) -> float | None:
        """A finite number, or None where the measure does not apply."""


def alignment(kernel: Floats, codes: Indices) -> float:
    targets = np.eye(codes.max() + 1)[codes]
    targets -= targets.mean(axis=0)
    means = kernel.mean(axis=0)
    centred = kernel - means - (means - means.mean())[:, None]
    size = np.linalg.norm(centred)
    if size <= 1e-12 * np.linalg.norm(kernel):  # a constant map
        return 0.0
    return float(np.vdot(targets, centred @ targets) / size / np.linalg.norm(targets.T @ targets))
