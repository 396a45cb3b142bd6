"""Says what went wrong in outside code, where, and whose code it was."""

import sys
import sysconfig
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePath
from types import FrameType

from fmscreen._base.errors import FmscreenError, PluginError, nearest

_NOT_OUTSIDE = {"fmscreen", "fmscreen_plugins", "pluggy"}


@dataclass(frozen=True)
class Named[T]:
    """A sampler, a scorer or a device, with what an error needs to blame it."""

    value: T
    kind: str
    name: str  # its spec, or its class's name
    origin: str = ""  # a sentence that names its plugin, if that is an outside one
    built_in: bool = False

    def says(self, predicate: str) -> str:
        return f"The {self.kind} {self.name!r} {predicate}"

    def fault(self, predicate: str, kind: type[FmscreenError] = PluginError) -> FmscreenError:
        error = kind(f"{self.says(predicate)} {self.origin}".rstrip())
        error.attributed = True
        return error

    def call[R](self, function: Callable[..., R], *arguments: object) -> R:
        """Run its code. A refusal stays one, and any other exception becomes its fault."""
        try:
            return function(*arguments)
        except FmscreenError as error:
            error.attributed = True
            raise
        except Exception as error:
            raise self.fault(f"failed: {describe(error)}") from error


def describe(error: BaseException) -> str:
    """The error's message, with the file and line of the outside code that raised it."""
    text = str(error) if isinstance(error, FmscreenError) else f"{type(error).__name__}: {error}"
    misspelt = isinstance(error, AttributeError) and error.name and error.obj is not None
    if isinstance(error, AttributeError) and misspelt and "?" not in text:
        names = (name for name in dir(error.obj) if not name.startswith("_"))
        if meant := nearest(str(error.name), names):
            text += f". Did you mean {meant!r}?"
    if type(error) is ValueError and "read-only" in text:  # NumPy's words say nothing of why
        text += ". It writes to X or another array that is shared: work on a copy"
    return f"{text} ({place})" if (place := _place(error)) else text


def _place(error: BaseException) -> str | None:
    """The last line that ran in the user's own files or, failing that, in the plugin's package."""
    frames = [one for one in traceback.walk_tb(error.__traceback__) if _is_outside(one[0])]
    if not frames:
        return None
    installed = tuple({sysconfig.get_path("purelib"), sysconfig.get_path("platlib")})
    users = [one for one in frames if not one[0].f_code.co_filename.startswith(installed)]
    plugins = [one for one in frames if _package(one[0]) == _package(frames[0][0])]
    # A compiled library's frames have relative paths, which would pass for the user's.
    frame, line = ([one for one in users if _is_python(one[0])] or plugins)[-1]
    path = PurePath(frame.f_code.co_filename)  # without its folders, since results are passed on
    return f"{PurePath(*path.parts[-2:]) if path.stem == '__init__' else path.name}, line {line}"


def _package(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]


def _is_outside(frame: FrameType) -> bool:
    package = _package(frame)
    return package not in _NOT_OUTSIDE and package not in sys.stdlib_module_names


def _is_python(frame: FrameType) -> bool:
    return not frame.f_code.co_filename.endswith((".pyx", ".pxd", ".pxi"))
