"""A circuit whose inputs and weights are still to be trained, and what the host makes of it."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple

import numpy as np

from fmscreen._base.arrays import Floats
from fmscreen._base.errors import InputError
from fmscreen._base.public import public
from fmscreen._base.specs import require
from fmscreen.circuits.angles import Angle, AngleLike
from fmscreen.circuits.circuit import Circuit
from fmscreen.circuits.gates import Unitary
from fmscreen.circuits.maps import GateListMap
from fmscreen.maps.cost import Cost

DIGITS = 6  # of the numbers in a finished circuit


@public()
class Freedom(NamedTuple):
    """The standard deviations of normal priors about a sketch's own values. Zero fixes a part."""

    bandwidth: float = 0.0  # of the logarithm of one factor on every feature
    scales: float = 0.0  # the same, for each feature
    mix: float = 0.0  # of each feature's row of the mix, as a share of that row's length
    weights: float = 0.0  # in radians, where a weight is an angle
    amplitude: float = 2.5  # of its logarithm


@public()
@dataclass(frozen=True, eq=False)
class Sketch:
    """The circuit's inputs are the channels, (row - centre) @ mix, and then the `weights`."""

    name: str
    circuit: Circuit
    prepare: str | None  # one of the brief's preparations
    _: KW_ONLY
    n_features: int | None = None  # that the table is reduced to; None for all of them
    mix: Floats | None = None  # (features, channels); None makes each feature a channel
    centre: Floats | None = None
    weights: Sequence[float] | Floats = ()
    amplitude: float = 10.0  # the variance of the decision function
    freedom: Freedom = Freedom()  # noqa: RUF009  it is a tuple
    steps: int = 0  # the most that training takes; 0 for a glance, and 1 for no training
    penalty: float = 0.0  # in nats, for whatever in it was chosen by the labels

    def __post_init__(self) -> None:
        if not isinstance(self.circuit, Circuit):
            kind = type(self.circuit).__name__
            raise InputError(f"A Sketch takes a name, and then an fmscreen.Circuit, not a {kind}.")
        whole = isinstance(self.steps, int | np.integer) and self.steps >= 0
        require(whole, "A sketch's steps", self.steps, "a whole number, 0 or more")
        require(0 < self.amplitude < math.inf, "amplitude", self.amplitude, "a number above 0")
        require(0 <= self.penalty < math.inf, "penalty", self.penalty, "a number, 0 or more")

    def check(self, n_features: int) -> None:
        """Refuse parts that do not fit each other, or rows of so many features."""
        mix, centre = (None if one is None else np.shape(one) for one in (self.mix, self.centre))
        if (mix is not None and mix[:-1] != (n_features,)) or centre not in (None, (n_features,)):
            raise InputError(
                f"The mix and the centre of {self.name!r} need a row for each of the "
                f"{n_features} features."
            )
        given = (mix[1] if mix else n_features) + len(self.weights)
        if (read := self.circuit.n_inputs) > given or np.ndim(self.weights) != 1:
            raise InputError(
                f"The circuit of {self.name!r} reads {read} inputs, but its channels and its flat "
                f"list of weights make {given}."
            )

    def channels(self, X: Floats) -> Floats:
        """Of prepared rows."""
        X = X if self.centre is None else X - self.centre
        return X if self.mix is None else X @ self.mix

    def as_map(self, name: str, n_features: int) -> GateListMap:
        """The same gates on prepared rows, with the mix and the weights written into them."""
        x = Angle.inputs(n_features)
        centre = np.zeros(n_features) if self.centre is None else self.centre
        channels: list[AngleLike] = []
        for column in np.eye(n_features) if self.mix is None else self.mix.T:
            factors = [float(f"{factor:.{DIGITS}g}") for factor in column]
            terms = [a if w == 1 else a * w for a, w in zip(x, factors, strict=True) if w]
            offset = round(-float(centre @ factors), DIGITS)
            channels.append(_sum([*terms, *[offset] * bool(offset or not terms)]))
        inputs = [*channels, *(round(float(weight), DIGITS) for weight in self.weights)]
        circuit = Circuit(self.circuit.n_qubits)
        circuit.gates = [
            gate._replace(angle=gate.angle.substitute(inputs, {}))
            if not isinstance(gate, Unitary) and isinstance(gate.angle, Angle)
            else gate
            for gate in self.circuit.gates
        ]
        fmap = GateListMap(circuit, n_features)
        fmap.name = name
        return fmap


@public()
@dataclass(frozen=True, eq=False)
class Scored:
    """A lower `loss` is better. That of a glance compares only with other glances."""

    sketch: Sketch  # as trained. Its penalty has grown by what the training could have overfitted.
    loss: float  # in nats, less that of answering by the classes' shares alone
    cost: Cost


def _sum(terms: list[AngleLike]) -> AngleLike:
    """By halves, since formulas are walked by recursion."""
    half = len(terms) // 2
    return _sum(terms[:half]) + _sum(terms[half:]) if half else terms[0]
