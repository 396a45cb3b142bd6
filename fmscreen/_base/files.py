"""Files that are read whole, and written whole or not at all."""

import os
import shutil
from pathlib import Path

from fmscreen._base.errors import InputError


def read_whole(path: str | os.PathLike[str]) -> bytes:
    try:
        return Path(path).expanduser().read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {str(path)[:200]!r}: {error.strerror}.") from None


def write_whole(given: str, content: str | bytes) -> None:
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    if is_stream(given):
        with open(given, "ab") as stream:
            stream.write(data)
        return
    path = real_path(given)
    draft = path.with_name(f".fmscreen-{os.urandom(8).hex()}")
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


def real_path(given: str) -> Path:
    return Path(os.path.realpath(os.path.expanduser(given)))


def is_stream(given: str) -> bool:
    """A pipe or a device takes the bytes as they come, and must not be replaced by a file."""
    path = Path(given)
    return given == "/dev/stdout" or path.is_fifo() or path.is_char_device()
