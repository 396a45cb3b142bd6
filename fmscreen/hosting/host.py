"""The plugin host. Each plugin loads on its own, so a broken one is named and the rest work."""

import functools
import importlib.metadata
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import pluggy

from fmscreen.errors import InputError, PluginError, suggest
from fmscreen.hosting import hookspecs
from fmscreen.hosting.scripts import run_script
from fmscreen.specs import bind, parse_spec

GROUP = "fmscreen"
SWITCH = "FMSCREEN_NO_PLUGINS"
HOOKS = {
    "feature map": "fmscreen_feature_maps",
    "sampler": "fmscreen_samplers",
    "scorer": "fmscreen_scorers",
    "exporter": "fmscreen_exporters",
}


class Entry(NamedTuple):
    """One thing that a plugin registered."""

    kind: str
    name: str
    factory: Callable[..., Any]
    plugin: str
    defaults: tuple[str, ...]


class Host:
    """The installed plugins, and any given as modules, objects or paths to .py files.

    With `installed=False`, or FMSCREEN_NO_PLUGINS=1, only fmscreen's own are taken from the
    environment. An installed plugin that fails is kept in `failed`; a given one raises.
    """

    def __init__(self, plugins: Iterable[Any] = (), installed: bool | None = None) -> None:
        self._manager = pluggy.PluginManager(GROUP)
        self._manager.add_hookspecs(hookspecs)
        self.entries: dict[str, dict[str, Entry]] = {kind: {} for kind in HOOKS}
        self.failed: dict[str, str] = {}  # why, by the plugin's name
        self.installed = _switched_on() if installed is None else installed
        self.given = [plugins] if isinstance(plugins, str | Path) else list(plugins)
        points = importlib.metadata.entry_points(group=GROUP)
        self._own = {point.name for point in points if _own(point)}
        for point in sorted(points, key=lambda point: (not _own(point), point.name, point.value)):
            if self.installed or _own(point):
                try:
                    self._load(point.name, point.load)
                except PluginError as error:
                    self.failed[point.name] = str(error)
        for plugin in self.given:
            if isinstance(plugin, str | Path):
                self._load(str(plugin), functools.partial(run_script, Path(plugin)))
            else:
                name = getattr(plugin, "__name__", type(plugin).__name__)
                self._load(name, functools.partial(lambda given: given, plugin))

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return Host, (self.given, self.installed)

    @property
    def plugins(self) -> dict[str, Any]:
        """The loaded plugins by name."""
        return dict(self._manager.list_name_plugin())

    @property
    def problems(self) -> list[str]:
        """A sentence for each installed plugin that was not loaded."""
        return list(self.failed.values())

    def offered_by(self, plugin: str) -> list[Entry]:
        return [e for kind in self.entries.values() for e in kind.values() if e.plugin == plugin]

    def origin(self, kind: str, spec: Any) -> str:
        """A sentence that names the plugin behind a spec; empty unless it is an outside one."""
        name = spec.partition(":")[0].strip() if isinstance(spec, str) else ""
        entry = self.entries[kind].get(name)
        if entry is None or entry.plugin in self._own:
            return ""
        return f"The {kind} {name!r} comes from the plugin {entry.plugin!r}."

    def _load(self, name: str, load: Callable[[], Any]) -> None:
        """Take all that a plugin offers, or nothing."""
        plugin = None
        try:
            loaded = load()
            if self._manager.is_registered(loaded):
                return
            if self._manager.has_plugin(name):
                raise PluginError("another plugin has the same name.")
            plugin = loaded
            self._manager.register(plugin, name)
            offers = self._offers(plugin, name)
        except (Exception, SystemExit) as error:
            if plugin is not None and self._manager.is_registered(plugin):
                self._manager.unregister(plugin)
            cause = error if isinstance(error, PluginError) else f"{type(error).__name__}: {error}"
            raise PluginError(f"The plugin {name!r} was not loaded: {cause}") from error
        for entry in offers.values():
            self.entries[entry.kind][entry.name] = entry

    def _offers(self, plugin: Any, plugin_name: str) -> dict[tuple[str, str], Entry]:
        known = [name for name in vars(hookspecs) if name.startswith("fmscreen_")]
        hooks = [caller.name for caller in self._manager.get_hookcallers(plugin) or ()]
        for hook in hooks:
            if hook not in known:
                raise PluginError(f"there is no hook {hook!r}. {suggest(hook, known)}")
        for hook in known:
            if hook not in hooks and hasattr(plugin, hook):
                raise PluginError(f"{hook} must be a Python function under @fmscreen.hookimpl.")
        if not hooks:
            raise PluginError("it has no function marked with @fmscreen.hookimpl.")
        offers: dict[tuple[str, str], Entry] = {}

        def register(
            kind: str, name: str, factory: Callable[..., Any], defaults: Iterable[str] = ()
        ) -> None:
            if taken := self.entries[kind].get(name) or offers.get((kind, name)):
                raise PluginError(f"the {kind} name {name!r} is taken by {taken.plugin!r}.")
            if not callable(factory) or parse_spec(name) != (name, {}):
                raise PluginError(
                    f"the {kind} {name!r} needs a plain name and a class or function."
                )
            specs = (defaults,) if isinstance(defaults, str) else tuple(defaults)
            for spec in specs:
                if spec.partition(":")[0] != name:
                    raise PluginError(f"the default {spec!r} must be a spec of {name!r}.")
            offers[kind, name] = Entry(kind, name, factory, plugin_name, specs)

        others = [other for other in self._manager.get_plugins() if other is not plugin]
        for kind, hook in HOOKS.items():
            if hook in hooks:
                caller = self._manager.subset_hook_caller(hook, others)
                caller(register=functools.partial(register, kind))
        return offers

    def entry(self, kind: str, name: str) -> Entry:
        if name not in self.entries[kind]:
            hints = [suggest(name, self.entries[kind]), *self.problems]
            raise InputError(f"There is no {kind} {name!r}. {' '.join(hints)}")
        return self.entries[kind][name]

    def create(self, kind: str, spec: str, options: Mapping[str, Any] | None = None) -> Any:
        """The object that a spec names. `options` add to the spec's own."""
        name, written = parse_spec(spec)
        entry = self.entry(kind, name)
        bound = bind(entry.factory, f"{kind} {name!r}", {**written, **(options or {})})
        try:
            return entry.factory(**bound)
        except InputError:
            raise
        except Exception as error:
            raise PluginError(
                f"The {kind} {spec!r} of the plugin {entry.plugin!r} could not be made: "
                f"{type(error).__name__}: {error}"
            ) from error

    def adapt(
        self, foreign: Any, options: Mapping[str, Any] | None = None, only: str | None = None
    ) -> Any:
        """What the first plugin that knows `foreign` makes of it, or None.

        The latest plugin is asked first. One that raises is passed over if another knows it.
        """
        faults = []
        for hook in reversed(self._manager.hook.fmscreen_adapt.get_hookimpls()):
            if only not in (None, hook.plugin_name):
                continue
            arguments = {"foreign": foreign, "options": dict(options or {})}
            try:
                adapted = hook.function(*(arguments[name] for name in hook.argnames))
            except (InputError, PluginError):
                raise
            except Exception as error:
                faults.append((hook.plugin_name, error))
                continue
            if adapted is not None:
                return adapted
        if faults:
            name, fault = faults[-1]
            raise PluginError(
                f"The plugin {name!r} failed on a {type(foreign).__name__}: "
                f"{type(fault).__name__}: {fault}"
            ) from fault
        return None

    def default_catalogue(self) -> list[str]:
        """The specs screened when no maps are given."""
        return [spec for entry in self.entries["feature map"].values() for spec in entry.defaults]


def default_host() -> Host:
    """The host used where none is given. Nothing can be added to it, so it is safe to share."""
    return _shared_host(_switched_on())


@functools.cache
def _shared_host(installed: bool) -> Host:
    return Host(installed=installed)


def _switched_on() -> bool:
    return os.environ.get(SWITCH, "") in ("", "0")


def _own(point: importlib.metadata.EntryPoint) -> bool:
    return point.module.startswith("fmscreen_plugins.")
