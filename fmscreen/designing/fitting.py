"""Trains one sketch, and gives it a loss that allows for overfitting."""

import contextlib
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fmscreen import kernels
from fmscreen._base import threads
from fmscreen._base.arrays import Complexes, Floats
from fmscreen._base.errors import InputError
from fmscreen.designing.evidence import Labels, Likelihood
from fmscreen.designing.sketches import Sketch

STEP_COST = 4  # of the budget, in which a glance costs one
PROBES = 16  # of the Fisher information. Each costs about half a step.
LARGEST_AMPLITUDE = 1e6
SINGLE_AMPLITUDE = 1e3  # up to which single precision serves for the overlaps
CAUTION = 0.6  # the share of the charge for trained numbers that chose best on the tuning sets
FARTHEST = 8.0  # deviations of a prior
SETTLED = 2e-4  # the relative gain of a step, below which training ends


@dataclass(frozen=True)
class Fit:
    """Plain values, for a resume file or a worker's answer. No loss means that it failed."""

    loss: float | None
    spent: int = 1
    overfit: float = 0.0  # the part of the loss that is for training
    amplitude: float | None = None  # these three, as trained
    mix: np.ndarray | None = None
    weights: np.ndarray | None = None


def most_spent(sketch: Sketch) -> int:
    return max(1, STEP_COST * (sketch.steps + _is_probed(sketch) * PROBES // 2))


def _is_probed(sketch: Sketch) -> bool:
    """Whether it trains numbers that its loss must be charged for."""
    _, scales, mix, weights, _ = sketch.freedom
    return sketch.steps > 1 and bool(scales or mix or weights)


def fit(sketch: Sketch, X: Floats, labels: Labels) -> Fit:
    """On prepared rows. The sketch's own penalty is not in the loss."""
    with np.errstate(all="ignore"):
        found = _trained(sketch, X, labels) if sketch.steps else _glanced(sketch, X, labels)
    return found if math.isfinite(found.loss or 0) else Fit(None, found.spent)


def _glanced(sketch: Sketch, X: Floats, labels: Labels) -> Fit:
    states = _states(sketch, with_weights(sketch.channels(X), sketch.weights))
    return Fit(labels.glance(kernels.active().rough_fidelities(states.view(float)).T))


def _states(sketch: Sketch, inputs: Floats) -> Complexes:
    try:
        return sketch.circuit.run(inputs)[0]
    except InputError:  # an angle has no value, or is too large to resolve
        return np.full((len(inputs), 1), np.nan, complex)


def with_weights(channels: Floats, weights: Sequence[float] | Floats) -> Floats:
    if not len(weights):
        return channels
    return np.hstack([channels, np.tile(weights, (len(channels), 1))])


class Trainer:
    """A sketch's loss as a function of its free numbers, each in units of its prior's deviation.

    They come in the order of `Freedom`.
    """

    def __init__(self, sketch: Sketch, X: Floats, labels: Labels) -> None:
        self._sketch, self.evidence = sketch, Likelihood(labels)
        self._start = np.eye(X.shape[1]) if sketch.mix is None else np.array(sketch.mix, float)
        self._used = used = np.flatnonzero(self._start.any(axis=1))
        self._X = (X if sketch.centre is None else X - sketch.centre)[:, used]
        self._reach = np.sqrt(np.square(self._start[used]).mean(axis=1, keepdims=True))
        sizes = [1, len(used), self._start[used].size, len(sketch.weights), 1]
        self._edges, self._spreads = np.cumsum(sizes[:-1]), np.repeat(sketch.freedom, sizes)
        self._free = np.flatnonzero(self._spreads)
        self.size = len(self._free)

    def loss(self, point: Floats) -> float:
        """Minus the log of the posterior. The other methods speak of the last point given here."""
        threads.checkpoint()
        self._move(point)
        self._inputs = with_weights(self._X @ self._mix, self.weights)
        self._states = _states(self._sketch, self._inputs)
        kind = np.complex64 if self.amplitude < SINGLE_AMPLITUDE else complex
        self._rounded = self._states.astype(kind, copy=False)
        self._overlaps = self._rounded @ self._rounded.conj().T
        self._covariance = np.square(self._overlaps.real, dtype=float)
        self._covariance += np.square(self._overlaps.imag)
        self._covariance += 1
        self._covariance *= self.amplitude
        return self.evidence.fit(self._covariance) + float(point @ point) / 2

    def slopes(self) -> Floats:
        return self._pulled_back(self.evidence.slopes()) + self._point

    @property
    def mix(self) -> Floats:
        mix = np.zeros_like(self._start)
        mix[self._used] = self._mix
        return mix

    def flexibility(self) -> tuple[float, float]:
        """The Occam factor of the scales, the mix and the weights, and their effective number.

        A few probes overstate that factor one weight at a time, and understate it all at once.
        """
        rng, many = np.random.default_rng(0), (self._free > 0) & (self._free < self._edges[-1])
        probes = [self._pulled_back(self.evidence.probe(rng))[many] for _ in range(PROBES)]
        root = np.array(probes) / math.sqrt(PROBES)
        information = np.square(root).sum(axis=0)
        both = np.log1p(information).sum() + np.linalg.slogdet(np.eye(PROBES) + root @ root.T)[1]
        return float(both) / 4, float((information / (1 + information)).sum())

    def _move(self, point: Floats) -> None:
        shifts, self._point = np.zeros(len(self._spreads)), point
        shifts[self._free] = point
        bandwidth, scales, mix, weights, amplitude = np.split(shifts * self._spreads, self._edges)
        start, self._factors = self._start[self._used], np.exp(bandwidth + scales)[:, None]
        self._mix = self._factors * (start + self._reach * mix.reshape(start.shape))
        self.weights = weights + self._sketch.weights
        self.amplitude = min(
            LARGEST_AMPLITUDE, self._sketch.amplitude * float(np.exp(amplitude[0]))
        )

    def _pulled_back(self, by_covariance: Floats) -> Floats:
        """From derivatives by the covariance, to those by the free numbers."""
        by_inputs, n_channels = np.zeros_like(self._inputs), self._mix.shape[1]
        if self._spreads[:-1].any():
            weighted = self._overlaps * by_covariance.astype(self._overlaps.real.dtype)
            by_inputs = self._sketch.circuit.slopes(
                self._inputs, self._states, weighted @ self._rounded
            )
            by_inputs = 2 * self.amplitude * np.where(np.isfinite(by_inputs), by_inputs, 0)
        by_mix = self._X.T @ by_inputs[:, :n_channels]
        by_scales = (by_mix * self._mix).sum(axis=1)
        slopes = [
            [by_scales.sum()],
            by_scales,
            (by_mix * self._factors * self._reach).ravel(),
            by_inputs[:, n_channels:].sum(axis=0),
            [np.vdot(by_covariance, self._covariance) * (self.amplitude < LARGEST_AMPLITUDE)],
        ]
        return (np.concatenate(slopes) * self._spreads)[self._free]


class _Enough(Exception):
    """Ends the optimiser, whose own limit on evaluations is a soft one."""


def _trained(sketch: Sketch, X: Floats, labels: Labels) -> Fit:
    from scipy.optimize import minimize

    training, tried = Trainer(sketch, X, labels), list[tuple[float, Floats]]()

    def objective(point: Floats) -> tuple[float, Floats]:
        point = point.copy()
        loss = training.loss(point) if np.abs(point).max(initial=0) < FARTHEST else math.inf
        tried.append((loss if math.isfinite(loss) else math.inf, point))
        if len(tried) >= sketch.steps or not (math.isfinite(tried[0][0]) and len(point)):
            raise _Enough
        if not math.isfinite(loss):  # which sends the optimiser back
            return tried[0][0] + labels.guessing + point @ point / 2, point
        return loss + labels.guessing, training.slopes()

    with contextlib.suppress(_Enough):
        start = np.zeros(training.size)
        if not len(start):
            objective(start)
        minimize(objective, start, jac=True, method="L-BFGS-B", options={"ftol": SETTLED})
    spent = most_spent(sketch) - STEP_COST * (sketch.steps - len(tried))
    loss, point = min(tried, key=lambda one: one[0])
    if not math.isfinite(loss):
        return Fit(None, spent)
    if point is not tried[-1][1]:
        training.loss(point)
    occam, effective = training.flexibility() if _is_probed(sketch) else (0.0, 0.0)
    # The evidence alone passes over sharp kernels that predict well, and leave-one-out alone is
    # too noisy to tell close ones apart.
    prior = float(point @ point) / 2
    overfit = CAUTION * (prior + occam + effective) / 2
    loss = (loss - prior + training.evidence.left_out()) / 2 + overfit
    return Fit(loss, spent, overfit, training.amplitude, training.mix, training.weights)
