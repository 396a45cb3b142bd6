"""The map of a saved result. A result never makes code run."""

from pathlib import Path

from fmscreen._base.errors import InputError
from fmscreen.host.host import Host
from fmscreen.maps.base import FeatureMap
from fmscreen.results.records import Result
from fmscreen.run.candidates import feature_map, is_file


def map_of(result: Result, given: dict[str, FeatureMap], host: Host) -> FeatureMap:
    """From its gates or its spec, or from among the maps that the user has `given` again."""
    if result.circuit and (fmap := result.rebuilt().feature_map):
        return fmap
    if result.name in given:
        return given[result.name]
    if result.spec is None:
        raise InputError("It came from a Python object. Pass that map again, under the same name.")
    if not is_file(result.spec):
        return feature_map(result.spec, host)
    # The user may name the same file from another folder.
    same = [fmap for name, fmap in given.items() if Path(name).name == Path(result.name).name]
    same = same or [fmap for fmap in given.values() if fmap.spec == result.spec == fmap.name]
    if len(same) != 1:
        raise InputError(
            f"It came from {result.spec!r}, and a file that a result names is never opened. If you "
            "trust that file, pass it again as a map (--map on the command line)."
        )
    return same[0]
