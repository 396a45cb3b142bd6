"""Output files: checked before the work starts."""

import os
import tempfile
from collections.abc import Iterable, Mapping

from fmscreen._base.errors import InputError
from fmscreen._base.files import is_stream, real_path


def check_outputs(outputs: Mapping[str, str | None], inputs: Iterable[str | None]) -> None:
    """Refuse a path, given by its flag, that cannot be written or that the run needs otherwise."""
    taken = [(f"{given!r}, which this run reads", real_path(given)) for given in inputs if given]
    for flag, given in outputs.items():
        if given is None or is_stream(given):
            continue
        path = real_path(given)
        for owner, other in taken:
            if path == other or (path.exists() and other.exists() and path.samefile(other)):
                raise InputError(f"{flag} would overwrite {owner}. Give it another path.")
        taken.append((f"the file of {flag}", path))
        if path.is_dir() or given.endswith(os.sep):
            raise InputError(f"{flag} {given!r} is a folder. Give it a file's path.")
        if path.exists() and not os.access(path, os.W_OK):
            raise InputError(f"{flag} {given!r} is read-only. Give it another path.")
        try:
            tempfile.TemporaryFile(dir=path.parent).close()
        except OSError as error:
            raise InputError(
                f"{flag} {given!r} cannot be written: {error.strerror} ({path.parent})."
            ) from None
