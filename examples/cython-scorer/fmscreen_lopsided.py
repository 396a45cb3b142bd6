"""Registers the Cython scorer. pluggy takes only Python functions as hooks."""

from lopsided import Lopsided

import fmscreen


@fmscreen.hookimpl
def fmscreen_scorers(register: fmscreen.Register) -> None:
    register("lopsided", Lopsided)
