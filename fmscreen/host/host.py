"""The plugin host. Each plugin loads on its own, so a broken one is named and the rest work."""

import functools
import importlib.metadata
import inspect
import os
import pickle
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any, Literal, NamedTuple, TypeGuard

import pluggy

from fmscreen._base.contracts import refuse_class, returned
from fmscreen._base.errors import InputError, PluginError, suggest
from fmscreen._base.faults import Named, describe
from fmscreen._base.public import public
from fmscreen._base.specs import bind, parse_spec
from fmscreen.host import adapting, hookspecs
from fmscreen.host.scripts import run_script

GROUP = "fmscreen"
SWITCH = "FMSCREEN_NO_PLUGINS"
type Kind = Literal["feature map", "sampler", "scorer", "measure", "designer", "exporter"]
type Plugins = Iterable[object] | str | Path | ModuleType  # modules, objects or .py files

HOOKS: dict[Kind, str] = {
    "feature map": "fmscreen_feature_maps",
    "sampler": "fmscreen_samplers",
    "scorer": "fmscreen_scorers",
    "measure": "fmscreen_measures",
    "designer": "fmscreen_designers",
    "exporter": "fmscreen_exporters",
}


class Entry(NamedTuple):
    """One thing that a plugin registered."""

    kind: Kind
    name: str
    factory: Callable[..., Any]
    plugin: str
    defaults: tuple[str, ...]


@public()
class Host:
    """The installed plugins, and any given as modules, objects or paths to .py files.

    With `installed=False`, or FMSCREEN_NO_PLUGINS=1, only fmscreen's own are taken from the
    environment, and never those named in `without`. An installed plugin that fails is kept in
    `failed`; a given one raises.
    """

    def __init__(
        self,
        plugins: Plugins = (),
        installed: bool | None = None,
        without: Iterable[str] = (),
    ) -> None:
        self._manager = pluggy.PluginManager(GROUP)
        self._manager.add_hookspecs(hookspecs)
        self.entries: dict[Kind, dict[str, Entry]] = {kind: {} for kind in HOOKS}
        self.failed: dict[str, str] = {}  # why, by the plugin's name
        self.installed = _switched_on() if installed is None else installed
        self.given: list[object] = list(plugins) if _is_several(plugins) else [plugins]
        self.without = tuple(without)
        points = importlib.metadata.entry_points(group=GROUP)
        self._own = {point.name for point in points if _own(point)}
        for point in sorted(points, key=lambda point: (not _own(point), point.name, point.value)):
            if (self.installed or _own(point)) and point.name not in self.without:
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

    def __reduce__(self) -> tuple[Callable[[bytes], object], tuple[bytes]]:
        """It loads its plugins again. cloudpickle takes modules, which pickle alone refuses."""
        import cloudpickle

        return pickle.loads, (cloudpickle.dumps(_Reload(self.given, self.installed, self.without)),)

    def __deepcopy__(self, _: object = None) -> Host:
        return self  # nothing changes a host once it is made

    __copy__ = __deepcopy__

    @property
    def plugins(self) -> dict[str, object]:
        """The loaded plugins by name."""
        return dict(self._manager.list_name_plugin())

    @property
    def problems(self) -> list[str]:
        """A sentence for each installed plugin that was not loaded."""
        return list(self.failed.values())

    def offered_by(self, plugin: str) -> list[Entry]:
        return [e for kind in self.entries.values() for e in kind.values() if e.plugin == plugin]

    def built_in(self, kind: Kind, spec: str | None) -> bool:
        """Whether a spec names something from fmscreen's own plugins."""
        entry = self._entry_of(kind, spec)
        return entry is not None and entry.plugin in self._own

    def origin(self, kind: Kind, spec: str | None) -> str:
        """A sentence that names the plugin behind a spec; empty unless it is an outside one."""
        entry = self._entry_of(kind, spec)
        if entry is None or entry.plugin in self._own:
            return ""
        return f"The {kind} {entry.name!r} comes from the plugin {entry.plugin!r}."

    def _entry_of(self, kind: Kind, spec: str | None) -> Entry | None:
        return self.entries[kind].get((spec or "").partition(":")[0].strip())

    def named(self, kind: Kind, given: object) -> Named[Any]:
        """What a spec names, or an object as it is, with its name and origin."""
        refuse_class(given, kind)
        if isinstance(given, str):
            made, origin = self.create(kind, given), self.origin(kind, given)
            return Named(made, kind, given, origin, built_in=not origin)
        own = (entry.factory for entry in self.entries[kind].values() if entry.plugin in self._own)
        return Named(given, kind, type(given).__name__, built_in=type(given) in own)

    def _load(self, name: str, load: Callable[[], object]) -> None:
        """Take all that a plugin offers, or nothing."""
        plugin = None
        try:
            loaded = load()
            if isinstance(loaded, type) and _has_instance_hooks(loaded):
                raise PluginError(f"it is a class. Pass an instance: {loaded.__name__}().")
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
            cause = describe(error)
            raise PluginError(f"The plugin {name!r} was not loaded: {cause}") from error
        for entry in offers.values():
            self.entries[entry.kind][entry.name] = entry

    def _offers(self, plugin: object, plugin_name: str) -> dict[tuple[Kind, str], Entry]:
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
        offers: dict[tuple[Kind, str], Entry] = {}

        def register(
            kind: Kind, name: str, factory: Callable[..., Any], defaults: Iterable[str] = ()
        ) -> None:
            if taken := self.entries[kind].get(name) or offers.get((kind, name)):
                raise PluginError(f"the {kind} name {name!r} is taken by {taken.plugin!r}.")
            if not isinstance(name, str) or parse_spec(name) != (name, {}):
                raise PluginError(f"the {kind} needs a plain name first, not {name!r}.")
            if not callable(factory):
                raise PluginError(
                    f"the {kind} {name!r} needs a class or a function, not an instance: write "
                    f"register({name!r}, {type(factory).__name__})."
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

    def entry(self, kind: Kind, name: str) -> Entry:
        if name not in self.entries[kind]:
            hints = [suggest(name, self.entries[kind]), *self.problems]
            raise InputError(f"There is no {kind} {name!r}. {' '.join(hints)}")
        return self.entries[kind][name]

    def create(self, kind: Kind, spec: str, options: Mapping[str, object] | None = None) -> Any:
        """The object that a spec names. `options` add to the spec's own."""
        name, written = parse_spec(spec)
        entry = self.entry(kind, name)
        bound = bind(entry.factory, f"{kind} {name!r}", {**written, **(options or {})})
        try:
            made = entry.factory(**bound)
        except InputError:
            raise
        except Exception as error:
            raise PluginError(
                f"The {kind} {spec!r} of the plugin {entry.plugin!r} could not be made: "
                f"{describe(error)}"
            ) from error
        if made is None:
            raise PluginError(
                f"The factory of the {kind} {name!r}, in the plugin {entry.plugin!r}, must return "
                f"one, {returned(made)}"
            )
        return made

    def adapt(
        self, foreign: object, options: Mapping[str, Any] | None = None, only: str | None = None
    ) -> object:
        """What the first plugin that knows `foreign` makes of it, or None.

        `only` names the one plugin to ask.
        """
        plugins = self.plugins
        others = [plugins[name] for name in plugins if only not in (None, name)]
        return adapting.adapt(self._manager, foreign, options or {}, others)

    def default_catalogue(self) -> list[str]:
        """The specs screened when no maps are given."""
        return [spec for entry in self.entries["feature map"].values() for spec in entry.defaults]


class _Reload(NamedTuple):
    """Pickles as the call that makes a host."""

    plugins: list[object]
    installed: bool
    without: tuple[str, ...]

    def __reduce__(self) -> tuple[type[Host], tuple[object, ...]]:
        return Host, tuple(self)


def host_for(plugins: Plugins = (), host: Host | None = None) -> Host:
    """The host that the options `plugins` and `host` ask for."""
    if host is None:
        return Host(plugins) if plugins else default_host()
    if not isinstance(host, Host):
        raise TypeError(f"`host` must be an fmscreen.Host, not a {type(host).__name__}.")
    if plugins:
        raise InputError("Give `plugins` to the Host itself, or leave `host` out.")
    return host


def default_host() -> Host:
    """The host used where none is given. Nothing can be added to it, so it is safe to share."""
    return _shared_host(_switched_on())


@functools.cache
def _shared_host(installed: bool) -> Host:
    return Host(installed=installed)


def _is_several(plugins: object) -> TypeGuard[Iterable[object]]:
    return isinstance(plugins, Iterable) and not isinstance(plugins, str)


def _has_instance_hooks(kind: type) -> bool:
    members = (inspect.getattr_static(kind, name) for name in dir(kind))
    return any(inspect.isfunction(one) and hasattr(one, f"{GROUP}_impl") for one in members)


def _switched_on() -> bool:
    return os.environ.get(SWITCH, "") in ("", "0")


def _own(point: importlib.metadata.EntryPoint) -> bool:
    return point.module.startswith("fmscreen_plugins.")
