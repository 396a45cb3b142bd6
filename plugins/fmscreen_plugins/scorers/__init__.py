"""The scorers that ship with fmscreen. All three run on the fast scan."""

import fmscreen
from fmscreen_plugins.scorers.additive import Accuracy, Balanced, Margin


@fmscreen.hookimpl
def fmscreen_scorers(register: fmscreen.Register) -> None:
    register("accuracy", Accuracy)
    register("balanced", Balanced)
    register("margin", Margin)
