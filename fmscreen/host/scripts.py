"""Runs a .py file that the user named. No other kind of file ever runs code."""

import sys
from pathlib import Path
from types import ModuleType

from fmscreen._base.errors import InputError
from fmscreen._base.faults import describe


def run_script(path: Path) -> ModuleType:
    """The file as a fresh module. It can import its neighbours, and is never cached."""
    if path.suffix != ".py" or not path.is_file():
        raise InputError(f"{path} is not an existing .py file.")
    module = ModuleType(f"fmscreen_script_{path.stem}")
    module.__file__ = str(path)
    folder = str(path.resolve().parent)
    sys.modules[module.__name__] = module
    sys.path.insert(0, folder)
    try:
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise InputError(f"Running {path} raised {describe(error)}") from error
    finally:
        sys.path.remove(folder)
        # Unlisted, its functions and classes are sent to other processes by value.
        sys.modules.pop(module.__name__, None)
    return module
