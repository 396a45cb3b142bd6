"""An author's usual slips each get a message that names the mend."""

import math
from typing import Literal

import numpy as np
import pytest

import fmscreen
from fmscreen import Angle, Circuit, CircuitMap, Sampler, Scorer, StateMap
from fmscreen._base.specs import bind

X = np.random.default_rng(0).uniform(0, np.pi, (30, 2))
Y = X[:, 0] > 1.5


def made(base, **methods):
    return type("Mine", (base,), methods)


def building(build):
    def circuit(self, n_features):
        circuit = Circuit(n_features)
        build(circuit, Angle.inputs(n_features))
        return circuit

    return made(CircuitMap, circuit=circuit)()


def nothing(*_):
    pass


def registering(*arguments):
    hook = fmscreen.hookimpl(lambda self, register: register(*arguments))
    return [made(object, fmscreen_feature_maps=hook)()]


SLIPS = {
    "no return from circuit": (
        lambda: {"maps": made(CircuitMap, circuit=nothing)()},
        "return circuit",
    ),
    "no return from lower": (
        lambda: {"maps": made(CircuitMap, circuit=nothing, lower=nothing)()},
        "`return` missing",
    ),
    "no return from prepare": (
        lambda: {"maps": made(StateMap, n_qubits=lambda *_: 1, prepare=nothing)()},
        "`return` missing",
    ),
    "no return from n_qubits": (
        lambda: {"maps": made(StateMap, n_qubits=nothing, prepare=nothing)()},
        "`return` missing",
    ),
    "no return from source": (
        lambda: {"maps": made(fmscreen.FeatureMap, source=nothing)()},
        "`return` missing",
    ),
    "no return from a function": (lambda: {"maps": lambda x: None}, "`return` missing"),
    "no return from a factory": (
        lambda: {"maps": "mine", "plugins": registering("mine", lambda: None)},
        "`return` missing",
    ),
    "no return from weights": (
        lambda: {"scorer": made(Scorer, weights=nothing)()},
        "`return` missing",
    ),
    "no return from cuts": (lambda: {"scorer": made(Scorer, cuts=nothing)()}, "`return` missing"),
    "no return from plan": (lambda: {"sampler": made(Sampler, plan=nothing)()}, "`return` missing"),
    "no return from load": (
        lambda: {"device": made(fmscreen.Device, load=nothing)()},
        "`return` missing",
    ),
    "no yield": (lambda: {"sampler": made(Sampler, propose=nothing)()}, "Use `yield`"),
    "return for yield": (
        lambda: {"sampler": made(Sampler, propose=lambda _, job: job.draw(3))()},
        "Use `yield` with a list",
    ),
    "a bare qubit": (
        lambda: {"maps": building(lambda c, x: c.rotate("Y", 1, x[0]))},
        "such as [1]",
    ),
    "a bare qubit for a phase": (
        lambda: {"maps": building(lambda c, x: c.phase(0, x[0]))},
        "such as [0]",
    ),
    "a bare control": (lambda: {"maps": building(lambda c, x: c.x(1, 0))}, "such as [0]"),
    "a list for a qubit": (
        lambda: {"maps": building(lambda c, x: c.h([0]))},
        "one qubit by its number",
    ),
    "a map's class": (lambda: {"maps": made(CircuitMap, circuit=nothing)}, "instance: Mine()"),
    "a sampler's class": (lambda: {"sampler": made(Sampler)}, "instance: Mine()"),
    "a scorer's class": (lambda: {"scorer": made(Scorer)}, "instance: Mine()"),
    "a device's class": (lambda: {"device": made(fmscreen.Device)}, "instance: Mine()"),
    "a plugin's class": (
        lambda: {"plugins": [type(registering("a", dict)[0])]},
        "instance: Mine()",
    ),
    "an instance for a factory": (
        lambda: {"plugins": registering("mine", building(nothing))},
        "register('mine', Mine)",
    ),
    "math.sin": (
        lambda: {"maps": building(lambda c, x: math.sin(x[0]))},
        "np.sin in place of math.sin",
    ),
    "misspelt circuit": (
        lambda: {"maps": made(CircuitMap, circut=nothing)()},
        "rename that to 'circuit'",
    ),
    "misspelt propose": (
        lambda: {"sampler": made(Sampler, propse=nothing)()},
        "rename that to 'propose'",
    ),
    "misspelt propose, with no base": (
        lambda: {"sampler": made(object, proposes=nothing)()},
        "rename that to 'propose'",
    ),
    "misspelt weights": (
        lambda: {"scorer": made(Scorer, weight=nothing)()},
        "rename that to 'weights'",
    ),
    "misspelt cuts": (
        lambda: {"scorer": made(Scorer, score=nothing, cut=nothing)()},
        "rename that to 'cuts'",
    ),
    "misspelt draw": (
        lambda: {"sampler": made(Sampler, propose=lambda _, job: [job.drow(3)])()},
        "Did you mean 'draw'?",
    ),
    "another library's gate": (
        lambda: {"maps": building(lambda c, x: c.ry(x[0], 0))},
        "rotate('Y', [0], angle)",
    ),
}


@pytest.mark.parametrize(("arguments", "mend"), SLIPS.values(), ids=SLIPS)
def test_the_message_names_the_mend(arguments, mend):
    try:
        message = fmscreen.screen(X=X, y=Y, **{"maps": "angle"} | arguments())[0].error
    except (TypeError, fmscreen.PluginError) as error:
        message = str(error)
    assert mend in message


type Turn = Literal["X", "Y"]


def test_annotations_may_be_aliases_or_name_what_is_not_imported():
    def product(x: Unimported):  # noqa: F821
        return np.array([np.cos(x[0] / 2), np.sin(x[0] / 2)])

    def factory(turn: Turn = "X"):
        return f"angle:rotation={turn}"

    assert fmscreen.min_accuracy(product, X, Y).r_min == 1
    assert bind(factory, "map", {"turn": "Y"}) == {"turn": "Y"}
    with pytest.raises(fmscreen.InputError, match="not a choice"):
        bind(factory, "map", {"turn": "W"})
