"""The designers: one that works in stages, and a random search to compare it with."""

import fmscreen


def make_staged() -> fmscreen.Designer:
    """Tries smooth maps on every feature, sharp ones on a few, and then evolves gate lists."""
    from fmscreen_plugins.designers.staged import Staged

    return Staged()


def make_random() -> fmscreen.Designer:
    """Draws gate lists at random, and trains the best few."""
    from fmscreen_plugins.designers.drawing import RandomSearch

    return RandomSearch()


@fmscreen.hookimpl
def fmscreen_designers(register: fmscreen.Register) -> None:
    register("staged", make_staged)
    register("random", make_random)
