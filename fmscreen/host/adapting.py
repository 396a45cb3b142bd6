"""Asks the plugins what they make of a foreign object."""

import traceback
from collections.abc import Mapping

import pluggy

from fmscreen._base.errors import FmscreenError, PluginError
from fmscreen._base.faults import describe


def adapt(
    manager: pluggy.PluginManager,
    foreign: object,
    options: Mapping[str, object],
    left_out: list[object],
) -> object:
    """The first answer to `fmscreen_adapt`, as the hook's wrappers leave it.

    A plugin that raises is left out and the hook is called again, since another may know the
    object. If none does, that fault is raised. A wrapper is never left out.
    """
    fault: PluginError | None = None
    while True:
        hook = manager.subset_hook_caller("fmscreen_adapt", left_out)
        try:
            adapted = hook(foreign=foreign, options=dict(options))
        except FmscreenError:
            raise
        except Exception as error:
            culprit = _culprit(hook, error)
            if culprit is None:
                raise
            fault = PluginError(
                f"The plugin {culprit.plugin_name!r} failed on a {type(foreign).__name__}: "
                f"{describe(error)}"
            )
            fault.__cause__ = error
            if culprit.wrapper or culprit.hookwrapper:
                raise fault from error
            left_out = [*left_out, culprit.plugin]
            continue
        if adapted is None and fault:
            raise fault
        return adapted


def _culprit(hook: pluggy.HookCaller, error: Exception) -> pluggy.HookImpl | None:
    """The implementation in which the error arose. Wrappers are further out in its traceback."""
    by_code = {getattr(one.function, "__code__", None): one for one in hook.get_hookimpls()}
    codes = [frame.f_code for frame, _ in traceback.walk_tb(error.__traceback__)]
    passed = [by_code[code] for code in codes if code in by_code]
    plain = [one for one in passed if not (one.wrapper or one.hookwrapper)]
    return plain[0] if plain else passed[-1] if passed else None
