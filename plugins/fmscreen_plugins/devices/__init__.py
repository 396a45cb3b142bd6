"""The devices plugin."""

import fmscreen


@fmscreen.hookimpl
def fmscreen_adapt() -> None:
    return None
