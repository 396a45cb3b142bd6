"""The hooks that a plugin may implement, each marked with `fmscreen.hookimpl`."""

from collections.abc import Callable, Iterable
from typing import Any, Protocol

import pluggy

hookspec = pluggy.HookspecMarker("fmscreen")
hookimpl = pluggy.HookimplMarker("fmscreen")


class Register(Protocol):
    def __call__(
        self, name: str, factory: Callable[..., object], defaults: Iterable[str] = ()
    ) -> None:
        """Offer `factory` under `name`. Its named parameters are the spec's options.

        `defaults` are specs that a feature map adds to the default catalogue.
        """


@hookspec
def fmscreen_feature_maps(register: Register) -> None:
    """Register factories of `fmscreen.FeatureMap`."""


@hookspec
def fmscreen_samplers(register: Register) -> None:
    """Register factories of `fmscreen.Sampler`."""


@hookspec
def fmscreen_scorers(register: Register) -> None:
    """Register factories of `fmscreen.Scorer`."""


@hookspec
def fmscreen_measures(register: Register) -> None:
    """Register factories of `fmscreen.Measure`. By default, a run takes every one."""


@hookspec
def fmscreen_designers(register: Register) -> None:
    """Register factories of `fmscreen.Designer`."""


@hookspec
def fmscreen_exporters(register: Register) -> None:
    """Register factories of `fmscreen.Exporter`, one for each framework."""


@hookspec(firstresult=True)
def fmscreen_adapt(foreign: object, options: dict[str, Any]) -> object:
    """Return a `FeatureMap` for a foreign object or a `pathlib.Path`, or None if it is not yours.

    A file may give a list or a dict of maps. A backend or a sampler gives a `fmscreen.Device`.
    """
