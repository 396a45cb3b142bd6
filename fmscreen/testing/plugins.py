"""Checks everything that one plugin offers."""

import functools
import os
from pathlib import Path

from fmscreen._base.errors import InputError, PluginError, suggest
from fmscreen.host.host import Host, default_host
from fmscreen.testing.designers import check_designer
from fmscreen.testing.exporters import check_exporter
from fmscreen.testing.findings import Finding, demand, run_checks
from fmscreen.testing.maps import check_feature_map
from fmscreen.testing.measures import check_measure
from fmscreen.testing.samplers import check_sampler
from fmscreen.testing.scorers import check_scorer

CHECKS = {
    "feature map": check_feature_map,
    "sampler": check_sampler,
    "scorer": check_scorer,
    "measure": check_measure,
    "designer": check_designer,
    "exporter": check_exporter,
}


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
            host = _with_file(host, name)
        except PluginError as error:
            return [Finding(subject, "loading", str(error))]

    findings = run_checks(subject, {"adapting": functools.partial(_declines, host, name)})
    for entry in host.offered_by(name):
        findings += CHECKS[entry.kind]((*entry.defaults, entry.name)[0], host)
    return findings


def _with_file(host: Host, file: str) -> Host:
    """The host with this file in the place of any other copy of it, such as the installed one."""
    copies = [
        name
        for name, plugin in host.plugins.items()
        if _module_name(Path(getattr(plugin, "__file__", None) or "")) == _module_name(Path(file))
    ]
    others = [
        one
        for one in host.given
        if not any(one is host.plugins[name] or str(one) == name for name in copies)
    ]
    return Host([*others, file], host.installed, without=[*host.without, *copies])


def _module_name(path: Path) -> str:
    return path.resolve().parent.name if path.stem == "__init__" else path.stem


def _declines(host: Host, name: str) -> None:
    for foreign in (object(), Path("unknown.suffix")):
        demand(
            host.adapt(foreign, only=name) is None,
            f"fmscreen_adapt took {foreign!r}. Return None for whatever is not yours.",
        )
