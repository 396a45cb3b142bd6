"""Checks everything that one plugin offers."""

import functools
import os
from pathlib import Path

import numpy as np

from fmscreen.errors import InputError, PluginError, suggest
from fmscreen.hosting.candidates import feature_map
from fmscreen.hosting.host import Entry, Host, default_host
from fmscreen.maps.base import FeatureMap
from fmscreen.testing.findings import Finding, demand, run_checks, sample_rows
from fmscreen.testing.maps import ORDER, QUBITS, check_feature_map
from fmscreen.testing.samplers import check_sampler
from fmscreen.testing.scorers import check_scorer

CHECKS = {"feature map": check_feature_map, "sampler": check_sampler, "scorer": check_scorer}
EXPORTED = "reupload:reps=2"  # no two of its qubits are alike


def check_plugin(name: str | Path, host: Host | None = None) -> list[Finding]:
    """Check the plugin with this entry-point name, or the one in this .py file."""
    host, name = host or default_host(), os.fspath(name)
    subject = f"plugin {name!r}"
    if name in host.failed:
        return [Finding(subject, "loading", host.failed[name])]
    if name not in host.plugins:
        if not name.endswith(".py") or not Path(name).is_file():
            known = [*host.plugins, *host.failed]
            raise InputError(f"There is no plugin {name!r}. {suggest(name, known)}")
        try:
            host = Host([*host.given, name], host.installed)
        except PluginError as error:
            return [Finding(subject, "loading", str(error))]

    findings = run_checks(subject, {"adapting": functools.partial(_declines, host, name)})
    for entry in host.offered_by(name):
        if entry.kind in CHECKS:
            findings += CHECKS[entry.kind]((*entry.defaults, entry.name)[0], host)
        else:
            findings += _check_exporter(entry, host)
    return findings


def _declines(host: Host, name: str) -> None:
    for foreign in (object(), Path("unknown.suffix")):
        demand(
            host.adapt(foreign, only=name) is None,
            f"fmscreen_adapt took {foreign!r}. Return None for whatever is not yours.",
        )


def _check_exporter(entry: Entry, host: Host) -> list[Finding]:
    """If a plugin can read an export back, it must be the same map, and keep the contract."""
    original, X = feature_map(EXPORTED, host), sample_rows(QUBITS)
    returned: list[FeatureMap] = []

    def round_trip() -> None:
        back = host.adapt(host.create("exporter", entry.name).export(original, QUBITS))
        if isinstance(back, FeatureMap):
            axes = range(4**QUBITS)
            same = np.allclose(back.expectations(X, axes), original.expectations(X, axes))
            demand(same, f"{EXPORTED!r} changed on its way out and back. {ORDER}")
            returned.append(back)

    findings = run_checks(f"exporter {entry.name!r}", {"round trip": round_trip})
    return findings + [finding for back in returned for finding in check_feature_map(back, host)]
