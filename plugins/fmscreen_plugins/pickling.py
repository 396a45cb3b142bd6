"""Pickles the built-in maps as calls of `fmscreen.feature_map`, which no move of code can break."""

import copyreg
import functools
import inspect
from typing import Any, NamedTuple

import fmscreen


class MapCall(NamedTuple):
    """Unpickles as the map, with these attributes set on it."""

    given: object
    options: dict[str, Any]
    attributes: dict[str, Any]

    def __reduce__(self) -> tuple[Any, ...]:
        make = functools.partial(fmscreen.feature_map, **self.options)
        return make, (self.given,), self.attributes


def pickle_by_name(name: str, kind: type[fmscreen.FeatureMap]) -> None:
    """For a registered class that keeps each option as an attribute. Subclasses are left alone."""

    names = functools.cache(lambda: list(inspect.signature(kind).parameters))

    def reduce(fmap: fmscreen.FeatureMap) -> tuple[Any, ...]:
        options = {key: getattr(fmap, key) for key in names()}
        others = {key: value for key, value in vars(fmap).items() if key not in options}
        return MapCall(name, options, {"name": fmap.name, "spec": fmap.spec} | others).__reduce__()

    copyreg.pickle(kind, reduce)
