"""Output files: checked before the work starts, and written whole or not at all."""

import os
import secrets
import shutil
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from fmscreen.errors import InputError


def check_outputs(outputs: Mapping[str, str | None], inputs: Iterable[str | None]) -> None:
    """Refuse a path, given by its flag, that cannot be written or that the run needs otherwise."""
    taken = [(f"{given!r}, which this run reads", _real(given)) for given in inputs if given]
    for flag, given in outputs.items():
        if given is None or _is_stream(given):
            continue
        path = _real(given)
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


def write_whole(given: str, content: str | bytes) -> None:
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    if _is_stream(given):
        with open(given, "ab") as stream:
            stream.write(data)
        return
    path = _real(given)
    draft = path.with_name(f".fmscreen-{secrets.token_hex(8)}")
    try:
        with draft.open("xb") as file:
            if path.exists():
                shutil.copymode(path, draft)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {given!r}: {error.strerror}.") from None
    finally:
        draft.unlink(missing_ok=True)


def _real(given: str) -> Path:
    return Path(os.path.realpath(os.path.expanduser(given)))


def _is_stream(given: str) -> bool:
    """A pipe or a device takes the bytes as they come, and must not be replaced by a file."""
    path = Path(given)
    return given == "/dev/stdout" or path.is_fifo() or path.is_char_device()
